import { toolFamily } from "../../../model/call.ts";
import { UNEXPLAINED } from "../../../model/errors/detect.ts";
import type { ErrorClass } from "../../../model/failure.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import { studyOf } from "./notes.ts";

/** What one error cost one run. */
export interface ErrorCost {
  signature: string;
  message: string;
  class: ErrorClass;
  tool: string;
  /** The calls that met it, and the steps between the error and the call that got past it. */
  steps: number;
}

/** A run's mistakes, without failing tests and reproductions. No step is charged to two errors. */
export function costOfErrors(judged: JudgedRun): ErrorCost[] {
  const ends = new Map(studyOf(judged).episodes.map(({ step, end }) => [step, end]));
  const costs = new Map<string, ErrorCost>();
  let open: { cost: ErrorCost; end: number } | undefined;
  for (const [index, step] of judged.run.steps.entries()) {
    const failure = judged.failures[index];
    if (!failure || failure.expected || failure.signature === UNEXPLAINED) {
      if (open && index < open.end && !step.skipped) open.cost.steps++;
      continue;
    }
    const { signature, message } = failure;
    const tool = toolFamily(step.tool);
    const cost = costs.get(`${tool}\n${signature}`) ?? {
      signature,
      message,
      class: failure.class,
      tool,
      steps: 0,
    };
    costs.set(`${tool}\n${signature}`, cost);
    cost.steps++;
    const end = ends.get(index);
    if (end !== undefined) open = { cost, end };
  }
  return [...costs.values()];
}
