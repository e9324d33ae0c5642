// Most agents get a hook before each call only once something may turn a call back.
import type { Context } from "../../../core/context.ts";
import { isEnforced } from "../../../core/recall/broken-rules.ts";
import { errorMessage } from "../../../model/error.ts";
import type { SettingsLocation } from "../../../settings/load.ts";
import { findRepository } from "../../../settings/repository.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { readAgentConfig, writeAgentConfig } from "./config-file.ts";
import { withCallHook } from "./hooks-file.ts";
import { listInstallTargets } from "./receipts.ts";
import { agentConfigPaths } from "./targets.ts";

/** Whether this person has agreed to the check of any one rule, in any project. */
export async function hasAgreedCheck(context: Context): Promise<boolean> {
  const audience = { ...context, settings: { ...context.settings, "hooks.checks": false } };
  const rules = await context.namespace.lessons({ kinds: ["rule"], statuses: ["active"] });
  return rules.some((rule) => isEnforced(rule, audience));
}

/** Adds the hook before a call wherever the other hooks are installed. Returns what to tell the user. */
export function installCallHooks({ cwd, env }: SettingsLocation): string[] {
  return listInstallTargets(env, findRepository(cwd)?.root ?? cwd).flatMap((target) => {
    const { title, install } = AGENTS[target.agent];
    const path = agentConfigPaths(target, env).hooks;
    try {
      const file = readAgentConfig(path);
      const text = file && withCallHook(target.agent, file.text);
      if (!file || text === undefined) return [];
      writeAgentConfig(path, { ...file, text });
      const added = `${title} now has a hook before each call, in ${path}, from its next conversation on.`;
      return [added, install.postInstallNote ?? []].flat();
    } catch (error) {
      return `${title} may not turn calls back: ${path} was left as it is, as ${errorMessage(error)}. Fix it, and run \`reasoningbank init\`.`;
    }
  });
}
