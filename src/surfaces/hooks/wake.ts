import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { isServer } from "../../bank/remote/address.ts";
import { allDue } from "../../learn/queue/due.ts";
import { passLock, takeLock } from "../../learn/queue/lock.ts";

/** How old a replica may be before a hook has it refreshed. A worker costs about half a second of one core. */
const REPLICA_MS = 10_000;

/** Whether it is time to ask the server for news. The time is then taken, so that the next hook does not ask too. */
function takeRefresh(queue: string): boolean {
  const stamp = join(queue, "refreshed.stamp");
  const age = Date.now() - (statSync(stamp, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (Math.abs(age) < REPLICA_MS) return false;
  mkdirSync(queue, { recursive: true, mode: 0o700 });
  writeFileSync(stamp, "");
  return true;
}

/**
 * Starts a worker, if none is at work and a turn is due or a replica is old. It outlives the hook, but not its job.
 * `boundary` says that a turn has begun or ended.
 */
export function wakeWorker(
  folder: string,
  queue: string,
  job: { bank: string; namespace: string },
  boundary: boolean,
): void {
  const wanted = (isServer(job.bank) && takeRefresh(queue)) || (boundary && allDue(queue).length > 0);
  if (!wanted || !takeLock(queue)) return;
  // Loaded here, since most hooks start nothing.
  const { spawn }: typeof import("node:child_process") = createRequire(import.meta.url)("node:child_process");
  const worker = spawn(process.execPath, [join(folder, "worker.js")], {
    // Not as arguments, which every user of the machine can read.
    env: { ...process.env, REASONINGBANK_BANK: job.bank, REASONINGBANK_NAMESPACE: job.namespace },
    // Away from the project, whose folder it would keep busy and whose settings are not every event's.
    cwd: queue,
    detached: true,
    stdio: "ignore",
    windowsHide: true,
  });
  if (worker.pid !== undefined) passLock(queue, worker.pid);
}
