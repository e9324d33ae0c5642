// A namespace as one person may read it. Every operation reads through it, so none needs a check of its own.
// Transactions, `log` and `lessonChanges` see everything, because learning and indexing are done for everyone.

import { isFromPeer } from "../../analysis/facts.ts";
import { isVisibleTo, TASK_CONDITION, withoutTaskExcerpts } from "../../analysis/lessons/ownership.ts";
import type { Fact } from "../../model/fact.ts";
import type { Candidate, Lesson } from "../../model/lesson.ts";
import { LOCAL_USER, type Viewer } from "../../model/owner.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import { oneLine } from "../../model/text.ts";
import type { Namespace, Reader } from "../../store/port.ts";
import { readCopiedLessons } from "../facts/copied-lessons.ts";
import { ownerOfFact } from "../facts/owners.ts";
import { isAboutPrivateLesson, withholdFact, withholdSummary } from "./withhold.ts";

/** A lesson's excerpts come from its latest few runs. */
const MAX_EXCERPTED_RUNS = 16;

const isOwn = ({ owners }: Viewer, { contributor }: Pick<RunSummary, "contributor">): boolean =>
  owners.includes(contributor ?? LOCAL_USER);

async function ownRuns(reader: Reader, viewer: Viewer, ids: string[]): Promise<RunSummary[]> {
  const runs = ids.length > 0 ? await reader.runs({ ids: [...new Set(ids)] }) : [];
  return runs.filter((run) => isOwn(viewer, run));
}

/** The lessons that the viewer may see, with excerpts of their own requests only. */
async function viewLessons<T extends Candidate & Pick<Lesson, "contributors">>(
  reader: Reader,
  viewer: Viewer,
  all: T[],
  isReplica: boolean,
): Promise<T[]> {
  const lessons = all.filter((lesson) => isVisibleTo(viewer, lesson));
  // An admin may read members' requests, but their agent is not told them.
  const quotesMember = ({ when, contributors = [] }: T) =>
    when.startsWith(TASK_CONDITION) &&
    contributors.some((contributor) => !isFromPeer({ contributor }) && !isOwn(viewer, { contributor }));
  if (viewer.readsAllRuns)
    return lessons.map((lesson) =>
      quotesMember(lesson) ? { ...withoutTaskExcerpts(lesson), tasks: lesson.tasks } : lesson,
    );
  // The server has already done this for the lessons that it sent, and it has the runs.
  const copied = isReplica
    ? await readCopiedLessons(
        reader,
        lessons.flatMap(({ id, tasks }) => (tasks ? id : [])),
      )
    : undefined;
  const mayBeOwn = ({ contributors }: T) =>
    !contributors || viewer.owners.some((owner) => owner === LOCAL_USER || contributors.includes(owner));
  const excerpted = (lesson: T) =>
    lesson.tasks && mayBeOwn(lesson)
      ? lesson.evidence
          .flatMap(({ run, stance }) => (stance === "supports" && run) || [])
          .slice(-MAX_EXCERPTED_RUNS)
      : [];
  const own = await ownRuns(reader, viewer, lessons.flatMap(excerpted));
  const requests = new Map(own.map(({ id, task }) => [id, oneLine(task)]));
  return lessons.map((lesson) =>
    !copied?.has(lesson.id) && lesson.evidence.some(({ run }) => run !== undefined)
      ? withoutTaskExcerpts(lesson, (excerpt) =>
          excerpted(lesson).some((run) => requests.get(run)?.startsWith(excerpt.replace(/ ?…$/, ""))),
        )
      : lesson,
  );
}

async function isOwnFact(reader: Reader, viewer: Viewer, fact: Fact): Promise<boolean> {
  if (isOwn(viewer, fact)) return true;
  if (fact.kind === "verdict") {
    // By the run's facts, since a server may not have projected it yet.
    const first = await reader.edgeFact(fact.subject, "run", "first");
    return first !== undefined && isOwn(viewer, first);
  }
  if (!isAboutPrivateLesson(fact)) return false;
  if (viewer.owners.includes((await ownerOfFact(reader, fact)) ?? "")) return true;
  // An edit from before lessons had owners belongs to those whose runs it cites.
  const cited = fact.kind === "revision" && !fact.payload?.owner ? fact.payload?.evidence : undefined;
  return (await ownRuns(reader, viewer, cited?.flatMap(({ run }) => run ?? []) ?? [])).length > 0;
}

/** Facts as the viewer may have them, in the same order. */
export async function viewFacts(reader: Reader, viewer: Viewer, facts: Fact[]): Promise<Fact[]> {
  if (viewer.readsAllRuns) return facts;
  const viewed: Fact[] = [];
  for (const fact of facts) {
    const withheld = withholdFact(fact);
    viewed.push(withheld === fact || (await isOwnFact(reader, viewer, fact)) ? fact : withheld);
  }
  return viewed;
}

export function viewNamespace(namespace: Namespace, viewer: Viewer, isReplica = false): Namespace {
  const mayRead = (run: RunSummary) => viewer.readsAllRuns || isOwn(viewer, run);
  return {
    ...namespace,
    lessons: async (filter) =>
      viewLessons(
        namespace,
        viewer,
        await namespace.lessons({ ...filter, owners: viewer.owners }),
        isReplica,
      ),
    async searchLessons(search) {
      const matches = await namespace.searchLessons(search);
      return { ...matches, found: await viewLessons(namespace, viewer, matches.found, isReplica) };
    },
    async candidates(ids) {
      const candidates = await viewLessons(
        namespace,
        viewer,
        [...(await namespace.candidates(ids)).values()],
        isReplica,
      );
      return new Map(candidates.map((candidate) => [candidate.id, candidate]));
    },
    runs: async (filter) =>
      (await namespace.runs(filter)).map((run) => (mayRead(run) ? run : withholdSummary(run))),
    async searchRuns(search) {
      const matches = await namespace.searchRuns(search);
      return { ...matches, found: matches.found.filter(mayRead) };
    },
    async edgeFact(...edge) {
      const fact = await namespace.edgeFact(...edge);
      return fact && (await viewFacts(namespace, viewer, [fact]))[0];
    },
    async facts(subjects) {
      const stored = await namespace.facts(subjects);
      for (const [subject, facts] of stored) stored.set(subject, await viewFacts(namespace, viewer, facts));
      return stored;
    },
  };
}
