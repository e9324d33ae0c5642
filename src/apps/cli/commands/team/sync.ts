import { hostname } from "node:os";
import { type Command, Option } from "commander";
import type { Bank } from "../../../../bank.ts";
import { formatSharing } from "../../../../features/sync/peers/describe-sharing.ts";
import type { NodeOptions, SyncEvent } from "../../../../features/sync/peers/node.ts";
import { parsePeerAddress } from "../../../../features/sync/peers/transport/port.ts";
import { CONSENSUS_INPUT } from "../../../../model/schemas/inputs.ts";
import { bankAction, defineCommand, formatExamples, type GlobalOptions, printOutput } from "../../command.ts";
import { buildFlag } from "../../flags.ts";
import { commandOutput } from "../../output.ts";
import { warn } from "../../terminal.ts";
import {
  formatConsensusTable,
  formatExchanges,
  formatInvitationHelp,
  formatJoinSummary,
  formatPeerList,
  formatPeerStatusTable,
  formatSyncEvent,
} from "../../views/sync.ts";

type ConnectionOptions = Pick<NodeOptions, "listen" | "transport">;
type SharingOptions = {
  address?: string;
  share?: string[];
  shareAll?: boolean;
  general?: boolean;
  steps?: boolean;
  own?: boolean;
};

const transportFlag = () =>
  new Option("--transport <name>", "use only this one (default: QUIC, then HTTPS)").choices([
    "quic",
    "https",
  ]);

function addSharingFlags(command: Command): Command {
  return command
    .option("--share <project...>", "give it these projects' lessons (default: nothing leaves)")
    .addOption(
      new Option("--share-all", "give it every project's lessons, and general ones").conflicts("share"),
    )
    .option("--general", "give it written lessons that belong to no project")
    .option("--steps", "give it runs too, with their tasks and raw steps")
    .option("--own", "it is another machine of yours: your rules apply on both");
}

function buildPeerTerms(name: string, { address, share, shareAll, general, steps, own }: SharingOptions) {
  return { name, address, projects: shareAll ? ("all" as const) : share, general, steps, own };
}

/** Runs a sync node until it is interrupted, then returns how many facts were sent and received. */
async function runUntilInterrupted(
  bank: Bank,
  mode: "listen" | "live",
  options: ConnectionOptions,
  onReady?: () => Promise<void>,
) {
  const total = { sent: 0, received: 0, refused: 0 };
  const onEvent = (event: SyncEvent) => {
    warn(formatSyncEvent(event));
    if (event.type === "facts")
      for (const name of ["sent", "received", "refused"] as const) total[name] += event[name];
  };
  const node = await bank.sync[mode]({ listen: options.listen, transport: options.transport, onEvent });
  const stopped = new Promise((stop) => process.once("SIGINT", stop).once("SIGTERM", stop));
  await onReady?.();
  const over = node.transports.map((name) => name.toUpperCase()).join(" and ");
  warn(
    `${node.address ? `Listening on ${node.address} (${over})` : "Calling peers"} as ${node.key}. Ctrl-C stops.`,
  );
  await stopped;
  await node.close();
  return commandOutput(total, () => "");
}

/** This machine's own name may resolve to loopback, so listen on every interface unless loopback was named. */
function chooseListenAddress(address: string): string {
  const { host, port } = parsePeerAddress(address);
  if (/^(localhost$|127\.|::1$)/.test(host)) return address;
  return `${host.includes(":") ? "[::]" : "0.0.0.0"}:${port}`;
}

function registerPairing(sync: Command): void {
  const invite = defineCommand(
    sync,
    "invite <name>",
    "print a code with which another machine becomes the peer <name>, and listen for it",
    "sync invite laptop --share shop",
    "sync invite laptop --own --share-all --steps --address desk.lan",
  )
    .option("--address <host:port>", "where it will find this machine (default: its IPv4 address, port 7465)")
    .option("--no-listen", "only print the code, since this bank is listening already");
  addSharingFlags(invite).action(
    bankAction(async (bank, name: string, options: SharingOptions & { listen: boolean }) => {
      const terms = buildPeerTerms(name, options);
      const invitation = await bank.sync.invite(terms);
      const announce = () =>
        printOutput(
          invite,
          commandOutput(invitation, () => formatInvitationHelp(invitation, terms, hostname())),
        );
      if (options.listen)
        await runUntilInterrupted(
          bank,
          "listen",
          { listen: chooseListenAddress(invitation.address) },
          announce,
        );
      else await announce();
      return undefined;
    }),
  );

  const join = defineCommand(
    sync,
    "join <name> <code>",
    "become a peer of the machine that printed <code>, call it <name>, and exchange what is new",
    "sync join desk rb1_CODE@desk.lan:7465 --share shop",
  )
    .option("--address <host:port>", "call it here, and not at the address in the code")
    .addOption(transportFlag());
  addSharingFlags(join).action(
    bankAction(async (bank, name: string, code: string, options: SharingOptions & ConnectionOptions) => {
      const exchange = await bank.sync.join(code, {
        ...buildPeerTerms(name, options),
        transport: options.transport,
      });
      const peer = (await bank.sync.peers()).find((one) => one.name === name);
      return commandOutput(exchange, () => formatJoinSummary(exchange, peer), exchange.problem !== undefined);
    }),
  );
}

function registerPeers(sync: Command): void {
  const peers = defineCommand(sync, "peers", "list, add and remove peers", "sync peers");
  peers
    .command("list", { isDefault: true })
    .description("list peers, with what each is given")
    .addHelpText("after", formatExamples("sync peers list"))
    .action(bankAction(async (bank) => commandOutput(await bank.sync.peers(), formatPeerList)));

  const add = defineCommand(
    peers,
    "add <name> <key>",
    "pin a peer's key and choose what it is given; adding a name again replaces it",
    "sync peers add desk ed25519:KEY --address desk.lan --share shop",
    "sync peers add laptop ed25519:KEY --share-all --steps",
  ).option("--address <host:port>", "where it listens (default: it calls, and is not called)");
  addSharingFlags(add).action(
    bankAction(async (bank, name: string, key: string, options: SharingOptions) =>
      commandOutput(
        await bank.sync.addPeer({ ...buildPeerTerms(name, options), key }),
        (peer) => `Pinned ${peer.name}. It is given: ${formatSharing(peer)}.`,
      ),
    ),
  );

  defineCommand(peers, "remove <name>", "unpin a peer", "sync peers remove desk").action(
    bankAction(async (bank, name: string) => {
      await bank.sync.removePeer(name);
      return commandOutput({ removed: name }, () => `Removed ${name}. What it gave stays in this bank.`);
    }),
  );
}

export function registerSync(program: Command): void {
  const sync = defineCommand(
    program,
    "sync",
    "exchange experience with other banks",
    "sync invite laptop --share shop",
    "sync once",
    "sync live",
  );
  registerPairing(sync);

  defineCommand(sync, "key", "print this bank's public key, for its peers to pin", "sync key").action(
    bankAction(async (bank) => commandOutput({ key: await bank.sync.key() }, ({ key }) => key)),
  );

  registerPeers(sync);

  defineCommand(
    sync,
    "listen [address]",
    "answer peers that call (default: 127.0.0.1:7465)",
    "sync listen 0.0.0.0:7465",
  )
    .addOption(transportFlag())
    .action(
      bankAction((bank, listen: string | undefined, options: ConnectionOptions) =>
        runUntilInterrupted(bank, "listen", { ...options, listen }),
      ),
    );

  defineCommand(
    sync,
    "once [peer...]",
    "exchange what is new with peers, both ways",
    "sync once",
    "sync once desk",
  )
    .addOption(transportFlag())
    .action(
      bankAction(async (bank, names: string[], options: ConnectionOptions) => {
        const all = await bank.sync.once({
          peers: names.length > 0 ? names : undefined,
          transport: options.transport,
        });
        return commandOutput(
          all,
          formatExchanges,
          all.some(({ problem }) => problem !== undefined),
        );
      }),
    );

  defineCommand(
    sync,
    "live",
    "stay connected, and send facts as they are written",
    "sync live --listen 0.0.0.0:7465",
  )
    .option("--listen <address>", "also answer peers that call")
    .addOption(transportFlag())
    .action(
      bankAction(async (bank, options: ConnectionOptions) => {
        if (!options.listen && !(await bank.sync.peers()).some(({ address }) => address))
          warn("No peer has an address to call yet. To answer peers that call, add --listen.");
        return runUntilInterrupted(bank, "live", options);
      }),
    );

  defineCommand(sync, "status", "show how far behind each peer is", "sync status").action(
    bankAction(async (bank) => commandOutput(await bank.sync.status(), formatPeerStatusTable)),
  );

  defineCommand(sync, "consensus", "list the lessons that the swarm agrees on", "sync consensus --all")
    .addOption(buildFlag(CONSENSUS_INPUT, "all"))
    .action(
      bankAction(async (bank, { project, all }: GlobalOptions & { all?: boolean }) =>
        commandOutput(await bank.swarm.consensus({ project, all }), formatConsensusTable),
      ),
    );
}
