import { resolve } from "node:path";
import type { Context } from "../context.ts";
import { BankError } from "../model/error.ts";
import { homeFolder } from "../settings/folders.ts";

/** Small (23 MB), quick on one core, and good on English technical text. */
const DEFAULT_LOCAL_MODEL = "Xenova/all-MiniLM-L6-v2";
const HUB_NAME = /^\w[\w.-]{0,95}\/\w[\w.-]{0,95}$/;

/** What the `embedder` setting names. `name` is the name of its vectors' model. */
export type Choice = { name: string } & (
  | { from: "hub"; repository: string }
  | { from: "folder"; folder: string }
  | { from: "openai" | "ollama"; model: string }
);

export function choiceOf({
  settings,
  cwd,
  env,
}: Pick<Context, "settings" | "cwd" | "env">): Choice | undefined {
  const [provider, ...rest] = settings.embedder.trim().split(":");
  const model = rest.join(":");
  if (provider === "none" && !model) return undefined;
  if ((provider === "openai" || provider === "ollama") && model) {
    return { name: `${provider}:${model}`, from: provider, model };
  }
  if (provider !== "local") {
    throw new BankError(
      "invalid_setting",
      `"${settings.embedder}" is no embedder. Use none, local, local:OWNER/MODEL, local:./FOLDER, openai:MODEL or ollama:MODEL.`,
    );
  }
  const repository = model || DEFAULT_LOCAL_MODEL;
  if (HUB_NAME.test(repository)) return { name: `local:${repository}`, from: "hub", repository };
  const folder = resolve(
    cwd,
    model.replace(/^~(?=[/\\])/, () => homeFolder(env)),
  );
  return { name: `local:${folder}`, from: "folder", folder };
}
