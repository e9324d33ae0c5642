import { parse } from "node:path";
import type { Context } from "../../core/context.ts";
import { readRunCounts } from "../../core/learn/credit/counts.ts";
import { createSliceLearner } from "../../core/learn/slice.ts";
import { IN_MEMORY, isPostgresUrl } from "../../settings/bank-address.ts";
import { type CommitLock, groupCommitNamespaces } from "../../store/group-commit.ts";
import { ServerLearner } from "./learning/learner.ts";
import { type SliceRunner, startLearningThread } from "./learning/start-thread.ts";
import { withLock } from "./lock.ts";

export interface ServedBank {
  learner: ServerLearner;
  /** The bank as one request sees it. None depends on the server's working folder. */
  open(namespace: string, options?: { project?: string; cachesReads?: boolean }): Context;
}

/** A bank whose concurrent requests share commits, and whose learning is done behind them. */
export async function openServedBank(server: Context, learnsOnThread: boolean): Promise<ServedBank> {
  const { store, settings } = server;
  // SQLite has one writer. Taking turns here spares the two threads from polling for its lock.
  const lock: CommitLock = isPostgresUrl(settings.bank)
    ? (commit) => commit()
    : (commit) => withLock(`commit ${store.location}`, commit);
  const openNamespace = groupCommitNamespaces(store, lock);
  const open: ServedBank["open"] = (namespace, { project, cachesReads } = {}) => ({
    ...server,
    namespace: openNamespace(namespace, { cachesReads }),
    learner,
    serving: true,
    cwd: parse(server.cwd).root,
    project: project || server.project,
    projectGiven: false,
    inProject: Boolean(project),
  });
  const runner: SliceRunner =
    learnsOnThread && store.location !== IN_MEMORY
      ? await startLearningThread(server)
      : { run: createSliceLearner(server), close: async () => undefined };
  const learner = new ServerLearner(server, open, runner, lock);
  return { learner, open };
}

/** The counts that the server exports as metrics. They are read as they stand, so a scrape never starts learning. */
export async function countNamespace({ namespace }: Context) {
  return { runs: (await readRunCounts(namespace)).runs, lessons: await namespace.countLessons() };
}
