// The server's side of a light replica, which is sent lessons, and runs only when it asks for them.
import { subjectName } from "../../../analysis/facts.ts";
import { allTriggers, isDeliveredByTrigger } from "../../../analysis/lessons/triggers.ts";
import { variantPrefix } from "../../../analysis/runs/identity.ts";
import type { Context } from "../../../core/context.ts";
import type { CopiedLesson } from "../../../core/facts/copied-lessons.ts";
import { scanFacts } from "../../../core/facts/copies.ts";
import { isOftenWrong } from "../../../core/learn/credit/warnings.ts";
import { updateIfStale } from "../../../core/learn/update.ts";
import { countRunsByProject } from "../../../core/projects.ts";
import { createTriggerTrial } from "../../../core/recall/match/due.ts";
import { type RunOriginCache, readAllBallots } from "../../../core/recall/swarm/ballots.ts";
import { hasVoters, isPutToVote } from "../../../core/recall/swarm/verdicts.ts";
import type { Ballot } from "../../../model/ballot.ts";
import type { Fact, FactKind } from "../../../model/fact.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Reader, RunFilter } from "../../../store/port.ts";
import { type ChangePage, type FactPage, MAX_PAGE_FACTS, type RunPage } from "./protocol.ts";
import { addsToRun, cursorPosition, formatCursor, readFactPage } from "./server-side.ts";

/** Each may need a poll of its runs, and a client waits four seconds for a page. */
const MAX_PAGE_LESSONS = 50;
const MAX_CACHED_POLLS = 2000;
const NOT_OF_RUNS: FactKind[] = ["revision", "evidence", "review", "feedback", "project", "entry", "forget"];

export interface ChangeQuery {
  cursor: string;
  revision: number;
  /** Set until a replica has first reached the end of the log. It has no runs yet, so those need not even be read. */
  isNew: boolean;
}

async function readFactsBesideRuns(
  context: Context,
  { cursor, isNew }: ChangeQuery,
  end: number,
): Promise<FactPage> {
  const page = await readFactPage(context, cursor, MAX_PAGE_FACTS, isNew ? NOT_OF_RUNS : undefined);
  // Parts that erase are kept, since the replica may have fetched their runs.
  if (!isNew) return { ...page, facts: page.facts.filter((fact) => !addsToRun(fact)) };
  const [last] =
    page.more || end <= cursorPosition(page.cursor) ? [] : await context.namespace.log(end - 1, 1);
  return last?.position === end
    ? { ...page, cursor: formatCursor({ position: end, id: last.fact.id }) }
    : page;
}

/** The facts about lessons that forgetting has erased, or taken a note from, if any of `facts` forgets a run. */
async function findScrubbedFacts(reader: Reader, facts: Fact[]): Promise<Fact[]> {
  const gone = new Set(
    facts.flatMap(({ kind, subject }) =>
      kind === "forget" && subject.startsWith("run:") ? subjectName(subject) : [],
    ),
  );
  const scrubbed: Fact[] = [];
  for await (const fact of gone.size > 0 ? scanFacts(reader, ["revision", "evidence", "feedback"]) : [])
    if (!fact.payload || (fact.kind === "feedback" && gone.has(fact.payload.run ?? ""))) scrubbed.push(fact);
  return scrubbed;
}

/** Returns a function that lists a lesson's triggers which would nag, in each project where it applies. */
function createNaggingFinder(reader: Reader, projects: string[]) {
  const trials = new Map<string, ReturnType<typeof createTriggerTrial>>();
  return async (lesson: Lesson): Promise<CopiedLesson["nagging"]> => {
    const nagging: CopiedLesson["nagging"] = [];
    if (!isDeliveredByTrigger(lesson)) return nagging;
    for (const project of lesson.project === null ? projects : [lesson.project]) {
      const trial = trials.get(project) ?? createTriggerTrial(reader, project);
      trials.set(project, trial);
      const passed = await trial(lesson);
      for (const trigger of allTriggers(lesson))
        if (!passed.includes(trigger)) nagging.push([project, trigger]);
    }
    return nagging;
  };
}

/** Returns a function that reads the next page of changes. `end` is a position that the log had before the call. */
export function createChangeReader() {
  /** Every follower asks about the same change, and a poll reads many runs. */
  const polls = new Map<string, Ballot[]>();
  const origins = new Map<string, RunOriginCache>();
  async function readBallots({ namespace }: Context, lesson: Lesson, state: unknown[]): Promise<Ballot[]> {
    if (lesson.status !== "active" || !isPutToVote(lesson) || !(await hasVoters(namespace, [lesson.id])))
      return [];
    if (polls.size >= MAX_CACHED_POLLS) for (const cache of [polls, origins]) cache.clear();
    const [key, known] = [
      JSON.stringify([namespace.name, ...state]),
      origins.get(namespace.name) ?? new Map(),
    ];
    origins.set(namespace.name, known);
    const ballots = polls.get(key) ?? (await readAllBallots(namespace, lesson, known));
    polls.set(key, ballots);
    return ballots;
  }

  return async (context: Context, query: ChangeQuery, end: number): Promise<ChangePage> => {
    const { namespace } = context;
    const page = await readFactsBesideRuns(context, query, end);
    // A replica vacuums itself when it hears of an erasure, so the lessons that quoted the text must go with it.
    if (page.facts.length > 0 || query.isNew) await updateIfStale(context);
    const projects = await countRunsByProject(namespace);
    const changes = await namespace.lessonChanges(query.revision, MAX_PAGE_LESSONS);
    const ids = changes.map(({ id }) => id);
    // Read again, as the caller may see them.
    const lessons = new Map((await namespace.lessons({ ids })).map((lesson) => [lesson.id, lesson]));
    const candidates = await namespace.candidates([...lessons.keys()]);
    const findNagging = createNaggingFinder(namespace, [...projects.keys()]);
    const described: ChangePage["lessons"] = [];
    for (const { id, revision } of changes) {
      const lesson = lessons.get(id);
      const copy = lesson && {
        lesson,
        candidate: candidates.get(id),
        isOftenWrong: await isOftenWrong(namespace, lesson),
        nagging: await findNagging(lesson),
        ballots: await readBallots(context, lesson, [revision, projects.get(lesson.project ?? "")]),
      };
      described.push({ id, copy });
    }
    return {
      ...page,
      more: page.more || changes.length === MAX_PAGE_LESSONS,
      lessons: described,
      scrubbed: query.cursor === "" ? [] : await findScrubbedFacts(namespace, page.facts),
      revision: changes.at(-1)?.revision ?? query.revision,
      projects: [...projects],
    };
  };
}

/** Runs as the caller may see them. `withFacts` adds their facts, and those of other runs that were given the same ids. */
export async function readRunPage(context: Context, filter: RunFilter, withFacts: boolean): Promise<RunPage> {
  const { namespace } = context;
  // A run's facts need no learning, and only a search by anything but its id does.
  if (!withFacts || !filter.ids) await updateIfStale(context);
  const runs = await namespace.runs(filter);
  if (!withFacts) return { runs, facts: [] };
  const ids = new Set([...(filter.ids ?? []), ...runs.map(({ id }) => id)]);
  for (const { id } of filter.ids ? runs : [])
    for (const variant of await namespace.runs({ idPrefix: variantPrefix(id) })) ids.add(variant.id);
  const facts = await namespace.facts([...ids].map((id) => `run:${id}` as const));
  return { runs: [], facts: [...facts.values()].flat() };
}
