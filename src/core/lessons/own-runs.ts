// The reader's own past work, on which a rule is tried and shown.
import { listGroups } from "../../analysis/groups.ts";
import type { Run } from "../../model/run.ts";
import type { Context } from "../context.ts";
import { loadUnjudgedRun } from "../learn/judge/index.ts";

/** Nothing if the run is another person's, even for an admin. */
export async function loadOwnRun({ namespace, viewer }: Context, id: string): Promise<Run | undefined> {
  const loaded = await loadUnjudgedRun(namespace, id);
  return loaded && viewer.owners.includes(loaded.owner) ? loaded.run : undefined;
}

/** The reader's own among a project's latest `limit` runs, one conversation at a time, and in order. */
export async function* readOwnConversations(
  context: Context,
  project: string | null,
  limit: number,
): AsyncGenerator<Run[]> {
  const latest = await context.namespace.runs({
    project: project ?? undefined,
    withoutMemoryFiles: true,
    limit,
  });
  for (const summaries of listGroups(latest.toReversed(), ({ id, session = id }) => session)) {
    const runs: Run[] = [];
    for (const { id } of summaries) runs.push(...[(await loadOwnRun(context, id)) ?? []].flat());
    if (runs.length > 0) yield runs;
  }
}
