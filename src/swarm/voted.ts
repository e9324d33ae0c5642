import type { Context } from "../context.ts";
import { loadRun } from "../learn/projections/runs.ts";
import { catchUp } from "../learn/settle.ts";
import { nameOf } from "../model/fact.ts";
import type { Lesson } from "../model/lesson.ts";
import { errorTrigger } from "../model/triggers.ts";

const PAGE = 100;

/**
 * The lessons whose ballots the log's next page may have changed. A run that meets a fix's error and gets past
 * it another way leaves the lesson as it was, and still votes. Of a forgotten run, nothing says which it met.
 */
export async function votedOn(
  context: Context,
  after: number,
): Promise<{ position: number; lessons: Lesson[]; forgot: boolean } | undefined> {
  const reader = context.namespace;
  const page = await reader.log(after, PAGE, ["run", "verdict", "forget"]);
  const last = page.at(-1);
  if (!last) return undefined;
  const facts = page.map(({ fact }) => fact).filter(({ subject }) => subject.startsWith("run:"));
  const judged = facts.filter((fact) => fact.kind !== "run" || fact.payload?.head);
  const ids = [...new Set(judged.map(({ subject }) => nameOf(subject)))];
  if (ids.length > 0) await catchUp(context);
  const triggers = new Set<string>();
  for (const { id, errors } of ids.length > 0 ? await reader.runs({ ids }) : [])
    for (const failure of (errors > 0 && (await loadRun(reader, id))?.failures) || [])
      if (failure) triggers.add(errorTrigger(failure.signature));
  return {
    position: last.position,
    lessons: triggers.size > 0 ? await reader.lessons({ triggers: [...triggers] }) : [],
    forgot: facts.some(({ kind }) => kind === "forget"),
  };
}
