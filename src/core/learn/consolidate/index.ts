import { blankUndone } from "../../../analysis/facts.ts";
import type { Fact } from "../../../model/fact.ts";
import type { LessonProjection, Writer } from "../../../store/port.ts";
import { putStateVectors } from "../../../store/state-vectors.ts";
import { findForgotten } from "../../facts/append.ts";
import { readCopiedLessons } from "../../facts/copied-lessons.ts";
import { ownerOfFact, readLessonFacts } from "../../facts/owners.ts";
import { followMerges } from "../../projects.ts";
import { createAttributor } from "../attribution.ts";
import { readPatternUses } from "../credit/pattern-uses.ts";
import { findRetirementReasons } from "../credit/retirement.ts";
import { readTrialRounds } from "../credit/trials.ts";
import { readCredit } from "../credit/usage.ts";
import { readCheckDecisions } from "./check-decisions.ts";
import { followFormerIds } from "./former-ids.ts";
import { buildLesson } from "./lesson.ts";
import { writtenEvidence } from "./versions.ts";

const citedRuns = (fact: Fact): string[] => writtenEvidence(fact).flatMap(({ run }) => run ?? []);

/** Erases facts whose cited runs are all forgotten, because they may quote those runs. */
async function eraseUnsupportedFacts(writer: Writer, facts: Fact[]): Promise<Fact[]> {
  const cited = facts.flatMap(citedRuns);
  if (cited.length === 0) return facts;
  const forgotten = await findForgotten(
    writer,
    cited.map((run) => `run:${run}` as const),
  );
  const isUnsupported = (fact: Fact) =>
    citedRuns(fact).length > 0 && writtenEvidence(fact).every(({ run }) => forgotten.has(`run:${run}`));
  await writer.erase(facts.filter(isUnsupported).map(({ id }) => id));
  return facts.map((fact) => (isUnsupported(fact) ? { ...fact, payload: undefined } : fact));
}

/** The owner that the first of a lesson's versions to name one names. */
async function findWrittenOwner(writer: Writer, facts: Fact[]): Promise<string | undefined> {
  for (const fact of facts) {
    const owner = fact.kind === "revision" ? await ownerOfFact(writer, fact) : undefined;
    if (owner !== undefined) return owner;
  }
  return undefined;
}

export type LessonChanges = Awaited<ReturnType<Writer["putLessons"]>>;

/** Rebuilds lessons from their candidates, facts and credit, and stores them. */
export async function consolidate(writer: Writer, stale: string[]): Promise<LessonChanges> {
  const { ids: all, candidates, takenOver } = await followFormerIds(writer, stale);
  // The server built these from runs that a light replica lacks.
  const copied = await readCopiedLessons(writer, all);
  const ids = all.filter((id) => !copied.has(id) || copied.get(id)?.isEdited);
  const stored = await readLessonFacts(writer, ids, candidates);
  const projects = new Map<string, string>();
  const projections = new Map<string, LessonProjection | undefined>();
  const attribute = await createAttributor(writer);
  for (const id of ids) {
    const held = await eraseUnsupportedFacts(writer, stored.get(id) ?? []);
    const facts = blankUndone(held);
    if (takenOver.has(id)) {
      projections.set(id, undefined);
      continue;
    }
    const cites = [...new Set(facts.flatMap(citedRuns))];
    const runs = new Map(
      (cites.length > 0 ? await writer.runs({ ids: cites }) : []).map((run) => [run.id, run]),
    );
    const credit = await readCredit(writer, id);
    const retirementReasons =
      credit.total.uses > 0 ? findRetirementReasons(await readTrialRounds(writer, id)) : [];
    const lesson = buildLesson({
      id,
      mined: candidates.get(id),
      owner: candidates.has(id) ? candidates.get(id)?.owner : await findWrittenOwner(writer, facts),
      facts,
      runs,
      credit,
      retirementReasons,
      uses: credit.total.uses > 0 ? await readPatternUses(writer, id) : [],
    });
    if (lesson?.project) {
      const project = projects.get(lesson.project) ?? (await followMerges(writer, lesson.project)).project;
      projects.set(lesson.project, project);
      lesson.project = project;
    }
    if (lesson?.check) lesson.checkDecisions = await readCheckDecisions(writer, lesson.check, facts);
    if (lesson) await attribute(lesson, facts);
    // A version that was undone still has to be erased with its runs.
    projections.set(id, lesson && { lesson, cites: [...new Set(held.flatMap(citedRuns))] });
  }
  const report = await writer.putLessons(projections);
  await putStateVectors(writer, new Map(ids.map((id) => [id, projections.get(id)?.lesson])));
  return report;
}
