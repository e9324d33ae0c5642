import { existsSync, realpathSync } from "node:fs";
import { basename, delimiter, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import { quoteShellWord } from "../../../analysis/calls/shell-call.ts";
import type { Environment } from "../../../settings/folders.ts";
import type { HookCommand } from "../../../transcripts/agents/descriptor.ts";
import { AGENT_NAMES, AGENTS, type AgentName } from "../../../transcripts/agents/index.ts";

/** How an agent starts this installation: by absolute paths, with no PATH lookup and no download. */
export interface LaunchCommand {
  node: string;
  entry: string;
  /** The global options that `init` was given, which a hook would otherwise never see. */
  options: string[];
}

/** The folder of the built command. */
export const DIST_FOLDER = fileURLToPath(new URL(".", import.meta.url));

/** Prefers a symlink to this Node, such as Homebrew's, which survives an upgrade. fnm's last for only one shell. */
function findStableNodePath({ PATH = "" }: Environment): string {
  const real = realpathSync(process.execPath);
  const links = PATH.split(delimiter)
    .filter((folder) => isAbsolute(folder) && !/fnm_multishells|node_modules|yarn--/.test(folder))
    .map((folder) => join(folder, basename(real)));
  return links.find((link) => existsSync(link) && realpathSync(link) === real) ?? process.execPath;
}

export function currentLaunchCommand(env: Environment, options: string[]): LaunchCommand {
  return { node: findStableNodePath(env), entry: join(DIST_FOLDER, "bin.cjs"), options };
}

/**
 * Builds a hook's command. A shell's line succeeds silently even after Node or this package has been removed. On
 * Windows, where an agent may use either of two shells, it is started without one if it can be. A plugin needs none.
 */
export function buildHookCommand(
  { node, entry, options }: LaunchCommand,
  agent: AgentName,
  platform = process.platform,
): HookCommand {
  const args = [entry, "hook", agent, ...options];
  if (AGENTS[agent].install.loadPlugin) return { command: node, args };
  if (platform !== "win32")
    return { command: `${[node, ...args].map(quoteShellWord).join(" ")} 2>/dev/null || true` };
  if (AGENTS[agent].install.takesHookArgs) return { command: node, args };
  const quoted = (word: string) => `'${word.replaceAll("'", "''")}'`;
  const words = [quoted(node), quoted(entry), "hook", agent, ...options.map(quoted)];
  return { command: `try { & ${words.join(" ")} 2>$null } catch {}; exit 0` };
}

export const formatHookCommand = ({ command, args = [] }: HookCommand) => [command, ...args].join(" ");

const OUR_HOOK = new RegExp(
  String.raw`(?:reasoningbank|dist[/\\]bin\.c?js)['"]? hook (?:${AGENT_NAMES.join("|")})\b`,
);

/** Whether a command runs one of our hooks, from any installation, even if the user wrote it. */
export const isOurHook = (hook: HookCommand): boolean => OUR_HOOK.test(formatHookCommand(hook));
