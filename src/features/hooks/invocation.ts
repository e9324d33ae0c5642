import type { BankOptions } from "../../core/open.ts";
import type { Environment } from "../../settings/folders.ts";
import type { HookCommand } from "../../transcripts/agents/descriptor.ts";
import type { AgentName } from "../../transcripts/agents/index.ts";

/** The time allowed for the payload to arrive, and again for the reply: together less than the timeout below. */
export const HOOK_DEADLINE_MS = 4000;
/** How long an agent waits for a hook. */
export const HOOK_TIMEOUT_SECONDS = 10;

/** `doctor` sets this to a folder. The hook then queues there, starts no worker, and prints how it went. */
export const HOOK_TRIAL_VARIABLE = "REASONINGBANK_HOOK_TRIAL";

export type HookOptions = Pick<BankOptions, "bank" | "namespace" | "project">;

/** What `init` writes into a plugin's file. */
export interface PluginSettings {
  agent: AgentName;
  hook: HookCommand;
  /** The events that it sends. */
  events: string[];
  mcp?: HookCommand;
}

/** How the hook process was started. */
export interface HookInvocation {
  agent: AgentName;
  options: HookOptions;
  env: Environment;
  /** The folder of the built command, which holds the background scripts. */
  distFolder: string;
  startedAt: number;
}
