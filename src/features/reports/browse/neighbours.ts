import type { Context } from "../../../core/context.ts";
import type { Run } from "../../../model/run.ts";

/** The ids of the runs before and after a run in its conversation. Undated runs have no known order. */
export async function findNeighbours(
  { namespace }: Context,
  { id, session, startedAt }: Pick<Run, "id" | "session" | "startedAt">,
): Promise<{ previous?: string; next?: string }> {
  if (session === undefined || startedAt === undefined) return {};
  const all = await namespace.runs({ session, withoutMemoryFiles: true });
  const latestFirst = all.filter((run) => run.startedAt !== undefined);
  const place = latestFirst.findIndex((run) => run.id === id);
  return place < 0 ? {} : { previous: latestFirst[place + 1]?.id, next: latestFirst[place - 1]?.id };
}
