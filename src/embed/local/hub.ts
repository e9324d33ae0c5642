import { existsSync } from "node:fs";
import { mkdir, mkdtemp, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { BankError } from "../../model/error.ts";
import type { Environment } from "../../settings/folders.ts";
import { causeOf } from "../http.ts";
import type { OnProgress } from "../port.ts";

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

/** Downloads a model from the Hugging Face hub. `folder` appears whole or not at all. */
export async function downloadModel(folder: string, download: Download): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const draft = await mkdtemp(`${folder}.downloading-`);
  const first = async (files: string[], onProgress?: OnProgress): Promise<void> => {
    for (const file of files) if (await fetchFile(file, draft, { ...download, onProgress })) return;
    throw new Error(`it has no ${files[0]}`);
  };
  try {
    await first([TOKENIZER]);
    for (const file of [TOKENIZER_SETTINGS, POOLING_SETTINGS]) {
      await fetchFile(file, draft, { ...download, onProgress: undefined });
    }
    await first(WEIGHTS, download.onProgress);
    await rename(draft, folder);
  } catch (error) {
    // Another process may have downloaded it in the meantime.
    if (existsSync(folder)) return;
    throw new BankError(
      "embedder_failed",
      `The model ${download.repository} cannot be downloaded: ${causeOf(error)}. Check its name and the connection, and run \`reasoningbank embed\` again; or name a folder that holds it, as local:./FOLDER.`,
      { cause: error },
    );
  } finally {
    await rm(draft, { recursive: true, force: true });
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
