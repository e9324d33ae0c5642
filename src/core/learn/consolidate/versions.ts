import { isFromPeer, standingFacts } from "../../../analysis/facts.ts";
import { adviceChecksum, changedAdviceFields, findAdviceDanger } from "../../../analysis/lessons/advice.ts";
import { WARNS_TAG } from "../../../analysis/lessons/danger.ts";
import {
  bestVersion,
  isClearlyBetter,
  type VersionOutcomes,
} from "../../../analysis/lessons/version-ranking.ts";
import type { Fact, IntactFact } from "../../../model/fact.ts";
import type { Candidate, Evidence } from "../../../model/lesson.ts";
import type { Review, Revision } from "../../../model/revision.ts";
import { isFromPeerReport } from "../../facts/peer-reports.ts";

export interface NumberedRevision extends Revision {
  version: number;
  /** When it was written, in time and on the logical clock. A mined version has no time. */
  at?: number;
  clock: number;
  /** Whether another bank wrote or mined it. */
  fromPeer?: boolean;
  /** For a version that only adds reports: the one whose words it has, and whose author and approval. */
  wordedAs?: number;
}

export type TimedReview = Review & { clock: number; at: number; fromPeer: boolean };

/** A lesson's versions, oldest first. An erased one leaves a gap, so the others keep their numbers. */
export function listVersions(mined: Candidate | undefined, facts: Fact[]): NumberedRevision[] {
  const revisions = facts.filter((fact) => fact.kind === "revision");
  const versions: NumberedRevision[] = mined
    ? [{ version: 1, advice: mined, source: "mined", clock: 0, fromPeer: isFromPeerReport(mined) }]
    : [];
  let version = mined || revisions.some(({ payload }) => payload?.amendsMined) ? 1 : 0;
  for (const fact of revisions) {
    const { payload, at, clock } = fact;
    version = Math.max(version + 1, payload?.version ?? 0);
    if (!payload || "withheld" in payload) continue;
    const { advice, reports, changes } = payload;
    const base = reports && versions.findLast((one) => changedAdviceFields(one.advice, advice).length === 0);
    versions.push(
      base
        ? { ...base, version, at, clock, reports, changes, wordedAs: base.wordedAs ?? base.version }
        : { ...payload, version, at, clock, fromPeer: isFromPeer(fact), wordedAs: undefined },
    );
  }
  return versions;
}

/** The numbers of the versions that say what this one says. Reports and claims of success change no wording. */
export function sameWording(versions: NumberedRevision[], { advice }: NumberedRevision): number[] {
  return versions.flatMap((other) =>
    changedAdviceFields(other.advice, advice).every((field) => field === "claimed") ? other.version : [],
  );
}

/** The evidence in a fact, as opposed to mined evidence. */
export function writtenEvidence(fact: Fact): Evidence[] {
  if (fact.kind === "evidence") return fact.payload ?? [];
  return fact.kind === "revision" ? (fact.payload?.evidence ?? []) : [];
}

/** The reviews that have not been undone. */
export function activeReviewFacts(facts: Fact[]): IntactFact<"review">[] {
  return standingFacts(facts, "review");
}

export function listReviews(facts: Fact[]): TimedReview[] {
  return activeReviewFacts(facts).map((fact) => ({
    ...fact.payload,
    clock: fact.clock,
    at: fact.at,
    fromPeer: isFromPeer(fact),
  }));
}

/** The versions that the owner has shared since they last stopped sharing. */
export function sharedVersions(versions: NumberedRevision[], reviews: TimedReview[]): NumberedRevision[] {
  const since = reviews.findLast(({ action }) => action === "unshare")?.clock ?? 0;
  return versions.filter(({ sharedBy, clock }) => sharedBy !== undefined && clock > since);
}

/** A warning names a danger in order to forbid it. Only mining and a checked reflection may claim the tag. */
const onlyWarns = (version?: NumberedRevision) =>
  (version?.source === "mined" || version?.reflected) && version.advice.tags?.includes(WARNS_TAG);

const UNREVIEWED = "nobody has reviewed it yet";

/**
 * The versions that await review, with the reason. Only this bank's own users can approve dangerous advice.
 */
export function waitingVersions(versions: NumberedRevision[], reviews: TimedReview[]): Map<number, string> {
  const waiting = waitingByReviews(versions, reviews);
  if (![...versions, ...reviews].some(({ fromPeer }) => fromPeer)) return waiting;
  const own = reviews.filter(({ fromPeer }) => !fromPeer);
  const waitingHere = waitingByReviews(versions, own);
  const seen = new Set(own.flatMap((review) => (review.action === "accept" && review.seen) || []));
  for (const { version, advice, fromPeer } of versions) {
    const unapproved = fromPeer ? !seen.has(adviceChecksum(advice)) : waitingHere.has(version);
    const danger = unapproved ? findAdviceDanger(advice) : undefined;
    if (danger) waiting.set(version, danger);
  }
  return waiting;
}

function waitingByReviews(versions: NumberedRevision[], reviews: TimedReview[]): Map<number, string> {
  const accepted = reviews.findLast(({ action }) => action === "accept")?.clock ?? -1;
  const chosen = new Set(reviews.flatMap((review) => (review.action === "rollback" ? review.version : [])));
  const waiting = new Map<number, string>();
  const worded = versions.filter(({ wordedAs }) => wordedAs === undefined);
  let approved = false;
  for (const [
    index,
    { version, advice, source, proposed, reflected, doubt = UNREVIEWED, clock },
  ] of worded.entries()) {
    const byPerson = source === "person";
    if (accepted > clock || chosen.has(version) || (byPerson && !proposed)) {
      approved = true;
      continue;
    }
    // Rewording a proposal must not get it past review.
    const followsProposal = !byPerson && !reflected && index > 0 && waiting.size === index;
    const reason =
      (byPerson || onlyWarns(worded[index]) ? undefined : findAdviceDanger(advice)) ??
      (approved && (source === "agent" || source === "llm")
        ? "it rewrites what a person approved"
        : undefined) ??
      (proposed || followsProposal ? doubt : undefined);
    if (reason) waiting.set(version, reason);
  }
  return new Map(
    versions.flatMap(({ version, wordedAs = version }) => {
      const reason = waiting.get(wordedAs);
      return reason ? [[version, reason] as const] : [];
    }),
  );
}

/**
 * The version in use: the one that a person last rolled back to, or else the newest that is not waiting, unless
 * an earlier one has clearly done better. When all are waiting, the newest.
 */
export function selectVersion(
  versions: NumberedRevision[],
  {
    reviews,
    waiting,
    records,
  }: { reviews: TimedReview[]; waiting: Map<number, string>; records?: ReadonlyMap<number, VersionOutcomes> },
): NumberedRevision | undefined {
  const usable = versions.filter(({ version }) => !waiting.has(version));
  const newest = usable.at(-1);
  if (!newest || usable.length === 1) return newest ?? versions.at(-1);
  const numbered = (wanted?: number) => usable.find(({ version }) => version === wanted);
  const rollback = reviews.findLast((review) => review.action === "rollback");
  if (rollback && rollback.clock > newest.clock) return numbered(rollback.version) ?? newest;
  if (!records) return newest;
  const best = numbered(
    bestVersion(
      usable.map(({ version }) => version),
      records,
    ),
  );
  if (!best || sameWording(usable, newest).includes(best.version)) return newest;
  return isClearlyBetter(records.get(best.version), records.get(newest.version)) ? best : newest;
}
