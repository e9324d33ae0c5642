import { hasLlm } from "../../llm/open.ts";
import type { Exposure } from "../../model/exposure.ts";
import type { Run } from "../../model/run.ts";
import type { Verdict } from "../../model/verdict.ts";
import type { Context } from "../context.ts";
import { judgeRun, loadRun } from "../learn/judge/index.ts";
import { updateProjections } from "../learn/update.ts";
import { findUsedPatterns, reviseUsedPatterns } from "../lessons/uses.ts";

interface FinishedRun {
  /** The verdict that was stored with its end, if any. */
  verdict?: Verdict;
  exposures: Exposure[];
  /** Whether the caller waits for a server's learner. */
  waits: boolean;
}

/** Learns from a run whose end is stored, and returns its verdict. A server learns behind, where it can. */
export async function learnFromRun(
  context: Context,
  run: Run,
  { verdict, exposures, waits }: FinishedRun,
  atLast: () => Promise<void>,
): Promise<Verdict> {
  const { learner, namespace } = context;
  const runs = [run.id];
  const afterLearning = async () => {
    await reviseUsedPatterns(context, exposures);
    await context.extensions?.reflect(context, { runs });
    await atLast();
  };
  // Without a verdict so far, a model's is the answer. A pattern's new version is a write, and so is not put off.
  const mustWait = waits || (!verdict && hasLlm(context)) || findUsedPatterns(exposures).length > 0;
  if (learner && !mustWait) {
    await learner.learnBehind(context, runs, afterLearning);
    return verdict?.judge === "stated"
      ? verdict
      : ((await loadRun(namespace, run.id)) ?? judgeRun(run, [])).verdict;
  }
  await updateProjections(context, undefined, { runs });
  await afterLearning();
  const [summary] = await namespace.runs({ ids: runs });
  return summary?.verdict ?? verdict ?? judgeRun(run, []).verdict;
}
