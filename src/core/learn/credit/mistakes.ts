import { sum } from "../../../analysis/numbers.ts";
import { digest } from "../../../analysis/text/digest.ts";
import type { ErrorClass } from "../../../model/failure.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Observation } from "../../../model/observation.ts";
import type { Reader, RunProjection } from "../../../store/port.ts";
import { DEFAULT_SAMPLE_EDGE } from "../distil/distiller.ts";
import { computeErrorCosts } from "../distil/fixes/cost.ts";

/** Each mistake has a topic and two tallies, all named by a digest of its project, tool and signature. */
const TOPIC = "mistake/";
const STEPS = "mistake-steps/";
const RUNS = "mistake-runs/";

/** An error that agents meet in a project, and what it has cost. */
export interface Mistake {
  project: string;
  tool: string;
  /** The error, as it was last printed. */
  message: string;
  class: ErrorClass;
  /** How many runs met it. */
  runs: number;
  /** Distinct tasks among a sample of those runs. */
  tasks: number;
  /** The calls that met it, and the steps that it took to get past. */
  wastedSteps: number;
  /** When the first and the last of those runs started, if they have times. */
  firstSeenAt?: number;
  lastSeenAt?: number;
  /** The id of the last of those runs, and the index of the step at which it met the error. */
  run: string;
  step: number;
}

/** A mistake, with the sample of runs that its tasks were counted in. */
export interface SampledMistake {
  mistake: Mistake;
  sample: Pick<Observation, "run" | "taskId">[];
}

type MistakeNote = Pick<Mistake, "tool" | "message" | "class" | "step">;

type ErrorKey = { tool: string; signature: string };

const mistakeName = (project: string, { tool, signature }: ErrorKey) => digest(project, tool, signature);

/** A sample of the runs that met an error in a project. */
export async function sampleRunsWithError(
  reader: Reader,
  project: string,
  error: ErrorKey,
): Promise<string[]> {
  return (await reader.observations(TOPIC + mistakeName(project, error), DEFAULT_SAMPLE_EDGE)).map(
    ({ run }) => run,
  );
}

export function measureMistakes(judged: JudgedRun): Pick<RunProjection, "notes" | "tallies"> {
  const counted: Pick<RunProjection, "notes" | "tallies"> = { notes: [], tallies: new Map() };
  for (const cost of computeErrorCosts(judged)) {
    const name = mistakeName(judged.run.project, cost);
    const data: MistakeNote = { tool: cost.tool, message: cost.message, class: cost.class, step: cost.step };
    counted.notes.push({ topic: TOPIC + name, data });
    counted.tallies.set(STEPS + name, cost.steps).set(RUNS + name, 1);
  }
  return counted;
}

/** Every mistake, those that wasted the most steps first. Each is looked up only when it is asked for. */
export async function* costliestMistakes(reader: Reader): AsyncGenerator<SampledMistake> {
  const counts = await reader.tallies({ prefix: RUNS });
  const costs = [...(await reader.tallies({ prefix: STEPS }))].sort(([, a], [, b]) => b - a);
  for (const [key, wastedSteps] of costs) {
    const name = key.slice(STEPS.length);
    const runs = counts.get(RUNS + name) ?? 0;
    const notes = await reader.observations(TOPIC + name, DEFAULT_SAMPLE_EDGE);
    const last = notes.at(-1);
    if (!last) continue;
    const tasks = new Set(notes.map(({ taskId }) => taskId)).size;
    const times = last.at > 0 && { firstSeenAt: notes.find(({ at }) => at > 0)?.at, lastSeenAt: last.at };
    const { project, run, data } = last;
    yield {
      mistake: { project, ...(data as MistakeNote), run, runs, tasks, wastedSteps, ...times },
      sample: notes,
    };
  }
}

/** A run may meet several of the errors, and counts once. Beyond the samples that is not known, so counts err low. */
function countInProject(parts: SampledMistake[]): Pick<Mistake, "runs" | "tasks"> {
  const sample = parts.flatMap((part) => part.sample);
  return {
    runs: Math.max(new Set(sample.map(({ run }) => run)).size, ...parts.map(({ mistake }) => mistake.runs)),
    tasks: new Set(sample.map(({ taskId }) => taskId)).size,
  };
}

/** Several errors as one mistake, which goes by the first. */
export function joinMistakes(parts: [SampledMistake, ...SampledMistake[]]): Mistake & { projects: string[] } {
  const mistakes = parts.map(({ mistake }) => mistake);
  const projects = [...new Set(mistakes.map(({ project }) => project))];
  const counts = projects.map((project) =>
    countInProject(parts.filter(({ mistake }) => mistake.project === project)),
  );
  const times = mistakes.flatMap(({ firstSeenAt, lastSeenAt }) =>
    [firstSeenAt ?? [], lastSeenAt ?? []].flat(),
  );
  return {
    ...parts[0].mistake,
    projects,
    runs: sum(counts.map(({ runs }) => runs)),
    tasks: sum(counts.map(({ tasks }) => tasks)),
    wastedSteps: sum(mistakes.map(({ wastedSteps }) => wastedSteps)),
    ...(times.length > 0 && { firstSeenAt: Math.min(...times), lastSeenAt: Math.max(...times) }),
  };
}
