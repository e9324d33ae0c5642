import type { Call } from "../../model/call.ts";
import type { LessonTarget, WarningRecord } from "../../model/exposure.ts";
import type { Failure } from "../../model/failure.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { Lesson } from "../../model/lesson.ts";
import { shellCommandOf } from "../calls/shell-call.ts";
import { purposeOfTool } from "../calls/tools.ts";
import { isReadOnlyCommandLine } from "../shell/read-only.ts";
import { quickHash } from "../text/digest.ts";
import { errorTrigger, lookupTriggers } from "./triggers.ts";

/**
 * - `heeded`: the call was left out, changed or prepared for. `avoided`: so it was, and the error never came.
 * - `right` and `wrong`: it was made all the same, and met the error or worked. `ignored`: it proved neither.
 * - `open`: the run shows nothing of what followed.
 */
export type WarningOutcome = "heeded" | "avoided" | "ignored" | "right" | "wrong" | "open";

const hashCall = (call: Call) =>
  quickHash(shellCommandOf(call)?.trim() ?? JSON.stringify([call.tool, call.input]));

/** The hashes of the errors among a lesson's triggers. */
function errorHashes(triggers: string[] = []): number[] {
  return triggers.filter((trigger) => trigger.startsWith(errorTrigger(""))).map(quickHash);
}

export function buildWarningRecord(triggers: string[] | undefined, stored: Call): WarningRecord {
  return { call: hashCall(stored), errors: errorHashes(triggers) };
}

/** Whether a call's failure is one of the errors with these hashes. */
export function matchesErrorHash(
  errors: number[],
  call: Call,
  failure: Failure | undefined,
  project: string,
): boolean {
  if (!failure) return false;
  const triggers = [
    errorTrigger(failure.signature),
    ...lookupTriggers({ error: failure.message, call, project }),
  ];
  return triggers.some((trigger) => errors.includes(quickHash(trigger)));
}

function isReadOnlyCall(call: Call): boolean {
  const command = shellCommandOf(call);
  return command === undefined ? purposeOfTool(call.tool) === "read" : isReadOnlyCommandLine(command);
}

/** The outcome of a warning that was given just before the step at `from`. */
export function classifyWarningOutcome(
  { call, errors }: WarningRecord,
  from: number,
  { run, failures }: JudgedRun,
): WarningOutcome {
  const executed = run.steps
    .map((step, index) => ({ step, failure: failures[index] }))
    .filter(({ step }, index) => index >= from && !step.skipped);
  const hasPredictedError = ({ step, failure }: (typeof executed)[number]) =>
    matchesErrorHash(errors, step, failure, run.project);

  const next = executed.find(({ step }) => hashCall(step) === call || !isReadOnlyCall(step));
  if (next && hashCall(next.step) === call) {
    if (hasPredictedError(next)) return "right";
    return next.failure || errors.length === 0 ? "ignored" : "wrong";
  }
  if (!next) return run.endedAt !== undefined && run.steps.length > 0 ? "heeded" : "open";
  const relapse = executed.find(hasPredictedError);
  if (relapse) return hashCall(relapse.step) === call ? "right" : "heeded";
  return errors.length > 0 ? "avoided" : "heeded";
}

/**
 * What a lesson is meant to achieve. At an error, the target is that error alone, even if the lesson answers
 * others.
 */
export function buildLessonTarget({ triggers, fix, routine }: Lesson, failure?: Failure): LessonTarget {
  const [command] = routine?.calls ?? [];
  return {
    errors: errorHashes(failure ? [errorTrigger(failure.signature)] : triggers),
    ...(fix?.change && { change: [fix.change[0], quickHash(fix.change[1]), quickHash(fix.change[2])] }),
    ...(routine && command && { routine: [quickHash(routine.purpose), quickHash(command)] }),
  };
}
