import { describeGap, limitRun } from "../../analysis/runs/limit.ts";
import { isMemoryFileRun } from "../../model/memory-file.ts";
import type { Reflection, ReflectOptions } from "../../model/reflection.ts";
import type { Outcome, Run } from "../../model/run.ts";
import type { Writer } from "../../store/port.ts";
import type { Context } from "../context.ts";
import type { ForgottenRun } from "../facts/copies.ts";
import { recordedBacklog } from "../learn/backlog.ts";
import { runPipeline } from "../learn/pipeline.ts";
import { upgradeRules } from "../learn/rules-version.ts";
import { noChanges, updateProjections } from "../learn/update.ts";
import { eraseRereadCopies } from "./forget.ts";
import { openGate } from "./gate.ts";
import { type PreparedRun, type PresanitisedRun, prepareRun } from "./prepare.ts";
import { type RecordRunResult, recordRun } from "./record.ts";

/** The result of `bank.learn`. */
export interface LearnResult {
  /** How many runs were new, had changed, or were already stored. */
  runs: { added: number; updated: number; unchanged: number };
  /** Runs that were forgotten before, or that are excluded or were made during a pause. */
  leftOut: number;
  /** Steps that were dropped from the middle of runs over the limits, if any were. */
  droppedSteps?: number;
  /** How many lessons were added or changed. */
  lessons: { added: number; updated: number };
  /** The result of reflection, if a language model is set. Its lessons are included in `lessons`. */
  reflection?: Reflection;
}

export interface LearnRunsOptions {
  /** Gives an outcome that overrides the run's own. */
  outcomeOf?: (run: Run) => Outcome | undefined;
  /** Whether the runs were seen by hooks, and may be read again from a transcript under other ids. */
  live?: boolean;
  /** Called with the stored id of each run, other than a memory file's. */
  onRun?: (id: string) => void;
  /** Called for each run of which nothing was cut, dropped or overruled, with its place in the stream. */
  onStoredWhole?: (position: number, id: string) => void;
  /** Runs that belong to the same reading, and were passed over because they are stored already. */
  knownIds?: string[];
  /** Called with the id of each run whose corrected verdict was kept against `outcomeOf`. */
  onOverruled?: (id: string) => void;
}

interface WaitingRun extends PreparedRun {
  position: number;
  isWhole: boolean;
}

/** Runs wait in memory until they have this many steps between them, and are then stored in one transaction. */
const BATCH_STEPS = 2000;
/** A server answers no other request while it prepares a batch. */
const SERVER_BATCH_STEPS = 100;

/** Records a stream of runs in bounded memory, then updates the projections. */
export async function learnRuns(
  context: Context,
  runs: Iterable<PresanitisedRun> | AsyncIterable<PresanitisedRun>,
  { outcomeOf, live, onRun, onStoredWhole, knownIds = [], onOverruled }: LearnRunsOptions = {},
): Promise<LearnResult> {
  const gate = openGate(context);
  const counts: Record<RecordRunResult["result"], number> = {
    added: 0,
    updated: 0,
    unchanged: 0,
    leftOut: 0,
  };
  let batch: WaitingRun[] = [];
  let steps = 0;
  const recordedIds = [...knownIds];
  const reread: ForgottenRun[] = [];
  let droppedSteps = 0;
  const report = (
    { position, isWhole }: WaitingRun,
    { id, result, forgotten, overruled }: RecordRunResult,
  ) => {
    if (result !== "leftOut") recordedIds.push(id);
    if (forgotten) reread.push(forgotten);
    if (overruled) onOverruled?.(id);
    if (isMemoryFileRun({ id })) return;
    counts[result]++;
    if (result === "leftOut") return;
    onRun?.(id);
    if (isWhole && !overruled) onStoredWhole?.(position, id);
  };
  const record = async (writer: Writer) => {
    const results: RecordRunResult[] = [];
    for (const prepared of batch) results.push(await recordRun(writer, prepared, context.now(), live));
    return results;
  };
  const endBatch = (results: RecordRunResult[]) => {
    for (const [index, recorded] of results.entries()) report(batch[index] as WaitingRun, recorded);
    [batch, steps] = [[], 0];
  };
  const recordAndProject = async (writer: Writer) => {
    await upgradeRules(writer);
    const results = await record(writer);
    endBatch(results);
    const changed = new Map(results.flatMap(({ id, facts }) => (facts ? [[id, facts] as const] : [])));
    await runPipeline(context, writer, recordedBacklog(writer, changed));
  };
  const lessons = noChanges();
  const { namespace, learner, link } = context;
  /** A light replica fetches the runs that are asked for, which it cannot do within a transaction. */
  const fetchStored = () => link && namespace.runs({ ids: batch.map(({ run }) => run.id) });
  const store = async () => {
    await fetchStored();
    // A server leaves projecting to its learner.
    if (learner) endBatch(await namespace.write(record, { optimistic: true }));
    else if (link) await link.watchLessons(lessons, () => namespace.write(recordAndProject));
    else await namespace.write(recordAndProject);
  };
  const eraseCopies = (writer: Writer) => eraseRereadCopies(writer, reread, recordedIds, context.now());
  const finish = async () => {
    if (learner) {
      await store();
      return updateProjections(context, reread.length > 0 ? eraseCopies : undefined, { runs: recordedIds });
    }
    await fetchStored();
    return updateProjections(context, (writer) => recordAndProject(writer).then(() => eraseCopies(writer)), {
      lessons,
    });
  };

  let position = -1;
  for await (const run of runs) {
    position++;
    const admitted = await gate.admit(run);
    if (!admitted) {
      if (!isMemoryFileRun(run)) counts.leftOut++;
      continue;
    }
    const prepared = await prepareRun(context, admitted.run, admitted.placement, outcomeOf);
    // The limit comes after the id, which may be a digest of every step, and after long texts are condensed.
    const { run: limited, gap } = limitRun(prepared.run);
    if (gap) context.warn(describeGap(limited.id, gap));
    droppedSteps += gap?.count ?? 0;
    batch.push({ ...prepared, run: limited, position, isWhole: admitted.run === run && !gap });
    steps += 1 + limited.steps.length;
    if (steps >= (learner ? SERVER_BATCH_STEPS : BATCH_STEPS)) await store();
  }
  const { added, updated } = await finish();
  const { leftOut, ...recorded } = counts;
  return {
    runs: recorded,
    leftOut,
    ...(droppedSteps > 0 && { droppedSteps }),
    lessons: { added: added.size, updated: updated.size },
  };
}

/** Reflects on the runs if a language model is set, and adds the result to `learned`. */
export async function withReflection<T extends LearnResult>(
  context: Context,
  learned: T,
  options: ReflectOptions,
): Promise<T> {
  const reflection = await context.extensions?.reflect(context, options);
  if (!reflection) return learned;
  const added = new Set(reflection.lessons.filter(({ change }) => change === "added").map(({ id }) => id))
    .size;
  const updated = new Set(reflection.lessons.map(({ id }) => id)).size - added;
  return {
    ...learned,
    lessons: { added: learned.lessons.added + added, updated: learned.lessons.updated + updated },
    reflection,
  };
}
