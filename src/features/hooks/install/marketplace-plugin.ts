// The plugin in plugin/, which an agent installs from its marketplace. It gives way to whatever `init` installed.
import type { DoctorCheck } from "../../../core/doctor-check.ts";
import type { SettingsLocation } from "../../../settings/load.ts";
import { findRepository } from "../../../settings/repository.ts";
import type { AgentConfigPaths } from "../../../transcripts/agents/descriptor.ts";
import { AGENT_NAMES, AGENTS, type AgentName, isAgentName } from "../../../transcripts/agents/index.ts";
import type { Fields } from "../../../transcripts/builder/fields.ts";
import { readAgentSettings } from "./config-file.ts";
import { hasMcpServer } from "./mcp-entry.ts";
import { agentConfigPaths, isAnyOnPath } from "./targets.ts";

/** The plugin sets this to its agent's name when it starts the MCP server. */
const PLUGIN_VARIABLE = "REASONINGBANK_PLUGIN_OF";

/** The user's settings and this project's. */
function readBothScopes(
  agent: AgentName,
  file: keyof AgentConfigPaths,
  { cwd, env }: SettingsLocation,
): Fields[] {
  return [undefined, findRepository(cwd)?.root ?? cwd].map((root) => {
    try {
      return readAgentSettings(agentConfigPaths({ agent, root }, env)[file]);
    } catch {
      // The agent takes nothing from a broken file either, and `init` and `uninstall` name it.
      return {};
    }
  });
}

/** Whether the plugin has started this MCP server in an agent that also starts one of its own. */
export function isSecondMcpServer(location: SettingsLocation): boolean {
  const agent = location.env[PLUGIN_VARIABLE] ?? "";
  return isAgentName(agent) && readBothScopes(agent, "mcp", location).some(hasMcpServer);
}

/** The agents that have the plugin turned on, each with the command that removes it. */
export function listMarketplacePlugins(location: SettingsLocation): { agent: AgentName; removal: string }[] {
  return AGENT_NAMES.flatMap((agent) => {
    const find = AGENTS[agent].install.findMarketplacePlugin;
    const removal = find && readBothScopes(agent, "hooks", location).map(find).find(Boolean);
    return removal ? { agent, removal } : [];
  });
}

/** Reports the plugin of each agent that has none of `init`'s hooks, which are those in `checked`. */
export function checkMarketplacePlugins(location: SettingsLocation, checked: DoctorCheck[]): DoctorCheck[] {
  return listMarketplacePlugins(location)
    .filter(({ agent }) => !checked.some(({ name }) => name === agent))
    .map(({ agent: name }) =>
      isAnyOnPath(["reasoningbank"], location.env)
        ? { name, status: "ok", detail: "its plugin is on, and runs the `reasoningbank` on the PATH" }
        : {
            name,
            status: "failed",
            detail:
              "its plugin finds no `reasoningbank` on the PATH. Install it globally, or run `reasoningbank init`.",
          },
    );
}
