// Works out how each agent votes on a lesson, from the runs in which the lesson applied.

import { setImmediate as nextTurn } from "node:timers/promises";
import { followsFix } from "../../../analysis/calls/follows-fix.ts";
import { factsOfKind } from "../../../analysis/facts.ts";
import { patternCertainty } from "../../../analysis/lessons/state-patterns.ts";
import { compareText } from "../../../analysis/text/format.ts";
import type { Ballot } from "../../../model/ballot.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { RunSummary } from "../../../model/run-summary.ts";
import type { Reader } from "../../../store/port.ts";
import { readPeerReports } from "../../facts/peer-reports.ts";
import { sampleRunsWithError } from "../../learn/credit/mistakes.ts";
import { isNamedAgent } from "../../learn/credit/voters.ts";
import { wasLessonShown } from "../../learn/distil/evidence.ts";
import { loadRun } from "../../learn/judge/index.ts";
import { buildBallot } from "./poll.ts";

/** The bank that first recorded each run. Cached across lessons. */
export type RunOriginCache = Map<string, string>;
const MAX_CACHED_ORIGINS = 50_000;

/** An agent votes on a fix by its latest runs. Each may have to be read whole, and recall waits for that. */
const MAX_RUNS_OF_A_VOTER = 5;

/** An agent votes under its name. Unnamed agents count as one voter per bank. */
async function voterName(
  reader: Reader,
  { id, agent }: RunSummary,
  origins: RunOriginCache,
): Promise<string> {
  if (isNamedAgent(agent)) return agent;
  if (origins.size > MAX_CACHED_ORIGINS) origins.clear();
  if (!origins.has(id))
    origins.set(id, (await reader.edgeFact(`run:${id}`, "run", "first"))?.origin.slice(0, 8) ?? "");
  return `${agent ?? "agent"}@${origins.get(id)}`;
}

/** `undefined` abstains: a run that was shown the lesson and followed it is not independent evidence. */
async function appliedFix(reader: Reader, lesson: Lesson, id: string): Promise<boolean | undefined> {
  const judged = await loadRun(reader, id);
  const met = judged?.failures.findIndex((failure) => failure?.signature === lesson.fix?.signature) ?? -1;
  const steps = judged?.run.steps ?? [];
  const applied = met >= 0 && steps.slice(met + 1).some((step) => followsFix(lesson, step, steps[met]));
  return !judged || (applied && wasLessonShown(judged, lesson.id)) ? undefined : applied;
}

/** The runs in which a fix's error occurred, wherever the fix was learned. */
async function findRunsWithError(reader: Reader, { fix, project, evidence }: Lesson): Promise<string[]> {
  if (!fix?.change) return [];
  const sources = project
    ? [{ project }]
    : await reader.runs({ ids: evidence.flatMap(({ run }) => run ?? []) });
  const met: string[] = [];
  for (const name of new Set(sources.map((source) => source.project)))
    met.push(...(await sampleRunsWithError(reader, name, fix)));
  return met;
}

const readSuccessfulRuns = async (reader: Reader, ids: string[]): Promise<RunSummary[]> =>
  ids.length > 0 ? reader.runs({ ids, result: "success" }) : [];

/** The runs whose stance on a lesson is on record, and whether each supports it. Later sources overrule earlier ones. */
async function readStances(reader: Reader, lesson: Lesson): Promise<Map<string, boolean>> {
  const stances = new Map<string, boolean>();
  const contradicting = lesson.contradicts?.length ? await reader.lessons({ ids: lesson.contradicts }) : [];
  for (const { run, stance } of contradicting.flatMap(({ evidence }) => evidence))
    if (run && stance === "supports") stances.set(run, false);
  for (const { run, stance } of lesson.evidence) if (run) stances.set(run, stance === "supports");
  const [facts = []] = (await reader.facts([`lesson:${lesson.id}`])).values();
  for (const { payload } of factsOfKind(facts, "feedback"))
    if (payload.run) stances.set(payload.run, payload.helpful);
  return stances;
}

/**
 * A ballot for each agent that met the lesson's situation in a successful run that this bank holds. A pattern of
 * numeric states rests on rewards, so all its runs vote: the successful ones alone would show that anything pays.
 */
export async function readOwnBallots(
  reader: Reader,
  lesson: Lesson,
  origins: RunOriginCache,
): Promise<Ballot[]> {
  const stances = await readStances(reader, lesson);
  const ids = [...new Set([...stances.keys(), ...(await findRunsWithError(reader, lesson))])];
  const certainty = lesson.statePattern && patternCertainty(lesson.statePattern);
  const everyRunVotes = certainty !== undefined && ids.length > 0;
  const runs = await (everyRunVotes ? reader.runs({ ids }) : readSuccessfulRuns(reader, ids));
  const read = new Map<string, number>();
  const byAgent = new Map<string, { supports: boolean; score: number }[]>();
  for (const run of runs) {
    const agent = await voterName(reader, run, origins);
    let supports = stances.get(run.id);
    const count = read.get(agent) ?? 0;
    // A later run that abstains does not silence an earlier one that is on record.
    const hasEnough = (byAgent.get(agent)?.length ?? 0) >= MAX_RUNS_OF_A_VOTER;
    if (lesson.fix?.change && (hasEnough || (supports === undefined && count >= MAX_RUNS_OF_A_VOTER)))
      continue;
    if (supports === undefined) {
      read.set(agent, count + 1);
      // Reading runs must not block a peer connection or a server.
      await nextTurn();
      supports = await appliedFix(reader, lesson, run.id);
    }
    if (supports === undefined) continue;
    if (!byAgent.has(agent)) byAgent.set(agent, []);
    byAgent.get(agent)?.push({ supports, score: certainty ?? run.verdict.score });
  }
  return [...byAgent].sort(([a], [b]) => compareText(a, b)).map(([agent, met]) => buildBallot(agent, met));
}

/** This bank's ballots and those that peers reported. An agent in both votes once, by its local runs. */
export async function readAllBallots(
  reader: Reader,
  lesson: Lesson,
  origins: RunOriginCache,
): Promise<Ballot[]> {
  const reported = (await readPeerReports(reader, [lesson.id])).get(lesson.id) ?? [];
  const all = [
    ...reported.flatMap(({ ballots }) => ballots),
    ...(await readOwnBallots(reader, lesson, origins)),
  ];
  const byVoter = new Map(all.map((ballot) => [ballot.agent, ballot]));
  return [...byVoter.values()].sort((a, b) => compareText(a.agent, b.agent));
}
