import type { HookEvent, HookReply, SessionInfo } from "../../model/hook-event.ts";
import type { Environment } from "../../settings/folders.ts";
import type { Fields } from "../builder/fields.ts";
import type { TranscriptFormat } from "../builder/format.ts";

/**
 * Everything that is specific to one coding agent. To add an agent, write a descriptor in this folder and list
 * it in index.ts: `learn`, `hook`, `init`, `uninstall` and `doctor` then support it.
 *
 * Every hook loads every descriptor, so a descriptor must import nothing heavy and do no I/O when it loads.
 */
export interface AgentDescriptor {
  /** The name shown to users, such as "Claude Code". */
  title: string;
  /** Other names that `--agent` accepts. */
  aliases?: string[];
  /** Its executables. `init` detects the agent when one is on the PATH, or when `userFolder` exists. */
  programs: string[];
  /** The folder with the user's settings for this agent, such as ~/.claude. */
  userFolder(env: Environment): string;
  /**
   * The files in a repository that it loads as instructions, the usual one first. A name that ends with "/" is a
   * folder of them.
   */
  instructionFiles: string[];
  /** The same, in `userFolder`. */
  userInstructionFiles?: string[];
  /** A file that is loaded instead of the others in its folder. */
  instructionOverride?: string;
  /** A file that is loaded in a repository that has none of the others. */
  instructionFallback?: string;
  /** Whether `@path` in one of those files loads another. */
  importsInstructions?: boolean;
  /** The `llm` setting that `init` and `learn` offer, if the agent's CLI can serve as a model (see src/llm). */
  llm?: string;
  /** Omitted when its transcripts cannot be read. Its runs are then recorded by hooks alone. */
  history?: AgentHistory;
  /** Omitted when the agent keeps its conversations for ever. */
  retention?: AgentRetention;
  hooks: HookProtocol;
  install: AgentInstallation;
}

/** Where an agent keeps past conversations, and how to read them. */
export interface AgentHistory {
  /** The folders that `learn` reads when it is given no path. They need not exist. */
  folders(userFolder: string, env: Environment): string[];
  /** The conversations' files or folders within those, if they hold other things too. `*` stands for part of a name. */
  patterns?: string[];
  /** Whether its transcripts only hint at their working folder, so that its hooks know better. */
  hidesFolder?: boolean;
  /** The folder of the agent's own notes on the project that a transcript is of, if it keeps them by project. */
  memoryFolder?(transcript: string): string;
  /** Loads its transcript reader. Use `import()`, so that hooks do not load it. */
  loadFormat(): Promise<TranscriptFormat>;
}

/** How long an agent keeps a conversation. */
export interface AgentRetention {
  /** The name of the setting, in the file that holds the user's hooks. */
  setting: string;
  /** The days that this file's `settings` come to, or undefined when they turn deletion off. */
  days(settings: Fields): number | undefined;
}

/** Translates between an agent's hook format and ours. A payload is the JSON object on a hook's stdin. */
export interface HookProtocol {
  /** A parser for each event to handle, by the payload's `hook_event_name`. `init` installs a hook for each. */
  events: Map<string, (payload: Fields) => HookEvent>;
  /** Names the event of a payload that has no `hook_event_name`. */
  nameEvent?(payload: Fields): string | undefined;
  /** The event before a tool call. Unless there is a `backgroundEvent`, it is installed only to turn calls back. */
  callEvent: string;
  /**
   * The event after a call that succeeded, if the agent can run its hook in the background. Otherwise the agent
   * waits for that hook anyway, so it also gives the lessons that are due at the call.
   */
  backgroundEvent?: string;
  /** The tools that only read or keep the agent's own lists. No lesson is due before them. */
  quietTools: string[];
  /** Identifies the conversation. Returns undefined to ignore a payload that another agent sent. */
  parseSession(payload: Fields): Partial<Omit<SessionInfo, "agent">> | undefined;
  /** Builds the JSON value to print. It must never approve a tool call. */
  formatReply(reply: HookReply, eventName: string): unknown;
}

export interface AgentConfigPaths {
  /** A JSON file that lists hook entries under `hooks.EVENT`, or with `loadPlugin` the plugin's file. */
  hooks: string;
  /** A JSON file with `mcpServers`, or a .toml file with `mcp_servers`. It may be the hooks file. */
  mcp: string;
}

/** A shell's command line or, with `args`, a program to start without a shell. */
export interface HookCommand {
  command: string;
  args?: string[];
}

/** What a plugin, which runs inside its agent, reaches the hooks with. */
export interface PluginLink {
  /** Runs the hook for one of the protocol's events, if that is installed. It never rejects. */
  send(event: string, fields: Fields): Promise<HookReply | undefined>;
  /** Wraps a handler, so that an error in it is logged and never reaches the agent. */
  guard<Args extends unknown[], Result>(
    handler: (...args: Args) => Result | Promise<Result>,
  ): (...args: Args) => Promise<Result | undefined>;
  /** How to start the MCP server, unless `init` was told to leave it out. */
  mcp?: HookCommand;
}

/** One hook to install. */
export interface HookSpec extends HookCommand {
  /** In seconds. */
  timeout?: number;
  async?: true;
  /** A regular expression for the tools that fire it. */
  matcher?: string;
}

/** Our hooks in one of an agent's files, as `doctor` finds them. */
export interface InstalledHooks {
  path: string;
  userFolder: string;
  /** Each hook's own object, the entry that holds it, and the way to it from the top of the file. */
  hooks: { event: string; fields: Fields; entry: Fields; path: (string | number)[] }[];
  /** Reads a JSON or TOML file of settings. A missing one has none. */
  readSettings(path: string): Fields;
}

/** How `init` adds the hooks and the MCP server to an agent's settings, and how `doctor` checks them. */
export interface AgentInstallation {
  /** The files to edit for `--scope user`. */
  userPaths(userFolder: string, env: Environment): AgentConfigPaths;
  /** The files to edit for `--scope project`. */
  projectPaths(root: string): AgentConfigPaths;
  /** Builds one entry of an event's list of hooks. An agent has this or `loadPlugin`. */
  hookEntry?(hook: HookSpec): object;
  /**
   * Loads the plugin of an agent that has no hooks of its own, with `import()`. It is given what the agent passes to a
   * plugin, and returns what the agent expects of one. It also registers the MCP server.
   */
  loadPlugin?(): Promise<(host: never, link: PluginLink) => unknown>;
  /** Builds the MCP server's entry, less its `command`, so that the server sees its project and `variables`. */
  mcpEntry?(args: string[], variables: string[]): { args: string[] };
  /** The top-level `version` that the hooks file requires, if any. */
  hooksFileVersion?: number;
  /** Whether its hook before a call is installed without a matcher. */
  matchesEveryTool?: boolean;
  /** Whether it can start a hook without a shell, which is used on Windows. Otherwise it uses PowerShell there. */
  takesHookArgs?: boolean;
  /** What the user must still do after `init`. */
  postInstallNote?: string;
  /** The same, only for `--scope project`. */
  projectNote?: string;
  /** The command that removes our plugin from its marketplace, if this file of its settings turns that on. */
  findMarketplacePlugin?(settings: Fields): string | undefined;
  /** Explains why the agent would not run working hooks, if its settings show a reason. */
  explainInactiveHooks?(installed: InstalledHooks): Promise<string | undefined> | string | undefined;
}
