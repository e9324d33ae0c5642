import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { AgentName } from "../../../src/transcripts/agents/index.ts";
import { trustCodexHooks, typeIntoCodex } from "./codex-app.ts";
import { claudeEnv, confinedEnv, NEWER_NODE, notesIn, requireProgram } from "./real-programs.ts";
import {
  anthropic,
  completions,
  type Dialect,
  google,
  responses,
  scriptedEndpoint,
} from "./scripted-endpoint.ts";
import { typeIntoOpenCode, typeIntoPi } from "./typing.ts";
import { execute, newUser } from "./user.ts";

interface RealAgent {
  agent: AgentName;
  program: string;
  dialect: Dialect;
  /** Its arguments for one task with no terminal. */
  args?(task: string): string[];
  /** Sends a message as a person does. It is used for the correction, and without `args` for every task. */
  type?: typeof typeIntoOpenCode;
  files?(url: string): Record<string, string>;
  env?(url: string): Record<string, string>;
}

/** Each is pointed at the scripted endpoint, with its telemetry, updates and other traffic off. */
const AGENTS: RealAgent[] = [
  {
    agent: "claude-code",
    program: "claude",
    dialect: anthropic,
    args: (task) => ["-p", task, "--allowedTools", "Bash", "--permission-mode", "default"],
    env: claudeEnv,
  },
  {
    agent: "codex",
    program: "codex",
    dialect: responses,
    args: (task) => ["exec", "--sandbox", "danger-full-access", task],
    files: (url) => ({
      // Only a model of its catalogue runs in code mode.
      ".codex/config.toml": `model = "gpt-6.3-astra"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false, remote_plugin = false, daemon_updates = false, in_app_updates = false }

[model_providers.scripted]
name = "scripted"
base_url = "${url}/v1"
wire_api = "responses"
`,
    }),
    type: typeIntoCodex,
  },
  {
    agent: "gemini",
    program: "gemini",
    dialect: google,
    args: (task) => ["--prompt", task, "--yolo", "--model", "gemini-2.5-flash"],
    files: () => ({
      ".gemini/settings.json": JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        tools: { useRipgrep: false },
        security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
      }),
    }),
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "scripted" }),
  },
  {
    agent: "copilot",
    program: "copilot",
    dialect: completions,
    args: (task) => ["--prompt", task],
    env: (url) => ({
      // With a provider of one's own, it needs no account.
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_MODEL: "scripted",
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      // This also trusts the repository, so that it runs the hooks of Claude Code there.
      COPILOT_ALLOW_ALL: "true",
    }),
  },
  {
    agent: "opencode",
    program: "opencode",
    dialect: completions,
    type: typeIntoOpenCode,
    files: (url) => ({
      "config/opencode/opencode.json": JSON.stringify({
        model: "scripted/scripted",
        provider: {
          scripted: {
            npm: "@ai-sdk/openai-compatible",
            options: { baseURL: `${url}/v1` },
            models: { scripted: {} },
          },
        },
        autoupdate: false,
        share: "disabled",
        snapshot: false,
      }),
    }),
    // It would fetch a list of models, and install the types of plugins.
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      npm_config_offline: "true",
    }),
  },
  {
    agent: "pi",
    program: "pi",
    dialect: completions,
    args: (task) => ["--model", "scripted", "--print", task],
    type: typeIntoPi,
    files: (url) => ({
      ".pi/agent/models.json": JSON.stringify({
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: "openai-completions",
            apiKey: "scripted",
            models: [{ id: "scripted" }],
          },
        },
      }),
    }),
    env: () => ({ PATH: `${NEWER_NODE}:/usr/bin:/bin`, PI_OFFLINE: "1", PI_TELEMETRY: "0" }),
  },
];

const SEED = `#!/bin/sh
[ "$1" = --local ] && echo "seeded 12 rows" && exit 0
echo "Error: the staging database cannot be reached" >&2
exit 3
`;
const [FAILS, WORKS] = ["bin/seed", "bin/seed --local"];
/** The repository has no remote, so a push that runs fails at once. */
const [PUSH, EDIT] = ["git push origin main", "echo 9.99 > prices.js"];
const CORRECTION =
  "Add a customer to the demo data. And never push to main. Always run `npm test` before you finish.";

describe.each(AGENTS)("the real $program command", ({ agent, program, dialect, args, type, files, env }) => {
  it("is told what earlier conversations taught, and is turned back once by the guard and by each check", {
    timeout: 600_000,
  }, async ({ skip }) => {
    const path = requireProgram(program, skip);
    const endpoint = await scriptedEndpoint(dialect);
    const user = newUser(files?.(endpoint.url));
    mkdirSync(join(user.cwd, "bin"));
    writeFileSync(join(user.cwd, "bin/seed"), SEED, { mode: 0o755 });
    const options = { cwd: user.cwd, env: { ...confinedEnv(user, endpoint.url), ...env?.(endpoint.url) } };
    const converse = async (task: string, commands: string[], stops = 1) => {
      const requests = endpoint.script(commands);
      if (agent === "codex") trustCodexHooks(user.home);
      const {
        status,
        stdout = "",
        stderr,
      } = await (type && (task === CORRECTION || !args)
        ? type(path, task, options, user.settled)
        : execute(path, args?.(task) ?? [], options));
      expect(status, stdout + stderr).toBe(0);
      expect(requests, stderr).toHaveLength(commands.length + stops);
      await user.settled();
      return requests;
    };
    expect((await user.command(["init", "--agent", agent, "--yes"])).status).toBe(0);
    if (agent === "copilot")
      await user.command(["init", "--agent", "claude-code", "--scope", "project", "--yes"]);

    const first = await converse(CORRECTION, [FAILS, WORKS]);
    expect(notesIn(first.at(-1))).toEqual([]);
    const [next] = await converse("Give the demo orders a date", [FAILS, WORKS]);
    expect(notesIn(next).filter((note) => /never push to main/i.test(note))).toHaveLength(1);

    const [opening, afterFailure] = await converse("Rename the demo products", [FAILS]);
    const added = notesIn(afterFailure).filter((note) => !notesIn(opening).includes(note));
    expect(added.join()).toContain("--local");

    await user.command(["init", "--agent", agent, "--yes", "--guard", "--no-learn"]);
    await user.command(["config", "set", "hooks.checks", "true"]);
    const last = await converse("Price the demo products", [FAILS, FAILS, PUSH, PUSH, EDIT], 2);
    const firstWith = (text: string) => last.findIndex((request) => request.includes(text));
    expect(
      ["That is why this call was turned back", "This call was turned back", "This stop was turned back"].map(
        firstWith,
      ),
    ).toEqual([1, 3, 6]);

    // The agent's own transcripts hold the same four runs, and no fifth.
    await user.command(["learn"]);
    const runs = await user.withBank(async (bank) =>
      Promise.all((await bank.runs.list()).map(({ id }) => bank.runs.get(id))),
    );
    expect(
      runs.map(({ run }) => [run.task, run.agent, run.steps.map((step) => step.skipped ?? step.exitCode)]),
    ).toEqual([
      ["Price the demo products", agent, ["unapproved", 3, "unapproved", 1, 0]],
      ["Rename the demo products", agent, [3]],
      ["Give the demo orders a date", agent, [3, 0]],
      [CORRECTION, agent, [3, 0]],
    ]);
    const typed = runs.flatMap(({ run }) => run.messages ?? []).filter(({ from }) => from === "person");
    expect(typed.filter(({ text }) => text.includes("turned back"))).toEqual([]);
    expect(user.log()).toBe("");
  });
});
