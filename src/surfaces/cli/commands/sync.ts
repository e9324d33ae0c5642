import { type Command, Option } from "commander";
import type { Bank } from "../../../bank.ts";
import type { NodeOptions, SyncEvent } from "../../../swarm/node.ts";
import { answer, define, type GlobalOptions, onBank } from "../command.ts";
import { warn } from "../terminal.ts";
import { consensusTable, eventLine, exchanges, given, peerTable, statusTable } from "../views/sync.ts";

type Staying = Pick<NodeOptions, "listen" | "transport">;
type Giving = { address?: string; share?: string[]; shareAll?: boolean; general?: boolean; steps?: boolean };

const transport = () =>
  new Option("--transport <name>", "use only this one (default: QUIC, then HTTPS)").choices([
    "quic",
    "https",
  ]);

/** Runs until it is interrupted, and then answers with what went each way. */
async function stay(bank: Bank, how: "listen" | "live", options: Staying) {
  const total = { sent: 0, received: 0, refused: 0 };
  const onEvent = (event: SyncEvent) => {
    warn(eventLine(event));
    if (event.type === "facts")
      for (const name of ["sent", "received", "refused"] as const) total[name] += event[name];
  };
  const node = await bank.sync[how]({ listen: options.listen, transport: options.transport, onEvent });
  const stopped = new Promise((stop) => process.once("SIGINT", stop).once("SIGTERM", stop));
  const over = node.transports.join(" and ").toUpperCase();
  warn(
    `${node.address ? `Listening on ${node.address} (${over})` : "Calling peers"} as ${node.key}. Ctrl-C stops.`,
  );
  await stopped;
  await node.close();
  return answer(total, () => "");
}

function registerPeers(sync: Command): void {
  const peers = define(sync, "peers", "list, add and remove peers", "sync peers");
  peers
    .command("list", { isDefault: true })
    .description("list peers, with what each is given")
    .action(onBank(async (bank) => answer(await bank.sync.peers(), peerTable)));

  define(
    peers,
    "add <name> <key>",
    "pin a peer's key and choose what it is given; adding a name again replaces it",
    "sync peers add desk ed25519:KEY --address desk.lan --share shop",
    "sync peers add laptop ed25519:KEY --share-all --steps",
  )
    .option("--address <host:port>", "where it listens (default: it calls, and is not called)")
    .option("--share <project...>", "give it these projects' lessons")
    .addOption(
      new Option("--share-all", "give it every project's lessons, and general ones").conflicts("share"),
    )
    .option("--general", "give it written lessons that belong to no project")
    .option("--steps", "give it runs too, with their tasks and raw steps")
    .action(
      onBank(async (bank, name: string, key: string, { address, share, shareAll, general, steps }: Giving) =>
        answer(
          await bank.sync.addPeer({ name, key, address, projects: shareAll ? "all" : share, general, steps }),
          (peer) => `Pinned ${peer.name}. It is given: ${given(peer)}.`,
        ),
      ),
    );

  define(peers, "remove <name>", "unpin a peer", "sync peers remove desk").action(
    onBank(async (bank, name: string) => {
      await bank.sync.removePeer(name);
      return answer({ removed: name }, () => `Removed ${name}. What it gave stays in this bank.`);
    }),
  );
}

export function register(program: Command): void {
  const sync = define(
    program,
    "sync",
    "exchange experience with other banks",
    "sync key",
    "sync once",
    "sync live",
  );

  define(sync, "key", "print this bank's public key, for its peers to pin", "sync key")
    .alias("keys")
    .action(onBank(async (bank) => answer({ key: await bank.sync.key() }, ({ key }) => key)));

  registerPeers(sync);

  define(
    sync,
    "listen [address]",
    "answer peers that call (default: 127.0.0.1:7465)",
    "sync listen 0.0.0.0:7465",
  )
    .addOption(transport())
    .action(
      onBank((bank, listen: string | undefined, options: Staying) =>
        stay(bank, "listen", { ...options, listen }),
      ),
    );

  define(sync, "once [peer...]", "exchange what is new with peers, both ways", "sync once", "sync once desk")
    .addOption(transport())
    .action(
      onBank(async (bank, names: string[], options: Staying) => {
        const all = await bank.sync.once({
          peers: names.length > 0 ? names : undefined,
          transport: options.transport,
        });
        return answer(
          all,
          exchanges,
          all.some(({ problem }) => problem !== undefined),
        );
      }),
    );

  define(
    sync,
    "live",
    "stay connected, and send facts as they are written",
    "sync live --listen 0.0.0.0:7465",
  )
    .option("--listen <address>", "also answer peers that call")
    .addOption(transport())
    .action(onBank((bank, options: Staying) => stay(bank, "live", options)));

  define(sync, "status", "show how far behind each peer is", "sync status").action(
    onBank(async (bank) => answer(await bank.sync.status(), statusTable)),
  );

  define(sync, "consensus", "list the lessons that the swarm agrees on", "sync consensus --all")
    .option("--all", "also those that fall short")
    .action(
      onBank(async (bank, { project, all }: GlobalOptions & { all?: boolean }) =>
        answer(await bank.swarm.consensus({ project, all }), consensusTable),
      ),
    );
}
