import { findLaterDecision } from "../../analysis/facts.ts";
import { changedAdviceFields, pickAdvice } from "../../analysis/lessons/advice.ts";
import { findMergeObstacle } from "../../analysis/lessons/merging.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Advice, Lesson } from "../../model/lesson.ts";
import type { Reader } from "../../store/port.ts";
import { uniqueId } from "../facts/append.ts";
import { activeReviewFacts } from "../learn/consolidate/versions.ts";
import { type LessonState, readLessonState } from "./decision.ts";
import { evidenceFacts, reviewFact, revisionFact } from "./revise.ts";
import { readAccompanyingFacts, undoFact } from "./undo.ts";

const adviceInUse = ({ lesson, stored }: LessonState): Advice =>
  pickAdvice(stored.versions.find(({ version }) => version === lesson.version)?.advice ?? lesson);

/** The facts by which one lesson supersedes another, and gains its evidence and its triggers. */
export function mergingFacts(merged: Lesson, into: LessonState): FactDraft[] {
  const { lesson: kept, stored } = into;
  if (merged.supersededBy === kept.id) return [];
  const obstacle = findMergeObstacle(merged, kept);
  if (obstacle) throw new BankError("invalid_input", obstacle);
  // With ids of their own, so that a merge that was undone can be made again.
  const facts = evidenceFacts(kept.id, stored, merged.evidence).map((fact) => ({ ...fact, id: uniqueId() }));
  const triggers = [...new Set([...(kept.triggers ?? []), ...(merged.triggers ?? [])])];
  if (triggers.length > (kept.triggers?.length ?? 0)) {
    const evidence = merged.evidence.filter(({ run }) => run !== undefined);
    const revision = { evidence, edit: true, changes: `Merged with ${merged.id}` };
    const error = [...new Set([...(kept.error ?? []), ...(merged.error ?? [])])];
    const advice = pickAdvice({ ...adviceInUse(into), error, triggers });
    facts.push(revisionFact(kept.id, stored, advice, revision, "person"));
  }
  return [...facts, reviewFact(merged, { action: "supersede", by: kept.id })];
}

/** The facts that take back what a merged lesson gave. If the other was changed since, it gets a version without it. */
export async function unmergingFacts(reader: Reader, { lesson, stored }: LessonState): Promise<FactDraft[]> {
  const merge = activeReviewFacts(stored.facts).findLast(({ payload }) => payload.action === "supersede");
  if (merge?.payload.action !== "supersede" || merge.payload.by !== lesson.supersededBy) return [];
  const drafts: FactDraft[] = [];
  for (const { fact, facts } of await readAccompanyingFacts(reader, merge)) {
    if (fact.kind !== "revision" || !findLaterDecision(facts, fact)) {
      drafts.push(undoFact(fact));
      continue;
    }
    const kept = await readLessonState(reader, merge.payload.by);
    if (!kept) continue;
    const before = kept.stored.versions.findLast(({ clock }) => clock < fact.clock)?.advice;
    const advice = adviceInUse(kept);
    const ownItems = (field: "error" | "triggers") =>
      advice[field]?.filter(
        (one) => before?.[field]?.includes(one) || !fact.payload?.advice[field]?.includes(one),
      );
    const without = pickAdvice({ ...advice, error: ownItems("error"), triggers: ownItems("triggers") });
    if (changedAdviceFields(advice, without).length === 0) continue;
    const revision = { edit: true, changes: `No longer merged with ${lesson.id}` };
    drafts.push(revisionFact(kept.lesson.id, kept.stored, without, revision, "person"));
  }
  return drafts;
}
