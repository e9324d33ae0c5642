import type { Context } from "../context.ts";
import { loadRun } from "../learn/projections/runs.ts";
import { catchUp } from "../learn/settle.ts";
import { BankError } from "../model/error.ts";
import type { RunSummary } from "../model/run-summary.ts";
import type { Result } from "../model/verdict.ts";
import { contrast, type Difference } from "../recall/contrast.ts";
import { amongDocuments, cosine, sum, wordingOf } from "../recall/wording.ts";
import { currentProject } from "../store/projects.ts";

const DEFAULT_LIMIT = 5;
/** Runs read for each one returned: the nearest failures may rank behind many successes. */
const READ_PER_RESULT = 20;
/** Two tasks on one subject, in different words, come to about this. */
const LEAST_SIMILARITY = 0.35;

export interface SimilarRun extends RunSummary {
  /** From 0 to 1. */
  similarity: number;
}

/** Past runs on tasks like a given one, the most similar first. */
export interface SimilarRuns {
  successes: SimilarRun[];
  failures: SimilarRun[];
  /** Those whose result is unknown. */
  unjudged: SimilarRun[];
  /** What distinguished these successes from these failures. It is a correlation, and no proof of cause. */
  differences: Difference[];
}

export interface SimilarQuery {
  /** Default: every project. */
  project?: string;
  /** The most runs of each result. */
  limit?: number;
}

/** Past successes and failures on tasks worded like this one, with what distinguished them. */
export async function similar(
  context: Context,
  task: string,
  query: SimilarQuery = {},
): Promise<SimilarRuns> {
  const { limit = DEFAULT_LIMIT } = query;
  if (typeof task !== "string" || !Number.isInteger(limit) || limit < 0) {
    throw new BankError("invalid_input", "Give the task as text, and the limit as a whole number.");
  }
  await catchUp(context);
  const project = query.project && (await currentProject(context, query.project));
  const stated = wordingOf(task);
  const search = { terms: [...stated.keys()], project, limit: limit * READ_PER_RESULT };
  const matches = await context.namespace.searchRuns(search);
  const wording = amongDocuments(stated, matches);

  const near = matches.found
    .map((run) => {
      // A few words may be asked of a long task, so being covered counts for more than being alike as a whole.
      const other = wordingOf(run.task);
      const covered =
        sum([...wording].map(([term, weight]) => (other.has(term) ? weight : 0))) / sum(wording.values());
      return { ...run, similarity: covered ** 0.75 * cosine(stated, other) ** 0.25 };
    })
    .filter(({ similarity }) => similarity >= LEAST_SIMILARITY)
    .sort((a, b) => b.similarity - a.similarity);
  const ending = (result: Result) => near.filter(({ verdict }) => verdict.result === result).slice(0, limit);
  const load = async (runs: RunSummary[]) =>
    (await Promise.all(runs.map(({ id }) => loadRun(context.namespace, id)))).filter((run) => !!run);

  const [successes, failures] = [ending("success"), ending("failure")];
  const differences = contrast(await load(successes), await load(failures));
  return { successes, failures, unjudged: ending("unknown"), differences };
}
