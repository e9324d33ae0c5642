import { pluralise } from "../../../analysis/text/format.ts";
import type { LessonConsensus } from "../../../features/sync/consensus/operations.ts";
import type { Exchange } from "../../../features/sync/peers/connect.ts";
import { formatSharing } from "../../../features/sync/peers/describe-sharing.ts";
import type { SyncEvent } from "../../../features/sync/peers/node.ts";
import type { Invitation } from "../../../features/sync/peers/pairing/invitations.ts";
import type { PeerTerms } from "../../../features/sync/peers/pairing/pin.ts";
import type { Peer } from "../../../features/sync/peers/records.ts";
import type { SyncTraffic } from "../../../features/sync/peers/session/session.ts";
import type { PeerStatus } from "../../../features/sync/peers/status.ts";
import { clip, oneLine } from "../../../model/text.ts";
import { formatTable } from "../terminal.ts";

const NO_PEERS = "No peers. To pair with another machine, run `reasoningbank sync invite NAME`.";

export function formatInvitationHelp({ code }: Invitation, terms: PeerTerms, host: string): string {
  const { name, projects = [], general = projects === "all", steps = false, own } = terms;
  const hostName = /^\w[\w-]{0,63}/.exec(host)?.[0] ?? "inviter";
  return [
    `On ${name}, run this within 15 minutes. Add --share PROJECT or --share-all there to send lessons back.`,
    // An IPv6 address has brackets, which a shell would expand.
    `\n  reasoningbank sync join ${hostName} ${code.includes("[") ? `"${code}"` : code}${own ? " --own" : ""}\n`,
    `The code works once, for whoever has it. ${name} will be given: ${formatSharing({ projects, general, steps, own })}.`,
  ].join("\n");
}

export function formatJoinSummary(exchange: Exchange, peer?: Peer): string {
  return [
    `Paired with ${exchange.peer}. It is given: ${peer ? formatSharing(peer) : "nothing"}.`,
    formatExchanges([exchange]),
    "While it listens, `reasoningbank sync live` keeps the two banks in step, and `sync once` catches up.",
  ].join("\n");
}

export function formatPeerList(peers: Peer[]): string {
  if (peers.length === 0) return NO_PEERS;
  return peers
    .map(
      (peer) =>
        `${peer.name}  ${peer.address ?? "(no address)"}\n  key    ${peer.key}\n  given  ${formatSharing(peer)}`,
    )
    .join("\n");
}

function formatAge(ms: number): string {
  const units = [
    ["d", 86_400_000],
    ["h", 3_600_000],
    ["min", 60_000],
  ] as const;
  const [unit, size] = units.find(([, length]) => ms >= length) ?? ["s", 1000];
  return `${Math.max(0, Math.floor(ms / size))} ${unit}`;
}

function formatLag({ facts, lessons, ms }: PeerStatus["lag"]): string {
  const parts = [
    facts > 0 && `${pluralise(facts, "fact")} (${formatAge(ms)})`,
    lessons > 0 && pluralise(lessons, "lesson"),
  ];
  return parts.filter(Boolean).join(", ") || "nothing";
}

export function formatPeerStatusTable(peers: PeerStatus[], now = Date.now()): string {
  if (peers.length === 0) return NO_PEERS;
  const rows = peers.map(({ name, lastSeenAt, transport, lag }) => [
    name,
    lastSeenAt === undefined ? "never" : `${formatAge(now - lastSeenAt)} ago`,
    transport?.toUpperCase() ?? "",
    formatLag(lag),
  ]);
  const problems = peers.flatMap(({ name, problem }) =>
    problem ? `${name}: the last call failed: ${problem}.` : [],
  );
  return [formatTable(["PEER", "LAST EXCHANGE", "OVER", "BEHIND BY"], rows), ...problems].join("\n");
}

const formatTraffic = ({ sent, received, refused }: SyncTraffic) =>
  `sent ${pluralise(sent, "fact")}, received ${received}${refused > 0 ? `, ${refused} refused` : ""}`;

export function formatExchanges(all: Exchange[]): string {
  if (all.length === 0) return "No peer has an address to call. See `reasoningbank sync peers add --help`.";
  const line = (one: Exchange) =>
    one.problem
      ? `${one.peer}: failed: ${one.problem}.${one.sent + one.received > 0 ? ` Before that, ${formatTraffic(one)}.` : ""}`
      : `${one.peer}: ${formatTraffic(one)}, over ${one.transport?.toUpperCase()}.`;
  return all.map(line).join("\n");
}

export function formatSyncEvent(event: SyncEvent): string {
  if (event.type === "joined") return `${event.peer}: paired.`;
  if (event.type === "urgent")
    return `${event.peer}: urgent step in run ${clip(oneLine(event.run), 40)}: ${clip(oneLine(event.step.tool), 80)}.`;
  if (event.type === "connected") return `${event.peer}: connected over ${event.transport.toUpperCase()}.`;
  return `${event.peer}: ${event.type === "facts" ? formatTraffic(event) : `not connected: ${event.problem}`}.`;
}

export function formatConsensusTable(polled: LessonConsensus[]): string {
  if (polled.length === 0) return "The swarm agrees on no lesson yet. Add --all to see the votes.";
  return formatTable(
    ["ID", "AGREED", "AGENTS", "QUALITY", "TITLE"],
    polled.map(({ lesson, agreed, ballots, quality }) => [
      lesson.id.slice(0, 8),
      agreed ? "yes" : "no",
      `${ballots.filter(({ supports }) => supports).length} of ${ballots.length}`,
      quality.toFixed(2),
      lesson.title,
    ]),
  );
}
