import { on } from "node:events";
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { sum } from "../../../analysis/numbers.ts";
import { BankError, type ErrorCode } from "../../../model/error.ts";
import { builtFile } from "../../../settings/built-file.ts";
import type { Settings } from "../../../settings/definitions.ts";
import type { Environment } from "../../../settings/folders.ts";
import type { ReadResult } from "../../../transcripts/builder/format.ts";
import { sizeOfCopy } from "../../../transcripts/checkpoints/layout.ts";
import type { PlacedCopy } from "../../../transcripts/checkpoints/read.ts";

/** One result from the file at `index`. `reading` is absent once that file is finished. */
export interface FileReadResult {
  index: number;
  reading?: ReadResult;
  /** For a finished file, as `readRuns` gives them. */
  companions?: string[];
}

export interface ReadingJob {
  /** A gap is a file that is passed over. */
  files: (string | undefined)[];
  /** The conversations of checkpoints among them, by path. */
  checkpoints: Map<string, PlacedCopy>;
  settings: Settings;
  env: Environment;
}

export type ReadingThreadMessage = FileReadResult | { fault: { code: ErrorCode; message: string } } | "done";

/** Below this, starting a thread costs more than it saves. */
const MIN_THREAD_BYTES = 4 * 2 ** 20;
/**
 * Parsing creates many short-lived objects. With a smaller heap, a tenth of the time goes to garbage
 * collection.
 */
const YOUNG_GENERATION_MB = 48;

export async function* readInThisThread({
  files,
  checkpoints,
  env,
}: Omit<ReadingJob, "settings">): AsyncGenerator<FileReadResult> {
  for (const [index, path] of files.entries()) {
    if (path === undefined) {
      yield { index };
      continue;
    }
    // Loaded here, since another thread may do the reading, or there may be none to do.
    const { readRuns } = await import("../../../transcripts/read.ts");
    const end: FileReadResult = { index };
    const onEnd = (companions?: string[]) => {
      end.companions = companions;
    };
    const copy = checkpoints.get(path);
    const readings = copy
      ? (await import("../../../transcripts/checkpoints/read.ts")).readCheckpointRuns(copy, env, onEnd)
      : readRuns(path, onEnd);
    for await (const reading of readings) yield { index, reading };
    yield end;
  }
}

async function* readInNewThread(job: ReadingJob): AsyncGenerator<FileReadResult> {
  const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB };
  const thread = new Worker(builtFile("reading-thread.js"), {
    workerData: job,
    resourceLimits,
    execArgv: [],
  });
  try {
    for await (const [message] of on(thread, "message") as AsyncIterable<[ReadingThreadMessage]>) {
      if (message === "done") return;
      if ("fault" in message) throw new BankError(message.fault.code, message.fault.message);
      if (message.reading?.type === "run") thread.postMessage(message.reading.run.steps.length);
      yield message;
    }
  } finally {
    await thread.terminate();
  }
}

/**
 * Reads files in order. A large job is read and sanitised on a worker thread while this one learns. Small
 * jobs, stdin and single-core machines use this thread.
 */
export function readInWorker(job: ReadingJob): AsyncGenerator<FileReadResult> {
  const { files, checkpoints } = job;
  const sizeOf = (path: string) => {
    const copy = checkpoints.get(path);
    return copy ? sizeOfCopy(copy) : statSync(path, { throwIfNoEntry: false })?.size;
  };
  const bytes = sum(files.map((path) => (path && sizeOf(path)) || 0));
  const isWorthAThread = bytes >= MIN_THREAD_BYTES && availableParallelism() > 1;
  return isWorthAThread && !files.includes("-") ? readInNewThread(job) : readInThisThread(job);
}
