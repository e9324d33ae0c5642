// Many clients at once against the built server and against release 0.1.0's. Each is then killed: is every
// acknowledged write there?
//   npm run build && npx tsx bench/load.ts [--release FOLDER|none] [--clients 100] [--seconds 60]
//   .ci/with-postgres.sh npx tsx bench/load.ts --postgres [--crash]
// `--release` names a built checkout of the release. Without it, one is built from git.
// `--postgres` starts a database for the run. `--crash` stops it halfway, with no checkpoint, and starts it again.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { parseArgs } from "node:util";
import { ownPostgres } from "../test/store/postgres-server.ts";
import { Clients, send } from "./load/clients.ts";
import { createBankWithTokens } from "./load/tokens.ts";
import { BIN } from "./measure.ts";
import { percentileOf, releaseBin, startServer } from "./served.ts";

const text = (fallback: string) => ({ type: "string", default: fallback }) as const;
const flag = { type: "boolean" } as const;
const { values } = parseArgs({
  options: { release: text(""), clients: text("100"), seconds: text("60"), postgres: flag, crash: flag },
});
const [clientCount, seconds] = [Number(values.clients), Number(values.seconds)];
const OUTAGE_MS = 3000;
/** Of the clients, these teach lessons that another then asks for. */
const TEACHERS = 3;
const FREEZES = { count: 5, ms: 1000, clients: 10 };

const folder = mkdtempSync(join(tmpdir(), "reasoningbank-load-"));
const builds = Object.entries({
  ...(values.release !== "none" && { "0.1.0": releaseBin(values.release, folder) }),
  "this build": BIN,
});
const database = values.postgres || values.crash ? await ownPostgres() : undefined;
let banks = 0;
const newBank = () => (database ? `${database.url}?schema=load${banks++}` : join(folder, `${banks++}.db`));
const faults: string[] = [];

async function crashDatabase(clients: Clients): Promise<void> {
  await pause(seconds * 500);
  const down = performance.now();
  await database?.crash();
  await pause(OUTAGE_MS);
  await database?.start();
  const [up, before] = [performance.now(), clients.acknowledged.size];
  await pause(seconds * 500 - (up - down) - 1000);
  const after = clients.acknowledged.size - before;
  console.log(
    `The database was down for ${((up - down) / 1000).toFixed(1)} s, and ${after} runs began after.`,
  );
  if (after === 0) clients.errors.push("the server did not recover");
}

/** How many runs lack a write that was acknowledged. */
async function countLosses(
  url: string,
  tokens: string[],
  { acknowledged, errors }: Clients,
): Promise<number> {
  let lost = 0;
  const owed = [...acknowledged];
  const check = async (token: string) => {
    for (let next = owed.pop(); next; next = owed.pop()) {
      const [id, { steps, finished }] = next;
      const { run, verdict } = JSON.parse((await send(`${url}/v1/runs/${id}`, token)).text);
      if (run?.id !== id || run.steps.length < steps || (finished && verdict.judge !== "stated")) lost++;
      // A step that was under way at the kill may be there, but none twice.
      else if (run.steps.length > steps + 1) errors.push(`run ${id} has a step twice`);
    }
  };
  await Promise.all(tokens.map(check));
  return lost;
}

async function measureLoad(name: string, bin: string) {
  const bank = newBank();
  const tokens = await createBankWithTokens(bank, clientCount);
  const [reader = ""] = tokens.slice(-1);
  const server = await startServer(bank, folder, bin);
  const clients = new Clients(server.url);
  const started = performance.now();
  const running = tokens.map((token, index) =>
    index < TEACHERS ? clients.teach(token, reader, index) : clients.record(token, index),
  );
  await Promise.all([pause(seconds * 1000), values.crash && crashDatabase(clients)]);
  const metrics = (await send(`${server.url}/metrics`, reader)).text;
  const elapsed = (performance.now() - started) / 1000;
  clients.isStopped = true;
  await Promise.all([server.stop("SIGKILL"), ...running]);

  const restarted = await startServer(bank, folder, bin);
  const lost = await countLosses(restarted.url, tokens, clients);
  await restarted.stop("SIGTERM");

  const { times, lessonTimes, acknowledged, errors, retries } = clients;
  const all = [...times.values()].flat();
  const row = (taken: number[]) => ({
    count: taken.length,
    "p50 ms": percentileOf(taken, 0.5),
    "p95 ms": percentileOf(taken, 0.95),
  });
  console.log(`${name}: ${clientCount} clients for ${elapsed.toFixed(0)} s`);
  console.table(
    Object.fromEntries(
      [...times, ["all", all] as const, ["finish to lesson", lessonTimes] as const].map(([kind, taken]) => [
        kind,
        row(taken),
      ]),
    ),
  );
  faults.push(...new Set(errors.slice(0, 5)));
  if (lost > 0 || acknowledged.size === 0) faults.push(`${name} lost a write, or took none`);
  return {
    "requests a second": Math.round(all.length / elapsed),
    "p95 ms": percentileOf(all, 0.95),
    "recall p95 ms": percentileOf(times.get("recall") ?? [], 0.95),
    "lesson p95 ms": percentileOf(lessonTimes, 0.95),
    // The release learns before it answers, and has no such metric.
    "unlearned at the end": Number(/^reasoningbank_learning_backlog (\d+)/m.exec(metrics)?.[1] ?? 0),
    errors: errors.length,
    retries,
    "runs lacking a write": `${lost} of ${acknowledged.size}`,
  };
}

/** One server is frozen again and again in the midst of its writes, while another records in a different project. */
async function measureTwoServers(bin: string) {
  const bank = newBank();
  const [token = "", ...tokens] = await createBankWithTokens(bank, FREEZES.clients + 1);
  const [frozen, other] = [await startServer(bank, folder, bin), await startServer(bank, folder, bin)];
  const [busy, watched] = [new Clients(frozen.url), new Clients(other.url)];
  const running = [
    watched.record(token, 0, "web"),
    ...tokens.map((one, n) => busy.record(one, n + 1, "shop")),
  ];
  await pause(2000);
  watched.times.clear();
  for (let n = 0; n < FREEZES.count; n++) {
    frozen.child.kill("SIGSTOP");
    await pause(FREEZES.ms);
    frozen.child.kill("SIGCONT");
    await pause(FREEZES.ms / 2);
  }
  [busy.isStopped, watched.isStopped] = [true, true];
  await Promise.all(running);
  await Promise.all([frozen.stop("SIGKILL"), other.stop("SIGKILL")]);
  faults.push(...busy.errors.slice(0, 1), ...watched.errors.slice(0, 1));
  const all = [...watched.times.values()].flat();
  return { requests: all.length, "p95 ms": percentileOf(all, 0.95), "slowest ms": percentileOf(all, 1) };
}

try {
  const loads: Record<string, Awaited<ReturnType<typeof measureLoad>>> = {};
  for (const [name, bin] of builds) loads[name] = await measureLoad(name, bin);
  console.table(loads);
  const { "0.1.0": before, "this build": after } = loads;
  for (const figure of ["requests a second", "recall p95 ms"] as const)
    if (before && after)
      console.log(`${figure}: ${(after[figure] / before[figure]).toFixed(2)} times the release's`);

  if (database && !values.crash) {
    const pairs: Record<string, object> = {};
    for (const [name, bin] of builds) pairs[name] = await measureTwoServers(bin);
    console.log(
      `One client of a second server, while the first is frozen ${FREEZES.count} times for ${FREEZES.ms} ms:`,
    );
    console.table(pairs);
  }
} finally {
  await database?.remove();
  rmSync(folder, { recursive: true });
}
for (const fault of faults) console.log(fault);
process.exit(faults.length > 0 ? 1 : 0);
