import { changedAdviceFields, pickAdvice } from "../../analysis/lessons/advice.ts";
import { describeReport, groupReports, isFailing } from "../../analysis/lessons/experience.ts";
import { bestVersion, MIN_MATURE_USES, successRate } from "../../analysis/lessons/version-ranking.ts";
import { sum } from "../../analysis/numbers.ts";
import type { Advice, Lesson, Source } from "../../model/lesson.ts";
import type { PatternUse } from "../../model/pattern.ts";
import type { Reader } from "../../store/port.ts";
import { inheritedFromMined } from "../learn/consolidate/lesson.ts";
import {
  listReviews,
  type NumberedRevision,
  sameWording,
  waitingVersions,
} from "../learn/consolidate/versions.ts";
import { readPatternUses, usesAsTold } from "../learn/credit/pattern-uses.ts";
import { readCredit } from "../learn/credit/usage.ts";
import { readStoredLessons } from "./revise.ts";

/** One version of a lesson, and how the runs that were shown it went. */
export interface LessonVersion extends Advice {
  version: number;
  source: Source;
  /** When it was written. A mined version has no time. */
  at?: number;
  /** What its author said of it. */
  changes?: string;
  /** The fields in which it differs from the version before. */
  changed: (keyof Advice)[];
  /** Why it waits to be accepted, if it does. */
  waiting?: string;
  /** Runs that were shown this version. */
  uses: number;
  /** The share of its judged uses that succeeded. */
  successRate?: number;
  meanDurationMs?: number;
  /** Whether it has been used often enough to be compared with other versions. */
  mature: boolean;
  /** Whether recall shows this version. */
  inUse: boolean;
  /** The best by evidence, or while none is mature, the one in use. Never one whose wording fails in most uses, nor an untried revision of it. */
  recommended: boolean;
}

function describeReports(runs: string[], uses: PatternUse[]): string {
  const groups = groupReports(uses).filter((group) => runs.includes(group.uses[0]?.run ?? ""));
  const lines = groups.map((group) => describeReport({ ...group, uses: group.uses.length, earlier: false }));
  return lines.join("; ") || "The report of a use that is no longer held";
}

export async function readVersionHistory(reader: Reader, lesson: Lesson): Promise<LessonVersion[]> {
  const {
    versions = [],
    facts = [],
    mined,
  } = (await readStoredLessons(reader, [lesson.id])).get(lesson.id) ?? {};
  const records = (await readCredit(reader, lesson.id)).versions;
  const waiting = waitingVersions(versions, listReviews(facts));
  const uses = usesAsTold(await readPatternUses(reader, lesson.id), lesson);
  const fails = (one: NumberedRevision) => {
    const total = (name: "successes" | "failures") =>
      sum(sameWording(versions, one).map((version) => records.get(version)?.[name] ?? 0));
    return isFailing({ successes: total("successes"), failures: total("failures") });
  };
  const sound = versions.flatMap((one) => (fails(one) ? [] : one));
  const proven = sound.find(
    ({ version }) =>
      version ===
      bestVersion(
        sound.map((one) => one.version),
        records,
      ),
  );
  const isInUse = !proven || sameWording(versions, proven).includes(lesson.version);
  // A revision of what failed has to earn its recommendation.
  const isUntried = !proven && sound.length < versions.length;
  const inUse = isUntried ? undefined : sound.find(({ version }) => version === lesson.version);
  const best = (isInUse ? inUse : proven)?.version;
  const inherited = mined && inheritedFromMined(mined).example;
  const adviceOf = ({ advice, cleared }: NumberedRevision) =>
    pickAdvice({
      ...advice,
      example: advice.example ?? (cleared?.includes("example") ? undefined : inherited),
    });
  return versions.map((one, index) => {
    const { version, source, at, changes, reports } = one;
    const [record, before, advice] = [records.get(version), versions[index - 1], adviceOf(one)];
    const tasks = before?.source === "mined" ? before.advice.tasks : undefined;
    return {
      version,
      ...advice,
      source: reports ? "agent" : source,
      at,
      changes: reports ? describeReports(reports, uses) : changes,
      changed: before ? changedAdviceFields(adviceOf(before), { tasks, ...advice }) : [],
      waiting: waiting.get(version),
      uses: record?.uses ?? 0,
      successRate: record && successRate(record),
      meanDurationMs: record?.meanDurationMs,
      mature: (record?.uses ?? 0) >= MIN_MATURE_USES,
      inUse: version === lesson.version,
      recommended: version === best,
    };
  });
}
