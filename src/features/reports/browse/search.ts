import type { Context } from "../../../core/context.ts";
import { splitSearchWords } from "../../../core/lessons/search.ts";
import { WITHHELD_TASK } from "../../../core/privacy/withhold.ts";
import { listRuns } from "../../../core/record/run-operations.ts";
import type { RunSummary } from "../../../model/run-summary.ts";
import { clip } from "../../../model/text.ts";
import type { Result } from "../../../model/verdict.ts";
import type { PageOptions, RunFilter } from "../../../store/port.ts";

const MAX_TASK_LENGTH = 300;
/** Each read starts from the newest run again, so they double in size, up to what is safe to hold at once. */
const RUNS_PER_READ = { first: 256, most: 8192 };

export interface RunSearchQuery extends Required<PageOptions> {
  /** Words, or parts of words, that must each appear in the task or the id. */
  text?: string;
  project?: string;
  result?: Result;
}

/** A task can be pages long, and a list shows one line of it. */
export const clipRunTask = (run: RunSummary): RunSummary => ({
  ...run,
  task: clip(run.task, MAX_TASK_LENGTH),
});

function hasWords({ id, task }: RunSummary, words: string[]): boolean {
  // A match of the stand-in for a private task would tell that the task itself has those letters.
  const text = `${id}\n${task === WITHHELD_TASK ? "" : task}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

/** One page of the runs that match, the newest first. */
export async function searchRuns(
  context: Context,
  { text = "", ...query }: RunSearchQuery,
): Promise<RunSummary[]> {
  const words = splitSearchWords(text);
  if (words.length === 0) return (await listRuns(context, query)).map(clipRunTask);
  const end = query.offset + query.limit;
  const found: RunSummary[] = [];
  for (let offset = 0, limit = RUNS_PER_READ.first; found.length < end; ) {
    const filter: RunFilter = { ...query, mayHaveWords: words, offset, limit };
    const runs = await listRuns(context, filter);
    found.push(...runs.filter((run) => hasWords(run, words)).map(clipRunTask));
    if (runs.length < limit) break;
    [offset, limit] = [offset + limit, Math.min(2 * limit, RUNS_PER_READ.most)];
  }
  return found.slice(query.offset, end);
}
