// The entry of the thread that reads and sanitises files for `readInWorker`.

import { once } from "node:events";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import { type Redactor, redactorFromSettings } from "../../../analysis/redact/redact.ts";
import { BankError } from "../../../model/error.ts";
import { createFolderInspector } from "../inspect-folder.ts";
import { presanitiseRun } from "../prepare.ts";
import { type ReadingJob, type ReadingThreadMessage, readInThisThread } from "./read-files.ts";

/** How far reading may run ahead of learning, which bounds memory. */
const MAX_STEPS_AHEAD = 4000;

const port = parentPort as MessagePort;
const send = (message: ReadingThreadMessage): void => port.postMessage(message);
const job = workerData as ReadingJob;
const { settings, env } = job;
// The main thread inspects the same folders, and decides what may be recorded.
const folderAt = createFolderInspector(env);
const redactors = new Map<string, Redactor>();

let ahead = 0;
port.on("message", (stepsTaken: number) => {
  ahead -= 1 + stepsTaken;
});

try {
  for await (const { index, reading, companions } of readInThisThread(job)) {
    if (reading?.type !== "run") {
      send({ index, reading, companions });
      continue;
    }
    const { cwd, remote, checkpointsOf } = reading.run.context ?? {};
    const patterns = [cwd && folderAt(cwd, remote), checkpointsOf && folderAt(checkpointsOf)].flatMap(
      (folder) => (folder ? folder.patterns : []),
    );
    const key = JSON.stringify(patterns);
    const redact = redactors.get(key) ?? redactorFromSettings(settings, patterns);
    redactors.set(key, redact);
    send({ index, reading: { type: "run", run: presanitiseRun(reading.run, redact, patterns) } });
    ahead += 1 + reading.run.steps.length;
    while (ahead > MAX_STEPS_AHEAD) await once(port, "message");
  }
  send("done");
} catch (error) {
  if (!(error instanceof BankError)) throw error;
  send({ fault: { code: error.code, message: error.message } });
}
