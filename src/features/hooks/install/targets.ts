import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import type { Environment } from "../../../settings/folders.ts";
import type { AgentConfigPaths, HookCommand } from "../../../transcripts/agents/descriptor.ts";
import { AGENT_NAMES, AGENTS, type AgentName } from "../../../transcripts/agents/index.ts";
import { HOOK_TIMEOUT_SECONDS } from "../invocation.ts";

/** Where to install: an agent's user settings or, with `root`, its settings for one project. */
export interface InstallTarget {
  agent: AgentName;
  root?: string;
}

export function agentConfigPaths({ agent, root }: InstallTarget, env: Environment): AgentConfigPaths {
  const { install, userFolder } = AGENTS[agent];
  return root === undefined ? install.userPaths(userFolder(env), env) : install.projectPaths(root);
}

/**
 * Builds the hook entry for each event to install, by event name. The agent waits only for a hook that may have
 * something to say. `turnsBack` is whether the guard or any check is on.
 */
export function buildHookEntries(
  agent: AgentName,
  command: HookCommand,
  turnsBack: boolean,
): Map<string, object> {
  const { hookEntry = (hook) => hook, matchesEveryTool } = AGENTS[agent].install;
  const { events, callEvent, backgroundEvent, quietTools } = AGENTS[agent].hooks;
  const wanted = [...events.keys()].filter((event) => event !== callEvent || turnsBack || backgroundEvent);
  const matcher = matchesEveryTool ? undefined : `^(?!(${quietTools.join("|")})$).*`;
  return new Map(
    wanted.map((event) => [
      event,
      hookEntry({
        ...command,
        // Agents give these a short timeout of their own, and some warn about a longer one.
        timeout: /^(?:sessionEnd|Interrupt)$/i.test(event) ? undefined : HOOK_TIMEOUT_SECONDS,
        ...(event === backgroundEvent && { async: true }),
        ...(event === callEvent && { matcher }),
      }),
    ]),
  );
}

export function isAnyOnPath(programs: string[], env: Environment): boolean {
  const names = programs.flatMap((program) => [program, `${program}.exe`, `${program}.cmd`]);
  const folders = (env.PATH ?? "").split(delimiter).filter(Boolean);
  return folders.some((folder) => names.some((name) => existsSync(join(folder, name))));
}

export const isAgentOnPath = (agent: AgentName, env: Environment) => isAnyOnPath(AGENTS[agent].programs, env);

/** The agents that have a settings folder, or a program on the PATH. */
export function detectAgents(env: Environment): AgentName[] {
  return AGENT_NAMES.filter(
    (agent) => existsSync(AGENTS[agent].userFolder(env)) || isAgentOnPath(agent, env),
  );
}
