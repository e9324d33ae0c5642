import { spawn } from "node:child_process";
import { accessSync, constants, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readStream } from "node:stream/consumers";
import { pluralise } from "../../../analysis/text/format.ts";
import { tryParseJson } from "../../../analysis/text/json.ts";
import type { Context } from "../../../core/context.ts";
import type { DoctorCheck, DoctorCheckRunner } from "../../../core/doctor-check.ts";
import { contextQueueFolder } from "../../../core/record/queue/drain.ts";
import { listDueEvents } from "../../../core/record/queue/due.ts";
import { eventFileTime } from "../../../core/record/queue/files.ts";
import { MAX_WORKER_MS } from "../../../core/record/queue/lock.ts";
import { errorMessage } from "../../../model/error.ts";
import { findRepository } from "../../../settings/repository.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { asFields } from "../../../transcripts/builder/fields.ts";
import { HOOK_TRIAL_VARIABLE } from "../invocation.ts";
import { hookLogPath, readHookErrors } from "../log.ts";
import { readAgentConfig, readAgentSettings } from "./config-file.ts";
import { type InstalledHook, withHooks } from "./hook-entries.ts";
import { listHooksInFile } from "./hooks-file.ts";
import { checkMarketplacePlugins } from "./marketplace-plugin.ts";
import { listInstallTargets } from "./receipts.ts";
import { agentConfigPaths, buildHookEntries, type InstallTarget } from "./targets.ts";
import { hasAgreedCheck } from "./turn-back.ts";

const MAX_ERROR_AGE_MS = 24 * 3_600_000;
const MAX_TRIAL_MS = 20_000;
const REINSTALL = "Run `reasoningbank init` again.";

/** Builds a payload with the fields that every agent's events need. */
function buildTrialPayload(name: string, cwd: string): string {
  const call = {
    tool_name: "Bash",
    tool_input: { command: "true" },
    tool_response: "",
    error: "Exit code 1",
  };
  return JSON.stringify({
    hook_event_name: name,
    session_id: "trial",
    cwd,
    prompt: "Check the hooks",
    ...call,
  });
}

/** Runs a hook's command as its agent would, with an empty PATH. Resolves to the error, if any. */
async function runTrialHook({ event, command, args }: InstalledHook, context: Context, folder: string) {
  const onWindows = process.platform === "win32";
  const [shell, flag] = onWindows ? ["powershell", "-Command"] : ["/bin/sh", "-c"];
  // A hook that the user wrote may name the command without its path.
  const emptyPath = !onWindows && /^'?\//.test(command) && { PATH: "" };
  const env = { ...context.env, ...emptyPath, REASONINGBANK_HOOKS: "on", [HOOK_TRIAL_VARIABLE]: folder };
  const child = spawn(args ? command : shell, args ?? [flag, command], {
    env,
    stdio: ["pipe", "pipe", "ignore"],
    timeout: MAX_TRIAL_MS,
  });
  let fault = "its command gave no answer, so Node or this package has moved";
  child.on("error", (error) => {
    fault = errorMessage(error);
  });
  // A command that cannot start closes the pipe. It is reported below, as giving no answer.
  child.stdin.on("error", () => undefined).end(buildTrialPayload(event, context.cwd));
  const answer = asFields(tryParseJson(await readStream(child.stdout)));
  return answer.handled === event ? undefined : `${event} failed: ${answer.fault ?? fault}`;
}

/** Says how the hooks differ from those that `init` would write now, if they do. */
async function explainOutdatedHooks(
  { agent }: InstallTarget,
  text: string,
  hooks: InstalledHook[],
  context: Context,
) {
  const { settings } = context;
  const turnsBack = settings["hooks.guard"] || settings["hooks.checks"] || (await hasAgreedCheck(context));
  const [{ command, args } = { command: "" }] = hooks;
  const wanted = buildHookEntries(agent, { command, args }, turnsBack);
  const missing = [...wanted.keys()].filter((event) => !hooks.some((hook) => hook.event === event));
  if (missing.length > 0) return `There is none for ${missing.join(", ")}. ${REINSTALL}`;
  if (AGENTS[agent].install.loadPlugin) return undefined;
  const isUniform = hooks.every((hook) => hook.command === command);
  return isUniform && withHooks(text, wanted) !== text
    ? `The agent waits for more of them than it needs to. ${REINSTALL}`
    : undefined;
}

async function checkTarget(target: InstallTarget, context: Context, folder: string): Promise<DoctorCheck[]> {
  const { agent } = target;
  const path = agentConfigPaths(target, context.env).hooks;
  const check = (status: DoctorCheck["status"], detail: string) => [
    { name: agent, status, detail: `${path}: ${detail}` },
  ];
  try {
    const text = readAgentConfig(path)?.text;
    const hooks = listHooksInFile(agent, text);
    if (!text || hooks.length === 0) return [];
    for (const hook of hooks) {
      const fault = await runTrialHook(hook, context, folder);
      if (fault) return check("failed", `${fault.replace(/\.$/, "")}. ${REINSTALL}`);
    }
    const answered = `${pluralise(hooks.length, "hook")} fired and answered`;
    const { install, userFolder } = AGENTS[agent];
    const installed = { path, hooks, userFolder: userFolder(context.env), readSettings: readAgentSettings };
    const caveats = [
      await explainOutdatedHooks(target, text, hooks, context),
      await install.explainInactiveHooks?.(installed),
    ];
    const caveat = caveats.filter(Boolean).join(" ");
    return caveat ? check("warning", `${answered}. ${caveat}`) : check("ok", answered);
  } catch (error) {
    return check("warning", `its hooks cannot be read: ${errorMessage(error)}`);
  }
}

function checkQueueAndLog(context: Context): DoctorCheck[] {
  const checks: DoctorCheck[] = [];
  const warn = (name: string, detail: string) => checks.push({ name, status: "warning", detail });
  if (!context.settings["hooks.enabled"]) warn("hooks", "paused: `reasoningbank resume` turns them on");
  const queue = contextQueueFolder(context);
  try {
    if (existsSync(queue)) accessSync(queue, constants.W_OK);
    const late = listDueEvents(queue).filter((name) => Date.now() - eventFileTime(name) > MAX_WORKER_MS);
    if (late.length > 0)
      warn("queue", `${pluralise(late.length, "event")} in ${queue} will be learned after the next turn`);
  } catch (error) {
    checks.push({
      name: "queue",
      status: "failed",
      detail: `nothing can be recorded: ${errorMessage(error)}`,
    });
  }
  const errors = readHookErrors(context.env, Date.now() - MAX_ERROR_AGE_MS);
  if (errors.length > 0)
    warn(
      "hook log",
      `${pluralise(errors.length, "fault")} in the last day, in ${hookLogPath(context.env)}. The latest: ${errors.at(-1)}`,
    );
  return checks;
}

/** Runs every installed hook without recording anything, and checks the queue and the hook log. */
export const checkHooks: DoctorCheckRunner = async (context) => {
  const { env, cwd } = context;
  const folder = mkdtempSync(join(tmpdir(), "reasoningbank-trial-"));
  // Keyed by path, since in the home folder the project's files are the user's files.
  const targets = new Map(
    listInstallTargets(env, findRepository(cwd)?.root ?? cwd).map((target) => [
      agentConfigPaths(target, env).hooks,
      target,
    ]),
  );
  try {
    const checks = (
      await Promise.all([...targets.values()].map((target) => checkTarget(target, context, folder)))
    ).flat();
    checks.push(...checkMarketplacePlugins(context, checks));
    if (checks.length === 0)
      checks.push({ name: "hooks", status: "ok", detail: "none installed: `reasoningbank init` adds them" });
    return [...checks, ...checkQueueAndLog(context)];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
};
