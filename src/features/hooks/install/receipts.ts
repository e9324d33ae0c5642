import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { readSettingsFile, writeSettingsFile } from "../../../settings/file.ts";
import { type Environment, userFolders } from "../../../settings/folders.ts";
import { AGENT_NAMES } from "../../../transcripts/agents/index.ts";
import type { InstallTarget } from "./targets.ts";

/** What existed before `init`, so that `uninstall` removes only what was added. It holds no setting's value. */
export interface InstallReceipt extends InstallTarget {
  /** The folders, files and JSON keys (`FILE#hooks.Stop`) that were there before. */
  found: string[];
  /** The folders that had to be made. A receipt of 0.1.0 has none. */
  made?: string[];
  /** Files that held nothing but white space, with that white space. */
  blank?: [path: string, text: string][];
}

const receiptsPath = (env: Environment) => join(userFolders(env).data, "installed.json");
export const isSameInstallTarget = (a: InstallTarget, b: InstallTarget) =>
  a.agent === b.agent && a.root === b.root;

export function readInstallReceipts(env: Environment): InstallReceipt[] {
  const receipts = readSettingsFile(receiptsPath(env)).get("installed");
  return Array.isArray(receipts) ? receipts : [];
}

/** Replaces a target's receipt, or removes it when `receipt` is omitted. */
export function saveInstallReceipt(env: Environment, target: InstallTarget, receipt?: InstallReceipt): void {
  const all = [
    ...readInstallReceipts(env).filter((other) => !isSameInstallTarget(other, target)),
    ...(receipt ? [receipt] : []),
  ];
  if (all.length > 0) writeSettingsFile(receiptsPath(env), new Map([["installed", all]]));
  else if (existsSync(receiptsPath(env))) rmSync(receiptsPath(env));
}

/** Lists every target that may have hooks: the user's, this project's, and each project that `init` ran in. */
export function listInstallTargets(env: Environment, root: string): InstallTarget[] {
  const all: InstallTarget[] = [
    ...readInstallReceipts(env),
    ...AGENT_NAMES.flatMap((agent) => [{ agent }, { agent, root }]),
  ];
  return all
    .filter((target, index) => index === all.findIndex((other) => isSameInstallTarget(other, target)))
    .map(({ agent, root }) => ({ agent, root }));
}
