import { embedLessons } from "../../embed/index.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Reader, Writer } from "../../store/port.ts";
import { indexStateVectors } from "../../store/state-vectors.ts";
import type { ChangedLessons, Context, Learner } from "../context.ts";
import { appendFacts } from "../facts/append.ts";
import { readDueExpiries } from "../facts/keyed-values.ts";
import { BATCH_SIZES, type BacklogLimits, hasBacklog, storedBacklog } from "./backlog.ts";
import type { LessonChanges } from "./consolidate/index.ts";
import { distilClaimedTopics } from "./distil/claimed-topics.ts";
import { deleteExpiredValues } from "./expiry.ts";
import { eraseLingeringCopies, mayHaveLingeringCopies } from "./lingering-copies.ts";
import { runPipeline } from "./pipeline.ts";
import { purgeIfDue, readPurgeTicket } from "./purge.ts";
import { hasOutdatedRules, upgradeRules } from "./rules-version.ts";

const CHANGES_PER_READ = 200;
/** What a server's learner leaves to a locked write, since these stages mark runs stale. */
const RECORD_STAGES = { project: BATCH_SIZES.project, entry: BATCH_SIZES.entry };

type BeforePipeline = (writer: Writer) => Promise<unknown>;

export const noChanges = (): ChangedLessons => ({ added: new Set(), updated: new Set(), removed: new Set() });

export function addChanges(changed: ChangedLessons, changes: LessonChanges[]): void {
  for (const { added, updated, removed } of changes) {
    for (const id of added) changed.added.add(id);
    for (const id of updated) if (!changed.added.has(id)) changed.updated.add(id);
    for (const id of removed) changed.removed.add(id);
  }
}

/** Runs the pipeline for one transaction, and adds to `changed`. Returns whether the backlog is done. */
async function runTransaction(
  context: Context,
  writer: Writer,
  changed: ChangedLessons,
  limits?: BacklogLimits,
): Promise<boolean> {
  const backlog = storedBacklog(writer, limits);
  addChanges(changed, await runPipeline(context, writer, backlog));
  return !backlog.timedOut;
}

/** What an update does before its pipeline. */
async function prepareUpdate(
  context: Context,
  writer: Writer,
  beforePipeline?: BeforePipeline,
): Promise<void> {
  if (!context.replica) await deleteExpiredValues(writer, context.now());
  await upgradeRules(writer);
  await beforePipeline?.(writer);
  // Release 0.1.0 left copies of forgotten runs behind. This erases them, once for each bank.
  await eraseLingeringCopies(writer);
}

async function hasExpiredValues({ replica, namespace, now }: Context): Promise<boolean> {
  return !replica && (await readDueExpiries(namespace, now())).size > 0;
}

/** Does the part of an update that a server's learner cannot, if any is due. Returns whether it was. */
export async function updateRecords(context: Context): Promise<boolean> {
  const { namespace } = context;
  const due = await Promise.all([
    hasOutdatedRules(namespace),
    mayHaveLingeringCopies(namespace),
    hasExpiredValues(context),
    hasBacklog(namespace, ["project", "entry"]),
  ]);
  for (let done = !due.includes(true); !done; )
    done = await namespace.write(async (writer) => {
      await prepareUpdate(context, writer);
      return runTransaction(context, writer, noChanges(), { batchSizes: RECORD_STAGES });
    });
  return due.includes(true);
}

/** Another server's learner may have done some of the work, so the store is asked. */
async function addRemovedSince(reader: Reader, revision: number, changed: ChangedLessons): Promise<void> {
  for (let after: number | undefined = revision; after !== undefined; ) {
    const page = await reader.lessonChanges(after, CHANGES_PER_READ);
    for (const { id, lesson } of page) if (!lesson) changed.removed.add(id);
    after = page[CHANGES_PER_READ - 1]?.revision;
  }
}

async function learnHere(context: Context, changed: ChangedLessons, beforePipeline?: BeforePipeline) {
  let done = await context.namespace.write(async (writer) => {
    await prepareUpdate(context, writer, beforePipeline);
    return runTransaction(context, writer, changed);
  });
  while (!done) {
    while (await distilClaimedTopics(context));
    // Longer than a waiting writer's pause, so that it gets the lock.
    await new Promise((resume) => setTimeout(resume, 10));
    done = await context.namespace.write((writer) => runTransaction(context, writer, changed));
  }
}

/** On a server, values and lessons change with their facts, since the next write may build on them. Runs come after. */
async function learnApart(
  context: Context,
  learner: Learner,
  changed: ChangedLessons,
  beforePipeline: BeforePipeline,
) {
  const { namespace } = context;
  const revision = await namespace.write(async (writer) => {
    const before = await writer.lessonRevision();
    await prepareUpdate(context, writer, beforePipeline);
    await runTransaction(context, writer, changed, {
      batchSizes: { ...RECORD_STAGES, lesson: BATCH_SIZES.lesson },
    });
    return before;
  });
  await learner.catchUp(context, undefined, changed);
  await addRemovedSince(namespace, revision, changed);
}

/** Brings the vectors in step, after `changed` lessons have changed. */
export async function updateLessonVectors(context: Context, changed: number, more = false): Promise<void> {
  if (changed > 0 && !more) await indexStateVectors(context.namespace);
  await embedLessons(context, { changed, more });
}

interface UpdateOptions {
  /** For a caller that will update again at once. */
  deferEmbedding?: boolean;
  /** The only runs that the caller needs learned from, so that a server need not take up everyone's unfinished ones. */
  runs?: string[];
  /** What has changed so far, to be added to. */
  lessons?: ChangedLessons;
}

/**
 * Runs the pipeline in short transactions until the projections are up to date with the facts. The backlog
 * is kept in the store, so any process finishes what a killed one began. `beforePipeline` shares the first transaction.
 */
export async function updateProjections(
  context: Context,
  beforePipeline?: BeforePipeline,
  { deferEmbedding = false, runs, lessons = noChanges() }: UpdateOptions = {},
): Promise<ChangedLessons> {
  let earlierPurgeTicket: string | undefined;
  const first = async (writer: Writer) => {
    earlierPurgeTicket = await readPurgeTicket(writer);
    await beforePipeline?.(writer);
  };
  if (context.link) await context.link.watchLessons(lessons, () => learnHere(context, lessons, first));
  else if (!context.learner) await learnHere(context, lessons, first);
  else if (beforePipeline) await learnApart(context, context.learner, lessons, first);
  else {
    earlierPurgeTicket = await readPurgeTicket(context.namespace);
    await context.learner.catchUp(context, runs, lessons);
  }
  await purgeIfDue(context).catch(async (error) => {
    // A purge that an earlier operation left undone does not fail this one, whose own work is saved.
    if (!(error instanceof BankError) || (await readPurgeTicket(context.namespace)) !== earlierPurgeTicket)
      throw error;
    context.warn(error.message);
  });
  await updateLessonVectors(
    context,
    lessons.added.size + lessons.updated.size + lessons.removed.size,
    deferEmbedding,
  );
  return lessons;
}

/** Appends facts, and updates the projections. */
export function appendAndUpdate(context: Context, drafts: FactDraft[]): Promise<ChangedLessons> {
  return updateProjections(context, (writer) => appendFacts(writer, drafts, context.now()));
}

/** Updates the projections only if something is out of date, so that reading an up-to-date bank takes no lock. */
export async function updateIfStale(context: Context): Promise<void> {
  const { namespace } = context;
  const outdated = (await hasOutdatedRules(namespace)) && (await namespace.log(0, 1)).length > 0;
  if (outdated || (await hasExpiredValues(context)) || (await hasBacklog(namespace)))
    await updateProjections(context);
}
