import { factsOfKind } from "../../../analysis/facts.ts";
import { findDanger } from "../../../analysis/lessons/danger.ts";
import { deriveTriggers } from "../../../analysis/lessons/derived-triggers.ts";
import { nameDomains } from "../../../analysis/lessons/domains.ts";
import { buildExperience } from "../../../analysis/lessons/experience.ts";
import { computeStage, OBVIOUS_TAG } from "../../../analysis/lessons/stage.ts";
import { extendStatePattern } from "../../../analysis/lessons/state-patterns.ts";
import { slug } from "../../../analysis/text/format.ts";
import type { Fact } from "../../../model/fact.ts";
import type { Advice, Candidate, Evidence, Lesson, Source, Support, Usage } from "../../../model/lesson.ts";
import type { PatternUse } from "../../../model/pattern.ts";
import type { Review } from "../../../model/revision.ts";
import type { RunSummary } from "../../../model/run-summary.ts";
import { clip, oneLine } from "../../../model/text.ts";
import { usesAsTold } from "../credit/pattern-uses.ts";
import type { RetirementReason } from "../credit/retirement.ts";
import type { Credit } from "../credit/usage.ts";
import {
  listReviews,
  listVersions,
  type NumberedRevision,
  sameWording,
  selectVersion,
  sharedVersions,
  type TimedReview,
  waitingVersions,
  writtenEvidence,
} from "./versions.ts";

/** Everything that a lesson is built from. */
export interface LessonInputs {
  id: string;
  mined?: Candidate;
  /** The person whose wish it is. */
  owner?: string;
  facts: Fact[];
  /** The runs that its facts cite and the bank holds. */
  runs: Map<string, RunSummary>;
  credit: { total: Credit; versions: ReadonlyMap<number, Credit> };
  /** Why its trials say that it should be retired. */
  retirementReasons?: RetirementReason[];
  /** What the runs that used it report, if it is a pattern. */
  uses?: PatternUse[];
}

/** Before any evidence: what a person wrote is trusted more than what a model did. */
const PRIOR_CONFIDENCE: Record<Source, number> = {
  person: 0.8,
  import: 0.6,
  git: 0.6,
  agent: 0.5,
  llm: 0.5,
  mined: 0.5,
};
const TASK_EXCERPTS = 5;
const TASK_EXCERPT_LENGTH = 200;

function lastReview(reviews: TimedReview[], ...actions: Review["action"][]): TimedReview | undefined {
  return reviews.findLast(({ action }) => actions.includes(action));
}

type StatusFields = Pick<Lesson, "status" | "statusReason" | "supersededBy">;

const isPinned = (reviews: TimedReview[]) => lastReview(reviews, "pin", "unpin")?.action === "pin";

const isApproval = (review: TimedReview) =>
  review.action === "accept" || (review.action === "restore" && !review.proposed);

/** What a person says after they accepted a rule is their later word on it. */
function isUnsaidSince({ at: since }: TimedReview, reviews: TimedReview[], mined?: Candidate): boolean {
  if (mined?.kind !== "rule" || isPinned(reviews)) return false;
  return mined.evidence.some(({ stance, at = 0 }) => stance === "contradicts" && at > since);
}

function reviewedStatus(
  reviews: TimedReview[],
  mined: Candidate | undefined,
  reviewReason?: string,
): StatusFields {
  const last = lastReview(reviews, "accept", "restore", "reject", "retire", "supersede");
  if (last?.action === "retire") return { status: "retired", statusReason: last.reason };
  if (last?.action === "reject") return { status: "rejected", statusReason: last.reason };
  if (last?.action === "supersede") return { status: "superseded", supersededBy: last.by };
  const isOverruled = !last || !isApproval(last) || isUnsaidSince(last, reviews, mined);
  if (mined?.supersededBy && isOverruled)
    return {
      status: "superseded",
      supersededBy: mined.supersededBy,
      statusReason: mined.kind === "rule" ? "You later said otherwise." : "Newer runs did otherwise.",
    };
  if (mined?.inactive && isOverruled)
    return { status: mined.inactive.status, statusReason: mined.inactive.reason };
  return reviewReason ? { status: "proposed", statusReason: reviewReason } : { status: "active" };
}

/** A person's edit clears the reasons against earlier versions. A model's rewording does not. */
function automaticRetirement(
  retirementReasons: RetirementReason[],
  current: NumberedRevision,
  approvedAt?: number,
): StatusFields | undefined {
  const match = retirementReasons.find(
    ({ version, approvedAt: since }) =>
      since === approvedAt &&
      (version === current.version || (version < current.version && current.source !== "person")),
  );
  return match && { status: "retired", statusReason: match.reason };
}

/** What counts once. The same request, made again, is one task but a second time that it had to be said. */
function occasionOf({ message, commit, person }: Evidence, run?: RunSummary): string | undefined {
  return run && message !== undefined ? `${run.id} ${message}` : (run?.taskId ?? commit ?? person);
}

function countSupport(evidence: Evidence[], runs: Map<string, RunSummary>, mined?: Support): Support {
  if (evidence.length === 0) return mined ?? { tasks: 0, against: 0, contexts: 0 };
  const [tasks, against, contexts] = [new Set<string>(), new Set<string>(), new Set<string>()];
  let lastSeenAt = mined?.lastSeenAt;
  for (const item of evidence) {
    const { stance, context = "" } = item;
    const run = runs.get(item.run ?? "");
    const task = occasionOf(item, run);
    if (task === undefined) continue;
    (stance === "supports" ? tasks : against).add(task);
    if (stance !== "supports") continue;
    contexts.add(
      run ? [run.project, run.branch, run.session ?? run.taskId].join("\n") : context.toLowerCase(),
    );
    if (run?.startedAt !== undefined) lastSeenAt = Math.max(lastSeenAt ?? 0, run.startedAt);
  }
  return {
    tasks: tasks.size + (mined?.tasks ?? 0),
    against: against.size + (mined?.against ?? 0),
    contexts: contexts.size + (mined?.contexts ?? 0),
    ...(lastSeenAt !== undefined && { lastSeenAt }),
  };
}

/** Credit from runs, plus feedback votes. Only a run's last vote counts. */
function usageWithVotes(credit: Credit, facts: Fact[]): Usage {
  const cast = factsOfKind(facts, "feedback").map(({ id, payload }) => [payload.run ?? id, payload] as const);
  const votes = [...new Map(cast).values()];
  const helpful = votes.filter((vote) => vote.helpful).length;
  const applied = votes.filter(({ followed }) => followed !== undefined).length;
  return {
    ...credit,
    // One run may be both observed and reported to follow it, so use the larger count and never the sum.
    ...(applied > credit.applied && { applied, followed: votes.filter(({ followed }) => followed).length }),
    helpful,
    unhelpful: votes.length - helpful,
  };
}

function lastEndorsedAt(
  current: NumberedRevision,
  reviews: TimedReview[],
  facts: Fact[],
): number | undefined {
  const times = [
    current.at,
    lastReview(reviews, "accept", "restore", "rollback", "unpin")?.at,
    facts.findLast((fact) => fact.kind === "feedback" && fact.payload?.helpful)?.at,
    facts.findLast((fact) => fact.kind === "evidence" && fact.payload?.[0]?.commit)?.at,
  ].filter((time) => time !== undefined);
  return times.length > 0 ? Math.max(...times) : undefined;
}

/** The newest version, if it awaits review. A later rollback counts as rejecting it. */
function findPendingVersion(
  versions: NumberedRevision[],
  current: NumberedRevision,
  reviews: TimedReview[],
  waiting: Map<number, string>,
) {
  const newest = versions.at(-1);
  if (!newest || newest === current || !waiting.has(newest.version)) return undefined;
  return newest.clock > (lastReview(reviews, "rollback")?.clock ?? 0) ? newest.version : undefined;
}

/** An obvious candidate is no lesson, unless a person has edited or reviewed it. */
function isUnclaimedFiller(
  mined: Candidate | undefined,
  versions: NumberedRevision[],
  reviews: TimedReview[],
): boolean {
  return mined?.tags?.includes(OBVIOUS_TAG) === true && versions.length === 1 && reviews.length === 0;
}

/** A model that read the user's words has settled what mining could only propose. */
function afterReflection(mined: LessonInputs["mined"], { reflected }: { reflected?: boolean }) {
  return reflected && mined?.inactive?.status === "proposed" ? { ...mined, inactive: undefined } : mined;
}

/** A model says when its rule is due, and its longer wording names much else. */
function derivedTriggersOf(lesson: Lesson): Pick<Lesson, "derivedTriggers"> {
  const isDerived = lesson.kind === "rule" && !(lesson.source === "llm" && lesson.triggers?.length);
  const derivedTriggers = isDerived ? deriveTriggers(lesson) : [];
  return derivedTriggers.length > 0 ? { derivedTriggers } : {};
}

/** An imported pattern of numeric states would otherwise hide all that is mined after it. */
const extendImportedPattern = ({ source, advice }: NumberedRevision, mined?: Candidate) =>
  source === "import" ? extendStatePattern(advice.statePattern, mined?.statePattern) : undefined;

const clearedFields = ({ cleared = [] }: NumberedRevision) =>
  Object.fromEntries(cleared.map((field) => [field, undefined]));

function domainsOf({ advice, source }: NumberedRevision): Pick<Lesson, "domains"> {
  const domains = nameDomains(advice, source);
  return domains.length > 0 ? { domains } : {};
}

/** A rollback also sets aside the reports that later versions took up. */
function experienceOf(
  uses: PatternUse[],
  versions: NumberedRevision[],
  current: NumberedRevision,
  reviews: TimedReview[],
): Pick<Lesson, "experience"> {
  if (current.advice.kind !== "pattern" || uses.length === 0) return {};
  const rolledBack = lastReview(reviews, "rollback")?.clock ?? 0;
  const inForce = versions.filter(({ version, clock }) => version <= current.version || clock > rolledBack);
  const reported = inForce.flatMap(({ reports = [] }) => reports);
  return { experience: buildExperience(uses, sameWording(versions, current), reported) };
}

/**
 * Builds a lesson from its mined candidate, revisions, reviews and credit. Undefined when no version is left.
 */
export function buildLesson({
  id,
  mined,
  owner,
  facts,
  runs,
  credit,
  retirementReasons = [],
  uses = [],
}: LessonInputs): Lesson | undefined {
  const all = listVersions(mined, facts);
  const reviews = listReviews(facts);
  // Others do not have the private versions, so a shared lesson never falls back to one.
  const shared = owner === undefined ? [] : sharedVersions(all, reviews);
  const versions = shared.length > 0 ? shared : all;
  const waiting = waitingVersions(versions, reviews);
  const pinned = isPinned(reviews);
  const current = selectVersion(versions, {
    reviews,
    waiting,
    records: pinned ? undefined : credit.versions,
  });
  if (!current || isUnclaimedFiller(mined, all, reviews)) return undefined;

  const isStored = ({ run }: Evidence) => run === undefined || runs.has(run);
  const written = facts.flatMap(writtenEvidence).filter(isStored);
  const minedRuns = new Set(mined?.evidence.map(({ run }) => run));
  // An edit of a mined lesson cites the runs that mining has counted already.
  const counted = mined
    ? facts
        .flatMap((fact) => (fact.kind === "evidence" ? writtenEvidence(fact) : []))
        .filter(({ run }) => run === undefined || !minedRuns.has(run))
    : written;
  const support = countSupport(counted, runs, mined?.support);
  const usage = usageWithVotes(credit.total, facts);
  const tasks = [...runs.values()]
    .slice(0, TASK_EXCERPTS)
    .map(({ task, anonymousTask = task }) => clip(oneLine(anonymousTask), TASK_EXCERPT_LENGTH));
  const prior = PRIOR_CONFIDENCE[current.source];
  const evidence = [...(mined?.evidence ?? []), ...written];
  // An edit of a member's preference under its former id lives on in that member's own lesson.
  const hasMoved =
    owner !== undefined &&
    !mined &&
    !versions.some(({ reflected }) => reflected) &&
    shared.length === 0 &&
    [...runs.values()].some((run) => run.contributor);
  const status: StatusFields = hasMoved
    ? { status: "superseded", statusReason: "Each member now has their own copy." }
    : reviewedStatus(reviews, afterReflection(mined, current), waiting.get(current.version));
  const approvedAt = reviews.findLast(isApproval)?.at;

  const lesson: Lesson = {
    id,
    ...(tasks.length > 0 && { tasks }),
    ...(mined && (current.source === "mined" ? mined : inheritedFromMined(mined))),
    ...clearedFields(current),
    ...current.advice,
    ...extendImportedPattern(current, mined),
    ...(owner !== undefined && { owner }),
    ...(shared.length > 0 && { sharedBy: current.sharedBy }),
    ...(mined?.formerIds && { formerIds: mined.formerIds }),
    inactive: undefined,
    quotedRun: undefined,
    ...(lastReview(reviews, "share", "unshare")?.action === "share" && { project: null }),
    ...(current.contradicts && { contradicts: current.contradicts }),
    supersededBy: undefined,
    ...status,
    ...(status.status === "active" && !pinned && automaticRetirement(retirementReasons, current, approvedAt)),
    source: current.source,
    stage: computeStage(support, usage),
    version: current.version,
    pendingVersion: findPendingVersion(versions, current, reviews, waiting),
    pinned,
    writtenAt: lastEndorsedAt(current, reviews, facts),
    approvedAt,
    inherited: current.inherited,
    confidence: mined?.confidence ?? (2 * prior + support.tasks) / (2 + support.tasks + support.against),
    ...domainsOf(current),
    support,
    usage,
    evidence: [...new Map(evidence.map((item) => [JSON.stringify(item), item])).values()],
  };
  Object.assign(lesson, experienceOf(usesAsTold(uses, lesson), versions, current, reviews));
  Object.assign(lesson, derivedTriggersOf(lesson));
  return lesson.project === null ? withoutProjectQuotations(lesson, current.advice, mined) : lesson;
}

/**
 * Whoever makes a lesson one for all projects vouches for its advice. They have not read the requests that it
 * quotes, which are each one project's, as is the example of a lesson that was mined in one.
 */
function withoutProjectQuotations(lesson: Lesson, advice: Advice, mined?: Candidate): Lesson {
  const isMined = mined !== undefined && lesson.source === "mined";
  const tasks = isMined ? undefined : advice.tasks;
  if (!mined?.project) return { ...lesson, tasks };
  const key = lesson.key.replace(`/${slug(mined.project)}/`, "/all/");
  return { ...lesson, key, tasks, example: isMined ? undefined : advice.example };
}

/**
 * The fields that an edited lesson still takes from the mined one. A dangerous example is dropped, since the
 * edit may have removed the danger.
 */
export function inheritedFromMined({ example, tasks, contradicts }: Candidate): Partial<Candidate> {
  return { example: example && findDanger(example) ? undefined : example, tasks, contradicts };
}
