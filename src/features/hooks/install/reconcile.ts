import { existsSync, lstatSync, readdirSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { errorMessage } from "../../../model/error.ts";
import type { Environment } from "../../../settings/folders.ts";
import { removeFile } from "../../../settings/replace-file.ts";
import type { AgentConfigPaths } from "../../../transcripts/agents/descriptor.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { asFields } from "../../../transcripts/builder/fields.ts";
import { type AgentConfigFile, readAgentConfig, writeAgentConfig } from "./config-file.ts";
import { withHooks } from "./hook-entries.ts";
import { getJsonValue, removeJsonValue, setJsonValue } from "./json-text.ts";
import { buildHookCommand, type LaunchCommand } from "./launch.ts";
import { buildMcpServerEntry, setMcpServerInJson, setMcpServerInToml } from "./mcp-entry.ts";
import { formatPluginFile, isOurPluginFile } from "./plugin-file.ts";
import {
  type InstallReceipt,
  isSameInstallTarget,
  readInstallReceipts,
  saveInstallReceipt,
} from "./receipts.ts";
import { agentConfigPaths, buildHookEntries, type InstallTarget } from "./targets.ts";

/** What to install. Functions that are given none uninstall instead. */
export interface InstallOptions {
  launch: LaunchCommand;
  /** Whether the guard or any check is on. */
  turnsBack: boolean;
  mcp: boolean;
}

/** What happens to one file. */
export interface ConfigChange extends InstallTarget {
  path: string;
  action: "create" | "update" | "remove" | "none" | "failed";
  /** Which of our entries the file will hold, or held, in words. */
  holds: string;
  problem?: string;
}

export const writesFile = ({ action }: ConfigChange) => action === "create" || action === "update";

const EMPTY_JSON = "{}\n";
const isToml = (path: string) => path.endsWith(".toml");
const isJson = (path: string) => path.endsWith(".json");

/** The keys that installing may have to add, innermost first. */
function containerKeys({ agent }: InstallTarget): string[][] {
  return [
    ...[...AGENTS[agent].hooks.events.keys()].map((event) => ["hooks", event]),
    ["hooks"],
    ["mcpServers"],
  ];
}

const keyName = (path: string, key: string[]) => `${path}#${key.join(".")}`;

/** One file of one target, as it is and as it should be. */
class FileEdit {
  readonly before: AgentConfigFile | undefined;
  readonly #target: InstallTarget;
  readonly #path: string;
  readonly #files: AgentConfigPaths;
  readonly #receipt: InstallReceipt | undefined;

  constructor(target: InstallTarget, path: string, env: Environment) {
    this.before = readAgentConfig(path);
    this.#target = target;
    this.#path = path;
    this.#files = agentConfigPaths(target, env);
    this.#receipt = readInstallReceipts(env).find((receipt) => isSameInstallTarget(receipt, target));
  }

  /** Lists the folder, file and keys that exist before installing, for the receipt. */
  listExisting(): string[] {
    const [path, text] = [this.#path, this.before?.text];
    const keys = text?.trim() && isJson(path) ? [...containerKeys(this.#target), ["version"]] : [];
    return [
      ...[dirname(path), path].filter((one) => existsSync(one)),
      ...keys.filter((key) => getJsonValue(text ?? "", key) !== undefined).map((key) => keyName(path, key)),
    ];
  }

  existedBefore(name: string): boolean {
    return this.#receipt?.found.includes(name) ?? false;
  }

  /** Whether a folder is there only for our files. */
  wasMade(folder: string): boolean {
    if (folder === dirname(this.#path)) return !this.existedBefore(folder);
    return this.#receipt?.made?.includes(folder) ?? false;
  }

  /** The file's new text, or undefined when there should be no file. */
  after(desired: InstallOptions | undefined): string | undefined {
    if (AGENTS[this.#target.agent].install.loadPlugin) return this.#pluginAfter(desired);
    const path = this.#path;
    const empty = isToml(path) ? "" : EMPTY_JSON;
    const start = this.before?.text.trim() || isToml(path) ? (this.before?.text ?? "") : empty;
    let text = path === this.#files.hooks ? this.#withHooks(start, desired) : start;
    if (path === this.#files.mcp) {
      const server = desired?.mcp ? buildMcpServerEntry(desired.launch, this.#target.agent) : undefined;
      text = (isToml(path) ? setMcpServerInToml : setMcpServerInJson)(text, server);
    }
    if (text === start) return this.before?.text;
    if (!isToml(path)) text = this.#removeEmptyContainers(text);
    if (text !== empty) return text;
    return this.existedBefore(path) ? (new Map(this.#receipt?.blank).get(path) ?? text) : undefined;
  }

  #pluginAfter(desired: InstallOptions | undefined): string | undefined {
    const text = this.before?.text;
    const isUsers = text !== undefined && !isOurPluginFile(text);
    if (!desired) return isUsers ? text : undefined;
    if (isUsers) throw new Error("`init` did not write it, and needs its name");
    const { agent } = this.#target;
    const hook = buildHookCommand(desired.launch, agent);
    const events = [...buildHookEntries(agent, hook, desired.turnsBack).keys()];
    const mcp = desired.mcp ? buildMcpServerEntry(desired.launch, agent) : undefined;
    return formatPluginFile({ agent, hook, events, mcp });
  }

  #withHooks(text: string, desired: InstallOptions | undefined): string {
    if (!desired) return withHooks(text, new Map());
    const { agent } = this.#target;
    const command = buildHookCommand(desired.launch, agent);
    const version = AGENTS[agent].install.hooksFileVersion;
    const versioned =
      version !== undefined && getJsonValue(text, ["version"]) === undefined
        ? setJsonValue(text, ["version"], version)
        : text;
    return withHooks(versioned, buildHookEntries(agent, command, desired.turnsBack));
  }

  /** Removes the lists and objects that were created for our entries, if they are now empty. */
  #removeEmptyContainers(text: string): string {
    let pruned = text;
    for (const key of containerKeys(this.#target)) {
      const value = getJsonValue(pruned, key);
      const isEmpty =
        isDeepStrictEqual(value, []) ||
        (key.length === 1 && value && Object.keys(asFields(value)).length === 0);
      if (isEmpty && !this.existedBefore(keyName(this.#path, key))) pruned = removeJsonValue(pruned, key);
    }
    const addedVersion =
      AGENTS[this.#target.agent].install.hooksFileVersion !== undefined &&
      this.#path === this.#files.hooks &&
      !this.existedBefore(keyName(this.#path, ["version"]));
    return addedVersion && getJsonValue(pruned, ["hooks"]) === undefined
      ? removeJsonValue(pruned, ["version"])
      : pruned;
  }
}

function applyEdit(path: string, edit: FileEdit, text: string | undefined): void {
  if (text !== undefined) {
    writeAgentConfig(path, { encoding: "utf8", hasBom: false, ...edit.before, text });
    return;
  }
  removeFile(path);
  const isEmpty = (folder: string) => !lstatSync(folder).isSymbolicLink() && readdirSync(folder).length === 0;
  for (let folder = dirname(path); edit.wasMade(folder) && isEmpty(folder); folder = dirname(folder))
    rmdirSync(folder);
}

function listMissingFolders(path: string): string[] {
  const folder = dirname(path);
  return folder === path || existsSync(folder) ? [] : [folder, ...listMissingFolders(folder)];
}

function describeContents(
  path: string,
  files: AgentConfigPaths,
  desired: InstallOptions | undefined,
): string {
  const parts = [
    path === files.hooks && "hooks",
    path === files.mcp && desired?.mcp !== false && "the MCP server",
  ];
  return parts.filter(Boolean).join(" and ") || "no MCP server";
}

/**
 * Installs into one target's files, or uninstalls when `desired` is undefined. With `dryRun` it only reports
 * the changes. If any file cannot be read, none is changed.
 */
export function reconcileInstall(
  target: InstallTarget,
  desired: InstallOptions | undefined,
  env: Environment,
  dryRun: boolean,
): ConfigChange[] {
  const files = agentConfigPaths(target, env);
  const change = (path: string, action: ConfigChange["action"]) => ({
    ...target,
    path,
    action,
    holds: describeContents(path, files, desired),
  });
  let current = files.hooks;
  try {
    const edits = [...new Set([files.hooks, files.mcp])].map((path) => {
      current = path;
      const edit = new FileEdit(target, path, env);
      return { path, edit, text: edit.after(desired) };
    });
    if (
      !dryRun &&
      desired &&
      !readInstallReceipts(env).some((receipt) => isSameInstallTarget(receipt, target))
    ) {
      const blank = edits.flatMap(({ path, edit: { before } }): [string, string][] =>
        before?.text.trim() === "" ? [[path, before.text]] : [],
      );
      saveInstallReceipt(env, target, {
        ...target,
        found: edits.flatMap(({ edit }) => edit.listExisting()),
        made: edits.flatMap(({ path }) => listMissingFolders(path)),
        blank,
      });
    }
    const changes = edits.map(({ path, edit, text }) => {
      current = path;
      if (text === edit.before?.text) return change(path, "none");
      if (!dryRun) applyEdit(path, edit, text);
      return change(path, text === undefined ? "remove" : edit.before ? "update" : "create");
    });
    if (!dryRun && !desired) saveInstallReceipt(env, target);
    return changes;
  } catch (error) {
    const problem = `${current} was left as it is: ${errorMessage(error)}. Fix it, and try again.`;
    return [{ ...change(current, "failed"), problem }];
  }
}
