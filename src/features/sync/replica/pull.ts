// A replica starts light: it copies the server's lessons, and no runs. It copies every run only when an operation needs
// them all, and from then on builds its lessons itself.
import { subjectName } from "../../../analysis/facts.ts";
import { sum } from "../../../analysis/numbers.ts";
import type { Context } from "../../../core/context.ts";
import { schedulePurge } from "../../../core/facts/append.ts";
import {
  COPIED_LESSONS,
  COPIED_PROJECTS,
  readCopiedLessons,
  readCopiedProjects,
} from "../../../core/facts/copied-lessons.ts";
import type { LessonChanges } from "../../../core/learn/consolidate/index.ts";
import { roughCount } from "../../../core/learn/distil/distiller.ts";
import { updateLessonVectors, updateProjections } from "../../../core/learn/update.ts";
import type { Fact } from "../../../model/fact.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Reader, RunFilter, Writer } from "../../../store/port.ts";
import { putStateVectors } from "../../../store/state-vectors.ts";
import type { ServerClient } from "./client.ts";
import { CHANGES_PATH, type ChangePage, MAX_PAGE_RUNS, RUNS_PATH, type RunPage } from "./protocol.ts";
import { matchReplicaToToken, notAServerError, pullFacts, storePulledFacts } from "./push-pull.ts";
import { hasUnsentFacts, type LightState, readReplicaState, updateReplicaState } from "./state.ts";

const DAY_MS = 86_400_000;
const CHANGES_PER_READ = 500;

/** Lets the lessons that these facts are about be built here, until the server has the facts. */
export async function markEdited(writer: Writer, facts: Fact[]): Promise<void> {
  const ids = facts.flatMap(({ subject }) => (subject.startsWith("lesson:") ? subjectName(subject) : []));
  if (ids.length === 0) return;
  const copies = [...(await readCopiedLessons(writer, ids))];
  await writer.putRecords(
    COPIED_LESSONS,
    new Map(copies.map(([id, copy]) => [id, { ...copy, isEdited: true }])),
  );
}

async function findChangedSince(reader: Reader, revision: number): Promise<string[]> {
  const ids: string[] = [];
  for (let after: number | undefined = revision; after !== undefined; ) {
    const page = await reader.lessonChanges(after, CHANGES_PER_READ);
    ids.push(...page.map(({ id }) => id));
    after = page[CHANGES_PER_READ - 1]?.revision;
  }
  return ids;
}

/** Makes these lessons what the server last sent, and removes those that it did not. */
async function applyCopies(writer: Writer, ids: string[]): Promise<LessonChanges> {
  const copies = await readCopiedLessons(writer, ids);
  const edited = [...copies].filter(([, { isEdited }]) => isEdited);
  await writer.putRecords(
    COPIED_LESSONS,
    new Map(edited.map(([id, { isEdited: _, ...copy }]) => [id, copy])),
  );
  const lessons = new Map<string, Lesson | undefined>(ids.map((id) => [id, copies.get(id)?.lesson]));
  await putStateVectors(writer, lessons);
  await writer.markFresh("lesson", ids);
  return writer.putLessons(
    new Map([...lessons].map(([id, lesson]) => [id, lesson && { lesson, cites: [] }])),
  );
}

/** What was learned here stands in for the server's lessons only while the server lacks some of its facts. */
export async function dropOwnLessons(context: Context): Promise<LessonChanges[]> {
  const isDue = async (reader: Reader) => {
    const { light } = await readReplicaState(reader);
    return light && light.matched < (await reader.lessonRevision()) && !(await hasUnsentFacts(reader))
      ? light
      : undefined;
  };
  if (!(await isDue(context.namespace))) return [];
  return context.namespace.write(async (writer) => {
    const light = await isDue(writer);
    if (!light) return [];
    const changes = await applyCopies(writer, await findChangedSince(writer, light.matched));
    const matched = await writer.lessonRevision();
    await updateReplicaState(writer, () => ({ light: { ...light, matched } }));
    return [changes];
  });
}

/**
 * What comes with a lesson also depends on runs that do not change the lesson. So all are copied again each day, and
 * whenever the runs have grown by about a fifth.
 */
function nextLightState(light: LightState, page: ChangePage, now: number): LightState {
  const copiedFor = `${Math.floor(now / DAY_MS)} ${roughCount(sum(page.projects.map(([, runs]) => runs)))}`;
  const startsAgain = !page.more && light.revision > 0 && copiedFor !== light.copiedFor;
  return {
    ...light,
    revision: startsAgain ? 0 : page.revision,
    isNew: light.isNew && page.more,
    copiedFor: light.revision === 0 ? copiedFor : light.copiedFor,
  };
}

async function storeChanges(writer: Writer, page: ChangePage, light: LightState): Promise<LessonChanges> {
  await storePulledFacts(writer, page.facts);
  const held = await writer.knownFacts(page.scrubbed.map(({ id }) => id));
  if (held.size > 0) {
    await writer.rewrite(page.scrubbed.filter(({ id }) => held.has(id)));
    await schedulePurge(writer);
  }
  await writer.putRecords(COPIED_PROJECTS, new Map([[COPIED_PROJECTS, page.projects]]));
  await writer.putRecords(COPIED_LESSONS, new Map(page.lessons.map(({ id, copy }) => [id, copy])));
  const isMatched = light.matched >= (await writer.lessonRevision());
  const changes = await applyCopies(
    writer,
    page.lessons.map(({ id }) => id),
  );
  const matched = isMatched ? await writer.lessonRevision() : light.matched;
  await updateReplicaState(writer, () => ({ pulled: page.cursor, light: { ...light, matched } }));
  return changes;
}

async function pullChanges(
  context: Context,
  client: ServerClient,
  waitSeconds: number,
): Promise<LessonChanges[]> {
  const { namespace } = context;
  const changes: LessonChanges[] = [];
  let hasFacts = false;
  for (let [more, wait] = [true, waitSeconds]; more; wait = 0) {
    const { pulled, light } = await readReplicaState(namespace);
    if (!light) break;
    const query = { cursor: pulled, revision: `${light.revision}`, isNew: `${light.isNew}`, wait: `${wait}` };
    const page = await client<ChangePage>(`${CHANGES_PATH}?${new URLSearchParams(query)}`);
    if (!Array.isArray(page.lessons)) throw notAServerError(context);
    const next = nextLightState(light, page, context.now());
    const held = await readCopiedProjects(namespace);
    const [before, after] = [
      [pulled, light, held && [...held]],
      [page.cursor, next, page.projects],
    ];
    if (JSON.stringify(before) === JSON.stringify(after)) break;
    more = page.more || next.revision < page.revision;
    hasFacts ||= page.facts.length > 0;
    await namespace.write(async (writer) => {
      // Another process may have stored a later page meanwhile, or begun to copy every run.
      const now = await readReplicaState(writer);
      if (now.pulled !== pulled || now.light?.revision !== light.revision) more = true;
      else changes.push(await storeChanges(writer, page, { ...next, matched: now.light.matched }));
    });
  }
  if (hasFacts) await updateProjections(context);
  changes.push(...(await dropOwnLessons(context)));
  const changed = changes.flatMap(({ added, updated, removed }) => [...added, ...updated, ...removed]).length;
  if (changed > 0) await updateLessonVectors(context, changed);
  return changes;
}

/**
 * Fetches what is new. If nothing is, the server waits up to `waitSeconds` for something. Returns how the copied lessons
 * changed.
 */
export async function pull(
  context: Context,
  client: ServerClient,
  waitSeconds = 0,
): Promise<LessonChanges[]> {
  await matchReplicaToToken(context);
  if ((await readReplicaState(context.namespace)).light) return pullChanges(context, client, waitSeconds);
  await pullFacts(context, client, waitSeconds);
  return [];
}

/** Has the next pull copy every run. The copied lessons stay in use until it has. */
export function stopBeingLight({ namespace }: Context): Promise<void> {
  return namespace.write((writer) =>
    updateReplicaState(writer, ({ light }) => (light ? { light: undefined, pulled: "" } : {})),
  );
}

/** The server's runs that a filter picks, or their facts. */
export async function askForRuns(
  client: ServerClient,
  filter: RunFilter,
  withFacts: boolean,
): Promise<RunPage> {
  const all: RunPage = { runs: [], facts: [] };
  const { ids, offset = 0 } = filter;
  const wanted =
    ids?.length ??
    (filter.limit !== undefined && filter.limit >= 0 ? filter.limit : Number.POSITIVE_INFINITY);
  for (let done = 0; done < wanted; done += MAX_PAGE_RUNS) {
    const limit = Math.min(MAX_PAGE_RUNS, wanted - done);
    const some = ids ? { ids: ids.slice(done, done + limit) } : { ...filter, offset: offset + done, limit };
    const { runs, facts } = await client<RunPage>(RUNS_PATH, { ...some, withFacts });
    all.runs.push(...runs);
    for (const fact of facts) all.facts.push(fact);
    if (!ids && (withFacts ? new Set(facts.map(({ subject }) => subject)).size : runs.length) < limit) break;
  }
  return all;
}

/** Copies some runs into a light replica, or brings them up to date. */
export async function fetchRuns(context: Context, client: ServerClient, filter: RunFilter): Promise<void> {
  const { facts } = await askForRuns(client, filter, true);
  const known = await context.namespace.knownFacts(facts.map(({ id }) => id));
  if (known.size === facts.length) return;
  await updateProjections(context, (writer) => storePulledFacts(writer, facts));
  await dropOwnLessons(context);
}
