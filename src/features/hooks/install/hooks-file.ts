// An agent's hooks are entries in one of its JSON files, or else the settings of a plugin.
import { AGENTS, type AgentName } from "../../../transcripts/agents/index.ts";
import { findInstalledHooks, type InstalledHook } from "./hook-entries.ts";
import { setJsonValue } from "./json-text.ts";
import { formatPluginFile, parsePluginFile } from "./plugin-file.ts";
import { buildHookEntries } from "./targets.ts";

export function listHooksInFile(agent: AgentName, text: string | undefined): InstalledHook[] {
  if (!text?.trim()) return [];
  if (!AGENTS[agent].install.loadPlugin) return findInstalledHooks(text);
  const settings = parsePluginFile(text);
  return (
    settings?.events.map((event) => ({ event, ...settings.hook, fields: {}, entry: {}, path: [] })) ?? []
  );
}

/** Returns `text` with the hook before a call, or undefined if it has that already or has no hook of ours. */
export function withCallHook(agent: AgentName, text: string): string | undefined {
  const { callEvent } = AGENTS[agent].hooks;
  const installed = listHooksInFile(agent, text);
  const [first] = installed;
  if (!first || installed.some(({ event }) => event === callEvent)) return undefined;
  const entries = buildHookEntries(agent, { command: first.command, args: first.args }, true);
  const plugin = parsePluginFile(text);
  return plugin
    ? formatPluginFile({ ...plugin, events: [...entries.keys()] })
    : setJsonValue(text, ["hooks", callEvent, -1], entries.get(callEvent));
}
