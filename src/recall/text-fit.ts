import type { Lesson } from "../model/lesson.ts";
import { priorWeight, termsOf } from "../model/terms.ts";
import { SEARCHED_LENGTH, type TermCounts } from "../store/search.ts";

export function textFit(asked: string[], lesson: Lesson, _counts: TermCounts): number {
  const cue = new Set(termsOf(`${lesson.title}\n${lesson.when}`.slice(0, SEARCHED_LENGTH)));
  const mass = (terms: Iterable<string>) => [...terms].reduce((sum, term) => sum + priorWeight(term), 0);
  const shared = mass(asked.filter((term) => cue.has(term)));
  return shared < 1 ? 0 : shared / Math.sqrt(Math.min(mass(asked), 8) * Math.max(mass(cue), shared));
}
