import { parseFailure } from "../../../analysis/errors/detect.ts";
import { isDeliveredByTrigger } from "../../../analysis/lessons/triggers.ts";
import { errorsOfLesson, resemblesError } from "../../../analysis/lessons/written-errors.ts";
import { sum } from "../../../analysis/numbers.ts";
import { isDistinctive } from "../../../analysis/rules/weights.ts";
import {
  chanceMatchFactor,
  cosine,
  positionWeightedVector,
  type TermVector,
  totalTermWeight,
  vectorNorm,
  weightByRarity,
} from "../../../analysis/text/similarity.ts";
import type { TermCounts } from "../../../analysis/text/terms.ts";
import { extractSearchTerms, extractTerms, priorWeight } from "../../../analysis/text/terms.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { ParsedQuestion } from "../question.ts";

// The figures here were chosen on the tuning part of bench/recall-quality.ts.

/** The weight of a shared term, by the field of the lesson that contains it. */
const FIELD_WEIGHTS = { when: 1, title: 0.8, content: 0.7, tasks: 0.5 };
/** The gain for each further field that contains it. */
const REPEAT_GAIN = 0.2;
/**
 * The number of terms in a typical condition and in typical advice. Longer ones share more terms by chance.
 */
const TYPICAL_WHEN_TERMS = 3;
const TYPICAL_CONTENT_TERMS = 25;
/** The share of the fit that rests on the whole condition being met. An error or a call must meet more of it. */
const CONDITION_SHARE = { task: 0.3, error: 0.65, call: 0.65 };
/** One shared word is often chance. This many are enough, unless the question has fewer. */
const ENOUGH_WORDS = 2;
/** The least total weight of a question: more than a common word, and no more than two Chinese characters. */
const MIN_QUESTION_WEIGHT = 0.7;
/** The least score of a lesson whose whole condition is met. */
const DESCRIBED_SCORE = 0.7;
/** Spreads the scores over 0 to 1, so that the best threshold is 0.4. */
const SCALE = 1.15;

/** Whether a lesson quotes an error like this one, but about another module, command or name. */
export function isAboutOtherSubject({ failure }: ParsedQuestion, { when, title }: Lesson): boolean {
  if (!failure?.subject) return false;
  const terms = extractSearchTerms(`${title}\n${when}`);
  if (extractTerms(failure.subject).every((term) => terms.includes(term))) return false;
  return [when, title].some((text) => parseFailure(text).subject !== undefined);
}

/** Whether a lesson names its errors, and this is none of them. One framework's errors share many words. */
export function isForOtherError({ error, failure }: ParsedQuestion, lesson: Lesson): boolean {
  if (!error || !failure) return false;
  const named = errorsOfLesson(lesson);
  return named.length > 0 && !named.some((written) => resemblesError(written, error));
}

/** Returns a function that gives a term's weight in this lesson. */
function fieldWeights(lesson: Lesson, when: string[], tasks: TermVector[]): (term: string) => number {
  const content = extractSearchTerms(lesson.content);
  const fields: [{ has(term: string): boolean }, number][] = [
    [new Set(when), FIELD_WEIGHTS.when],
    [new Set(extractSearchTerms([lesson.title, ...(lesson.tags ?? [])].join("\n"))), FIELD_WEIGHTS.title],
    [
      new Set(content),
      FIELD_WEIGHTS.content * Math.min(1, Math.sqrt(TYPICAL_CONTENT_TERMS / content.length)),
    ],
    [{ has: (term) => tasks.some((task) => task.has(term)) }, FIELD_WEIGHTS.tasks],
  ];
  return (term) => {
    let [best, count] = [0, 0];
    for (const [terms, weight] of fields)
      if (terms.has(term)) [best, count] = [Math.max(best, weight), count + 1];
    return best * (1 + REPEAT_GAIN * (count - 1));
  };
}

/** A question's terms: with prior weights, weighted by rarity in the bank, and those of its surroundings. */
interface QuestionTerms {
  plain: TermVector;
  byRarity: TermVector;
  surrounding: Set<string>;
}

/** How much of a lesson's condition the question meets: as a total weight, and as a share. */
function conditionMet(when: string[], { plain, surrounding }: QuestionTerms): { met: number; share: number } {
  if (!when.some((term) => plain.has(term))) return { met: 0, share: 0 };
  const met = sum(when.map((term) => plain.get(term) ?? (surrounding.has(term) ? priorWeight(term) : 0)));
  return { met, share: met / totalTermWeight(when) };
}

/** The overlap of question and lesson: as a dot product, and as the total weight of the shared terms. */
function measureOverlap(weightOf: (term: string) => number, { plain, byRarity }: QuestionTerms) {
  let [product, shared] = [0, 0];
  for (const [term, weight] of byRarity) {
    const fieldWeight = weightOf(term);
    product += weight * fieldWeight;
    if (fieldWeight > 0) shared += plain.get(term) ?? 0;
  }
  return { product, shared };
}

/** Returns a function that scores a lesson against the question by text alone, from 0 to 1. */
export function createTextScorer(
  question: ParsedQuestion,
  plain: TermVector,
  counts: TermCounts,
): (lesson: Lesson) => number {
  if (plain.size === 0) return () => 0;
  const words = {
    plain,
    byRarity: weightByRarity(plain, counts),
    surrounding: new Set(extractTerms(question.surroundings)),
  };
  const totalWeight = sum(plain.values());
  const length =
    Math.max(vectorNorm(words.byRarity), Math.min(1, totalWeight)) * chanceMatchFactor(counts.documents);
  // A request such as "go on" or "commit and push" ends tasks that have nothing else in common.
  const subject = [...plain.keys()].filter(isDistinctive);
  const sharesSubject = (task: TermVector) => subject.filter((term) => task.has(term)).length >= ENOUGH_WORDS;
  const conditionShare = CONDITION_SHARE[question.moment];

  return (lesson) => {
    const mined = lesson.source === "mined";
    const when = extractSearchTerms(lesson.when.trim() || lesson.title);
    const byTrigger = isDeliveredByTrigger(lesson);
    // "Merged" or "test it" is no question about a rule that has the word.
    if (byTrigger && (subject.length === 0 || plain.size < ENOUGH_WORDS)) return 0;
    if (mined && totalWeight < MIN_QUESTION_WEIGHT) return 0;
    const taught = question.byTasks && !byTrigger ? (lesson.tasks ?? []) : [];
    const tasks = taught.map(positionWeightedVector).filter(sharesSubject);
    const { product, shared } = measureOverlap(fieldWeights(lesson, when, mined ? [] : tasks), words);
    const { met, share } = conditionMet(when, words);

    const brevity = Math.min(1, (TYPICAL_WHEN_TERMS / totalTermWeight(when)) ** 0.25);
    const certainty = Math.min(
      1,
      shared / Math.min(ENOUGH_WORDS, Math.max(MIN_QUESTION_WEIGHT, totalWeight)),
    );
    const overlap = (product / length) * brevity * certainty * (1 - conditionShare * (1 - share));
    // However much else a question says, a condition that it meets in full applies.
    const described = DESCRIBED_SCORE * share ** 2 * Math.min(1, met / ENOUGH_WORDS);
    // A mined lesson is incidental to its tasks, so a new task must be about it, or be the same task.
    const score = Math.max(overlap, described) * (mined ? (shared / totalWeight) ** 2 : 1);
    const sameTask = Math.max(0, ...tasks.map((task) => cosine(task, plain))) ** (mined ? 3 : 1.5);
    return Math.min(1, Math.max(1 - Math.exp(-SCALE * score), sameTask));
  };
}
