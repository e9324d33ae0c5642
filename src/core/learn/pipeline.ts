import type { RunProjection, Writer } from "../../store/port.ts";
import type { Context } from "../context.ts";
import type { Backlog } from "./backlog.ts";
import { keepEndorsedLessons } from "./consolidate/endorsed.ts";
import { consolidate, type LessonChanges } from "./consolidate/index.ts";
import { credit } from "./credit/index.ts";
import { distil, observe } from "./distil/index.ts";
import { judge } from "./judge/index.ts";
import { updateEntries, updateProjects } from "./records.ts";
import { buildRunProjection, saveRunProjections } from "./run-projection.ts";

/**
 * The learning loop. `core/record/` appends facts, which puts their subjects in the backlog. Each stage here works
 * off its part of the backlog, and adds what it changed to the next stage's. `core/recall/` reads the lessons, and
 * records whom it showed them to, which the credit stage finds in that run.
 *
 * Each stage is a pure function of a bounded part of the facts. So the order of learning does not matter, a rebuild
 * changes nothing, and one more run costs the same in a bank of any size.
 */
export async function runPipeline(
  context: Context,
  writer: Writer,
  backlog: Backlog,
): Promise<LessonChanges[]> {
  // Merged projects, keyed values and peers' reports come first, because runs and lessons depend on them.
  for await (const names of backlog.take("project")) await updateProjects(writer, names);
  for await (const names of backlog.take("entry")) await updateEntries(writer, names);

  for await (const ids of backlog.take("run")) {
    const projections = new Map<string, RunProjection | undefined>();
    for (const id of ids) {
      const facts = await backlog.factsOfRun(id);
      // 1. Judge: find the run's errors and its verdict. A forgotten run has neither.
      const run = await judge(writer, facts);
      // 2. Observe: each distiller notes what the run shows, under topics.
      // 3. Credit: count how the lessons that the run was shown fared.
      projections.set(id, run && buildRunProjection(run, facts, await observe(context, run), credit(run)));
    }
    await saveRunProjections(writer, projections);
  }

  // 4. Distil: turn each topic's observations into candidate lessons.
  for await (const topics of backlog.take("topic")) await distil(context, writer, topics);

  // 5. Consolidate: join each candidate with its written versions, people's decisions and its credit.
  const changes: LessonChanges[] = [];
  for await (const ids of backlog.take("lesson")) changes.push(await updateLessons(context, writer, ids));
  return changes;
}

/** The last stage, for some lessons. */
export async function updateLessons(context: Context, writer: Writer, ids: string[]): Promise<LessonChanges> {
  if (!context.replica) await keepEndorsedLessons(writer, ids, context.now());
  return consolidate(writer, ids);
}
