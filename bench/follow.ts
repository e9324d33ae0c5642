// What a new client of a server copies, and how long after one agent sends a run another machine's hooks can recall its
// lesson. The built server and clients are measured beside those of release 0.1.0.
//   npm run build && npx tsx bench/follow.ts [--release FOLDER|none] [--lessons 100] [--runs FOLDER]
// `--runs` names transcripts that the server learns first. Default: the public runs.
import { execFileSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { DatabaseSync } from "@photostructure/sqlite";
import { novelRun } from "./load/clients.ts";
import { BIN, realData, scratchFolder } from "./measure.ts";
import { percentileOf, releaseBin, startServer } from "./served.ts";

const { values } = parseArgs({
  options: {
    release: { type: "string" },
    lessons: { type: "string", default: "100" },
    runs: { type: "string" },
  },
});
const GIVE_UP_MS = 30_000;
const runs = values.runs ?? realData("runs");

async function measure(bin: string) {
  const folder = scratchFolder();
  const run = (env: Record<string, string>, input: string, ...args: string[]) =>
    execFileSync(process.execPath, [bin, ...args], {
      env,
      input,
      cwd: folder,
      stdio: ["pipe", "ignore", "ignore"],
    });
  const bank = join(folder, "bank.db");
  run({ HOME: folder }, "", "learn", runs, "--bank", bank, "--embedder", "none");
  const server = await startServer(bank, folder, bin);
  const machine = (name: string) => ({
    HOME: join(folder, name),
    REASONINGBANK_BANK: server.url,
    REASONINGBANK_PROJECT: "shop",
    REASONINGBANK_EMBEDDER: "none",
  });
  const env = machine("learner");
  const started = performance.now();
  run(env, "", "recall", "Add a health route");
  const firstMs = Math.round(performance.now() - started);
  const files = readdirSync(env.HOME, { recursive: true, encoding: "utf8" }).map((name) =>
    join(env.HOME, name),
  );
  const bytes = files.reduce((sum, file) => sum + statSync(file).size, 0);

  const { openBank }: typeof import("../src/index.ts") = await import(
    pathToFileURL(join(dirname(bin), "index.js")).href
  );
  const teacher = await openBank({ env: machine("teacher"), onWarning: () => undefined });
  const hook = (name: string) =>
    run(env, JSON.stringify({ hook_event_name: name, session_id: "s", cwd: folder }), "hook", "claude-code");
  // The hook starts the follower. This process then reads the table that hooks read, and never asks the server.
  hook("SessionStart");
  const replica = new DatabaseSync(files.find((file) => file.endsWith(".db")) ?? "", {
    readOnly: true,
    timeout: GIVE_UP_MS,
  });
  const active = replica.prepare("SELECT lesson FROM lessons WHERE project = 'shop' AND status = 'active'");

  async function teach(n: number): Promise<number> {
    const { id, steps, isTold } = novelRun(10_000 + n);
    const sent = performance.now();
    await teacher.learn([{ id, task: `Check with ${id}`, steps, outcome: { success: true } }]);
    while (!isTold(active.all().map(({ lesson }) => JSON.parse(lesson)))) {
      if (performance.now() - sent > GIVE_UP_MS) throw new Error(`The lesson about ${id} did not come.`);
      await pause(5);
    }
    return performance.now() - sent;
  }

  const times: number[] = [];
  try {
    // The first also waits for the follower to start.
    await teach(0);
    for (let n = 1; n <= Number(values.lessons); n++)
      times.push(await pause(Math.random() * 200, n).then(teach));
  } finally {
    hook("SessionEnd");
    replica.close();
    await teacher.close();
    await server.stop("SIGTERM");
  }
  return {
    "first recall ms": firstMs,
    "replica MB": Number((bytes / 2 ** 20).toFixed(1)),
    "lesson p50 ms": percentileOf(times, 0.5),
    "lesson p95 ms": percentileOf(times, 0.95),
  };
}

console.table({
  ...(values.release !== "none" && { "0.1.0": await measure(releaseBin(values.release, scratchFolder())) }),
  "this build": await measure(BIN),
});
