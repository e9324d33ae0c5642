import { digest } from "../../analysis/text/digest.ts";
import { slug } from "../../analysis/text/format.ts";
import { joinLessonText } from "../../analysis/text/similarity.ts";
import type { Context } from "../../core/context.ts";
import { findForgotten } from "../../core/facts/append.ts";
import { appendAndUpdate } from "../../core/learn/update.ts";
import { reviseLesson } from "../../core/lessons/edit.ts";
import { evidenceFacts, readStoredLessons, reviewFact } from "../../core/lessons/revise.ts";
import { writeLessons, writtenLessonId } from "../../core/lessons/write.ts";
import type { Evidence, Lesson } from "../../model/lesson.ts";
import type { DroppedProposal, ReflectedLesson, ReflectedLessons } from "../../model/reflection.ts";
import type { Review } from "../../model/revision.ts";
import { type CompareLessons, relateToKnownLessons } from "./relate.ts";
import { type RunSet, runsInSet } from "./run-set.ts";
import type { VettedProposal } from "./vet.ts";

const OUTLIER_TAG = "outlier";
const OVERTURNED = "The run that taught it turned out otherwise.";
const KEY_SUFFIX_LENGTH = 6;

export interface ConsolidateOptions {
  runSet: RunSet;
  source: "llm" | "agent";
  /** How many more lessons the runs may add. */
  maxLessons: number;
  compare?: CompareLessons;
}

/** One run never rewords or retires a lesson that a person said, wrote or pinned, or that was mined. */
const isModelWritten = ({ source, pinned, owner }: Lesson) =>
  (source === "llm" || source === "agent") && !pinned && owner === undefined;
export const asContradicting = (evidence: Evidence[]): Evidence[] =>
  evidence.map((item) => ({ ...item, stance: "contradicts" }));

const review = (context: Context, lesson: Lesson, payload: Review) =>
  appendAndUpdate(context, [reviewFact(lesson, payload)]);

async function addEvidence(context: Context, id: string, evidence: Evidence[]): Promise<void> {
  const stored = (await readStoredLessons(context.namespace, [id])).get(id);
  if (stored) await appendAndUpdate(context, evidenceFacts(id, stored, evidence));
}

/** Evidence for a lesson counts against those it contradicts, which are superseded once it has more tasks. */
async function addSupport(context: Context, lesson: Lesson, evidence: Evidence[]): Promise<void> {
  await addEvidence(context, lesson.id, evidence);
  if (!lesson.contradicts?.length) return;
  const [updated] = await context.namespace.lessons({ ids: [lesson.id] });
  for (const rival of await context.namespace.lessons({ ids: lesson.contradicts, statuses: ["active"] })) {
    await addEvidence(context, rival.id, asContradicting(evidence));
    const { tasks } = rival.support;
    const overtook =
      updated?.status === "active" && lesson.support.tasks <= tasks && updated.support.tasks > tasks;
    if (overtook && isModelWritten(rival))
      await review(context, rival, { action: "supersede", by: lesson.id });
  }
}

async function addLesson(
  context: Context,
  vetted: VettedProposal,
  project: string,
  { source }: ConsolidateOptions,
  rival?: Lesson,
) {
  const { title, when, content, kind, evidence, outlier, triggers } = vetted;
  // It needs a unique key, since a shared title must not make it a version of another lesson.
  const baseKey = `${kind}/${slug(context.redact(title))}`;
  const [holder] = (await readStoredLessons(context.namespace, [writtenLessonId(project, baseKey)])).values();
  const [sameKey] = await context.namespace.lessons({ keyPrefix: baseKey, projects: [project], limit: 1 });
  const used = sameKey?.key === baseKey ? sameKey.content !== content : holder !== undefined;
  const key = used ? `${baseKey}-${digest(joinLessonText(vetted)).slice(0, KEY_SUFFIX_LENGTH)}` : baseKey;
  const draft = {
    key,
    kind,
    title,
    when,
    content,
    project,
    evidence,
    ...(triggers && { triggers }),
    ...(outlier && { tags: [OUTLIER_TAG] }),
    ...(rival && {
      contradicts: [rival.id],
      proposed: rival.source === "person" || rival.pinned || rival.kind === "rule",
    }),
  };
  const [id = ""] = (await writeLessons(context, [draft], source)).ids;
  if (rival && isModelWritten(rival)) {
    const contradicts = [...(rival.contradicts ?? []), id];
    await reviseLesson(
      context,
      rival.id,
      { contradicts, changes: `Contradicted by the lesson ${id}.` },
      source,
    );
  }
  if (rival) await addEvidence(context, rival.id, asContradicting(evidence));
  return id;
}

async function consolidateOne(
  context: Context,
  vetted: VettedProposal,
  options: ConsolidateOptions,
): Promise<ReflectedLesson | DroppedProposal> {
  const { runSet, source, compare } = options;
  const { title, evidence, agreement, outlier } = vetted;
  const project = runSet.runs[0]?.run.project ?? context.project;
  const relation = await relateToKnownLessons(context.namespace, vetted, {
    project,
    shown: runSet.shown,
    compare,
  });
  const subjects = runsInSet(runSet).map(({ run }) => `run:${run.id}` as const);
  if ((await findForgotten(context.namespace, subjects)).size > 0)
    return { title: "", reason: "its run was forgotten" };

  const flags = { ...(agreement !== undefined && { agreement }), ...(outlier && { outlier }) };
  if (relation.is === "new" || relation.is === "opposed") {
    const rival = relation.is === "opposed" && relation.to.status === "active" ? relation.to : undefined;
    const id = await addLesson(context, vetted, project, options, rival);
    return { id, title, change: "added", ...flags, ...(rival && { contradicts: rival.id }) };
  }
  const { to } = relation;
  if (runSet.shown.some(({ id }) => id === to.id)) return { title, reason: "the run was shown it" };
  const fromOtherRuns = to.evidence.every((old) => evidence.every(({ run }) => run !== old.run));
  if (to.statusReason === OVERTURNED && fromOtherRuns) await review(context, to, { action: "restore" });
  else if (to.status === "rejected" || to.status === "retired") {
    return { title, reason: `it repeats the ${to.status} lesson ${to.id}` };
  }
  // A rule counts the times that it was said, and a run's steps are none of them.
  if (to.kind === "rule") return { title, reason: `it repeats the rule ${to.id}` };
  await addSupport(context, to, evidence);
  const revises =
    relation.is === "refinement" && isModelWritten(to) && to.status === "active" && to.project !== null;
  if (revises) {
    const changes = "Merged with what another run taught.";
    await reviseLesson(
      context,
      to.id,
      { content: relation.content, changes, evidence, contradicts: to.contradicts },
      source,
    );
  }
  return { id: to.id, title: to.title, change: revises ? "revised" : "supported", ...flags };
}

/** Consolidates vetted lessons into the bank: as evidence, as new versions or as new lessons. Nothing is deleted. */
export async function consolidateProposals(
  context: Context,
  vetted: (VettedProposal | DroppedProposal)[],
  options: ConsolidateOptions,
): Promise<ReflectedLessons> {
  const result: ReflectedLessons = { lessons: [], dropped: [] };
  for (const item of vetted) {
    const full = result.lessons.length >= options.maxLessons && {
      title: item.title,
      reason: "a run teaches at most three",
    };
    const outcome = "reason" in item ? item : full || (await consolidateOne(context, item, options));
    const title = context.redact(outcome.title);
    if ("reason" in outcome) result.dropped.push({ ...outcome, title });
    else if (!result.lessons.some(({ id }) => id === outcome.id)) result.lessons.push({ ...outcome, title });
  }
  return result;
}

/** Retires the lessons that a model drew from this run alone, after the run's result proved wrong. */
export async function retireOverturnedLessons(context: Context, run: string): Promise<void> {
  for (const lesson of await context.namespace.lessons({ cites: run, statuses: ["active"] })) {
    if (isModelWritten(lesson) && lesson.evidence.every((item) => item.run === run)) {
      await review(context, lesson, { action: "retire", reason: OVERTURNED });
    }
  }
}
