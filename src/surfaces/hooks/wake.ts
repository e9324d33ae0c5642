import { createRequire } from "node:module";
import { join } from "node:path";
import { allDue } from "../../learn/queue/due.ts";
import { passLock, takeLock } from "../../learn/queue/lock.ts";

/** Starts a worker, if something is due and none is at work. It outlives the hook, but not its job. */
export function wakeWorker(folder: string, queue: string, args: [bank: string, namespace: string]): void {
  if (allDue(queue).length === 0 || !takeLock(queue)) return;
  // Loaded here, since most hooks start nothing.
  const { spawn }: typeof import("node:child_process") = createRequire(import.meta.url)("node:child_process");
  const worker = spawn(process.execPath, [join(folder, "worker.js"), ...args], {
    // Away from the project, whose folder it would keep busy and whose settings are not every event's.
    cwd: queue,
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  });
  if (worker.pid !== undefined) passLock(queue, worker.pid);
}
