import { shellCommandOf, toolFamily } from "../../../../analysis/calls/shell-call.ts";
import { NO_MESSAGE_SIGNATURE } from "../../../../analysis/errors/detect.ts";
import { programPattern } from "../../../../analysis/shell/programs.ts";
import { isReadOnlyCommandLine } from "../../../../analysis/shell/read-only.ts";
import type { ErrorClass, Failure } from "../../../../model/failure.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Step } from "../../../../model/run.ts";
import { analyseRunErrors } from "./observe.ts";

const FILE_PROBE = new RegExp(
  String.raw`^(?:${programPattern("probesFiles")}|file or directory not found)\b`,
);

/** What one error cost one run. */
export interface ErrorCost {
  signature: string;
  message: string;
  class: ErrorClass;
  tool: string;
  /** The index of the first step that met it. */
  step: number;
  /** The calls that failed with it, and the steps between the error and its end. */
  steps: number;
}

/** A run's mistakes, without failing tests, reproductions and probes. No step is charged to two errors. */
export function computeErrorCosts(judged: JudgedRun): ErrorCost[] {
  const episodes = new Map(analyseRunErrors(judged).episodes.map((episode) => [episode.step, episode]));
  const costs = new Map<string, ErrorCost>();
  let open: { cost: ErrorCost; end: number } | undefined;
  for (const [index, step] of judged.run.steps.entries()) {
    const failure = judged.failures[index];
    if (!failure || !isMistake(failure, step)) {
      if (open && index < open.end && !step.skipped) open.cost.steps++;
      continue;
    }
    const { signature, message, end } = { end: undefined, ...failure, ...episodes.get(index) };
    const tool = toolFamily(step.tool);
    const cost = costs.get(`${tool}\n${signature}`) ?? {
      signature,
      message,
      class: failure.class,
      tool,
      step: index,
      steps: 0,
    };
    costs.set(`${tool}\n${signature}`, cost);
    cost.steps++;
    if (end !== undefined) open = { cost, end };
  }
  return [...costs.values()];
}

/** Probing for a file that turns out not to exist is no mistake. */
function isMistake({ expected, signature, class: errorClass }: Failure, step: Step): boolean {
  if (expected || signature === NO_MESSAGE_SIGNATURE) return false;
  const command = shellCommandOf(step);
  if (errorClass !== "other") return true;
  if (command === undefined)
    return !/^file (?:does not exist|not found)|no such file|^eisdir/.test(signature);
  return !FILE_PROBE.test(signature) && !isReadOnlyCommandLine(command);
}
