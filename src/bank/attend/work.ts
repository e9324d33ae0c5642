import type { Context } from "../../context.ts";
import { drainQueue, dropOldProgress, queueOf } from "../../learn/queue/drain.ts";
import { allDue } from "../../learn/queue/due.ts";
import { releaseLock, takeLock } from "../../learn/queue/lock.ts";
import { catchUp } from "../../learn/settle.ts";

/** Stores, judges, distils and credits every turn that has ended. The caller holds the queue's lock. */
export async function workOffQueue(context: Context): Promise<void> {
  const queue = queueOf(context);
  let tried: Set<string>;
  do {
    tried = new Set(allDue(queue));
    try {
      await drainQueue(context);
      await catchUp(context);
      await dropOldProgress(context);
    } finally {
      releaseLock(queue);
    }
    // A hook that found the lock taken has left its turn to this worker.
  } while (allDue(queue).some((name) => !tried.has(name)) && takeLock(queue));
}
