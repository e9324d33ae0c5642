import { mkdir, open } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BankError } from "../../model/error.ts";
import type { Environment } from "../../settings/folders.ts";
import { causeOf } from "../http.ts";
import type { OnProgress } from "../port.ts";
import { createWhole } from "./draft.ts";

export const TOKENIZER = "tokenizer.json";
export const TOKENIZER_SETTINGS = "tokenizer_config.json";
export const POOLING_SETTINGS = "1_Pooling/config.json";
/** Where exporters put a model's weights, the smallest first. */
export const WEIGHTS = ["onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx"];

/** A download that brings no byte for this long has stalled. */
const STALL_MS = 60_000;

interface Download {
  repository: string;
  env: Environment;
  onProgress?: OnProgress;
}

export async function downloadModel(folder: string, download: Download): Promise<void> {
  const { repository, env } = download;
  try {
    await createWhole(folder, async (draft) => {
      const small = (file: string) => fetchFile(file, draft, { repository, env });
      if (!(await small(TOKENIZER))) throw new Error(`it has no ${TOKENIZER}`);
      await small(TOKENIZER_SETTINGS);
      await small(POOLING_SETTINGS);
      for (const file of WEIGHTS) if (await fetchFile(file, draft, download)) return;
      throw new Error("it has no weights in ONNX form");
    });
  } catch (error) {
    throw new BankError(
      "embedder_failed",
      `The model ${repository} cannot be downloaded: ${causeOf(error)}. Check its name and the connection, and run \`reasoningbank embed\` again; or name a folder that holds it, as local:./FOLDER.`,
      { cause: error },
    );
  }
}

/** Returns false when the repository has no such file. */
async function fetchFile(file: string, folder: string, { repository, env, onProgress }: Download) {
  const hub = (env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  const stall = new AbortController();
  const timer = setTimeout(() => stall.abort(new Error("the download stalled")), STALL_MS);
  try {
    const response = await fetch(`${hub}/${repository}/resolve/main/${file}`, {
      headers: env.HF_TOKEN ? { authorization: `Bearer ${env.HF_TOKEN}` } : {},
      signal: stall.signal,
    });
    if (!response.ok || !response.body) {
      await response.body?.cancel();
      if (response.status === 404) return false;
      throw new Error(`the hub answered ${response.status} for ${file}`);
    }
    const total = Number(response.headers.get("content-length"));
    await mkdir(dirname(join(folder, file)), { recursive: true });
    const target = await open(join(folder, file), "w");
    try {
      let done = 0;
      for await (const chunk of response.body) {
        timer.refresh();
        await target.appendFile(chunk);
        done += chunk.length;
        onProgress?.({ stage: "download", done, total: Math.max(total, done) });
      }
      await target.sync();
    } finally {
      await target.close();
    }
    return true;
  } finally {
    clearTimeout(timer);
  }
}
