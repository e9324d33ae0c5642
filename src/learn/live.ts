import type { Context } from "../context.ts";
import type { Exposure } from "../model/exposure.ts";
import type { FactDraft, RunPart } from "../model/fact.ts";
import type { Run } from "../model/run.ts";
import { followMerges } from "../store/projects.ts";
import { appendFacts, uniqueId } from "./admit.ts";

type Whose = Pick<Run, "id" | "project">;

export function partFact({ id, project }: Whose, payload: RunPart): FactDraft {
  return { id: uniqueId(), kind: "run", subject: `run:${id}`, project, payload };
}

export function exposureFact({ id, project }: Whose, payload: Exposure[], factId = uniqueId()): FactDraft {
  return { id: factId, kind: "exposure", subject: `run:${id}`, project, payload };
}

/** Makes facts about a run under way durable, unless its project is excluded. Lessons are drawn from them later. */
export async function note(context: Context, { project }: Whose, drafts: FactDraft[]): Promise<void> {
  await context.namespace.write(async (writer) => {
    if (!(await followMerges(writer, project)).excluded) await appendFacts(writer, drafts, context.now());
  });
}
