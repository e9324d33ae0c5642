import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Context } from "../../../core/context.ts";
import type { Slice, SliceResult } from "../../../core/learn/slice.ts";
import type { BankOptions } from "../../../core/open.ts";
import { BankError, type ErrorCode } from "../../../model/error.ts";
import { isPostgresUrl } from "../../../settings/bank-address.ts";
import { builtFile } from "../../../settings/built-file.ts";

/** Learning creates many short-lived objects. With a smaller heap, more of its time goes to garbage collection. */
const YOUNG_GENERATION_MB = 96;

export type LearningThreadData = Pick<BankOptions, "bank" | "cwd" | "env">;
type Fault = { code?: ErrorCode; message: string };
export type SliceRequest = { id: number; slice: Slice };
export type LearningThreadMessage =
  "ready" | { warning: string } | { id: number; result: SliceResult } | { id: number; fault: Fault };

/** Where slices are learned. */
export interface SliceRunner {
  run(slice: Slice): Promise<SliceResult>;
  close(): Promise<void>;
}

const toError = ({ code, message }: Fault) => (code ? new BankError(code, message) : new Error(message));

/** Starts the thread, and resolves once it has opened the bank. If it dies, the next slice starts another. */
export async function startLearningThread({
  settings,
  store,
  cwd,
  env,
  warn,
}: Context): Promise<SliceRunner> {
  const bank = isPostgresUrl(settings.bank) ? settings.bank : store.location;
  const workerData: LearningThreadData = { bank, cwd, env: { ...env } };
  const waiting = new Map<number, { resolve(result: SliceResult): void; reject(error: unknown): void }>();
  let [thread, nextId] = [undefined as Promise<Worker> | undefined, 0];

  function receive(message: LearningThreadMessage): void {
    if (message === "ready") return;
    if ("warning" in message) warn(message.warning);
    else {
      const caller = waiting.get(message.id);
      waiting.delete(message.id);
      if ("result" in message) caller?.resolve(message.result);
      else caller?.reject(toError(message.fault));
    }
  }

  async function start(): Promise<Worker> {
    const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB };
    const worker = new Worker(builtFile("learning-thread.js"), { workerData, resourceLimits, execArgv: [] });
    worker.on("message", receive).on("error", (error) => {
      thread = undefined;
      for (const { reject } of waiting.values()) reject(error);
      waiting.clear();
    });
    await once(worker, "message");
    return worker;
  }

  thread = start();
  await thread;
  return {
    async run(slice) {
      thread ??= start();
      const worker = await thread;
      return new Promise((resolve, reject) => {
        const id = nextId++;
        waiting.set(id, { resolve, reject });
        worker.postMessage({ id, slice } satisfies SliceRequest);
      });
    },
    async close() {
      const worker = await thread;
      thread = undefined;
      if (!worker) return;
      // A slice that is still at work is rolled back, and its runs stay marked.
      if (waiting.size > 0) await worker.terminate();
      else {
        worker.postMessage("close");
        await once(worker, "exit");
      }
      for (const { reject } of waiting.values())
        reject(new BankError("bank_unavailable", "The server has stopped."));
    },
  };
}
