// Runs that arrive in several requests. The bank holds all of a run's state, so any server can continue it.
import type { Context } from "../../core/context.ts";
import { judgeRun, loadRun } from "../../core/learn/judge/index.ts";
import { followMerges } from "../../core/projects.ts";
import { startRun } from "../../core/record/active-run.ts";
import { readRunPart } from "../../core/record/live-facts.ts";
import type { ActiveRun } from "../../model/active-run.ts";
import { BankError } from "../../model/error.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { RecordedRun, Step } from "../../model/run.ts";
import { readOtlp } from "../../transcripts/otel/runs.ts";
import { mergeWithStoredRun, TraceBuffer } from "../../transcripts/otel/trace-buffer.ts";
import { withLock } from "./lock.ts";

const withRunLock = <T>({ namespace }: Context, id: string, work: () => Promise<T>) =>
  withLock(`run ${namespace.name} ${id}`, work);

async function resumeRun(
  context: Context,
  id: string,
  stored: JudgedRun | undefined,
  waits?: boolean,
): Promise<ActiveRun> {
  if (!stored) {
    throw new BankError(
      "not_found",
      `No run has the id "${id}": it was never started, is forgotten, or its project is excluded.`,
    );
  }
  if (stored.run.endedAt !== undefined)
    throw new BankError("conflict", `The run ${id} is finished. Start another.`);
  return startRun(context, { id, task: stored.run.task }, stored, { waits });
}

/** Resumes an unfinished run for the duration of `work`. Requests about one run are handled in order. */
export function withActiveRun<T>(
  context: Context,
  id: string,
  work: (run: ActiveRun) => Promise<T>,
  { waits = false } = {},
): Promise<T> {
  return withRunLock(context, id, async () =>
    work(await resumeRun(context, id, await loadRun(context.namespace, id), waits)),
  );
}

/** A run without its steps, if its last part is a step. Finishing or moving a run ends it with a head. */
async function loadRunInProgress({ namespace }: Context, id: string): Promise<JudgedRun | undefined> {
  const [first, last] = await Promise.all([
    readRunPart(namespace, id, "first"),
    readRunPart(namespace, id, "last"),
  ]);
  const head = last && !last.head && first?.head;
  if (!head) return undefined;
  const { project } = await followMerges(namespace, head.project);
  return { ...judgeRun({ ...head, project, steps: [] }, []), droppedSteps: last.from + last.steps.length };
}

/** Adds a step without reading the earlier ones, so that it costs the same however long the run is. */
export function addStep(context: Context, id: string, step: Step): ReturnType<ActiveRun["step"]> {
  return withRunLock(context, id, async () => {
    const stored = (await loadRunInProgress(context, id)) ?? (await loadRun(context.namespace, id));
    return (await resumeRun(context, id, stored)).step(step);
  });
}

/** Assembles runs from OTLP requests, each of which may hold only some of a trace's spans. */
export class TraceReceiver {
  readonly #buffer = new TraceBuffer();
  readonly #warnedSenders = new Set<string>();

  /** Passes the runs that `document` adds to, each merged with what is stored of it, to `learn`. */
  receive(
    context: Context,
    contributor: string | undefined,
    document: Record<string, unknown>,
    learn: (runs: RecordedRun[]) => Promise<unknown>,
  ): Promise<void> {
    const sender = JSON.stringify([context.namespace.name, contributor]);
    return withLock(`traces ${sender}`, async () => {
      const results = readOtlp(this.#buffer.merge(sender, document, context.now()));
      const warning = results.find((result) => result.type === "warning");
      if (warning && !this.#warnedSenders.has(sender)) context.warn(warning.reason);
      if (warning) this.#warnedSenders.add(sender);
      const runs = results.flatMap((result) => (result.type === "run" ? result.run : []));
      const merged = await Promise.all(
        runs.map(async (run) =>
          mergeWithStoredRun(run, (await loadRun(context.namespace, run.id ?? ""))?.run),
        ),
      );
      if (merged.length > 0) await learn(merged);
    });
  }
}
