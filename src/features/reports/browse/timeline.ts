import { filesChangedByStep } from "../../../analysis/calls/changed-files.ts";
import { shellCommandOf } from "../../../analysis/calls/shell-call.ts";
import { requestOf } from "../../../analysis/runs/user-words.ts";
import { pathBelow } from "../../../analysis/text/paths.ts";
import type { Context } from "../../../core/context.ts";
import { readRunFacts } from "../../../core/facts/copies.ts";
import { getRun } from "../../../core/find.ts";
import { exposureStepIndex } from "../../../core/learn/credit/warnings.ts";
import { analyseRunErrors } from "../../../core/learn/distil/fixes/observe.ts";
import { readLessonsById } from "../../../core/lessons/catalogue.ts";
import { isVerdictCorrected } from "../../../core/record/verdicts.ts";
import type { Moment } from "../../../model/exposure.ts";
import { isObject, type Json } from "../../../model/json.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Run, Step } from "../../../model/run.ts";
import { clip, oneLine } from "../../../model/text.ts";
import type { Verdict } from "../../../model/verdict.ts";
import { findNeighbours } from "./neighbours.ts";

const MAX_LINE_LENGTH = 140;

/** A lesson that a run was given at a step, or would have been. */
export interface TimelineExposure {
  lesson: string;
  /** Absent when the lesson is gone. */
  title?: string;
  version: number;
  moment: Moment;
  withheld: boolean;
}

/** A step in one line. */
export interface TimelineStep {
  tool: string;
  call: string;
  error?: string;
  /** Whether the error is a failing test or reproduction, and so no mistake. */
  expected?: boolean;
  skipped?: Step["skipped"];
  durationMs?: number;
  /** The step that recovered from its error. */
  recoveredAt?: number;
  /** The earlier step whose error this one recovered from. */
  recovers?: number;
  given?: TimelineExposure[];
  /** What the user said after it, in a run that has no messages. */
  feedback?: string;
}

export interface Timeline {
  run: Omit<Run, "steps">;
  verdict: Verdict;
  /** Whether that verdict is a person's correction. */
  corrected: boolean;
  marks: TimelineStep[];
  /** What the run was given when it began: its brief, and the guidance for its task. */
  opening: TimelineExposure[];
  /** The index of the message that the task was taken from. */
  request?: number;
  /** The ids of the runs before and after it in its conversation. */
  previous?: string;
  next?: string;
}

export interface StepWithCommand extends Step {
  /** For a call to a shell tool, its command line. */
  command?: string;
}

export const withCommand = (step: Step): StepWithCommand => ({ ...step, command: shellCommandOf(step) });

const toLine = (text: string) => clip(oneLine(text.slice(0, MAX_LINE_LENGTH * 4)), MAX_LINE_LENGTH);

/** A number that uses all of a float's digits, as no price or id does. */
const isComputed = (value: number) => !Number.isInteger(value) && Number(value.toPrecision(14)) !== value;

function formatCall(step: Step): string {
  const { input = step.decision ?? step.reasoning ?? "" } = step;
  const plain = (value: unknown) => {
    if (typeof value === "number" && isComputed(value)) return String(Number(value.toPrecision(6)));
    return typeof value === "string" ? value.slice(0, MAX_LINE_LENGTH) : JSON.stringify(value);
  };
  if (!isObject(input)) return shellCommandOf(step) ?? plain(input);
  return (
    shellCommandOf(step) ??
    Object.entries(input)
      .map(([name, value]) => `${name}: ${plain(value)}`)
      .join(", ")
  );
}

/** A step's call in one line: for an edit, its files. A long path would hide its own end, so paths start at `root`. */
export function callLine(step: Step, root?: string): string {
  const shorten = (value: Json) => (typeof value === "string" ? pathBelow(value, root) : value);
  const files = shellCommandOf(step) === undefined ? filesChangedByStep(step) : [];
  if (files.length > 0) return toLine(files.map(shorten).join(", "));
  if (!isObject(step.input)) return toLine(formatCall(step));
  const fields = Object.entries(step.input).map(([name, value]) => [name, shorten(value as Json)]);
  return toLine(formatCall({ ...step, input: Object.fromEntries(fields) }));
}

function summariseSteps(judged: JudgedRun): TimelineStep[] {
  const marks = judged.run.steps.map((step, index): TimelineStep => {
    const failure = judged.failures[index];
    const { tool, skipped, durationMs } = step;
    return {
      tool,
      call: callLine(step, judged.run.context?.cwd),
      skipped,
      durationMs,
      feedback: judged.run.messages ? undefined : step.feedback,
      ...(failure && { error: toLine(failure.message), expected: failure.expected }),
    };
  });
  for (const { step, end } of analyseRunErrors(judged).episodes) {
    const [failed, recovered] = [marks[step], marks[end ?? -1]];
    if (!failed || !recovered) continue;
    failed.recoveredAt = end;
    recovered.recovers ??= step;
  }
  return marks;
}

/** A run with one line for each step, marked with its errors, its recoveries and the guidance that it was given. */
export async function buildTimeline(context: Context, id: string): Promise<Timeline> {
  const judged = await getRun(context, id);
  const { steps: _, ...run } = judged.run;
  const [marks, opening]: [TimelineStep[], TimelineExposure[]] = [summariseSteps(judged), []];
  const lessons = await readLessonsById(
    context,
    judged.exposures.map(({ lesson }) => lesson),
  );
  for (const exposure of judged.exposures) {
    const { lesson, version, moment, withheld } = exposure;
    const given = { lesson, title: lessons.get(lesson)?.title, version, moment, withheld };
    // Guidance for an error comes once the step that met it has been taken.
    const answersLast =
      moment === "error" &&
      judged.run.steps[exposureStepIndex(exposure, judged)]?.id !== (exposure.call ?? null);
    const mark = marks[Math.min(exposureStepIndex(exposure, judged) - Number(answersLast), marks.length - 1)];
    if (!mark || moment === "brief" || (moment === "task" && exposure.step === 0)) opening.push(given);
    else mark.given = [...(mark.given ?? []), given];
  }
  const request = requestOf(run);
  return {
    run,
    verdict: judged.verdict,
    corrected: isVerdictCorrected(run, await readRunFacts(context.namespace, run.id)),
    marks,
    opening,
    request: request && run.messages?.indexOf(request),
    ...(await findNeighbours(context, run)),
  };
}
