import { adviceChecksum, checkChecksum } from "../../analysis/lessons/advice.ts";
import { isPrivate } from "../../analysis/lessons/ownership.ts";
import { computeFlags, isAwaitingReview } from "../../analysis/lessons/stage.ts";
import { globMatcher, globParts, globPrefix } from "../../analysis/text/glob.ts";
import { BankError, checkPositiveInteger } from "../../model/error.ts";
import type { Kind, Lesson, Source, Stage, Status } from "../../model/lesson.ts";
import type { DecisionOptions, LessonDraft, Review, Vote } from "../../model/revision.ts";
import { isPostgresUrl } from "../../settings/bank-address.ts";
import type { LessonFilter, PageOptions, Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { uniqueId } from "../facts/append.ts";
import { findLesson } from "../find.ts";
import { createOutdatedTest } from "../freshness.ts";
import { listReviews, selectVersion, waitingVersions } from "../learn/consolidate/versions.ts";
import { type LessonExposure, readExposures } from "../learn/credit/exposures.ts";
import { appendAndUpdate, updateIfStale } from "../learn/update.ts";
import { currentProject } from "../projects.ts";
import { findGeneralTwins, findUnlistedTwins } from "../recall/twins.ts";
import { checkUnchanged, type LessonState, readLessonState, recordDecision } from "./decision.ts";
import { reviseLesson } from "./edit.ts";
import { type LessonVersion, readVersionHistory } from "./history.ts";
import { mergingFacts, unmergingFacts } from "./merge.ts";
import { noteRejections } from "./rejections.ts";
import { keptWordingFacts, reviewFact, sharingFacts } from "./revise.ts";
import { type AddLessonsResult, writeLessons } from "./write.ts";

/** Filters of `bank.lessons.list`. All that are given must match. */
export interface LessonQuery extends PageOptions {
  /** A glob, such as `pattern/auth/*`. `**` crosses segments, and a folder stands for all below it. */
  key?: string;
  /** Only the lessons that hold in this project, which include those that hold in all. */
  project?: string;
  kind?: Kind;
  status?: Status;
  stage?: Stage;
}

export interface AuthorOptions {
  /** Who wrote it. Dangerous advice from anyone but a person waits to be accepted. Default: `person`. */
  source?: Exclude<Source, "mined">;
}

// Loaded on first use, since it brings zod.
const loadSchemas = () => import("../../model/schemas/lesson.ts");

async function withFlags(context: Context, lessons: Lesson[]): Promise<Lesson[]> {
  const isOutdated = await createOutdatedTest(context);
  return (await noteRejections(context.namespace, lessons)).map((lesson) => {
    const flags = computeFlags(lesson, context.now());
    if (isOutdated(lesson)) flags.push("outdated");
    return flags.length > 0 ? { ...lesson, flags } : lesson;
  });
}

export async function projectFilter(context: Context, project?: string): Promise<LessonFilter["projects"]> {
  return project === undefined ? undefined : [await currentProject(context, project), null];
}

/** The store filters by the glob's literal parts, and the rest is matched here, one batch at a time. */
async function listByGlob({ namespace }: Context, glob: string, filter: LessonFilter): Promise<Lesson[]> {
  const { limit = Number.POSITIVE_INFINITY, offset = 0 } = filter;
  const narrowed = { ...filter, keyPrefix: globPrefix(glob) || undefined, keyParts: globParts(glob) };
  const matches = globMatcher(glob);
  const found: Lesson[] = [];
  for (let read = 0, size = offset + limit; found.length < offset + limit; read += size, size *= 2) {
    const batch = await namespace.lessons({
      ...narrowed,
      limit: Number.isFinite(size) ? size : undefined,
      offset: read,
    });
    for (const lesson of batch) if (matches(lesson.key)) found.push(lesson);
    if (batch.length < size) break;
  }
  return found.slice(offset, offset + limit);
}

/** Lessons in key order. */
export async function listLessons(context: Context, query: LessonQuery = {}): Promise<Lesson[]> {
  const { key, project, kind, status, stage, limit, offset } = query;
  await updateIfStale(context);
  const projects = await projectFilter(context, project);
  const filter = {
    limit,
    offset,
    projects,
    exceptIds: await findUnlistedTwins(context.namespace, projects),
    kinds: kind && [kind],
    statuses: status && [status],
    stages: stage && [stage],
  };
  const lessons = await (key ? listByGlob(context, key, filter) : context.namespace.lessons(filter));
  return withFlags(context, lessons);
}

/** The lessons that wait for a person, or have a new version that does. The best come first (`reviewRank`). */
export async function listWaitingLessons(
  context: Context,
  { project, limit, offset }: Pick<LessonQuery, "project" | "limit" | "offset"> = {},
): Promise<Lesson[]> {
  await updateIfStale(context);
  const projects = await projectFilter(context, project);
  const lessons = await context.namespace.lessons({ waiting: true, projects, limit, offset });
  return withFlags(context, lessons);
}

/** One lesson, by its key or the start of its id. */
export async function getLesson(context: Context, name: string): Promise<Lesson> {
  const lesson = await findLesson(context, name);
  return (await withFlags(context, [lesson]))[0] ?? lesson;
}

/** A lesson's versions, oldest first, each with its record. */
export async function getLessonHistory(context: Context, name: string): Promise<LessonVersion[]> {
  return readVersionHistory(context.namespace, await findLesson(context, name));
}

/** Adds lessons, or none if one is invalid. The same one again changes nothing; only a key makes a new version. */
export async function addLessons(
  context: Context,
  drafts: LessonDraft | Iterable<LessonDraft>,
  { source = "person", decision }: AuthorOptions & Pick<DecisionOptions, "decision"> = {},
): Promise<AddLessonsResult> {
  return writeLessons(context, (await loadSchemas()).parseDrafts(drafts), source, decision);
}

/** Writes a new version of a lesson, with the given fields changed. */
export async function editLesson(
  context: Context,
  name: string,
  changes: Partial<Omit<LessonDraft, "id" | "version" | "checksum" | "inherited">>,
  { source = "person", seen, decision }: AuthorOptions & DecisionOptions = {},
): Promise<Lesson> {
  const { id } = await findLesson(context, name);
  await reviseLesson(context, id, (await loadSchemas()).parseEdit(changes), source, { seen, decision });
  return getLesson(context, id);
}

/** Records whether a lesson helped, and whether it was followed. A run has one vote on each lesson. */
export async function recordLessonFeedback(context: Context, name: string, vote: Vote): Promise<Lesson> {
  const { run, note, ...verdict } = (await loadSchemas()).parseVote(vote);
  const { id, project } = await findLesson(context, name);
  const payload = { ...verdict, run: run && context.redact(run), note: note && context.redact(note) };
  await appendAndUpdate(context, [
    { id: uniqueId(), kind: "feedback", subject: `lesson:${id}`, project: project ?? undefined, payload },
  ]);
  return getLesson(context, id);
}

/** Twins are one lesson to a person, so they are retired and restored together. */
async function findTwinsToReview(reader: Reader, lesson: Lesson, { action }: Review): Promise<Lesson[]> {
  if (action !== "retire" && action !== "restore") return [];
  const status = action === "retire" ? "active" : "retired";
  return (await findGeneralTwins(reader, lesson)).filter((twin) => twin.status === status);
}

/** The facts of a review. The review of the lesson itself comes last. */
async function reviewingFacts(context: Context, reader: Reader, state: LessonState, review: Review) {
  const { lesson, stored } = state;
  const { action } = review;
  // A server takes a version from a member for an agent's, which would then wait for review.
  const keepsCheck = action === "enforce" && !context.replica && !context.forMember;
  const keepsWording = lesson.kind === "rule" && (action === "accept" || action === "pin" || keepsCheck);
  const reviewed = [...(await findTwinsToReview(reader, lesson, review)), lesson];
  return [
    ...(keepsWording ? keptWordingFacts(lesson, stored) : []),
    ...(action === "accept" || action === "restore" ? await unmergingFacts(reader, state) : []),
    ...reviewed.map((one) => reviewFact(one, review)),
  ];
}

/** Makes the review that `choose` picks for the lesson as it is at that moment. */
async function applyReview(
  context: Context,
  name: string,
  options: DecisionOptions = {},
  choose: (state: LessonState) => Review,
): Promise<Lesson> {
  const { id } = await findLesson(context, name);
  await recordDecision(context, id, options, (state, reader) =>
    reviewingFacts(context, reader, state, choose(state)),
  );
  return getLesson(context, id);
}

/** Lets a proposed lesson be recalled, or puts a waiting version to use. */
export function acceptLesson(context: Context, name: string, options?: DecisionOptions): Promise<Lesson> {
  return applyReview(context, name, options, ({ stored: { versions } }) => {
    const seen = versions.filter(({ fromPeer }) => fromPeer).map(({ advice }) => adviceChecksum(advice));
    return { action: "accept", ...(seen.length > 0 && { seen }) };
  });
}

/** Rejects a lesson or, if it has a waiting version, only that version. */
export function rejectLesson(
  context: Context,
  name: string,
  reason?: string,
  options?: DecisionOptions,
): Promise<Lesson> {
  return applyReview(context, name, options, ({ lesson: { version, pendingVersion } }) =>
    pendingVersion === undefined
      ? { action: "reject", reason: reason && context.redact(reason) }
      : { action: "rollback", version },
  );
}

/** Stops a lesson from being recalled, until it is restored. */
export function retireLesson(
  context: Context,
  name: string,
  reason?: string,
  options?: DecisionOptions,
): Promise<Lesson> {
  return applyReview(context, name, options, () => ({
    action: "retire",
    reason: reason && context.redact(reason),
  }));
}

/** Undoes a retirement, a rejection or a merge. A proposal that nobody accepted is proposed again. */
export function restoreLesson(context: Context, name: string, options?: DecisionOptions): Promise<Lesson> {
  return applyReview(context, name, options, ({ lesson, stored: { mined } }) => ({
    action: "restore",
    ...(mined?.inactive?.status === "proposed" && lesson.approvedAt === undefined && { proposed: true }),
  }));
}

/** Puts an earlier version to use, until the next edit. Default: the one before that in use. */
export function rollbackLesson(
  context: Context,
  name: string,
  version?: number,
  options?: DecisionOptions,
): Promise<Lesson> {
  return applyReview(context, name, options, ({ lesson, stored: { versions, facts } }) => {
    const waiting = waitingVersions(versions, listReviews(facts));
    const target = versions.findLast((other) =>
      version === undefined
        ? other.version < lesson.version && !waiting.has(other.version)
        : other.version === version,
    );
    if (target) return { action: "rollback", version: target.version };
    const missing = version === undefined ? "earlier version" : `version ${version}`;
    throw new BankError(
      "not_found",
      `"${name}" has no ${missing}. See \`reasoningbank lessons history ${lesson.id}\`.`,
    );
  });
}

/** Keeps a lesson from fading, and from being changed by evidence. */
export async function pinLesson(
  context: Context,
  name: string,
  options: DecisionOptions = {},
): Promise<Lesson> {
  const { id } = await findLesson(context, name);
  await recordDecision(context, id, options, async (state, reader) => {
    const { lesson, stored } = state;
    const reviews = listReviews(stored.facts);
    const newest = selectVersion(stored.versions, {
      reviews,
      waiting: waitingVersions(stored.versions, reviews),
    });
    // If evidence had selected an earlier version, pin that one.
    const keepsEarlier = newest?.version !== lesson.version && lesson.status !== "proposed";
    return [
      ...(keepsEarlier ? [reviewFact(lesson, { action: "rollback", version: lesson.version })] : []),
      ...(await reviewingFacts(context, reader, state, { action: "pin" })),
    ];
  });
  return getLesson(context, id);
}

export function unpinLesson(context: Context, name: string, options?: DecisionOptions): Promise<Lesson> {
  return applyReview(context, name, options, () => ({ action: "unpin" }));
}

function decideCheck(
  context: Context,
  name: string,
  action: "enforce" | "unenforce",
  options?: DecisionOptions,
) {
  return applyReview(context, name, options, ({ lesson: { id, check } }) => {
    if (!check)
      throw new BankError(
        "invalid_input",
        `"${name}" has no check. A rule can be given one with \`reasoningbank lessons edit ${id}\`.`,
      );
    const user = isPostgresUrl(context.settings.bank) ? context.viewer.name : undefined;
    return { action, check: checkChecksum(check), user };
  });
}

/** Agrees that this person's agents are turned back, once, when they break a rule's check. */
export const enforceLesson = (context: Context, name: string, options?: DecisionOptions): Promise<Lesson> =>
  decideCheck(context, name, "enforce", options);

export const unenforceLesson = (context: Context, name: string, options?: DecisionOptions): Promise<Lesson> =>
  decideCheck(context, name, "unenforce", options);

export interface ShareOptions extends DecisionOptions {
  /** Shares a rule with the team, and keeps it to its project. */
  inProject?: boolean;
}

/** Makes a lesson hold in every project. A private rule is also given to the team, under its owner's name. */
export async function shareLesson(
  context: Context,
  name: string,
  { inProject, ...options }: ShareOptions = {},
): Promise<Lesson> {
  const { id } = await findLesson(context, name);
  await recordDecision(context, id, options, ({ lesson, stored }) => {
    const { sharedBy = context.viewer.name } = lesson;
    return [
      ...(isPrivate(lesson) ? sharingFacts(lesson, stored, sharedBy) : []),
      ...(inProject ? [] : [reviewFact({ ...lesson, sharedBy }, { action: "share" })]),
    ];
  });
  return getLesson(context, id);
}

export function unshareLesson(context: Context, name: string, options?: DecisionOptions): Promise<Lesson> {
  return applyReview(context, name, options, () => ({ action: "unshare" }));
}

export interface MergeOptions extends DecisionOptions {
  /** Like `seen`, for the lesson that is kept. */
  seenInto?: Lesson;
}

/** Supersedes one lesson by another, which gains its evidence and answers its errors. Returns the latter. */
export async function mergeLessons(
  context: Context,
  name: string,
  into: string,
  { seenInto, ...options }: MergeOptions = {},
): Promise<Lesson> {
  const [merged, { id }] = [await findLesson(context, name), await findLesson(context, into)];
  await recordDecision(context, merged.id, options, async ({ lesson }, reader) => {
    const kept = await readLessonState(reader, id);
    if (!kept) return [];
    checkUnchanged(seenInto, kept.lesson);
    return mergingFacts(lesson, kept);
  });
  return getLesson(context, id);
}

/** The latest runs that were shown a lesson, or from which it was withheld, newest first. */
export async function listLessonExposures(
  context: Context,
  name: string,
  { limit = 20 }: { limit?: number } = {},
): Promise<LessonExposure[]> {
  checkPositiveInteger("limit", limit);
  return readExposures(context.namespace, (await findLesson(context, name)).id, limit);
}

const LOOKUP_BATCH_SIZE = 4096;

/** How many of these lessons wait for review. */
export async function countWaitingLessons({ namespace }: Context, ids: string[]): Promise<number> {
  let waiting = 0;
  for (let from = 0; from < ids.length; from += LOOKUP_BATCH_SIZE) {
    const lessons = await namespace.lessons({ ids: ids.slice(from, from + LOOKUP_BATCH_SIZE) });
    waiting += lessons.filter(isAwaitingReview).length;
  }
  return waiting;
}
