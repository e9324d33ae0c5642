import { failureOfText } from "../model/errors/detect.ts";
import type { Lesson } from "../model/lesson.ts";
import { priorWeight, termsOf } from "../model/terms.ts";
import type { TermCounts } from "../store/search.ts";
import type { Asked } from "./asked.ts";
import { amongDocuments, cosine, lengthOf, sum, termsIn, type Wording, wordingOf } from "./wording.ts";

// The figures here were chosen on the tuning part of bench/recall-quality.ts.

/** What a shared term counts for, by where the lesson has it. */
const PLACES = { when: 1, title: 0.8, content: 0.7, tasks: 0.5 };
/** What it gains for each further place that has it. */
const REPEAT_GAIN = 0.2;
/** The words of a typical condition and of typical advice. Longer ones share more words by chance. */
const USUAL_WHEN = 3;
const USUAL_CONTENT = 25;
/** The share of the fit that rests on the whole condition being met. An error or a call must meet more of it. */
const CONDITION_SHARE = { task: 0.3, error: 0.65, call: 0.65 };
/** One shared word is often chance. This many are enough, unless the question has fewer. */
const ENOUGH_WORDS = 2;
/** The least score of a lesson whose whole condition is met. */
const DESCRIBED_SCORE = 0.7;
/** Spreads the scores over 0 to 1, with the best point of silence at 0.4. */
const SCALE = 1.15;

/** Whether a lesson quotes an error like this one, but about another module, command or name. */
function aboutAnother({ failure }: Asked, { when, title }: Lesson): boolean {
  if (!failure?.subject) return false;
  const terms = termsIn(`${title}\n${when}`);
  if (termsOf(failure.subject).every((term) => terms.includes(term))) return false;
  return [when, title].some((text) => failureOfText(text).subject !== undefined);
}

/** What each of a lesson's terms counts for. */
function placesOf(lesson: Lesson, when: string[], tasks: Wording[]): (term: string) => number {
  const content = termsIn(lesson.content);
  const places: [{ has(term: string): boolean }, number][] = [
    [new Set(when), PLACES.when],
    [new Set(termsIn([lesson.title, ...(lesson.tags ?? [])].join("\n"))), PLACES.title],
    [new Set(content), PLACES.content * Math.min(1, Math.sqrt(USUAL_CONTENT / content.length))],
    [{ has: (term) => tasks.some((task) => task.has(term)) }, PLACES.tasks],
  ];
  return (term) => {
    let [best, count] = [0, 0];
    for (const [terms, weight] of places)
      if (terms.has(term)) [best, count] = [Math.max(best, weight), count + 1];
    return best * (1 + REPEAT_GAIN * (count - 1));
  };
}

/** A measure of how well a lesson fits the question by their words alone, from 0 to 1. */
export function textFit(asked: Asked, stated: Wording, counts: TermCounts): (lesson: Lesson) => number {
  const wording = amongDocuments(stated, counts);
  const length = Math.max(lengthOf(wording), Number.EPSILON);
  const statedMass = sum(stated.values());
  const around = new Set(termsOf(asked.surroundings));
  const conditionShare = CONDITION_SHARE[asked.moment];

  return (lesson) => {
    if (aboutAnother(asked, lesson)) return 0;
    const mined = lesson.source === "mined";
    const when = termsIn(lesson.when.trim() || lesson.title);
    const tasks = asked.byTasks ? (lesson.tasks ?? []).map(wordingOf) : [];
    const place = placesOf(lesson, when, mined ? [] : tasks);

    let [shared, words] = [0, 0];
    for (const [term, weight] of wording) {
      const worth = place(term);
      shared += weight * worth;
      if (worth > 0) words += stated.get(term) ?? 0;
    }
    const whenMass = sum(when.map(priorWeight));
    const met = sum(when.map((term) => stated.get(term) ?? (around.has(term) ? priorWeight(term) : 0)));
    const metShare = met / (whenMass || 1);
    const overlap =
      (shared / Math.max(length, Math.min(1, statedMass))) *
      Math.min(1, (USUAL_WHEN / whenMass) ** 0.25) *
      Math.min(1, words / Math.min(ENOUGH_WORDS, Math.max(1, statedMass))) *
      (1 - conditionShare + conditionShare * metShare);
    // However much else a question says, a condition that it meets in full applies.
    const described = when.some((term) => stated.has(term))
      ? metShare ** 2 * Math.min(1, met / ENOUGH_WORDS)
      : 0;
    const score = Math.max(overlap, DESCRIBED_SCORE * described);

    // A mined lesson came up by the way, so a task must be about it, or be the very task that taught it.
    const aboutness = mined ? (words / statedMass) ** 2 : 1;
    const sameTask = Math.max(0, ...tasks.map((task) => cosine(task, stated)));
    return Math.max(1 - Math.exp(-SCALE * score * aboutness) || 0, sameTask ** (mined ? 3 : 1.5));
  };
}
