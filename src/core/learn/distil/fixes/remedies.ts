// Decides which of the changes that lay between an error and its end are its fix.

import { changeKey } from "../../../../analysis/calls/changes.ts";
import { findNegativeLine } from "../../../../analysis/errors/edges.ts";
import { parseMissingDependency } from "../../../../analysis/errors/missing.ts";
import { NAME_SLOT } from "../../../../analysis/errors/signature.ts";
import { listGroups } from "../../../../analysis/groups.ts";
import { splitNameWords } from "../../../../analysis/lessons/triggers.ts";
import { isInstallCommand } from "../../../../analysis/shell/action.ts";
import { compareText } from "../../../../analysis/text/format.ts";
import type { Change } from "../../../../model/change.ts";
import type { BackgroundCounts } from "../distiller.ts";
import { spansRepositories } from "../privacy/projects.ts";
import { binomialTail } from "../significance.ts";
import { fixFeature, fixLessonId } from "./observe.ts";
import type { AttemptedChange } from "./recovery.ts";
import {
  countCaseTasks,
  countDistinctBy,
  countOccasions,
  type ErrorCase,
  type ErrorTopic,
  majorityValue,
} from "./topic.ts";

export interface FixedCase extends ErrorCase {
  tried: AttemptedChange;
}

/** One change, and how it fared against one error. */
export interface MinedRemedy {
  change: Change;
  worked: FixedCase[];
  /** Cases in which the error came back after it, and it never worked. */
  failed: ErrorCase[];
  /** The cases that it is judged by: not those that were shown the fix, or are from the time of another. */
  cases: ErrorCase[];
  /** The remedy that newer evidence favours. */
  supersededBy?: MinedRemedy;
}

/** From this many runs on, an error that came only once is no feature of the project. */
const MIN_RUNS_OF_LONG_HISTORY = 40;
/** This many tasks tell a fix from whatever else was done in each. */
const MIN_TASKS_TO_BE_SURE = 3;
/** With fewer tasks, or for a name in a script, a fix must explain this share of the tasks in which the error ended. */
const MIN_SHARE_OF_RECOVERIES = 0.5;
const MIN_SHARE_WHEN_SURE = 0.2;
/** `apt-get update && apt-get install` is still one change. */
const MAX_CLEAR_COMMANDS = 2;
/** A template applies to names that were never seen, so it must have held for several, and for most that were. */
const MIN_TEMPLATE_NAMES = { absent: 3, other: 2 };
const MIN_SHARE_OF_NAMES = { install: 0.75, other: 0.5 };
/** The significance level for a command that merely came before the retry. */
const MAX_P_VALUE = 0.02;
/** Smoothing prior for a change's background rate, which matters while a bank is small. */
const PRIOR_RECOVERIES = 20;
const MAX_REMEDIES = 2;

/** Every change that was proven at least once. */
export function listRemedies({ cases, signature }: ErrorTopic): MinedRemedy[] {
  const proofs = cases.flatMap((one) => {
    // What came with the change that the error names is at most a part of that remedy.
    const named = one.episode.worked.filter((tried) => tried.named);
    return (named.length > 0 ? named : one.episode.worked).map((tried): FixedCase => ({ ...one, tried }));
  });
  // The changes that came with a prompted one were prompted too.
  const followed = new Set(
    cases.flatMap((one) =>
      one.episode.worked.some(({ change }) => wasFixShown(one, signature, change)) ? one.episode : [],
    ),
  );
  return listGroups(proofs, ({ tried }) => changeKey(tried.change)).flatMap((all) => {
    const change = all[0]?.tried.change;
    if (!change || change[0] === "retry") return [];
    const isIt = (other: Change) => changeKey(other) === changeKey(change);
    const worksIn = ({ episode }: ErrorCase) => episode.worked.some((tried) => isIt(tried.change));
    // A run that was shown a fix cannot support it. While it works in half of those, they do not oppose it either.
    const prompted = cases.filter((one) => followed.has(one.episode) || wasFixShown(one, signature, change));
    const isHolding = 2 * countCaseTasks(prompted.filter(worksIn)) >= countCaseTasks(prompted);
    const counted = cases.filter((one) => !prompted.includes(one) || !(isHolding || worksIn(one)));
    const worked = all.filter(({ episode }) => !followed.has(episode));
    const failed = counted.filter((one) => one.episode.failed.some(isIt) && !worksIn(one));
    return worked.length > 0 ? { change, worked, failed, cases: counted } : [];
  });
}

/** A fix may have reached the run as this project's or every project's, and by its name or its template. */
function wasFixShown({ shown, project, episode }: ErrorCase, signature: string, change: Change): boolean {
  if (!shown) return false;
  const errors = [...new Set([signature, episode.signature, episode.template ?? signature])];
  return [project, null].some((scope) =>
    errors.some((about) => shown.includes(fixLessonId(scope, episode.tool, about, change))),
  );
}

/** The remedies that the evidence supports, the best first, then those that they superseded. */
export function selectRemedies(topic: ErrorTopic, background: BackgroundCounts): MinedRemedy[] {
  const distinct: MinedRemedy[] = [];
  for (const remedy of listRemedies(topic).sort(byStrength))
    if (isProven(remedy, topic, background) && !distinct.some((better) => isPartOf(remedy, better)))
      distinct.push(remedy);

  for (const old of distinct) {
    const newer = distinct.findLast((other) => supersedes(other, old));
    const last = old.worked.at(-1)?.run;
    const cut = topic.cases.findLastIndex(({ run }) => run === last) + 1;
    const before = (one: ErrorCase) => topic.cases.indexOf(one) < cut;
    // Each is judged within its own time, so that neither the old one nor the new one is outvoted.
    if (!newer || !isUsual({ ...old, cases: old.cases.filter(before) }, topic)) continue;
    old.supersededBy = newer;
    if (old.worked.every(({ at }) => at > 0)) newer.cases = newer.cases.filter((one) => !before(one));
    else newer.cases = newer.cases.filter(({ run }) => !old.worked.some((one) => one.run === run));
  }
  const current = distinct.filter((one) => !one.supersededBy && isUsual(one, topic)).slice(0, MAX_REMEDIES);
  const leadsToCurrent = ({ supersededBy: next }: MinedRemedy): boolean =>
    next !== undefined && (current.includes(next) || leadsToCurrent(next));
  return [...current, ...distinct.filter(leadsToCurrent)];
}

/** Of changes that came together, the lesson is named after the one nearest to the error. */
function byStrength(a: MinedRemedy, b: MinedRemedy): number {
  const nearness = ({ worked: [first] }: MinedRemedy) =>
    4 * Number(!!first?.tried.named) + 2 * Number(!!first?.tried.direct) + Number(!!first?.tried.setup);
  return (
    countCaseTasks(b.worked) - countCaseTasks(a.worked) ||
    nearness(b) - nearness(a) ||
    compareText(changeKey(a.change), changeKey(b.change))
  );
}

const isPartOf = (remedy: MinedRemedy, better: MinedRemedy) =>
  remedy.worked.filter(({ run }) => better.worked.some((one) => one.run === run)).length * 2 >=
  remedy.worked.length;

/** Whether nothing but the change can explain that the call passed. */
function isSoleCause({ episode: { worked }, tried }: FixedCase): boolean {
  const waited = worked.some(({ change }) => change[0] === "retry");
  if (tried.named) return true;
  if (tried.change[0] === "code" || (waited && !tried.setup && !tried.direct)) return false;
  const commands = new Set(worked.flatMap(({ text }) => text || []));
  return commands.size <= (tried.setup || tried.direct ? MAX_CLEAR_COMMANDS : 1);
}

/** One task is enough for a change to the call itself or an act of setting up, if the error says what is wrong. */
function isUnmistakable(one: FixedCase): boolean {
  const { tried, episode } = one;
  const isVague =
    episode.class === "other" && /^[ -~]*$/.test(episode.message) && !findNegativeLine(episode.message);
  if (isVague || episode.class === "timeout" || /^(?:vary|call)$/.test(tried.change[0])) return false;
  return isSoleCause(one) && Boolean(tried.named || tried.direct || tried.setup);
}

export const hasLongHistory = ({ project }: ErrorTopic, background: BackgroundCounts) =>
  project !== null && background(fixFeature.runs(project)) >= MIN_RUNS_OF_LONG_HISTORY;

function isProven(remedy: MinedRemedy, topic: ErrorTopic, background: BackgroundCounts): boolean {
  const { change, worked, cases } = remedy;
  const { project } = topic;
  if (project === null && !spansRepositories(worked.map(({ project, origin }) => ({ project, ...origin }))))
    return false;
  if (change[0] === "vary" && topic.tool !== "shell" && !describeValue(worked)) return false;
  if (topic.isTemplate && !holdsForOtherNames(remedy)) return false;
  const isLong = hasLongHistory(topic, background);
  const count = isLong ? countOccasions : countCaseTasks;
  const isNamed = worked.some(({ tried }) => tried.named);
  // An error that ends by itself as often as not was not ended by the change.
  const unaided = cases.filter(
    ({ episode }) =>
      episode.worked.some(({ change }) => change[0] === "retry") &&
      !episode.worked.some(({ setup, direct }) => setup || direct),
  );
  if (!isNamed && 2 * countCaseTasks(unaided) >= countCaseTasks(worked)) return false;

  if (worked.some(isUnmistakable) && (!isLong || count(worked) > 1)) return true;
  if (count(worked.filter(isSoleCause)) < 2 && count(worked) < MIN_TASKS_TO_BE_SURE) return false;
  return worked.some(({ tried }) => tried.direct) || !isCoincidence(remedy, background);
}

/** Whether a remedy is how the error usually ends, and does not fail more often than it works. */
function isUsual({ change, worked, failed, cases }: MinedRemedy, { isTemplate }: ErrorTopic): boolean {
  const tasks = countCaseTasks(worked);
  if (tasks < countCaseTasks(failed.filter((one) => cases.includes(one)))) return false;
  const isSure = tasks >= MIN_TASKS_TO_BE_SURE && change[0] !== "code";
  if (isSure && !isTemplate && worked.some(({ tried }) => tried.named || tried.instead)) return true;
  const ended = countCaseTasks(
    cases.filter(
      ({ episode }) => episode.worked.length > 0 || (change[0] !== "code" && episode.end !== undefined),
    ),
  );
  return isSure
    ? tasks >= MIN_SHARE_WHEN_SURE * ended
    : tasks > MIN_SHARE_OF_RECOVERIES * ended ||
        (tasks > 1 && worked.every(({ tried }) => tried.named || tried.instead));
}

/** Whether a change is so common after any error that it could have followed this one as often by luck. */
function isCoincidence({ change, worked, cases }: MinedRemedy, background: BackgroundCounts): boolean {
  const runs = countDistinctBy(worked, ({ run }) => run);
  const elsewhere = Math.max(0, background(fixFeature.after(change)) - runs);
  const rate =
    (elsewhere + 1) / (Math.max(elsewhere, background(fixFeature.recovered) - runs) + PRIOR_RECOVERIES);
  const recoveries = countCaseTasks(cases.filter(({ episode }) => episode.worked.length > 0));
  return binomialTail(countCaseTasks(worked), recoveries, rate) > MAX_P_VALUE;
}

function holdsForOtherNames(remedy: MinedRemedy): boolean {
  const { change, worked } = remedy;
  // The substitute for one missing program, or the fix of one script, is no use for another.
  if (worked.some(({ tried }) => tried.instead) || /^(?:drop|code)$/.test(change[0])) return false;
  if (change[1] === "cd" && change[2] === NAME_SLOT) return false;
  const isAbsent = worked.some(({ episode }) => /^(?:missing_dependency|network)$/.test(episode.class));
  if (isAbsent && change[0] === "launch") return false;
  const name = ({ episode }: ErrorCase) => episode.subject;
  const words = templateNameWords(remedy);
  const fitting = remedy.cases.filter(
    (one) => !words || splitNameWords(name(one) ?? "").some((word) => words.includes(word)),
  );
  const names = countDistinctBy(worked, name);
  return (
    Math.min(names, countCaseTasks(worked)) >= MIN_TEMPLATE_NAMES[isAbsent ? "absent" : "other"] &&
    names >=
      countDistinctBy(fitting, name) *
        MIN_SHARE_OF_NAMES[isInstallCommand(change[1]) && change[2] ? "install" : "other"]
  );
}

/**
 * Anything missing may be installed, but creating it is right only for one of the project's own names. Such a
 * template applies to names that share a word with those for which it worked.
 */
export function templateNameWords({ change: [, target, detail], worked }: MinedRemedy): string[] | undefined {
  const isMissing = parseMissingDependency(worked[0]?.episode.message ?? "");
  if (!detail.includes(NAME_SLOT) || isInstallCommand(target) || !isMissing) return undefined;
  return [...new Set(worked.flatMap(({ episode }) => splitNameWords(episode.subject ?? "")))].sort();
}

/** What most of the values that worked for an argument have in common: a rule, or the tool that gave them. */
export function describeValue(worked: FixedCase[]): Pick<AttemptedChange, "rule" | "from"> | undefined {
  const rule = majorityValue(worked.map(({ tried }) => tried.rule));
  const from = majorityValue(worked.map(({ tried }) => tried.from));
  return rule ? { rule } : from ? { from } : undefined;
}

/**
 * Newer evidence wins: one remedy replaces another when all its successes came after all of the other's, and
 * either the other was seen to fail since, or it has taken over for good. Runs without dates show the order
 * only by the old remedy failing where the new one then worked.
 */
function supersedes(newer: MinedRemedy, older: MinedRemedy): boolean {
  if (newer === older) return false;
  const lastHeld = Math.max(...older.worked.map(({ at }) => at));
  const failedIn = new Set(older.failed.map(({ run }) => run));
  const wonAgainst = newer.worked.filter(({ run }) => failedIn.has(run));
  if (lastHeld > 0)
    return (
      newer.worked.every(({ at }) => at > lastHeld) &&
      (wonAgainst.length > 0 || countCaseTasks(newer.worked) >= 2)
    );
  return (
    wonAgainst.length > 0 &&
    newer.failed.length === 0 &&
    countCaseTasks(wonAgainst) >= Math.min(2, countCaseTasks(older.worked))
  );
}
