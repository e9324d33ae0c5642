import { briefSortKey } from "../../../analysis/lessons/brief.ts";
import { compareText } from "../../../analysis/text/format.ts";
import type { LessonMatch } from "../match/index.ts";
import type { ParsedQuestion } from "../question.ts";
import { type ChooseOptions, chooseLessons, type LessonChoice } from "./index.ts";
import { scoreSalience } from "./salience.ts";

/** Agents heed a few instructions at a time better than many. */
const MAX_DUE = 4;

function describeDue({ lesson, checked }: LessonMatch): string {
  if (checked) return `the call ${checked === "broken" ? "breaks" : "may break"} a rule's check`;
  return `a ${lesson.kind === "rule" ? "rule" : "lesson"} is due by its trigger`;
}

/** The lessons that are due, the most often needed first, and then the choice among the other matches. */
export function chooseWithDue(
  matches: LessonMatch[],
  question: ParsedQuestion,
  options: ChooseOptions,
): LessonChoice {
  const { settings, now, run } = options;
  const others = matches.filter(({ isDue }) => !isDue);
  const choice = chooseLessons(others, question, options);
  let room = MAX_DUE;
  // The brief may be hours back by the time that a rule matters, so it does not count.
  const reasonToDrop = ({ lesson }: LessonMatch) => {
    const shown = run?.shown.find((one) => one.lesson === lesson.id && one.moment === question.moment);
    if (shown) return `it was shown at step ${shown.step}`;
    return room-- > 0 ? undefined : `${MAX_DUE} others are more often needed`;
  };
  const ranked = matches
    .filter(({ isDue }) => isDue)
    .sort((a, b) => compareText(briefSortKey(a.lesson), briefSortKey(b.lesson)))
    .map((match) => ({ ...scoreSalience(match, settings, now, 0), dropped: reasonToDrop(match) }));
  const due = ranked.filter(({ dropped }) => !dropped);
  const [first] = due;
  const all = { ...choice, ranked: [...ranked, ...choice.ranked] };
  if (!first) return all;
  const isAlone = choice.lessons.length === 0;
  const reasons = [...new Set(due.map(describeDue)), ...(isAlone ? [] : choice.decision.reasons)];
  // A warning of this very call's failure is more urgent than a reminder.
  const parts = [due.map(({ lesson }) => lesson), choice.lessons];
  return {
    ...all,
    lessons: (question.moment === "task" ? parts : parts.reverse()).flat(),
    confidence: Math.max(choice.confidence, first.salience),
    decision: { ...choice.decision, path: isAlone ? "direct" : choice.decision.path, reasons },
  };
}
