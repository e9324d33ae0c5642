import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../src/core/context.ts";
import { learnFiles } from "../../src/core/record/learn-files.ts";
import { fixedRun } from "./bank.ts";
import { scratch } from "./scratch.ts";

/** Learns a file that fills a batch, and lets another process finish the work before the learner can. */
export function learnOvertaken(context: Context, overtake: () => Promise<unknown>) {
  const steps = Array.from({ length: 500 }, (_, n) => ({ tool: "read", input: `file-${n}`, output: "text" }));
  const runs = [...[1, 2, 3].map((n) => fixedRun(n)), ...[4, 5, 6, 7].map((n) => fixedRun(n, { steps }))];
  const file = join(scratch(), "runs.json");
  writeFileSync(file, JSON.stringify(runs));
  const { namespace } = context;
  const write: typeof namespace.write = async (...work) => {
    const result = await namespace.write(...work);
    if ((await namespace.runs()).length === runs.length) await overtake();
    return result;
  };
  return learnFiles({ ...context, namespace: { ...namespace, write } }, [file]);
}
