import type { Context } from "../../context.ts";
import { activityOf } from "../../measure/activity.ts";
import { countsOf } from "../../measure/counts.ts";
import { creditedLesson, creditOf } from "../../measure/credit.ts";
import { exposuresOf } from "../../measure/exposures.ts";
import { healsOf } from "../../measure/heals.ts";
import { trialsOf, triedLesson } from "../../measure/trials.ts";
import { warningsOf } from "../../measure/warnings.ts";
import type { Fact } from "../../model/fact.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import { assembleRun } from "../../model/run-parts.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { Reader, RunProjection, Writer } from "../../store/port.ts";
import { followMerges } from "../../store/projects.ts";
import { roughCount } from "../distil/distiller.ts";
import { judgeRun } from "../judge/chain.ts";
import { mistakesOf } from "../mistakes.ts";
import { attributed } from "./contributors.ts";
import { FEATURE, observe } from "./topics.ts";

/** The run that `facts` describe, judged, in the project that its own was merged into. */
export async function judgedFrom(reader: Reader, facts: Fact[]): Promise<JudgedRun | undefined> {
  const run = assembleRun(facts);
  return run && judgeRun({ ...run, project: (await followMerges(reader, run.project)).project }, facts);
}

/** One run, whole, or nothing when the bank does not hold it. */
export async function loadRun(reader: Reader, id: string): Promise<JudgedRun | undefined> {
  const [facts = []] = (await reader.facts([`run:${id}`])).values();
  return judgedFrom(reader, facts);
}

function summarise({ run, verdict, failures }: JudgedRun): RunSummary {
  const { id, task, taskId, project, agent, session, startedAt } = run;
  const counts = { steps: run.steps.length, errors: failures.filter(Boolean).length };
  return {
    id,
    task,
    taskId,
    project,
    agent,
    session,
    branch: run.context?.branch,
    startedAt,
    verdict,
    ...counts,
  };
}

/** What one run may add to a tally. Runs state their own tokens and times, and a sum past 2^53 cannot be read back. */
const MOST_COUNTED = 1e10;

export async function projectionOf(context: Context, judged: JudgedRun): Promise<RunProjection> {
  const { notes, tallies } = await observe(context, judged);
  for (const part of [
    creditOf(judged),
    trialsOf(judged),
    exposuresOf(judged),
    countsOf(judged),
    activityOf(judged),
    mistakesOf(judged),
    warningsOf(judged),
    healsOf(judged),
  ]) {
    notes.push(...part.notes);
    for (const [key, count] of part.tallies)
      tallies.set(key, Math.max(-MOST_COUNTED, Math.min(count || 0, MOST_COUNTED)));
  }
  return { summary: summarise(judged), notes, tallies };
}

/** `inHand` has the facts of runs that were just recorded, which spares reading them back. */
export async function projectRuns(
  context: Context,
  writer: Writer,
  ids: string[],
  inHand?: Map<string, Fact[]>,
): Promise<void> {
  const projections = new Map<string, RunProjection | undefined>();
  const lessons: string[] = [];
  for (const id of ids) {
    const facts = inHand?.get(id) ?? (await writer.facts([`run:${id}`])).get(`run:${id}`) ?? [];
    const judged = await judgedFrom(writer, facts);
    projections.set(id, judged && attributed(await projectionOf(context, judged), facts));
    for (const lesson of await writer.lessons({ cites: id })) lessons.push(lesson.id);
  }
  const { topics, tallies } = await writer.putRuns(projections);

  const moved: string[] = [];
  for (const [key, { before, after }] of tallies) {
    const lesson = creditedLesson(key) ?? triedLesson(key);
    if (lesson) lessons.push(lesson);
    if (key.startsWith(FEATURE) && roughCount(before) !== roughCount(after)) moved.push(key);
  }
  await writer.markStale("topic", [...topics, ...(await writer.watchers(moved))]);
  await writer.markStale("lesson", lessons);
}
