import { blankUndone, undoneIds } from "../../analysis/facts.ts";
import { findAdviceDanger, pickAdvice } from "../../analysis/lessons/advice.ts";
import { nameAuthor, withoutTaskExcerpts } from "../../analysis/lessons/ownership.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Fact, FactDraft } from "../../model/fact.ts";
import type { Advice, Candidate, Evidence, Lesson, Source } from "../../model/lesson.ts";
import type { Review, Revision } from "../../model/revision.ts";
import type { Reader } from "../../store/port.ts";
import { uniqueId } from "../facts/append.ts";
import { readLessonFacts } from "../facts/owners.ts";
import { readMinedCandidates } from "../facts/peer-reports.ts";
import {
  listReviews,
  listVersions,
  type NumberedRevision,
  sharedVersions,
  waitingVersions,
  writtenEvidence,
} from "../learn/consolidate/versions.ts";

/** Everything that is stored under a lesson's id. */
export interface StoredLesson {
  mined?: Candidate;
  /** Those that were undone have no payload. */
  facts: Fact[];
  versions: NumberedRevision[];
}

/** Reads what is stored under each id. Unknown ids are absent. */
export async function readStoredLessons(reader: Reader, ids: string[]): Promise<Map<string, StoredLesson>> {
  const candidates = await readMinedCandidates(reader, ids);
  const known = await readLessonFacts(reader, ids, candidates);
  const stored = new Map<string, StoredLesson>();
  for (const id of ids) {
    const [mined, facts] = [candidates.get(id), blankUndone(known.get(id) ?? [])];
    if (mined || facts.length > 0) stored.set(id, { mined, facts, versions: listVersions(mined, facts) });
  }
  return stored;
}

/** The evidence that cites runs. A version that may repeat their text is erased when they are forgotten. */
function runEvidence(stored: StoredLesson | undefined): Evidence[] {
  const written = stored?.facts.filter(({ kind }) => kind === "revision").flatMap(writtenEvidence) ?? [];
  const cited = [...(stored?.mined?.evidence ?? []), ...written].filter(({ run }) => run !== undefined);
  return [...new Map(cited.map((item) => [JSON.stringify(item), item])).values()];
}

/**
 * Removes what a mined lesson quotes from runs. Quotations are never copied into a revision, so forgetting
 * the runs erases them.
 */
export function withoutQuotations(advice: Advice, mined: Candidate): Advice {
  const example = advice.example?.trim() === mined.example?.trim() ? undefined : advice.example;
  return pickAdvice(withoutTaskExcerpts({ ...advice, example }));
}

/** Only accepting a proposal lets it be recalled. A person's edit of one waits too, for the same reason. */
function stillProposed(
  { versions, facts }: StoredLesson,
  advice: Advice,
): Pick<Revision, "proposed" | "doubt"> {
  const [waiting, last] = [waitingVersions(versions, listReviews(facts)), versions.at(-1)];
  if (!last || waiting.size < versions.length) return {};
  const reason = waiting.get(last.version);
  return {
    proposed: true,
    doubt: reason === findAdviceDanger(last.advice) ? findAdviceDanger(advice) : reason,
  };
}

/** A change that was undone can be made again, and then needs another id. */
function notUndone(factId: string, stored?: StoredLesson): string {
  return stored && undoneIds(stored.facts).has(factId) ? notUndone(digest(factId), stored) : factId;
}

/** The fact that adds a version. Two banks that make the same change to the same lesson make the same fact. */
export function revisionFact(
  id: string,
  stored: StoredLesson | undefined,
  written: Advice,
  {
    changes,
    evidence = [],
    contradicts,
    proposed,
    reflected,
    doubt,
    owner: speaker,
    edit,
    version,
    inherited,
    reports,
    cleared = stored?.versions.at(-1)?.cleared,
    sharedBy = stored && sharedVersions(stored.versions, listReviews(stored.facts)).at(-1)?.sharedBy,
  }: Omit<Revision, "advice" | "source">,
  source: Source,
): FactDraft {
  const storedOwner = stored?.mined ? stored.mined.owner : stored?.versions.find((one) => one.owner)?.owner;
  const owner = stored ? storedOwner : speaker;
  const unquoted = stored?.mined ? withoutQuotations(written, stored.mined) : written;
  const advice = sharedBy === undefined ? unquoted : nameAuthor(unquoted, sharedBy);
  const cited = [...(edit || stored?.mined ? runEvidence(stored) : []), ...evidence];
  const payload: Revision = { advice, source, changes, contradicts, proposed, edit, version, inherited };
  if (reports) payload.reports = reports;
  if (reflected) Object.assign(payload, { reflected, doubt });
  if (stored && edit && source === "person" && proposed === undefined)
    Object.assign(payload, stillProposed(stored, advice));
  if (cleared?.length) payload.cleared = cleared.filter((field) => !written[field]?.length);
  // A rule reaches every conversation, so an agent may neither make one nor change one by itself.
  const isRule = [advice, stored?.versions.at(-1)?.advice].some((one) => one?.kind === "rule");
  if (isRule && source === "agent") payload.proposed = true;
  if (stored?.mined) payload.amendsMined = true;
  if (owner !== undefined) Object.assign(payload, { owner, sharedBy });
  if (cited.length > 0) payload.evidence = cited;
  const position = String(stored?.versions.at(-1)?.version ?? stored?.facts.length ?? 0);
  return {
    id: notUndone(
      digest("revision", id, position, source, JSON.stringify(advice), ...(reports ?? [])),
      stored,
    ),
    kind: "revision",
    subject: `lesson:${id}`,
    project: advice.project ?? undefined,
    payload,
  };
}

/**
 * A mined rule is worded anew as its user says more, and a proposal may drop out of the list. So the words that a
 * person accepts or pins become a version, which is erased with the run that holds them.
 */
export function keptWordingFacts({ id, version, status }: Lesson, stored?: StoredLesson): FactDraft[] {
  const { mined, versions = [] } = stored ?? {};
  if (!mined?.quotedRun || version !== 1 || versions.length > 1) return [];
  const revision = { changes: "Kept in these words.", proposed: status === "proposed" };
  const fact = revisionFact(id, stored, pickAdvice(mined), revision, "mined");
  const cited = mined.evidence.filter(({ run }) => run === mined.quotedRun);
  const evidence: Evidence[] = cited.length > 0 ? cited : [{ stance: "supports", run: mined.quotedRun }];
  return [{ ...fact, kind: "revision", payload: { ...(fact.payload as Revision), evidence } }];
}

export function reviewFact(
  { id, project, owner, sharedBy }: Pick<Lesson, "id" | "project" | "owner" | "sharedBy">,
  review: Review,
): FactDraft {
  const payload = owner === undefined ? review : { ...review, owner, sharedBy };
  return { id: uniqueId(), kind: "review", subject: `lesson:${id}`, project: project ?? undefined, payload };
}

/** A fact for each piece of evidence that the lesson lacks. */
export function evidenceFacts(id: string, stored: StoredLesson, evidence: Evidence[] = []): FactDraft[] {
  if (evidence.length === 0) return [];
  const evidenceKey = ({ stance, run, steps, message, commit, person }: Evidence) =>
    JSON.stringify(message === undefined ? [stance, run, steps, commit, person] : [stance, run, message]);
  const known = new Set(
    [...(stored.mined?.evidence ?? []), ...stored.facts.flatMap(writtenEvidence)].map(evidenceKey),
  );
  return evidence
    .filter((item) => !known.has(evidenceKey(item)))
    .map((item) => ({
      id: digest("evidence", id, evidenceKey(item)),
      kind: "evidence",
      subject: `lesson:${id}`,
      project: stored.versions.at(-1)?.advice.project ?? undefined,
      payload: [item],
    }));
}

/** A version of a private lesson that everyone gets, under the name of its owner. */
export function sharingFacts({ id, version }: Lesson, stored: StoredLesson, sharedBy: string): FactDraft[] {
  const advice = stored.versions.find((one) => one.version === version)?.advice;
  // Numbered, because a peer does not get the versions before it.
  const revision = {
    changes: "Shared.",
    edit: true,
    version: (stored.versions.at(-1)?.version ?? 0) + 1,
    sharedBy,
  };
  return advice ? [revisionFact(id, stored, pickAdvice(advice), revision, "person")] : [];
}
