// Two machines that run `sync live`, in network namespaces: how soon one knows what the other learned.
// Needs root and a build. Usage: tsx bench/sync.ts [clean|lossy|far ...]
import type { ChildProcess } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { type Bank, openBank, type RecordedRun } from "../src/index.ts";
import { Network, networkObstacle } from "../test/support/network.ts";
import { BIN, median, quantile, scratchFolder, timed } from "./measure.ts";

/** Loss is in each direction. The delay is on one of the two links, so the round trip is twice it. */
const NETWORKS: Record<string, { lossPercent: number; delayMs: number }> = {
  clean: { lossPercent: 0, delayMs: 0 },
  lossy: { lossPercent: 5, delayMs: 0 },
  far: { lossPercent: 2, delayMs: 20 },
};
const [BACKLOG, LESSONS, STEPS] = [1000, 60, 200];

const obstacle = networkObstacle();
if (obstacle) {
  console.log(`Skipped: ${obstacle}.`);
  process.exit(0);
}
const home = scratchFolder();
const env = { PATH: process.env.PATH, HOME: home, REASONINGBANK_HOLDOUT: "0" };

/** Letters for digits, which an error's signature leaves out. */
const toolOf = (n: number) =>
  `tool${String(n).replace(/\d/g, (digit) => "bcdfghjklm".charAt(Number(digit)))}`;
const errorOf = (n: number) => `sh: 1: ${toolOf(n)}: not found`;
const runOf = (task: number, n: number): RecordedRun => ({
  task: `Add route number ${task}`,
  project: "shop",
  steps: [
    { tool: "bash", input: `${toolOf(n)} check`, output: errorOf(n), exitCode: 127 },
    { tool: "bash", input: `npm install ${toolOf(n)}`, output: "added 1 package", exitCode: 0 },
    { tool: "bash", input: `${toolOf(n)} check`, output: `checked route ${task}\n`.repeat(40), exitCode: 0 },
  ],
});

async function until(holds: () => Promise<boolean>, everyMs: number): Promise<void> {
  const limit = performance.now() + 120_000;
  while (!(await holds())) {
    if (performance.now() > limit) throw new Error("Nothing arrived in two minutes.");
    await sleep(everyMs);
  }
}

/** From before `learn` is called on one bank until `recall` on the other gives the fix. */
async function lessonTimes(from: Bank, to: Bank, first: number): Promise<number[]> {
  const times = [];
  for (let n = first; n < first + LESSONS; n++) {
    // A project of its own, since in a long history one task is too little for a lesson.
    const project = `shop-${n}`;
    const recalled = async () =>
      (await to.recall({ error: errorOf(n), project })).lessons.some((lesson) => lesson.project === project);
    if (await recalled()) throw new Error("The lesson was known before it was learned.");
    times.push(await timed(() => from.learn([{ ...runOf(n, n), project }]).then(() => until(recalled, 10))));
  }
  return times;
}

/** Resolves when a process next prints `words`. */
async function said({ stderr }: ChildProcess, words: string): Promise<void> {
  for await (const [text] of on(stderr as Readable, "data", { signal: AbortSignal.timeout(120_000) }))
    if (String(text).includes(words)) return;
}

/** From before `step` is called on one bank until the other machine has stored that step and says so. */
async function stepTimes(from: Bank, listener: ChildProcess): Promise<number[]> {
  const run = await from.start({ task: "Watch the market", project: "shop" });
  const times = [];
  for (let n = 1; n <= STEPS; n++) {
    await sleep(10 + (n % 10));
    const tool = `alert-${n}`;
    times.push(
      await timed(() => Promise.all([said(listener, `${tool}.`), run.step({ tool }, { urgent: true })])),
    );
  }
  return times;
}

async function measure(name: string, transport: string) {
  const { lossPercent, delayMs } = NETWORKS[name] ?? {};
  if (lossPercent === undefined) throw new Error(`Name one of ${Object.keys(NETWORKS).join(", ")}.`);
  const network = new Network();
  const machine = async (label: string, link = {}) => {
    const path = join(home, `${name}-${transport}-${label}.db`);
    const [host, bank] = [await network.host(link), await openBank({ bank: path, cwd: home, env })];
    host.suffer({ lossPercent });
    const live = (...more: string[]) =>
      host.node([BIN, "sync", "live", "--transport", transport, "--bank", path, ...more], { env, cwd: home });
    return { host, bank, live, key: await bank.sync.key() };
  };
  const [a, b] = [await machine("a", { delayMs }), await machine("b")];
  try {
    await a.bank.learn(Array.from({ length: BACKLOG }, (_, n) => runOf(n, n % 50)));
    await b.bank.sync.addPeer({ name: "a", key: a.key });
    const listener = b.live("--listen", b.host.address);
    await said(listener, "Listening");
    const connect = async (steps: boolean) => {
      await a.bank.sync.addPeer({ name: "b", key: b.key, address: b.host.address, projects: "all", steps });
      const child = a.live();
      await said(child, "connected over");
      return child;
    };
    const caughtUp = async () =>
      (await a.bank.sync.status()).every(({ lag }) => lag.facts + lag.lessons === 0);

    const first = await connect(false);
    await until(caughtUp, 200);
    const alone = await lessonTimes(a.bank, b.bank, 2000);
    first.kill();
    await once(first, "exit");
    await connect(true);
    const backlog = await timed(() =>
      until(
        async () => (await b.bank.runs.list({ offset: BACKLOG + LESSONS - 1, limit: 1 })).length > 0,
        100,
      ),
    );
    const withRuns = await lessonTimes(a.bank, b.bank, 3000);
    const urgent = await stepTimes(a.bank, listener);
    const spread = (times: number[]) => `${median(times).toFixed(0)} / ${quantile(times, 0.95).toFixed(0)}`;
    return {
      network: name,
      transport,
      "lesson alone": spread(alone),
      "with its run": spread(withRuns),
      "urgent step": spread(urgent),
      "slowest step": Math.round(Math.max(...urgent)),
      "backlog, runs/s": Math.round((1000 * (BACKLOG + LESSONS)) / backlog),
      "packets lost": a.host.lost() + b.host.lost(),
    };
  } finally {
    await network.close();
    for (const { bank } of [a, b]) await bank.close();
  }
}

const rows = [];
for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(NETWORKS))
  for (const transport of ["quic", "https"]) rows.push(await measure(name, transport));
console.log(`Milliseconds, median / p95, of ${LESSONS} lessons and ${STEPS} steps. Targets: 1000 and 100.`);
console.table(rows);
