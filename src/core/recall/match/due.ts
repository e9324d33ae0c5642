// A rule is delivered by its triggers. It is no guess that competes with others: all that are due are told.
import { allTriggers, isDeliveredByTrigger } from "../../../analysis/lessons/triggers.ts";
import { needsTrial, wouldNag } from "../../../analysis/triggers/trial.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Reader } from "../../../store/port.ts";
import { readCopiedLesson } from "../../facts/copied-lessons.ts";
import { readFired } from "../../learn/credit/fired.ts";

/** A person's own choice of trigger, a call that they spoke against, and an edit that commits bore out need no trial. */
const isChosen = ({ source, triggers = [] }: Lesson, trigger: string) =>
  triggers.includes(trigger) &&
  (source === "person" ||
    (source === "mined" && trigger.startsWith("call:")) ||
    (source === "git" && trigger.startsWith("edit:")));

/** Returns a function that lists the triggers of a lesson which passed their trial on the project's history. */
export function createTriggerTrial(reader: Reader, project: string) {
  let history: ReturnType<typeof readFired> | undefined;
  return async (lesson: Lesson, triggers = allTriggers(lesson)): Promise<string[]> => {
    const untried = triggers.filter((trigger) => needsTrial(trigger) && !isChosen(lesson, trigger));
    if (untried.length === 0) return triggers;
    const copied = await readCopiedLesson(reader, lesson.id);
    if (copied)
      return triggers.filter(
        (trigger) => !copied.nagging.some(([where, one]) => where === project && one === trigger),
      );
    history ??= readFired(reader, project);
    const turns = await history;
    return triggers.filter((trigger) => !untried.includes(trigger) || !wouldNag(trigger, turns));
  };
}

/** The lessons that one of `keys` makes due. */
export async function filterDue(reader: Reader, project: string, keys: string[], found: Lesson[]) {
  const tryTriggers = createTriggerTrial(reader, project);
  const due: Lesson[] = [];
  for (const lesson of found.filter((one) => one.status === "active" && isDeliveredByTrigger(one))) {
    const fired = allTriggers(lesson).filter((trigger) => keys.includes(trigger));
    if ((await tryTriggers(lesson, fired)).length > 0) due.push(lesson);
  }
  return due;
}
