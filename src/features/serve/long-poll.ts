// Waits for new facts and lessons. It polls the store, since other processes write to it too, but only once a tick for each
// namespace, however many requests wait.
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../core/context.ts";
import type { Namespace, Reader } from "../../store/port.ts";

/** Well within the half second that a lesson may take to reach a replica. */
const TICK_MS = 50;
const MAX_NAMESPACES = 1000;

/** The position of the newest fact, which is `from` or later, found by exponential search. */
export async function findEndOfLog(reader: Reader, from = 0): Promise<number> {
  let end = from;
  for (let stride = 1; ; ) {
    const [next] = await reader.log(end + stride - 1, 1);
    if (next) [end, stride] = [next.position, stride * 2];
    else if (stride === 1) return end;
    else stride /= 2;
  }
}

/** How far a reader has come: in the log, and if it follows them too, in the revisions of lessons. */
type Progress = { position: number; revision?: number };

/** Resolves when there is a change after `seen`, `ms` have passed, `signal` aborts or the server stops. */
export type LongPoll = (context: Context, seen: Progress, ms: number, signal: AbortSignal) => Promise<void>;

export function createLongPoll(stopping: AbortSignal): LongPoll {
  const polls = new Map<string, { at: number; end: Promise<Required<Progress>> }>();
  const pollEnd = (namespace: Namespace) => {
    const last = polls.get(namespace.name);
    if (last && performance.now() - last.at < TICK_MS) return last.end;
    if (polls.size >= MAX_NAMESPACES) polls.clear();
    // A failed poll was already reported to the requests that awaited it.
    const end = Promise.resolve(last?.end)
      .catch(() => undefined)
      .then(async (from) => ({
        position: await findEndOfLog(namespace, from?.position),
        revision: await namespace.lessonRevision(),
      }));
    polls.set(namespace.name, { at: performance.now(), end });
    return end;
  };
  return async (context, seen, ms, signal) => {
    const until = performance.now() + ms;
    while (!stopping.aborted && !signal.aborted && performance.now() < until) {
      const { position, revision } = await pollEnd(context.namespace);
      if (position > seen.position || revision > (seen.revision ?? revision)) return;
      await sleep(TICK_MS);
    }
  };
}
