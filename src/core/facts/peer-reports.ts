// Reports: lessons that peers mined from runs which they did not share.

import { WARNS_TAG } from "../../analysis/lessons/danger.ts";
import { PREFERENCE_TAG } from "../../analysis/lessons/ownership.ts";
import { compareText } from "../../analysis/text/format.ts";
import type { Ballot } from "../../model/ballot.ts";
import type { Fact } from "../../model/fact.ts";
import type { Candidate } from "../../model/lesson.ts";
import { LOCAL_USER } from "../../model/owner.ts";
import type { Reader, Writer } from "../../store/port.ts";
import { readCopiedLessons } from "./copied-lessons.ts";
import { personOf } from "./owners.ts";

/** One bank's evidence for one lesson. It quotes no run, and is never derived from another report. */
export interface PeerReport {
  /** Absent for a written lesson, which is synced as its own facts. */
  candidate?: Candidate;
  ballots: Ballot[];
}

/** A report is the entry `report/LESSON/BANK`. */
export const REPORT_PREFIX = "report/";
/** The records that hold other banks' reports, by lesson. */
const REPORT_RECORDS = "reports";

type ReceivedReport = PeerReport & { name: string; contributor: string };

export const reportLessonId = (name: string): string => name.split("/")[1] ?? "";

/** Whether a candidate came in a report, and so names the peer that gave it. */
export const isFromPeerReport = (candidate: Candidate): boolean => "contributors" in candidate;

/** Whether a candidate has words that its replacement lacks. Counts, which change with every run, are not words. */
export function dropsText(before: Candidate, after: Candidate | undefined): boolean {
  const wordsOf = (candidate?: Candidate) => JSON.stringify(candidate ?? "").match(/[\p{L}\p{N}]+/gu) ?? [];
  const kept = new Set(wordsOf(after));
  return wordsOf(before).some((word) => !kept.has(word) && /\p{L}/u.test(word));
}

/**
 * Stores the newest version of a peer's report. The bank's own reports are skipped, or they would outlive the
 * runs behind them.
 */
export async function updateReportProjection(
  writer: Writer,
  name: string,
  fact?: Fact<"entry">,
): Promise<void> {
  const lesson = reportLessonId(name);
  const report = fact?.payload?.value as PeerReport | undefined;
  const stored = (await readPeerReports(writer, [lesson])).get(lesson) ?? [];
  const reports = stored.filter((other) => other.name !== name);
  if (report && fact?.contributor) reports.push({ ...report, name, contributor: fact.contributor });
  else if (reports.length === stored.length) return;
  reports.sort((a, b) => compareText(a.name, b.name));
  await writer.putRecords(REPORT_RECORDS, new Map([[lesson, reports.length > 0 ? reports : undefined]]));
  await writer.markStale("lesson", [lesson]);
}

export function readPeerReports(reader: Reader, lessons: string[]): Promise<Map<string, ReceivedReport[]>> {
  return reader.records<ReceivedReport[]>(REPORT_RECORDS, lessons);
}

/**
 * The mined candidate for each id: this bank's own, or else the peer's with the most support. Counts are
 * never summed, because two banks may have seen the same runs.
 */
export async function readMinedCandidates(reader: Reader, ids: string[]): Promise<Map<string, Candidate>> {
  const candidates = await reader.candidates(ids);
  for (const [id, { candidate }] of await readCopiedLessons(reader, ids))
    if (candidate) candidates.set(id, candidate);
  const missing = ids.filter((id) => !candidates.has(id));
  for (const [id, reports] of missing.length > 0 ? await readPeerReports(reader, missing) : []) {
    const reported: (Candidate & { contributors: string[] })[] = [];
    for (const { candidate, contributor } of reports) {
      const owner = candidate?.tags?.includes(PREFERENCE_TAG) && (await personOf(reader, contributor));
      if (candidate) reported.push({ ...candidate, ...(owner && { owner }), contributors: [contributor] });
    }
    const isOwn = ({ owner }: Candidate) => Number(owner === LOCAL_USER);
    const [best] = reported.sort((a, b) => isOwn(b) - isOwn(a) || b.support.tasks - a.support.tasks);
    // The tag exempts a lesson from review, so only this bank's own mining may give it.
    if (best)
      candidates.set(id, {
        ...best,
        ...(best.tags && { tags: best.tags.filter((tag) => tag !== WARNS_TAG) }),
      });
  }
  return candidates;
}
