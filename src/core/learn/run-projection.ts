import { isTalkOnly } from "../../analysis/runs/user-words.ts";
import type { Fact } from "../../model/fact.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { RunProjection, Writer } from "../../store/port.ts";
import { withContributor } from "./attribution.ts";
import { lessonOfUseTopic } from "./credit/pattern-uses.ts";
import { lessonOfTrialTally } from "./credit/trials.ts";
import { lessonOfUsageTally } from "./credit/usage.ts";
import { roughCount } from "./distil/distiller.ts";
import { FEATURE_KEY_PREFIX, findDistiller } from "./distil/index.ts";
import { findCustomer } from "./distil/privacy/run-values.ts";

function summarise({ run, verdict, failures }: JudgedRun): RunSummary {
  const { id, task, taskId, project, agent, session, startedAt } = run;
  const counts = { steps: run.steps.length, errors: failures.filter(Boolean).length };
  return {
    id,
    task,
    anonymousTask: findCustomer(run)?.anonymousTask,
    taskId,
    project,
    agent,
    session,
    branch: run.context?.branch,
    startedAt,
    verdict,
    ...counts,
    ...(isTalkOnly({ run, verdict }) && { talkOnly: true }),
  };
}

type Contribution = Pick<RunProjection, "notes" | "tallies">;

/** All that one run adds to the bank: its summary, the distillers' observations and the credit that it gives. */
export function buildRunProjection(
  judged: JudgedRun,
  facts: Fact[],
  observed: Contribution,
  credited: Contribution,
): RunProjection {
  const notes = [...observed.notes, ...credited.notes];
  const tallies = new Map([...observed.tallies, ...credited.tallies]);
  return withContributor({ summary: summarise(judged), notes, tallies }, facts);
}

/** Replaces what the runs added before, and marks the topics and lessons that this touches as stale. */
export async function saveRunProjections(
  writer: Writer,
  projections: Map<string, RunProjection | undefined>,
): Promise<void> {
  const lessons = (await writer.lessons({ cites: [...projections.keys()] })).map(({ id }) => id);
  const { topics, tallies } = await writer.putRuns(projections);

  for (const topic of topics) lessons.push(...[lessonOfUseTopic(topic) ?? []].flat());
  const moved: string[] = [];
  for (const [key, { before, after }] of tallies) {
    const lesson = lessonOfUsageTally(key) ?? lessonOfTrialTally(key);
    if (lesson) lessons.push(lesson);
    if (key.startsWith(FEATURE_KEY_PREFIX) && roughCount(before) !== roughCount(after)) moved.push(key);
  }
  await writer.markStale("topic", [...[...topics].filter(findDistiller), ...(await writer.watchers(moved))]);
  await writer.markStale("lesson", lessons);
}
