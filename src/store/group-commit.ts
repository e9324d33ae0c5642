// Group commit. Most of a small write's time is the wait for the disk, so writes that come together share one
// transaction. Each still runs alone, fails alone, and resolves only once it survives a crash.
import { setImmediate as nextTurn } from "node:timers/promises";
import { cacheKeyedReads } from "./cached-reads.ts";
import { draftWrite } from "./optimistic-write.ts";
import type { Namespace, RunAppend, Store, Writer } from "./port.ts";
import { withYieldingReads } from "./yielding.ts";

/** PostgreSQL slows every session once one transaction has more than 64 savepoints that wrote. */
const MAX_GROUP_WRITES = 48;
/** A group takes no more writes after this long, so that the first is not kept waiting by slow ones. */
const MAX_GROUP_MS = 50;
/** Bounds how long a group of appends blocks the event loop on SQLite. A larger append is a group of its own. */
const MAX_GROUP_FACTS = 256;
/** The first try fails whenever another server took the run's last step. After the second, the lock decides. */
const MAX_OPTIMISTIC_TRIES = 2;
const MAX_CACHED_NAMESPACES = 1000;

/** Runs a commit when it is its turn among all that write to the store from this process. */
export type CommitLock = <T>(commit: () => Promise<T>) => Promise<T>;

interface Pending<Work, Result> {
  work: Work;
  resolve(value: Result): void;
  reject(reason: unknown): void;
}
type PendingWrite = Pending<(writer: Writer) => Promise<unknown>, unknown>;

/** Takes the first writes off `waiting`, and commits them together. */
async function commitGroup(namespace: Namespace, waiting: PendingWrite[]): Promise<void> {
  const taken: PendingWrite[] = [];
  try {
    const results = await namespace.write(async (writer) => {
      const [results, end] = [[] as PromiseSettledResult<unknown>[], performance.now() + MAX_GROUP_MS];
      for (let next = waiting.shift(); next; next = waiting.shift()) {
        taken.push(next);
        results.push(await writer.attempt(next.work.bind(null, writer)));
        if (taken.length === MAX_GROUP_WRITES || performance.now() > end) break;
      }
      return results;
    });
    for (const [index, result] of results.entries()) {
      if (result.status === "fulfilled") taken[index]?.resolve(result.value);
      else taken[index]?.reject(result.reason);
    }
  } catch (error) {
    // If none was taken, the store is locked or unavailable, and every pending write has waited for it.
    for (const { reject } of taken.length > 0 ? taken : waiting.splice(0)) reject(error);
  }
}

/** Returns a function that queues work. `commit` takes some off the queue, and settles it. */
function createQueue<Work, Result>(
  lock: CommitLock,
  commit: (waiting: Pending<Work, Result>[]) => Promise<void>,
) {
  const waiting: Pending<Work, Result>[] = [];
  let draining = false;
  async function drain(): Promise<void> {
    draining = true;
    while (waiting.length > 0) {
      // The requests that have arrived are read first: their writes join, and their reads need not wait.
      await nextTurn();
      await lock(() => commit(waiting));
    }
    draining = false;
  }
  return (work: Work) =>
    new Promise<Result>((resolve, reject) => {
      waiting.push({ work, resolve, reject });
      if (!draining) void drain();
    });
}

const countFacts = ({ merged, drafts }: RunAppend) => merged.length + drafts.length;

/** Returns a function that opens the namespace for one request. */
function withGroupCommit(namespace: Namespace, lock: CommitLock) {
  /** A position that was committed before any read that starts now. */
  let knownEnd = 0;
  const writeLocked = createQueue(lock, (waiting: PendingWrite[]) => commitGroup(namespace, waiting));
  const append = createQueue<RunAppend, boolean>(lock, async (waiting) => {
    let facts = 0;
    const cut = waiting.findIndex(({ work }) => {
      facts += countFacts(work);
      return facts > MAX_GROUP_FACTS;
    });
    const taken = waiting.splice(0, cut < 0 ? waiting.length : Math.max(1, cut));
    try {
      const { stored, end } = await namespace.appendToRuns(taken.map(({ work }) => work));
      knownEnd = end;
      for (const [index, { resolve }] of taken.entries()) resolve(stored[index] === true);
    } catch (error) {
      for (const { reject } of taken) reject(error);
    }
  });

  return ({ cachesReads = false } = {}): Namespace => {
    let cache = cachesReads ? { after: knownEnd, reads: cacheKeyedReads(namespace) } : undefined;
    const reads = () => cache?.reads ?? namespace;
    return {
      ...namespace,
      records: (collection, keys) => reads().records(collection, keys),
      edgeFact: (subject, kind, edge) => reads().edgeFact(subject, kind, edge),
      facts: (subjects) => reads().facts(subjects),
      knownFacts: (ids) => reads().knownFacts(ids),
      async write<T>(work: (writer: Writer) => Promise<T>, { optimistic = false } = {}) {
        for (let tries = 0; optimistic && tries < MAX_OPTIMISTIC_TRIES; tries++) {
          const used = cache ?? { after: knownEnd, reads: cacheKeyedReads(namespace) };
          cache = undefined;
          const draft = await draftWrite({ ...namespace, ...used.reads }, used.after, work);
          if (!draft) break;
          const isEmpty = countFacts(draft.append) + draft.append.records.length === 0;
          if (isEmpty || (await append(draft.append))) return draft.result;
        }
        cache = undefined;
        return (await writeLocked(work)) as T;
      },
    };
  };
}

/**
 * A store's namespaces for a server: writes are committed in groups, and long runs of reads yield. With `cachesReads`,
 * what is read by key before the first write is read once.
 */
export function groupCommitNamespaces(store: Store, lock: CommitLock = (commit) => commit()) {
  const openers = new Map<string, ReturnType<typeof withGroupCommit>>();
  return (name: string, options?: { cachesReads?: boolean }): Namespace => {
    if (openers.size >= MAX_CACHED_NAMESPACES && !openers.has(name)) openers.clear();
    const open = openers.get(name) ?? withGroupCommit(withYieldingReads(store.namespace(name)), lock);
    openers.set(name, open);
    return open(options);
  };
}
