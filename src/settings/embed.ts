import { number, type Setting, text, toggle } from "./setting.ts";

export const EMBEDDER: Setting<string> = {
  about: "What recalls by meaning: none, local, or PROVIDER:MODEL",
  default: "none",
  takes: "none, local, local:OWNER/MODEL, local:./FOLDER, openai:MODEL or ollama:MODEL",
  parse: (given) =>
    typeof given === "string" && /^(none|local|(local|openai|ollama):\S.*)$/.test(given.trim())
      ? given.trim()
      : undefined,
  variable: "REASONINGBANK_EMBEDDER",
};

export const EMBED_SETTINGS = {
  "embed.url": text(
    "The base address of an OpenAI-compatible embeddings API. Default: the provider's own",
    undefined,
    { variable: "REASONINGBANK_EMBED_URL" },
  ),
  "embed.timeoutSeconds": number("How long to wait for one answer from an embeddings API", 30, [0.01, 3600]),
  "embed.folder": text(
    "Where downloaded models and their runtime are kept. Default: models in the user's cache folder",
    undefined,
    { variable: "REASONINGBANK_MODELS" },
  ),
  "embed.download": toggle("Whether `embed` and `--embedder local` may download what is missing", true),
};
