import { dangerIn } from "../model/advice.ts";
import { type Fact, factsOfKind } from "../model/fact.ts";
import type { Advice, Candidate, Evidence, Lesson, Source, Status, Support, Usage } from "../model/lesson.ts";
import type { RunSummary } from "../model/run-summary.ts";
import { stageOf } from "../model/stage.ts";
import { clip, oneLine } from "../model/text.ts";

/** All that is known of one lesson. */
export interface Makings {
  id: string;
  mined?: Candidate;
  facts: Fact[];
  /** The runs that its facts cite and the bank holds. */
  runs: Map<string, RunSummary>;
  credit: Omit<Usage, "helpful" | "unhelpful">;
}

export interface Version {
  version: number;
  advice: Advice;
  source: Source;
  changes?: string;
  proposed?: boolean;
  edit?: boolean;
  contradicts?: string[];
  /** When it was written, in time and on the logical clock. A mined version has no time. */
  at?: number;
  clock: number;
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

/** A lesson's versions, oldest first. An erased one leaves a gap, so the others keep their numbers. */
export function versionsOf(mined: Candidate | undefined, facts: Fact[]): Version[] {
  const revisions = facts.filter((fact) => fact.kind === "revision");
  const first = mined || revisions.some(({ payload }) => payload?.amendsMined) ? 2 : 1;
  const written = revisions.flatMap(({ payload, at, clock }, index) =>
    payload ? [{ ...payload, version: first + index, at, clock }] : [],
  );
  return mined ? [{ version: 1, advice: mined, source: "mined", clock: 0 }, ...written] : written;
}

/** The evidence that facts give, as opposed to what mining found. */
export function writtenEvidence(fact: Fact): Evidence[] {
  if (fact.kind === "evidence") return fact.payload ?? [];
  return fact.kind === "revision" ? (fact.payload?.evidence ?? []) : [];
}

function reviewsOf(facts: Fact[]) {
  return factsOfKind(facts, "review").map(({ payload, clock }) => ({ ...payload, clock }));
}

function inUse(versions: Version[], facts: Fact[]): Version | undefined {
  const newest = versions.at(-1);
  const rollback = reviewsOf(facts).findLast((review) => review.action === "rollback");
  if (!newest || !rollback || rollback.clock < newest.clock) return newest;
  return versions.find(({ version }) => version === rollback.version) ?? newest;
}

type Standing = Pick<Lesson, "statusReason" | "supersededBy"> & { status: Status };

function standingOf({ advice, source, proposed, clock }: Version, { facts, mined }: Makings): Standing {
  const reviews = reviewsOf(facts);
  const last = reviews.findLast(({ action }) =>
    ["accept", "restore", "reject", "retire", "supersede"].includes(action),
  );
  if (last?.action === "retire") return { status: "retired", statusReason: last.reason };
  if (last?.action === "reject") return { status: "rejected", statusReason: last.reason };
  if (last?.action === "supersede") return { status: "superseded", supersededBy: last.by };
  if (mined?.supersededBy && !last) {
    return {
      status: "superseded",
      supersededBy: mined.supersededBy,
      statusReason: "Newer runs did otherwise.",
    };
  }
  if (reviews.some((review) => review.action === "accept" && review.clock > clock))
    return { status: "active" };
  const danger = source === "person" ? undefined : dangerIn(advice);
  if (danger) return { status: "proposed", statusReason: danger };
  return { status: proposed ? "proposed" : "active" };
}

function supportOf(evidence: Evidence[], runs: Map<string, RunSummary>): Support {
  const distinct = (stance: Evidence["stance"], name: (run: RunSummary) => string) => {
    const names = evidence
      .filter((item) => item.stance === stance)
      .map(({ run = "", commit, person }) => {
        const summary = runs.get(run);
        return summary ? name(summary) : (commit ?? person);
      });
    return new Set(names.filter((found) => found !== undefined)).size;
  };
  const times = [...runs.values()].flatMap(({ startedAt }) => startedAt ?? []);
  return {
    tasks: distinct("supports", (run) => run.taskId),
    against: distinct("contradicts", (run) => run.taskId),
    contexts: distinct("supports", (run) => [run.project, run.branch, run.session ?? run.taskId].join("\n")),
    ...(times.length > 0 && { lastSeenAt: Math.max(...times) }),
  };
}

/** One lesson from what was mined, written, decided and credited. Nothing when no version of it is left. */
export function consolidate(makings: Makings): Lesson | undefined {
  const { id, mined, facts, runs } = makings;
  const current = inUse(versionsOf(mined, facts), facts);
  if (!current) return undefined;

  const written = facts.flatMap(writtenEvidence).filter(({ run }) => run === undefined || runs.has(run));
  const support = mined?.support ?? supportOf(written, runs);
  const votes = factsOfKind(facts, "feedback");
  const helpful = votes.filter(({ payload }) => payload.helpful).length;
  const usage = { ...makings.credit, helpful, unhelpful: votes.length - helpful };
  const lastOf = (...actions: string[]) =>
    reviewsOf(facts).findLast(({ action }) => actions.includes(action))?.action;
  const prior = PRIOR_CONFIDENCE[current.source];
  const tasks = [...runs.values()]
    .slice(0, TASK_EXCERPTS)
    .map(({ task }) => clip(oneLine(task), TASK_EXCERPT_LENGTH));

  return {
    id,
    ...(tasks.length > 0 && { tasks }),
    ...mined,
    ...current.advice,
    ...(lastOf("share", "unshare") === "share" && { project: null }),
    ...(current.contradicts && { contradicts: current.contradicts }),
    supersededBy: undefined,
    ...standingOf(current, makings),
    source: current.source,
    stage: stageOf(support, usage),
    version: current.version,
    pinned: lastOf("pin", "unpin") === "pin",
    confidence: mined?.confidence ?? (2 * prior + support.tasks) / (2 + support.tasks + support.against),
    support,
    usage,
    evidence: [
      ...new Map(
        [...(mined?.evidence ?? []), ...written].map((item) => [JSON.stringify(item), item]),
      ).values(),
    ],
  };
}
