import type { Context } from "../context.ts";
import { embedLessons, purgeVectors } from "../embed/index.ts";
import { BankError } from "../model/error.ts";
import type { FactDraft } from "../model/fact.ts";
import { type Reader, STALE_TYPES, type StaleType, type Writer } from "../store/port.ts";
import { indexStates } from "../store/states.ts";
import { appendFacts, UPKEEP } from "./admit.ts";
import { RULES_VERSION } from "./distil/index.ts";
import { distilClaimed } from "./jobs.ts";
import { dueExpiries } from "./memory/entries.ts";
import { expire } from "./memory/take-back.ts";
import { projectEntries } from "./projections/entries.ts";
import { projectLessons } from "./projections/lessons.ts";
import { projectProjects } from "./projections/projects.ts";
import { projectRuns } from "./projections/runs.ts";
import { projectTopics } from "./projections/topics.ts";

/** The ids of the lessons that changed. */
export interface Settled {
  added: Set<string>;
  updated: Set<string>;
  removed: Set<string>;
}

/** How many of each are projected at once: enough to share the cost of a batch, few enough to bound memory. */
const BATCH: Record<StaleType, number> = { project: 64, entry: 256, run: 64, topic: 128, lesson: 1024 };
/** A transaction ends after about this long, so that other writers get their turn and a kill loses little work. */
const TURN_MS = 400;

const nothingSettled = (): Settled => ({ added: new Set(), updated: new Set(), removed: new Set() });

async function rulesAreOld(reader: Reader): Promise<boolean> {
  return ((await reader.records<number>(UPKEEP, ["rules"])).get("rules") ?? 0) < RULES_VERSION;
}

async function isStale(reader: Reader): Promise<boolean> {
  const stale = await Promise.all(STALE_TYPES.map((type) => reader.stale(type, 1)));
  return stale.some((names) => names.length > 0);
}

/** Marks all that older rules projected as stale. Call it before projecting anything. */
export async function adoptRules(writer: Writer): Promise<void> {
  if (await rulesAreOld(writer)) {
    await writer.markAllStale();
    await writer.putRecords(UPKEEP, new Map([["rules", RULES_VERSION]]));
  }
}

async function project(context: Context, writer: Writer, type: StaleType, names: string[], settled: Settled) {
  if (type === "project") return projectProjects(writer, names);
  if (type === "entry") return projectEntries(writer, names);
  if (type === "run") return projectRuns(context, writer, names);
  if (type === "topic") return projectTopics(context, writer, names);
  const { added, updated, removed } = await projectLessons(writer, names);
  for (const id of added) settled.added.add(id);
  for (const id of updated) if (!settled.added.has(id)) settled.updated.add(id);
  for (const id of removed) settled.removed.add(id);
}

/** Projects for one turn. Returns whether nothing is left. */
async function takeTurn(context: Context, writer: Writer, settled: Settled): Promise<boolean> {
  const end = performance.now() + TURN_MS;
  for (const type of STALE_TYPES) {
    for (
      let names = await writer.stale(type, BATCH[type]);
      names.length > 0;
      names = await writer.stale(type, BATCH[type])
    ) {
      await project(context, writer, type, names, settled);
      await writer.markFresh(type, names);
      if (performance.now() > end) return false;
    }
  }
  return true;
}

const purgeTicket = async (reader: Reader) => (await reader.records<string>(UPKEEP, ["purge"])).get("purge");

/** Rewrites the medium when something was forgotten or pruned, now that no projection quotes it. */
export async function purgeIfDue(context: Context): Promise<void> {
  const { namespace, store } = context;
  const ticket = await purgeTicket(namespace);
  // Another process may have just forgotten something that is still quoted. It purges once it has settled.
  if (ticket === undefined || (await isStale(namespace))) return;
  try {
    await purgeVectors(context);
    await store.purge();
  } catch (error) {
    if (!(error instanceof BankError)) throw error;
    throw new BankError(
      error.code,
      `Erased text is out of use, but lingers on the disk until the bank is rewritten, which takes free space of twice its size. ${error.message} Then run \`reasoningbank doctor\`, which finishes this.`,
      { cause: error },
    );
  }
  await namespace.write(async (writer) => {
    if ((await purgeTicket(writer)) === ticket)
      await writer.putRecords(UPKEEP, new Map([["purge", undefined]]));
  });
}

/**
 * Brings the projections up to date with the facts: judge, distil, consolidate, credit. What is out of date
 * is recorded in the store, so any process finishes what a killed one began. `first` shares the first transaction.
 * `more` says that the caller will settle again at once, so that embedding can wait.
 */
export async function settle(
  context: Context,
  first?: (writer: Writer) => Promise<unknown>,
  { more = false } = {},
): Promise<Settled> {
  const settled = nothingSettled();
  let overdue: string | undefined;
  let done = await context.namespace.write(async (writer) => {
    overdue = await purgeTicket(writer);
    if (!context.replica) await expire(writer, context.now());
    await adoptRules(writer);
    await first?.(writer);
    return takeTurn(context, writer, settled);
  });
  while (!done) {
    while (await distilClaimed(context));
    // Longer than a waiting writer's pause, so that it gets the lock.
    await new Promise((resume) => setTimeout(resume, 10));
    done = await context.namespace.write((writer) => takeTurn(context, writer, settled));
  }
  await purgeIfDue(context).catch(async (error) => {
    // A purge that an earlier operation left undone does not fail this one, whose own work is saved.
    if (!(error instanceof BankError) || (await purgeTicket(context.namespace)) !== overdue) throw error;
    context.warn(error.message);
  });
  const changed = settled.added.size + settled.updated.size + settled.removed.size;
  if (changed > 0 && !more) await indexStates(context.namespace);
  await embedLessons(context, { changed, more });
  return settled;
}

/** Adds facts, and settles. */
export function commit(context: Context, drafts: FactDraft[]): Promise<Settled> {
  return settle(context, (writer) => appendFacts(writer, drafts, context.now()));
}

/** Settles only if something is out of date, so that reading an up-to-date bank takes no lock. */
export async function catchUp(context: Context): Promise<void> {
  const { namespace } = context;
  const outdated = (await rulesAreOld(namespace)) && (await namespace.log(0, 1)).length > 0;
  const expired = !context.replica && (await dueExpiries(namespace, context.now())).size > 0;
  if (outdated || expired || (await isStale(namespace))) await settle(context);
}
