// How learning's time and memory compare with only reading the files, and how they grow.
// Usage: npx tsx bench/learn.ts [runs] [histories] [tenfold] [one-more] [stream]
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { readRunFiles } from "../src/core/record/learn-files.ts";
import { openBank, type RecordedRun } from "../src/index.ts";
import { BIN, median, realData, runNode, runNodeForMemory, scratchFolder, timed } from "./measure.ts";

const ROUNDS = 5;
const scratch = scratchFolder();
let banks = 0;
const newBank = () => join(scratch, `bank-${banks++}.db`);
const learn = (path: string, bank = newBank()) => runNodeForMemory([BIN, "learn", path, "--bank", bank]);
const seconds = (ms: number) => `${(ms / 1000).toFixed(2)} s`;

/** A few lines of the histories hold two records. */
const ONLY_PARSE = `
  const fs = require("fs"), zlib = require("zlib"), folder = process.argv[1];
  for (const name of fs.readdirSync(folder, { recursive: true })) {
    if (!name.endsWith(".gz")) continue;
    const text = zlib.gunzipSync(fs.readFileSync(folder + "/" + name)).toString();
    if (name.endsWith(".json.gz")) JSON.parse(text);
    else for (const line of text.split("\\n")) try { if (line) JSON.parse(line); } catch {}
  }`;

/** Each round parses a folder, learns it into a new bank, and learns it again. */
function folder(name: string): void {
  const path = realData(name);
  const rounds = Array.from({ length: ROUNDS }, () => {
    const bank = newBank();
    return { parse: runNode(["-e", ONLY_PARSE, path]), first: learn(path, bank), again: learn(path, bank) };
  });
  const time = (part: "parse" | "first" | "again") => median(rounds.map((round) => round[part].ms));
  const [parse, first, again] = [time("parse"), time("first"), time("again")];
  const peak = Math.max(...rounds.map((round) => round.first.megabytes));
  console.log(
    `${name}: learn ${seconds(first)}, unzip and parse ${seconds(parse)}: ${(first / parse).toFixed(1)}x, ${peak.toFixed(0)} MB`,
  );
  console.log(
    `${name}: with nothing new ${seconds(again)}: 1/${(first / again).toFixed(0)} of the first time`,
  );
}

async function realRuns(): Promise<RecordedRun[]> {
  const runs: RecordedRun[] = [];
  for await (const run of readRunFiles({ cwd: process.cwd(), env: {} }, [realData("runs")]).runs)
    runs.push(run);
  return runs;
}

/** The nth run of an endless history: the real runs again and again, each time as new tasks. */
function nth(runs: RecordedRun[], n: number): RecordedRun {
  const run = runs[(n * 7919) % runs.length] as RecordedRun;
  return { ...run, id: `run-${n}`, taskId: `task-${n}`, startedAt: n * 60_000 };
}

async function tenfold(): Promise<void> {
  const runs = await realRuns();
  const [once, tenTimes] = [1, 10].map((times) => {
    const path = join(scratch, `${times}.jsonl`);
    writeFileSync(
      path,
      Array.from({ length: times * runs.length }, (_, n) => JSON.stringify(nth(runs, n))).join("\n"),
    );
    return learn(path);
  });
  if (!once || !tenTimes) return;
  const ratio = (tenTimes.ms / once.ms).toFixed(1);
  console.log(
    `${runs.length} runs ${seconds(once.ms)}, ten times ${seconds(tenTimes.ms)}: ${ratio}x, ${tenTimes.megabytes.toFixed(0)} MB`,
  );
}

async function oneMore(): Promise<void> {
  const runs = await realRuns();
  const filled = async (size: number) => {
    const bank = await openBank({ bank: newBank() });
    for (let from = 0; from < size; from += 10_000) {
      await bank.learn(Array.from({ length: Math.min(10_000, size - from) }, (_, n) => nth(runs, from + n)));
    }
    return { bank, times: [] as number[] };
  };
  const [small, large] = [await filled(1000), await filled(100_000)];
  for (let n = 100_000; n < 100_200; n++) {
    for (const { bank, times } of [small, large]) times.push(await timed(() => bank.learn([nth(runs, n)])));
  }
  const mean = (times: number[]) => times.reduce((sum, ms) => sum + ms) / times.length;
  for (const [name, of] of Object.entries({ median, mean })) {
    const [a, b] = [of(small.times), of(large.times)];
    console.log(
      `one more run, ${name}: ${a.toFixed(1)} ms at 1,000 runs, ${b.toFixed(1)} ms at 100,000: ${(b / a).toFixed(2)}x`,
    );
  }
  await Promise.all([small.bank.close(), large.bank.close()]);
}

function stream(): void {
  const path = join(scratch, "long.jsonl");
  const file = openSync(path, "w");
  const output = Array.from(
    { length: 600 },
    (_, line) => `${line}\texport const value${line} = compute(${line});`,
  ).join("\n");
  for (let n = 0, bytes = 0; bytes < 2 ** 30; n++) {
    const record = (type: string, name: string, content: unknown) =>
      JSON.stringify({
        type,
        uuid: `${name}-${n}`,
        sessionId: "long",
        cwd: "/gone/app",
        message: { role: type, content },
      });
    const lines = [
      ...(n % 20 === 0 ? [record("user", "ask", `Refactor module number ${n}`)] : []),
      record("assistant", "call", [
        { type: "tool_use", id: `t${n}`, name: "Bash", input: { command: `cat src/m${n}.ts` } },
      ]),
      record("user", "result", [{ type: "tool_result", tool_use_id: `t${n}`, content: output }]),
    ];
    bytes += writeSync(file, `${lines.join("\n")}\n`);
  }
  closeSync(file);
  const { ms, megabytes, stdout } = learn(path);
  console.log(`a 1 GB transcript: ${seconds(ms)}, ${megabytes.toFixed(0)} MB. ${stdout.split("\n")[0]}`);
}

const chosen = process.argv.slice(2);
const parts = { runs: folder, histories: folder, tenfold, "one-more": oneMore, stream };
for (const [name, part] of Object.entries(parts)) {
  if (chosen.length === 0 || chosen.includes(name)) await part(name);
}
