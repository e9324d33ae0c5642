import type { Context } from "../../context.ts";
import { usageTopic } from "../../measure/credit.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import { findLesson } from "../find.ts";
import { inBrief } from "./search.ts";

const MOST_CITED = 200;
const MOST_SHOWN = 50;

export interface LessonRuns {
  /** The runs that its evidence names. */
  cited: RunSummary[];
  /** The latest runs that were shown it, the newest first. */
  shown: RunSummary[];
}

/** The runs that taught a lesson, and those that it was given to. */
export async function lessonRuns(context: Context, name: string): Promise<LessonRuns> {
  const { namespace } = context;
  const { id, evidence } = await findLesson(context, name);
  const read = async (ids: string[]) => (ids.length > 0 ? (await namespace.runs({ ids })).map(inBrief) : []);
  const uses = (await namespace.observations(usageTopic(id), MOST_SHOWN)).slice(-MOST_SHOWN);
  return {
    cited: await read([...new Set(evidence.flatMap(({ run }) => run ?? []))].slice(0, MOST_CITED)),
    shown: await read(uses.map(({ run }) => run)),
  };
}
