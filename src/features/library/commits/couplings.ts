// Files that change together: when a commit changes a source, it nearly always changes the target too.

import { posix } from "node:path";
import { groupBy } from "../../../analysis/groups.ts";
import { CHANGES_TOGETHER_TAG } from "../../../analysis/lessons/references.ts";
import { compareText, slug } from "../../../analysis/text/format.ts";
import { isProseFile } from "../../../analysis/text/paths.ts";
import { editTrigger } from "../../../analysis/triggers/edits.ts";
import type { LessonDraft } from "../../../model/revision.ts";
import { casesAsEvidence, countKept, isHabit, MAX_CASES, MIN_CASES } from "./habits.ts";
import {
  type Commit,
  foldersOf,
  type GitHistory,
  type HabitCase,
  isAuthored,
  isGenerated,
  isLockFile,
  isSource,
  isTest,
  liesIn,
} from "./history.ts";

/** Sources and targets are files, or folders with a slash at the end. */
export interface Coupling {
  sources: string[];
  /** May also be `ANY_TEST`. */
  target: string;
  /** Whether a change to the target needs the one source too. */
  isMutual?: boolean;
}

/** The target of code that changes with its own test, whichever file that is. No path is empty. */
const ANY_TEST = "";

const MAX_COUPLINGS = 5;
const MAX_SOURCES = 6;
/** Files that meet only in wide commits are swept along by the same refactorings, and do not need each other. */
const MIN_FOCUSED_COMMITS = 3;
const MAX_FOCUSED_FILES = 5;
/** A coupling that has not shown in this many commits is over, or too rare to be worth a review. */
const MAX_IDLE_COMMITS = 200;
/** A source counts only if this share of the commits that no other source explains hold too. */
const MIN_SHARE_OF_REST = 0.7;
/** The accepted chance that a history of unrelated changes yields any coupling. */
const MAX_CHANCE = 0.05;

/** A commit, with every place that it is a case of, and every target that it would satisfy. */
interface Change {
  commit: Commit;
  /** How many authored commits are newer. */
  age: number;
  places: Set<string>;
  targets: Set<string>;
}

/**
 * A folder is a target only where "change something in it" can be acted on: it gained a file, as migrations do, or
 * it mirrors a file of the same name elsewhere.
 */
function listTargets({ files, added }: Commit): string[] {
  const isMirrored = (path: string) =>
    files.some((other) => other !== path && posix.basename(other) === posix.basename(path));
  const inFolders = files.filter((path) => !isTest(path) && (added.includes(path) || isMirrored(path)));
  return [...files.map((path) => (isTest(path) ? ANY_TEST : path)), ...inFolders.flatMap(foldersOf)];
}

/** A package manager keeps its lock file in step, so those are left out. */
function listChanges(commits: Commit[]): Change[] {
  return commits
    .filter(isAuthored)
    .map((commit) => ({ ...commit, files: commit.files.filter((path) => !isLockFile(path)) }))
    .filter(({ files }) => files.length > 0)
    .map((commit, age) => ({
      commit,
      age,
      places: new Set(commit.files.flatMap((path) => [path, ...foldersOf(path)])),
      targets: new Set(listTargets(commit)),
    }));
}

const toCase = ({ commit: { hash, at }, targets }: Change, target: string): HabitCase => ({
  hash,
  at,
  holds: targets.has(target),
});

/** For each key, the changes that have it, newest first. */
function indexChanges(changes: Change[], keysOf: (change: Change) => Set<string>): Map<string, Change[]> {
  const index = new Map<string, Change[]>();
  for (const change of changes)
    for (const key of keysOf(change)) if (!index.get(key)?.push(change)) index.set(key, [change]);
  return index;
}

/** The chance of at least `kept` successes in `tries`. */
function binomialTail(kept: number, tries: number, rate: number): number {
  let [tail, ways] = [0, 1];
  for (let misses = 0; misses <= tries - kept; misses++) {
    tail += ways * rate ** (tries - misses) * (1 - rate) ** misses;
    ways *= (tries - misses) / (misses + 1);
  }
  return tail;
}

/** Whether an edit of `source` is a moment to think of `target`. A test or a page follows its code, and does not lead it. */
function canLead(source: string, target: string): boolean {
  if (!isSource(source) || liesIn(source, target) || liesIn(target, source)) return false;
  return !(isProseFile(source) || /(?:^|\/)docs?\//.test(source)) || isProseFile(target);
}

const isFocused = ({ commit }: Change) => commit.files.filter(isSource).length <= MAX_FOCUSED_FILES;

interface Link {
  source: string;
  target: string;
  /** The latest changes of the source. */
  cases: Change[];
}

function findLinks(changes: Change[], files: Set<string>): Link[] {
  const bySource = indexChanges(changes, ({ places }) => places);
  const byTarget = indexChanges(changes, ({ targets }) => targets);
  const present = new Set([ANY_TEST, ...[...files].flatMap((path) => [path, ...foldersOf(path)])]);
  const sources = [...bySource].filter(([source, all]) => present.has(source) && all.length >= MIN_CASES);
  return sources.flatMap(([source, all]) => {
    const cases = all.slice(0, MAX_CASES);
    return [...indexChanges(cases, ({ targets }) => targets)].flatMap(([target, kept]) => {
      if (kept.length < MIN_CASES || !present.has(target) || !canLead(source, target)) return [];
      if (!isHabit(cases.map((change) => toCase(change, target)))) return [];
      if ((kept[0]?.age ?? 0) > MAX_IDLE_COMMITS) return [];
      if (kept.filter(isFocused).length < MIN_FOCUSED_COMMITS) return [];
      // How often the target changes without the source, smoothed. Every source was a try at finding something.
      const elsewhere = byTarget.get(target)?.filter(({ places }) => !places.has(source)).length ?? 0;
      const rate = (elsewhere + 1) / (changes.length - all.length + 2);
      const chance = binomialTail(kept.length, cases.length, rate) * sources.length;
      return chance <= MAX_CHANCE ? [{ source, target, cases }] : [];
    });
  });
}

function holdsOnItsOwn(rest: Change[], target: string): boolean {
  return (
    countKept(rest.map((change) => toCase(change, target))) >= Math.max(2, MIN_SHARE_OF_REST * rest.length)
  );
}

/** The sources of one target. A folder replaces those inside it, unless they are all that makes it hold. */
function chooseSources(links: Link[]): Link[] {
  let chosen: Link[] = [];
  for (const link of links.toSorted((a, b) => b.source.length - a.source.length)) {
    const inside = chosen.filter(({ source }) => liesIn(source, link.source));
    const rest = link.cases.filter(({ places }) => !inside.some(({ source }) => places.has(source)));
    if (holdsOnItsOwn(rest, link.target)) chosen = [...chosen.filter((one) => !inside.includes(one)), link];
  }
  chosen.sort((a, b) => b.cases.length - a.cases.length || compareText(a.source, b.source));
  // A source that reaches the target only along with a commoner one adds nothing.
  return chosen.filter(({ cases, target }, rank) => {
    const own = cases.filter(({ places }) => !chosen.slice(0, rank).some(({ source }) => places.has(source)));
    return holdsOnItsOwn(own, target);
  });
}

const triggerPlaces = ({ sources, target, isMutual }: Coupling) =>
  isMutual ? [...sources, target] : sources;

function casesAmong(changes: Change[], coupling: Coupling): HabitCase[] {
  const { sources, target, isMutual } = coupling;
  return changes
    .filter(({ places }) => triggerPlaces(coupling).some((place) => places.has(place)))
    .map((change) => {
      const one = toCase(change, target);
      return isMutual ? { ...one, holds: one.holds && sources.some((path) => change.places.has(path)) } : one;
    });
}

/** The latest commits that changed a coupling's sources. */
export function couplingCases({ commits }: GitHistory, coupling: Coupling): HabitCase[] {
  const places = triggerPlaces(coupling);
  const touching = commits.filter(({ files }) =>
    files.some((path) => places.some((place) => liesIn(path, place))),
  );
  return casesAmong(listChanges(touching), coupling).slice(0, MAX_CASES);
}

const overlaps = (a: string, b: string) => liesIn(a, b) || liesIn(b, a);

/** Whether two couplings would remind of much the same thing at the same edit, or of each other. */
export function areAlike(a: Coupling, b: Coupling): boolean {
  const leads = ({ sources }: Coupling, place: string) => sources.some((source) => overlaps(source, place));
  return (
    (overlaps(a.target, b.target) && a.sources.some((source) => leads(b, source))) ||
    (leads(a, b.target) && leads(b, a.target))
  );
}

/** The couplings that would have given the most right reminders lately. */
export function findCouplings({ commits, files }: GitHistory): Coupling[] {
  const changes = listChanges(commits);
  const all = findLinks(changes, files);
  // One build step makes a whole generated folder, so its parts need no reminders of their own.
  const isPartOf = (link: Link, { source, target }: Link) =>
    source === link.source && target !== link.target && isGenerated(target) && liesIn(link.target, target);
  const links = all.filter((link) => !all.some((other) => isPartOf(link, other)));
  const isLinked = (from: string, to: string) =>
    links.some(({ source, target }) => source === from && target === to);
  const ranked = [...groupBy(links, ({ target }) => target)]
    .map(([target, group]) => {
      const sources = chooseSources(group)
        .slice(0, MAX_SOURCES)
        .map(({ source }) => source);
      const isMutual = sources.length === 1 && isLinked(target, sources[0] ?? "");
      const coupling = { sources, target, isMutual };
      const recent = casesAmong(changes.slice(0, MAX_IDLE_COMMITS), coupling);
      return { coupling, score: 2 * countKept(recent) - recent.length };
    })
    .filter(({ coupling, score }) => score > 0 && isHabit(casesAmong(changes, coupling).slice(0, MAX_CASES)))
    // Of two targets that do as well, the deeper says more.
    .sort(
      (a, b) =>
        b.score - a.score ||
        b.coupling.target.length - a.coupling.target.length ||
        compareText(a.coupling.target, b.coupling.target),
    );
  const chosen: Coupling[] = [];
  for (const { coupling } of ranked)
    if (!chosen.some((other) => areAlike(coupling, other))) chosen.push(coupling);
  return chosen.slice(0, MAX_COUPLINGS);
}

const joinChoices = (items: string[]) =>
  [items.slice(0, -1).join(", "), items.at(-1)].filter(Boolean).join(" or ");

/** The target is the first path in the content, which is how a lesson is known to be outdated once that is gone. */
function wordCoupling({ sources, target, isMutual }: Coupling): Pick<LessonDraft, "title" | "content"> {
  const all = [...sources, target];
  const short = (place: string) => {
    const name = posix.basename(place);
    const isClear = !place.endsWith("/") && !/^(?:index|main|mod|__init__)\./.test(name);
    return isClear && all.filter((other) => posix.basename(other) === name).length === 1 ? name : place;
  };
  const changed = joinChoices(sources.map((place) => `\`${place}\``));
  const named =
    sources.length > 2 ? `${short(sources[0] ?? "")} and others` : joinChoices(sources.map(short));
  if (target === ANY_TEST)
    return {
      title: `Add or update a test when you change ${named}`,
      content: `Before you are done, add or update a test: changes to ${changed} nearly always come with one.`,
    };
  if (isMutual)
    return {
      title: `Change ${named} and ${short(target)} together`,
      content: `\`${target}\` and ${changed} nearly always change together. Before you are done, check whether the other needs a matching change.`,
    };
  // An agent does as it is told, and some changes do not need the target.
  const task = isGenerated(target)
    ? `bring \`${target}\` up to date, by its build step if it has one`
    : `check whether \`${target}\` needs a matching change`;
  return {
    title: `Update ${short(target)} when you change ${named}`,
    content: `Before you are done, ${task}. It nearly always changes with ${changed}.`,
  };
}

export function draftCoupling(history: GitHistory, coupling: Coupling): LessonDraft {
  const words = wordCoupling(coupling);
  const places = triggerPlaces(coupling);
  return {
    ...words,
    key: `pattern/together/${slug(words.title)}`,
    kind: "pattern",
    when: `You change ${joinChoices(places)}`,
    tags: coupling.target === ANY_TEST ? [] : [CHANGES_TOGETHER_TAG],
    triggers: places.map(editTrigger),
    evidence: casesAsEvidence(couplingCases(history, coupling)),
  };
}
