import type { Command } from "commander";
import { openContext } from "../../../bank/open.ts";
import { bankLocation } from "../../../core/bank-location.ts";
import { listQueuedConversations, queueFolder } from "../../../core/record/queue/files.ts";
import { listMarketplacePlugins } from "../../../features/hooks/install/marketplace-plugin.ts";
import { listInstallTargets, readInstallReceipts } from "../../../features/hooks/install/receipts.ts";
import { reconcileInstall } from "../../../features/hooks/install/reconcile.ts";
import { TURN_BACK_SETTINGS } from "../../../settings/definitions.ts";
import { saveSetting } from "../../../settings/edit.ts";
import { readSettingsFile } from "../../../settings/file.ts";
import { loadSettings, settingsFiles } from "../../../settings/load.ts";
import { removeFile } from "../../../settings/replace-file.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { defineCommand, printOutput, readBankOptions } from "../command.ts";
import { commandOutput } from "../output.ts";
import { addTargetOptions, currentProjectRoot, type TargetOptions } from "../targets.ts";
import { warn } from "../terminal.ts";
import { formatConfigChanges } from "../views/install.ts";

/** Removes the settings that `init` wrote, once the last hooks are gone. */
function removeTurnBackSettings(): void {
  const location = { cwd: process.cwd(), env: process.env };
  if (readInstallReceipts(location.env).length > 0) return;
  const saved = readSettingsFile(settingsFiles(location).user);
  for (const name of TURN_BACK_SETTINGS.filter((one) => saved.has(one))) {
    const path = saveSetting(location, "user", name, undefined);
    if (readSettingsFile(path).size === 0) removeFile(path);
  }
}

/** Stores the queued turns now, since no hook may be left to start a worker for them. */
async function storeQueuedTurns(command: Command): Promise<void> {
  const options = readBankOptions(command);
  const location = { cwd: process.cwd(), env: process.env };
  const { values } = loadSettings({ bank: options.bank, namespace: options.namespace }, location);
  const queue = queueFolder(bankLocation(values, location), values.namespace, location.env);
  if (listQueuedConversations(queue).length === 0) return;
  const { drainQueue } = await import("../../../core/record/queue/drain.ts");
  const context = await openContext(options);
  await drainQueue(context, { everything: true }).finally(context.close);
}

async function uninstall(this: Command): Promise<void> {
  const { agent: agents, scope, dryRun = false } = this.optsWithGlobals<TargetOptions>();
  const here = currentProjectRoot();
  const changes = listInstallTargets(process.env, here)
    .filter(({ agent }) => agents?.includes(agent) ?? true)
    .filter(({ root }) => scope === undefined || root === (scope === "project" ? here : undefined))
    .flatMap((target) => reconcileInstall(target, undefined, process.env, dryRun))
    .filter(({ action }) => action !== "none");
  if (!dryRun) removeTurnBackSettings();

  const plugins = listMarketplacePlugins({ cwd: process.cwd(), env: process.env }).filter(
    ({ agent }) => agents?.includes(agent) ?? true,
  );
  const page = () => {
    if (changes.length === 0)
      return `${plugins.length > 0 ? "`init` has installed no hooks" : "No hooks are installed"}. Nothing was changed.`;
    const lines = formatConfigChanges(changes, ({ action, holds }) =>
      action === "remove" ? `held only ${holds}` : `without ${holds}`,
    );
    return `${lines}\n${dryRun ? "Nothing was changed." : "Your bank is kept: `reasoningbank doctor` shows where."}`;
  };
  const failed = changes.some(({ problem }) => problem);
  await printOutput(this, commandOutput({ applied: !dryRun, changes }, page, failed));
  for (const { agent, removal } of plugins)
    warn(`The plugin of ${AGENTS[agent].title} still records. To remove it, run \`${removal}\`.`);
  if (!dryRun) await storeQueuedTurns(this);
}

export function registerUninstall(program: Command): void {
  const command = defineCommand(
    program,
    "uninstall",
    "remove what init added, and keep the bank",
    "uninstall",
    "uninstall --agent cursor --scope project",
  );
  addTargetOptions(command, { agent: "all", scope: "everywhere" }).action(uninstall);
}
