import { EMBED_SETTINGS, EMBEDDER } from "./embed.ts";
import { HOOK_SETTINGS } from "./hooks.ts";
import { LLM_SETTINGS } from "./llm.ts";
import { MEASURE_SETTINGS } from "./measure.ts";
import { RECALL_SETTINGS } from "./recall.ts";
import { SERVER_SETTINGS } from "./server.ts";
import { list, text, toggle } from "./setting.ts";
import { SWARM_SETTINGS } from "./swarm.ts";

export const DEFINITIONS = {
  bank: text("The bank's SQLite file, or its URL. Default: bank.db in the user's data folder", undefined, {
    variable: "REASONINGBANK_BANK",
  }),
  namespace: text("The part of the bank in use", "default", { variable: "REASONINGBANK_NAMESPACE" }),
  project: text("The project's name. Default: the working folder's repository", undefined, {
    variable: "REASONINGBANK_PROJECT",
    repository: true,
  }),
  embedder: EMBEDDER,
  llm: text("The model that judges and distils: none, or PROVIDER:MODEL", "none", {
    variable: "REASONINGBANK_LLM",
  }),
  "redact.enabled": toggle("Whether secrets are removed before anything is stored", true),
  "redact.patterns": list("Regular expressions for more text to remove", { repository: true }),
  ...RECALL_SETTINGS,
  ...EMBED_SETTINGS,
  ...LLM_SETTINGS,
  ...HOOK_SETTINGS,
  ...SWARM_SETTINGS,
  ...SERVER_SETTINGS,
  ...MEASURE_SETTINGS,
};

export type SettingName = keyof typeof DEFINITIONS;
export type Settings = { [Name in SettingName]: (typeof DEFINITIONS)[Name]["default"] };
