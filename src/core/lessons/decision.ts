// A decision about a lesson is checked against what its maker saw, and written once, in one transaction.
// `undo.ts` takes it back.
import { changedAdviceFields } from "../../analysis/lessons/advice.ts";
import { TASK_CONDITION } from "../../analysis/lessons/ownership.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Advice, Lesson } from "../../model/lesson.ts";
import type { DecisionOptions } from "../../model/revision.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts } from "../facts/append.ts";
import { asOneDecision, isDecisionRecorded } from "../facts/decisions.ts";
import { updateLessons } from "../learn/pipeline.ts";
import { updateProjections } from "../learn/update.ts";
import { readStoredLessons, type StoredLesson } from "./revise.ts";

/** What a person reads before they decide. A lesson's counts and evidence grow by themselves, and are left out. */
const READ_FIELDS: (keyof Advice)[] = [
  "title",
  "when",
  "content",
  "exceptions",
  "example",
  "project",
  "error",
  "check",
];

export interface LessonState {
  lesson: Lesson;
  stored: StoredLesson;
}

export async function readLessonState(reader: Reader, id: string): Promise<LessonState | undefined> {
  const [lesson] = await reader.lessons({ ids: [id] });
  const stored = (await readStoredLessons(reader, [id])).get(id);
  return lesson && stored && { lesson, stored };
}

function describeChange(seen: Lesson, lesson: Lesson, edited?: string[]): string | undefined {
  if (seen.id !== lesson.id && !lesson.formerIds?.includes(seen.id)) return "it is another lesson";
  const fields = changedAdviceFields(seen, lesson).filter(
    // An excerpt of a task is shown only to its author.
    (field) =>
      (edited ?? READ_FIELDS).includes(field) &&
      !(field === "when" && lesson.when.startsWith(TASK_CONDITION)),
  );
  if (fields.length > 0) return `its ${fields.map((field) => `"${field}"`).join(" and ")} changed`;
  if (edited) return undefined;
  if (seen.status !== lesson.status) return `it is now ${lesson.status}`;
  if (seen.pendingVersion !== lesson.pendingVersion)
    return lesson.pendingVersion
      ? `version ${lesson.pendingVersion} now waits`
      : `version ${seen.pendingVersion} no longer waits`;
  return seen.pinned === lesson.pinned ? undefined : `it was ${lesson.pinned ? "pinned" : "unpinned"}`;
}

/** Throws `conflict` unless the lesson is as it was seen. For an edit, only the `edited` fields must be. */
export function checkUnchanged(seen: Lesson | undefined, lesson: Lesson, edited?: string[]): void {
  const change = seen && describeChange(seen, lesson, edited);
  if (change)
    throw new BankError(
      "conflict",
      `"${lesson.title}" is not as you saw it: ${change}. Nothing was saved. Read it again, and then decide.`,
    );
}

/** Appends the facts that `build` makes of the lesson as it now is. The last of them stands for the decision. */
export async function recordDecision(
  context: Context,
  id: string,
  { seen, decision, edited }: DecisionOptions & { edited?: string[] },
  build: (state: LessonState, reader: Reader) => FactDraft[] | Promise<FactDraft[]>,
): Promise<void> {
  await updateProjections(context, async (writer) => {
    if (await isDecisionRecorded(writer, decision)) return;
    // Another process's decision may still wait behind a backlog of runs.
    if (seen) await updateLessons(context, writer, [id]);
    const state = await readLessonState(writer, id);
    if (!state) return;
    checkUnchanged(seen, state.lesson, edited);
    await appendFacts(writer, asOneDecision(await build(state, writer), decision), context.now());
  });
}
