import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Tokenizer } from "@huggingface/tokenizers";
import { BankError, messageOf } from "../../model/error.ts";
import { clip, oneLine } from "../../model/text.ts";
import type { Encoder } from "../port.ts";
import { POOLING_SETTINGS, TOKENIZER, TOKENIZER_SETTINGS, WEIGHTS } from "./hub.ts";
import type { Runtime, Session } from "./runtime.ts";

/** What sentence-transformers gives MiniLM. Time grows with the square of the length. */
const MOST_TOKENS = 256;
/** One short text keeps few threads busy, and the agent needs the rest of the machine. */
const MOST_THREADS = 4;
const ERRORS_ONLY = 3;

/** The file of the weights in a model's folder. It throws, naming what is missing, when the folder is no model. */
export function weightsIn(folder: string): string {
  const weights = WEIGHTS.map((file) => join(folder, file)).find((path) => existsSync(path));
  if (weights && existsSync(join(folder, TOKENIZER))) return weights;
  const lack = existsSync(folder) ? `has no ${weights ? TOKENIZER : "onnx/model.onnx"}` : "does not exist";
  throw new BankError(
    "embedder_failed",
    `The model's folder ${folder} ${lack}. Name a folder that holds an embedding model in ONNX form, with its ${TOKENIZER}.`,
  );
}

/** Loads a sentence-embedding model in ONNX form. */
export async function loadModel(folder: string, runtime: Runtime): Promise<Encoder> {
  const weights = weightsIn(folder);
  const read = (file: string) =>
    existsSync(join(folder, file)) ? JSON.parse(readFileSync(join(folder, file), "utf8").trimStart()) : {};
  try {
    const tokenizer = new Tokenizer(read(TOKENIZER), read(TOKENIZER_SETTINGS));
    const byFirstToken = read(POOLING_SETTINGS).pooling_mode_cls_token === true;
    const session = await runtime.InferenceSession.create(weights, {
      intraOpNumThreads: Math.max(1, Math.min(MOST_THREADS, Math.floor(availableParallelism() / 2))),
      logSeverityLevel: ERRORS_ONLY,
    });
    return {
      async embed(texts) {
        const vectors: Float32Array[] = [];
        // One at a time: a quantised model scales by the whole batch, so a vector would depend on its neighbours.
        for (const text of texts) {
          if (vectors.length > 0) await nextTurn();
          vectors.push(await run(runtime, session, tokenizer.encode(text).ids, byFirstToken));
        }
        return vectors;
      },
      close: () => session.release(),
    };
  } catch (error) {
    throw new BankError(
      "embedder_failed",
      `The model in ${folder} is damaged, or is no ONNX model (${clip(oneLine(messageOf(error)), 200)}). Replace it; a downloaded one is fetched again by \`reasoningbank embed\` once its folder is deleted.`,
      { cause: error },
    );
  }
}

async function run({ Tensor }: Runtime, session: Session, tokens: number[], byFirstToken: boolean) {
  // The last token closes the text, so it survives the cut.
  const ids =
    tokens.length > MOST_TOKENS ? [...tokens.slice(0, MOST_TOKENS - 1), ...tokens.slice(-1)] : tokens;
  const feeds = session.inputNames.map((name) => {
    const values =
      name === "input_ids"
        ? BigInt64Array.from(ids, BigInt)
        : new BigInt64Array(ids.length).fill(name === "attention_mask" ? 1n : 0n);
    return [name, new Tensor("int64", values, [1, ids.length])];
  });
  const outputs = await session.run(Object.fromEntries(feeds));
  const output = outputs.sentence_embedding ?? outputs[session.outputNames[0] ?? ""];
  const width = output?.dims.at(-1);
  if (!output || !width) throw new Error("the model has no output");
  // A sum has the direction of the mean, and only the direction counts.
  const sum = output.data.slice(0, width);
  for (let at = width; !byFirstToken && at < output.data.length; at++) {
    sum[at % width] = (sum[at % width] as number) + (output.data[at] as number);
  }
  return sum;
}
