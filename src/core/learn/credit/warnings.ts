import { classifyWarningOutcome, type WarningOutcome } from "../../../analysis/lessons/targets.ts";
import type { Exposure } from "../../../model/exposure.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Reader, RunProjection, Tallies } from "../../../store/port.ts";
import { readCopiedLesson } from "../../facts/copied-lessons.ts";

/** Tallies under this prefix are `warning/SEQUEL`, and topics `warning/LESSON/VERSION`. */
const WARNING = "warning/";
/** A warning is judged by its last few tests, so that a long good record cannot hide a change. */
const RECENT_TESTS = 8;
/** Mined warnings are right three times in four. Three misses that are also half of the tests are seldom chance. */
const STOP = { wrong: 3, share: 0.5 };

/** Outcomes of the warnings given before calls. */
export interface WarningCounts {
  given: number;
  /** The call was left out, changed or prepared for. */
  heeded: number;
  /** The call was made as it was. */
  ignored: number;
  /** Ignored warnings whose call worked anyway. */
  wrong: number;
}

const warningTopic = (lesson: string, version: number) => `${WARNING}${lesson}/${version}`;

/** The index of the call that an exposure names, or else of the step that followed it. */
export function exposureStepIndex({ call, step }: Exposure, { run }: JudgedRun): number {
  const named = call === undefined ? -1 : run.steps.findIndex(({ id }) => id === call);
  return named < 0 ? step : named;
}

/** What a run adds to the record of the warnings that it was given. */
export function measureWarnings(judged: JudgedRun): Pick<RunProjection, "notes" | "tallies"> {
  const tallies: Tallies = new Map();
  const notes: RunProjection["notes"] = [];
  for (const exposure of judged.exposures) {
    // A later run of the conversation inherits a warning as part of its brief, and was not warned again.
    if (!exposure.warning || exposure.moment !== "call" || exposure.withheld) continue;
    const outcome = classifyWarningOutcome(exposure.warning, exposureStepIndex(exposure, judged), judged);
    tallies.set(WARNING + outcome, (tallies.get(WARNING + outcome) ?? 0) + 1);
    if (outcome === "right" || outcome === "wrong")
      notes.push({ topic: warningTopic(exposure.lesson, exposure.version), data: outcome });
  }
  return { notes, tallies };
}

/**
 * Whether a lesson's warnings were wrong so often that they are suspended. An edit resets the record, and
 * pinning overrides it.
 */
export async function isOftenWrong(reader: Reader, { id, version, pinned }: Lesson): Promise<boolean> {
  if (pinned) return false;
  const copied = await readCopiedLesson(reader, id);
  if (copied) return copied.isOftenWrong && copied.lesson.version === version;
  const tests = (await reader.observations(warningTopic(id, version), RECENT_TESTS)).slice(-RECENT_TESTS);
  const wrong = tests.filter(({ data }) => data === "wrong").length;
  return wrong >= STOP.wrong && wrong >= tests.length * STOP.share;
}

export async function readWarningCounts(
  reader: Reader,
): Promise<{ warnings: WarningCounts; repeatsAvoided: number }> {
  const tallies = await reader.tallies({ prefix: WARNING });
  const count = (...outcomes: WarningOutcome[]) =>
    outcomes.reduce((sum, outcome) => sum + (tallies.get(WARNING + outcome) ?? 0), 0);
  const [heeded, ignored] = [count("heeded", "avoided"), count("ignored", "right", "wrong")];
  return {
    warnings: { given: heeded + ignored + count("open"), heeded, ignored, wrong: count("wrong") },
    repeatsAvoided: count("avoided"),
  };
}
