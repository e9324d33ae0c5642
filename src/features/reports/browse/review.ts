import { undoneIds } from "../../../analysis/facts.ts";
import { FADING_DAYS, findContradiction, idleDays } from "../../../analysis/lessons/stage.ts";
import { compareText } from "../../../analysis/text/format.ts";
import type { Context } from "../../../core/context.ts";
import { activeReviewFacts } from "../../../core/learn/consolidate/versions.ts";
import {
  createProjectFilter,
  type LessonCard,
  type LessonCatalogue,
  loadCatalogue,
  readLessonsById,
} from "../../../core/lessons/catalogue.ts";
import { findConflictingPairs } from "../../../core/lessons/health.ts";
import { noteRejections } from "../../../core/lessons/rejections.ts";
import type { Fact } from "../../../model/fact.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { PageOptions } from "../../../store/port.ts";

/** Why a lesson needs a person, in the order in which it matters. */
export const REVIEW_CONCERNS = ["proposed", "contradicted", "duplicate", "faded"] as const;
export type ReviewConcern = (typeof REVIEW_CONCERNS)[number];

/** Comparing lessons in pairs is the slow part. `health` compares them all. */
const MAX_COMPARED = 1000;
const DAY_MS = 86_400_000;

export interface ReviewItem {
  concern: ReviewConcern;
  reason: string;
  lesson: Lesson;
  /** The lesson that it opposes or repeats. */
  other?: Lesson;
}

export interface ReviewQueue {
  items: ReviewItem[];
  counts: Record<ReviewConcern, number>;
}

interface Conflict {
  concern: ReviewConcern;
  other?: string;
}

const conflictCache = new WeakMap<
  LessonCatalogue,
  { revision: number; found: Promise<Map<string, Conflict>> }
>();

/** Whether a person accepted the lesson after all that raises the conflict had happened. */
function wasAcceptedSince(lesson: Lesson, facts: Fact[], others: Fact[]): boolean {
  const kept = activeReviewFacts(facts).findLast(({ payload }) => payload.action === "accept");
  if (!kept || kept.at < (lesson.support.lastSeenAt ?? 0)) return false;
  const undone = undoneIds([...facts, ...others]);
  return [...facts, ...others].every(
    ({ id, kind, clock }) => kind === "review" || undone.has(id) || clock < kept.clock,
  );
}

async function findConflicts(context: Context, { cards }: LessonCatalogue): Promise<Map<string, Conflict>> {
  const active = [...cards.values()].filter(({ status }) => status === "active");
  const latest = active.slice(-MAX_COMPARED).map(({ id }) => id);
  const contradicted = active.filter((card) => card.contradicted).map(({ id }) => id);
  const lessons = await readLessonsById(context, [...latest, ...contradicted]);
  const { duplicates, opposites } = findConflictingPairs(
    latest.toSorted().flatMap((id) => lessons.get(id) ?? []),
  );

  const found = new Map<string, Conflict>();
  for (const { id, other } of duplicates) found.set(id, { concern: "duplicate", other });
  for (const { id, other } of opposites) found.set(id, { concern: "contradicted", other });
  for (const id of contradicted) {
    const lesson = lessons.get(id);
    const other = lesson?.contradicts?.find((opposed) => cards.get(opposed)?.status === "active");
    // Opposing a lesson that is no longer recalled is no concern.
    if (lesson && (other || findContradiction({ ...lesson, contradicts: [] })))
      found.set(id, { concern: "contradicted", other });
  }

  const named = [...found].flatMap(([id, { other }]) => (other ? [id, other] : [id]));
  const facts = await context.namespace.facts([...new Set(named)].map((id) => `lesson:${id}` as const));
  const isKept = (id?: string, other?: string) => {
    const lesson = lessons.get(id ?? "");
    return (
      lesson && wasAcceptedSince(lesson, facts.get(`lesson:${id}`) ?? [], facts.get(`lesson:${other}`) ?? [])
    );
  };
  return new Map([...found].filter(([id, { other }]) => !isKept(id, other) && !isKept(other, id)));
}

/** The contradicted and duplicate lessons, computed once for each revision of the bank. */
function cachedConflicts(context: Context, catalogue: LessonCatalogue): Promise<Map<string, Conflict>> {
  const known = conflictCache.get(catalogue);
  if (known?.revision === catalogue.revision) return known.found;
  const found = findConflicts(context, catalogue);
  conflictCache.set(catalogue, { revision: catalogue.revision, found });
  found.catch(() => conflictCache.delete(catalogue));
  return found;
}

function isFaded({ status, pinned, idle, readAt }: LessonCard, now: number): boolean {
  return (
    status === "active" && !pinned && idle !== undefined && idle + (now - readAt) / DAY_MS >= FADING_DAYS
  );
}

function reasonFor(concern: ReviewConcern, lesson: Lesson, now: number): string {
  if (concern === "proposed")
    return lesson.statusReason ?? `version ${lesson.pendingVersion} waits to be accepted`;
  if (concern === "duplicate") return "it says much the same as another lesson";
  if (concern === "faded") return `it has not been seen or used for ${idleDays(lesson, now)} days`;
  return findContradiction({ ...lesson, contradicts: [] }) ?? "another lesson advises the opposite";
}

/** The lessons that need a person, each once. Accepting one settles its concern, until something new raises it. */
export async function buildReviewQueue(
  context: Context,
  query: { project?: string; concern?: ReviewConcern } & Required<PageOptions>,
): Promise<ReviewQueue> {
  const catalogue = await loadCatalogue(context);
  const [conflicts, holds, now] = [
    await cachedConflicts(context, catalogue),
    await createProjectFilter(context, query.project),
    context.now(),
  ];
  const counts = { proposed: 0, contradicted: 0, duplicate: 0, faded: 0 };
  const queue: (Conflict & { card: LessonCard })[] = [];
  for (const card of catalogue.cards.values()) {
    const conflict = conflicts.get(card.id);
    const concern = card.waiting ? "proposed" : (conflict?.concern ?? (isFaded(card, now) && "faded"));
    if (!concern || !holds(card)) continue;
    counts[concern]++;
    if ((query.concern ?? concern) === concern)
      queue.push({ card, concern, other: card.waiting ? undefined : conflict?.other });
  }
  const rank = ({ concern }: Conflict) => REVIEW_CONCERNS.indexOf(concern);
  const page = queue
    .sort(
      (a, b) =>
        rank(a) - rank(b) || b.card.reviewRank - a.card.reviewRank || compareText(a.card.id, b.card.id),
    )
    .slice(query.offset, query.offset + query.limit);
  const lessons = await readLessonsById(
    context,
    page.flatMap(({ card, other }) => (other ? [card.id, other] : [card.id])),
  );
  for (const noted of await noteRejections(context.namespace, [...lessons.values()]))
    lessons.set(noted.id, noted);
  const items = page.flatMap(({ card, concern, other = "" }) => {
    const lesson = lessons.get(card.id);
    return lesson
      ? [{ concern, reason: reasonFor(concern, lesson, now), lesson, other: lessons.get(other) }]
      : [];
  });
  return { items, counts };
}
