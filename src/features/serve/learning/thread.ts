// The thread on which a server learns. It has its own connections to the bank, and answers each slice that it is sent.
import { parentPort, workerData } from "node:worker_threads";
import { createSliceLearner } from "../../../core/learn/slice.ts";
import { openOffline } from "../../../core/open.ts";
import { BankError, errorMessage } from "../../../model/error.ts";
import type { LearningThreadData, LearningThreadMessage, SliceRequest } from "./start-thread.ts";

const send = (message: LearningThreadMessage) => parentPort?.postMessage(message);

const opened = await openOffline({
  ...(workerData as LearningThreadData),
  embedder: "none",
  llm: "none",
  // The server has already warned of the same settings.
  onWarning: () => undefined,
});
const learnSlice = createSliceLearner({ ...opened, warn: (warning) => send({ warning }) });

parentPort?.on("message", async (request: SliceRequest | "close") => {
  if (request === "close") return opened.close().finally(() => parentPort?.close());
  const { id, slice } = request;
  try {
    send({ id, result: await learnSlice(slice) });
  } catch (error) {
    send({
      id,
      fault: { code: error instanceof BankError ? error.code : undefined, message: errorMessage(error) },
    });
  }
});
send("ready");
