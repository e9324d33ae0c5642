import { rmSync } from "node:fs";
import type { Command } from "commander";
import { saveSetting } from "../../../settings/edit.ts";
import { readSettingsFile } from "../../../settings/file.ts";
import { settingsFiles } from "../../../settings/load.ts";
import { reconcile } from "../../install/plan.ts";
import { knownTargets, readReceipts } from "../../install/receipts.ts";
import { answer, define, reply } from "../command.ts";
import { projectRoot, type TargetOptions, withTargetOptions } from "../targets.ts";
import { changeLines } from "../views/install.ts";

/** The guard is the one setting that `init` writes. It goes with the last of the hooks. */
function forgetGuard(): void {
  const place = { cwd: process.cwd(), env: process.env };
  if (readReceipts(place.env).length > 0 || !readSettingsFile(settingsFiles(place).user).has("hooks.guard"))
    return;
  const path = saveSetting(place, "user", "hooks.guard", undefined);
  if (readSettingsFile(path).size === 0) rmSync(path);
}

async function uninstall(this: Command): Promise<void> {
  const { agent: agents, scope, dryRun = false } = this.optsWithGlobals<TargetOptions>();
  const here = projectRoot();
  const changes = knownTargets(process.env, here)
    .filter(({ agent }) => agents?.includes(agent) ?? true)
    .filter(({ root }) => scope === undefined || root === (scope === "project" ? here : undefined))
    .flatMap((target) => reconcile(target, undefined, process.env, dryRun))
    .filter(({ action }) => action !== "none");
  if (!dryRun) forgetGuard();

  const page = () => {
    if (changes.length === 0) return "No hooks are installed. Nothing was changed.";
    const lines = changeLines(changes, ({ action, holds }) =>
      action === "remove" ? `held only ${holds}` : `without ${holds}`,
    );
    return `${lines}\n${dryRun ? "Nothing was changed." : "Your bank is kept: `reasoningbank doctor` shows where."}`;
  };
  await reply(
    this,
    answer(
      { applied: !dryRun, changes },
      page,
      changes.some(({ problem }) => problem),
    ),
  );
}

export function register(program: Command): void {
  const command = define(
    program,
    "uninstall",
    "remove what init added, and keep the bank",
    "uninstall",
    "uninstall --agent cursor --scope project",
  );
  withTargetOptions(command, { agent: "all", scope: "everywhere" }).action(uninstall);
}
