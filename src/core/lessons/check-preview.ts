// What a person sees of a check before they agree to it.

import { filesChangedByStep } from "../../analysis/calls/changed-files.ts";
import { shellCommandOf } from "../../analysis/calls/shell-call.ts";
import { describeCheck } from "../../analysis/checks/describe.ts";
import { findTurnBacks, type TurnBack } from "../../analysis/checks/history.ts";
import { pathBelow } from "../../analysis/text/paths.ts";
import type { Lesson } from "../../model/lesson.ts";
import type { Run, Step } from "../../model/run.ts";
import { clip, oneLine } from "../../model/text.ts";
import type { Context } from "../context.ts";
import { isEnforced } from "../recall/broken-rules.ts";
import { readOwnConversations } from "./own-runs.ts";

/** A call in a recorded run. Without `step` and `call`, it is the run's request or its end. */
export interface PastMoment {
  run: string;
  at?: number;
  /** An index into the run's steps, from 0. */
  step?: number;
  call?: string;
}

/** A rule's check, and what it would have done in the reader's own latest 1,000 runs where the rule holds. */
export interface CheckPreview {
  /** What breaks it, in plain words. */
  description: string;
  /** Whether the reader has agreed to it. */
  enforced: boolean;
  /** The conversations that it was tried on. */
  conversations: number;
  /** The calls or stops that it would have turned back. */
  turnedBack: number;
  /** The latest few of those. A stop has no `call`. */
  examples: PastMoment[];
}

const MAX_RUNS = 1000;
const MAX_EXAMPLES = 3;
const MAX_CALL_LENGTH = 160;

export function momentOfStep(run: Run, step: Step): PastMoment {
  const files = filesChangedByStep(step).map((path) => pathBelow(path, run.context?.cwd));
  const call = shellCommandOf(step) ?? [step.tool, ...files].join(" ");
  return {
    run: run.id,
    at: step.at ?? run.endedAt ?? run.startedAt,
    step: run.steps.indexOf(step),
    call: clip(oneLine(call), MAX_CALL_LENGTH),
  };
}

export const latestMoments = (moments: PastMoment[], count: number): PastMoment[] =>
  moments.toSorted((a, b) => (a.at ?? 0) - (b.at ?? 0)).slice(-count);

const toExample = ({ run, step }: TurnBack): PastMoment =>
  step ? momentOfStep(run, step) : { run: run.id, at: run.endedAt ?? run.startedAt };

export async function previewCheck(
  context: Context,
  rule: Lesson,
  maxExamples = MAX_EXAMPLES,
): Promise<CheckPreview | undefined> {
  const { check, project } = rule;
  if (!check) return undefined;
  const examples: PastMoment[] = [];
  let conversations = 0;
  for await (const runs of readOwnConversations(context, project, MAX_RUNS)) {
    conversations++;
    examples.push(...findTurnBacks(check, runs).map(toExample));
  }
  return {
    description: describeCheck(check),
    enforced: isEnforced(rule, context),
    conversations,
    turnedBack: examples.length,
    examples: latestMoments(examples, maxExamples),
  };
}
