import type { Exposure } from "../../model/exposure.ts";
import type { ValueKey } from "../../model/keyed-value.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { RunFilter } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, uniqueId } from "../facts/append.ts";
import { findLesson, findRun, getRun } from "../find.ts";
import { purgeIfDue } from "../learn/purge.ts";
import { updateIfStale, updateProjections } from "../learn/update.ts";
import { reviseUsedPatterns } from "../lessons/uses.ts";
import { currentProject } from "../projects.ts";
import {
  findLostLessons,
  type LostLesson,
  readWithForks,
  runTombstone,
  withdrawOutdatedReports,
} from "./forget.ts";
import { appendLiveFacts, exposureFact } from "./live-facts.ts";
import type { ProjectWritings } from "./project-writings.ts";
import { drainQueue } from "./queue/drain.ts";

/** Filters of `bank.runs.list`. */
export type RunQuery = Pick<RunFilter, "project" | "session" | "result" | "limit" | "offset">;

/** Runs without their steps, newest first. */
export async function listRuns(context: Context, query: RunQuery = {}): Promise<RunSummary[]> {
  await updateIfStale(context);
  return context.namespace.runs({
    ...query,
    project: query.project && (await currentProject(context, query.project)),
  });
}

/** The same, without the runs that stand for an agent's memory files. */
export function listWorkRuns(context: Context, query: RunQuery): Promise<RunSummary[]> {
  const filter: RunFilter = { ...query, withoutMemoryFiles: true };
  return listRuns(context, filter);
}

/** States that a run used lessons which it fetched itself, by their keys or ids. Each then counts it as a use. */
export async function recordUsedLessons(context: Context, id: string, names: string[]): Promise<void> {
  const { run, exposures } = await getRun(context, id);
  const common = {
    guidance: uniqueId(),
    moment: "task",
    step: 0,
    holdout: 0,
    withheld: false,
    at: context.now(),
  } as const;
  const added: Exposure[] = [];
  for (const name of names) {
    const { id: lesson, version } = await findLesson(context, name);
    if (![...exposures, ...added].some((one) => one.lesson === lesson && !one.withheld))
      added.push({ ...common, lesson, version });
  }
  if (added.length > 0) await appendLiveFacts(context, run, [exposureFact(run, added)]);
  await updateIfStale(context);
  await reviseUsedPatterns(context, [...exposures, ...added]);
}

/** The result of `bank.runs.forget`. */
export interface ForgetResult {
  /** The runs that were named, and their copies in forks of their conversations. */
  forgotten: string[];
  /** The ids of the lessons that go with them. */
  retracted: string[];
  /** Those lessons, and the ones that lose a version which a person wrote. */
  lessons: LostLesson[];
  /** The keyed values that go too, when a whole project is forgotten. */
  values?: ValueKey[];
}

/**
 * Erases runs for good, with every copy of their text and the lessons that only they supported. They are never
 * learned again. Before it acts, it warns of each lesson that a person wrote, edited or pinned.
 */
export function forgetRuns(
  context: Context,
  ids: string | string[],
  { dryRun = false } = {},
): Promise<ForgetResult> {
  return forgetRunsWith(context, [ids].flat(), { erasures: [], edits: new Map() }, { dryRun });
}

/** Forgets runs, and applies other erasures in the same transaction. */
export async function forgetRunsWith(
  context: Context,
  ids: string[],
  others: Pick<ProjectWritings, "erasures" | "edits">,
  { dryRun = false } = {},
): Promise<ForgetResult> {
  // What hooks have queued is recorded first, so that no copy of a run outlives it.
  await drainQueue(context, { everything: true });
  // An earlier attempt may have been killed with the run gone and its text still on the disk.
  await updateIfStale(context);
  await purgeIfDue(context);
  const named = new Set<string>();
  for (const id of ids) named.add((await findRun(context, id)).id);
  const runs = await readWithForks(context.namespace, named);
  const erasures = [...runs.map((run) => runTombstone(run, others.edits.get(run.id))), ...others.erasures];
  const lessons = await findLostLessons(context, erasures);
  const forgotten = runs.map(({ id }) => id);
  if (dryRun) return { forgotten, retracted: lessons.flatMap(({ id, stays }) => (stays ? [] : id)), lessons };

  for (const { id, title, personal, stays } of lessons.filter((lesson) => lesson.personal)) {
    const what = stays
      ? "a person's version of a lesson"
      : `a lesson that a person ${personal === "written" ? "wrote" : personal}`;
    context.warn(`Forgetting takes ${what}: "${title}" (${id}).`);
  }
  const { removed } = await updateProjections(context, (writer) =>
    appendFacts(writer, erasures, context.now()),
  );
  await updateProjections(context, (writer) => withdrawOutdatedReports(writer, context.now()));
  return { forgotten, retracted: [...removed], lessons };
}
