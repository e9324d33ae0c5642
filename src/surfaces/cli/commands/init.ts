import type { Command } from "commander";
import { bankLocation } from "../../../bank/open.ts";
import { historyFolders } from "../../../formats/discover.ts";
import { BankError } from "../../../model/error.ts";
import { saveSetting } from "../../../settings/edit.ts";
import { type LoadedSettings, loadSettings } from "../../../settings/load.ts";
import { AGENT_NAMES } from "../../hooks/agents/index.ts";
import { findAgents, HOSTS } from "../../install/hosts.ts";
import { hookCommand, thisLaunch } from "../../install/launch.ts";
import { type Change, reconcile } from "../../install/plan.ts";
import { answer, bankOptions, define, reply } from "../command.ts";
import { progress } from "../progress.ts";
import { projectRoot, type TargetOptions, withTargetOptions } from "../targets.ts";
import { dim, print, wrap } from "../terminal.ts";
import { findingsPage, learnedLine } from "../views/findings.ts";
import { changeLines } from "../views/install.ts";

interface Options extends TargetOptions {
  guard?: boolean;
  mcp: boolean;
  learn: boolean;
}

/** Hooks see neither the flags nor the variables of this shell, so those are written into their command. */
function passedOn({ values, origins }: LoadedSettings, bank: string): string[] {
  const given = { bank, namespace: values.namespace, project: values.project };
  return (["bank", "namespace", "project"] as const)
    .filter((name) => origins[name] === "option" || origins[name] === "variable")
    .flatMap((name) => [`--${name}`, given[name] ?? ""]);
}

function disclosure({ values }: LoadedSettings, bank: string, guard: boolean): string {
  const secrets = values["redact.enabled"] ? "with secrets removed first" : "with redaction turned OFF";
  const models = [values.llm, values.embedder].filter((name) => name !== "none" && name !== "local");
  return [
    `Recorded: your requests, the agent's tool calls, the start and end of their output, and its replies, ${secrets}. They are kept in ${bank}.`,
    models.length > 0
      ? `Excerpts go to the models that you set: ${models.join(", ")}.`
      : "Nothing is sent anywhere, except that recalled lessons go to your agent.",
    guard
      ? "The guard is on: a call that is known to fail is turned back once. Hooks never approve a call."
      : "Hooks never block or approve a call.",
    "`reasoningbank pause` stops all of it, `projects exclude` leaves out one project, and `uninstall` undoes this.",
  ]
    .map((line) => wrap(line))
    .join("\n");
}

const writes = ({ action }: Change) => action === "create" || action === "update";
const canAsk = ({ json }: Options) => process.stdin.isTTY && process.stdout.isTTY && !json;

async function agrees(message: string, options: Options): Promise<boolean> {
  if (options.yes || !canAsk(options)) return options.yes === true;
  return (await (await import("@clack/prompts")).confirm({ message })) === true;
}

async function learnHistory(command: Command) {
  const bank = await (await import("../../../bank.ts")).openBank(bankOptions(command));
  const bar = progress();
  try {
    const learned = await bank.learnFiles([], {
      onProgress: ({ files, totalFiles }) => bar.update("Learning from your history", files / totalFiles),
    });
    return {
      learned,
      page: `${learnedLine(learned, [])}\n${findingsPage(await bank.findings(), await bank.stats())}`,
    };
  } finally {
    bar.end();
    await bank.close();
  }
}

function nextSteps(changes: Change[], options: Options): string[] {
  const changed = changes.filter(writes);
  const failed = changes.filter(({ problem }) => problem);
  if (changed.length === 0 && failed.length === 0) return ["Already installed. Nothing was changed."];
  return [
    ...failed.map(({ agent, problem }) => `Not installed for ${HOSTS[agent].title}. ${problem}`),
    ...(changed.length > 0
      ? ["Installed, from each agent's next conversation on. `reasoningbank doctor` fires each hook."]
      : []),
    ...new Set(changed.flatMap(({ agent }) => HOSTS[agent].afterwards ?? [])),
    ...(changed.length > 0 && options.scope === "project"
      ? ["These files name paths on this machine, so keep them out of commits."]
      : []),
  ];
}

async function init(this: Command): Promise<void> {
  const options = this.optsWithGlobals<Options>();
  const { env } = process;
  const place = { cwd: process.cwd(), env };
  const { onWarning: _, ...given } = bankOptions(this);
  const settings = loadSettings(given, place);
  const bank = bankLocation(settings.values, place);
  const agents = options.agent ?? findAgents(env);
  if (agents.length === 0)
    throw new BankError("not_found", `No agent was found. Name one with --agent: ${AGENT_NAMES.join(", ")}.`);

  const guard = options.guard ?? settings.values["hooks.guard"];
  const wanted = { launch: thisLaunch(env, passedOn(settings, bank)), guard, mcp: options.mcp };
  const root = options.scope === "project" ? projectRoot() : undefined;
  const install = (dryRun: boolean) =>
    agents.flatMap((agent) => reconcile({ agent, root }, wanted, env, dryRun));
  const plan = install(true);
  const say = (text: string) => options.json || print(text);
  say(changeLines(plan, ({ holds }) => holds));
  say(dim(`Each hook runs: ${hookCommand(wanted.launch, agents[0] ?? "codex")}`));
  say(`\n${disclosure(settings, bank, guard)}\n`);

  const togglesGuard = guard !== settings.values["hooks.guard"];
  const pending = togglesGuard || plan.some(writes);
  if (pending && !options.yes && !options.dryRun && !canAsk(options))
    this.error("Nothing was changed, as there is no terminal to ask in. Add --yes to go ahead.");
  const applied = !options.dryRun && (!pending || (await agrees("Make these changes?", options)));
  // Planned again, since an agent may have rewritten its file while the question stood.
  const changes = applied ? install(false) : plan;
  if (applied && togglesGuard) saveSetting(place, "user", "hooks.guard", guard || undefined);
  say(applied ? nextSteps(changes, options).join("\n") : "Nothing was changed.");

  const history = applied && options.learn ? historyFolders(env) : [];
  const learns =
    history.length > 0 && (await agrees(`Learn from the history in ${history.join(", ")}?`, options));
  const { learned, page } = learns ? await learnHistory(this) : {};
  const failed = changes.some(({ problem }) => problem);
  await reply(
    this,
    answer({ applied, bank, guard, changes, learned }, () => (page ? `\n${page}` : ""), failed),
  );
}

export function register(program: Command): void {
  const command = define(
    program,
    "init",
    "install the hooks and the MCP server in your coding agents",
    "init",
    "init --agent codex --scope project --guard --yes",
  );
  withTargetOptions(command, { agent: "all that are found", scope: "user" })
    .option("--guard", "turn back, once, a call that is known to fail")
    .option("--no-guard", "turn the guard off again")
    .option("--no-mcp", "install only the hooks")
    .option("--no-learn", "do not learn from your existing history")
    .action(init);
}
