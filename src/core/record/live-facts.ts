import { assembleRun } from "../../analysis/runs/run-parts.ts";
import type { Exposure } from "../../model/exposure.ts";
import type { FactDraft, RunPart } from "../../model/fact.ts";
import type { Run } from "../../model/run.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, uniqueId } from "../facts/append.ts";
import { openGate } from "./gate.ts";

type RunRef = Pick<Run, "id" | "project">;

export function runPartFact({ id, project }: RunRef, payload: RunPart): FactDraft {
  return { id: uniqueId(), kind: "run", subject: `run:${id}`, project, payload };
}

export function exposureFact({ id, project }: RunRef, payload: Exposure[], factId = uniqueId()): FactDraft {
  return { id: factId, kind: "exposure", subject: `run:${id}`, project, payload };
}

export async function readRunPart(
  reader: Reader,
  id: string,
  edge: "first" | "last",
): Promise<RunPart | undefined> {
  const fact = await reader.edgeFact(`run:${id}`, "run", edge);
  return fact?.kind === "run" ? fact.payload : undefined;
}

export async function countStoredSteps(reader: Reader, { id }: RunRef): Promise<number | undefined> {
  // Only a step of a run in progress is stored without a head, and it goes at the end.
  const last = await readRunPart(reader, id, "last");
  if (last && !last.head) return last.from + last.steps.length;
  const [facts = []] = (await reader.facts([`run:${id}`])).values();
  return assembleRun(facts)?.steps.length;
}

/**
 * Stores facts about a run in progress, unless recording is paused or its project is excluded. Projections are updated later. If
 * `drafts` is a function, it is called inside the write, once for each try.
 */
export async function appendLiveFacts(
  context: Context,
  { project, context: place }: RunRef & Pick<Run, "context">,
  drafts: FactDraft[] | ((reader: Reader) => Promise<FactDraft[]>),
): Promise<void> {
  await context.namespace.write(
    async (writer) => {
      if (await openGate(context, writer).refusal({ project, cwd: place?.cwd })) return;
      await appendFacts(writer, Array.isArray(drafts) ? drafts : await drafts(writer), context.now());
    },
    { optimistic: true },
  );
}
