import { formsOfCall, programFormsOfCall } from "../../../analysis/calls/forms.ts";
import { keysOfCall } from "../../../analysis/triggers/calls.ts";
import { keysOfRequest } from "../../../analysis/triggers/requests.ts";
import { type FiredTriggers, needsTrial, summariseFired } from "../../../analysis/triggers/trial.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Run } from "../../../model/run.ts";
import type { Reader, RunProjection } from "../../../store/port.ts";

/** A trigger is tried on this many of a project's first turns, and as many of its latest. */
const SAMPLE_EDGE = 100;

const topicOf = (project: string) => `fired/${project}`;

const isWorthKeeping = (key: string) => needsTrial(key) || key.startsWith("work:");

/** The triggers that a run's request fires, and then those of each of its calls. */
export function listFiredKeys({ task, steps, context }: Run, formsOf = formsOfCall): string[][] {
  return [task ? keysOfRequest(task) : [], ...steps.map((call) => keysOfCall(call, context?.cwd, formsOf))];
}

/** Notes the triggers that a run would have fired, so that any lesson's can be tried on the project's history. */
export function measureFired({ run }: JudgedRun): Pick<RunProjection, "notes" | "tallies"> {
  const { project } = run;
  // A command's options only narrow it, so they cannot nag where the command would not.
  const keys = listFiredKeys(run, programFormsOfCall).map((fired) => fired.filter(isWorthKeeping));
  return { notes: [{ topic: topicOf(project), data: { fired: summariseFired(keys) } }], tallies: new Map() };
}

export async function readFired(reader: Reader, project: string): Promise<FiredTriggers[]> {
  const observations = await reader.observations(topicOf(project), SAMPLE_EDGE);
  return observations.map(({ data }) => (data as { fired: FiredTriggers }).fired);
}
