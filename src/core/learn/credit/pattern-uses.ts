import { findDanger } from "../../../analysis/lessons/danger.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Advice } from "../../../model/lesson.ts";
import type { PatternUse } from "../../../model/pattern.ts";
import { clip, oneLine } from "../../../model/text.ts";
import type { Reader, RunProjection } from "../../../store/port.ts";
import { findCustomer, findProperNames } from "../distil/privacy/run-values.ts";
import { isAddress, lowerCaseSet, maskWords, wordsInData } from "../distil/privacy/words.ts";

/** Topics are `pattern-use/LESSON`. */
const PATTERN_USE = "pattern-use/";
/** A pattern's record is that of its latest uses. */
const MAX_USES = 64;
const MAX_REPORTS_OF_A_SORT = 3;
const MAX_REPORT_LENGTH = 240;
const NO_REASON = "no reason was given";

const BRANCH_FAMILIES = new Set(["bugfix", "chore", "feat", "feature", "fix", "hotfix", "release"]);

const isBranch = (word: string) => word.includes("/") && BRANCH_FAMILIES.has(word.split("/")[0] ?? "");
const isRecordNumber = (word: string) => /\d{5}/.test(word);

const partsOf = (name: string) =>
  ` ${name
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()} `;

/** Whether a word holds the name of a project or of its owner, as `acme_billing.py` holds `acme`. */
function namesProject(word: string, project: string): boolean {
  const names = project.split(/[/\\]/).slice(-2).filter(Boolean);
  return names.some((name) => partsOf(word).includes(partsOf(name)));
}

/** Other projects are told a shared pattern's reports, with slots for the names and ids that it does not hold itself. */
export function usesAsTold(uses: PatternUse[], lesson: Advice): PatternUse[] {
  if (lesson.project !== null || uses.length === 0) return uses;
  const own = lowerCaseSet(wordsInData([lesson.title, lesson.when, lesson.content, lesson.pattern]));
  const mask = (text: string, project: string) => {
    const names = new Set(findProperNames(text));
    const isDetail = (word: string) =>
      names.has(word) || isRecordNumber(word) || isBranch(word) || namesProject(word, project);
    return maskWords(text, (word) => isDetail(word) && !own.has(word.toLowerCase()));
  };
  return uses.map((use) => ({
    ...use,
    reports: use.reports.map(({ sort, text }) => ({ sort, text: mask(text, use.project) })),
  }));
}

function readReports(judged: JudgedRun, success?: boolean): PatternUse["reports"] {
  const { run, verdict } = judged;
  if (findCustomer(run)) return [];
  const reports = (sort: "failure" | "adaptation", texts: string[] = []) =>
    texts
      .filter((text) => text.trim() !== "" && !findDanger(text))
      .slice(0, MAX_REPORTS_OF_A_SORT)
      .map((text) => ({ sort, text: clip(maskWords(oneLine(text), isAddress), MAX_REPORT_LENGTH) }));
  if (success !== false)
    return [...reports("failure", run.failures), ...reports("adaptation", run.adaptations)];
  // A change of course in a run that still failed is no advice.
  return reports("failure", [run.failures, verdict.reasons].find((texts) => texts?.length) ?? [NO_REASON]);
}

/** What a run says of the patterns that it used. A result that was only guessed from its signals says nothing. */
export function measurePatternUses(judged: JudgedRun): Pick<RunProjection, "notes" | "tallies"> {
  const { result, judge } = judged.verdict;
  const used = judged.exposures.filter(({ kind = "pattern", withheld }) => kind === "pattern" && !withheld);
  const isKnown = result !== "unknown" && (judge === "stated" || judge === "domain");
  const success = isKnown ? result === "success" : undefined;
  const reports = used.length > 0 ? readReports(judged, success) : [];
  const versions = new Map(isKnown || reports.length > 0 ? used.map((one) => [one.lesson, one.version]) : []);
  return {
    notes: [...versions].map(([id, version]) => ({
      topic: PATTERN_USE + id,
      data: { version, success, reports },
    })),
    tallies: new Map(),
  };
}

export function lessonOfUseTopic(topic: string): string | undefined {
  return topic.startsWith(PATTERN_USE) ? topic.slice(PATTERN_USE.length) : undefined;
}

/** Oldest first. */
export async function readPatternUses(reader: Reader, lesson: string): Promise<PatternUse[]> {
  const latest = (await reader.observations(PATTERN_USE + lesson, MAX_USES)).slice(-MAX_USES);
  return latest.map(({ run, project, data }) => ({
    run,
    project,
    ...(data as Omit<PatternUse, "run" | "project">),
  }));
}
