import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, it } from "vitest";
import { withHooks } from "../../../src/features/hooks/install/hook-entries.ts";
import { buildHookCommand } from "../../../src/features/hooks/install/launch.ts";
import { buildHookEntries } from "../../../src/features/hooks/install/targets.ts";
import { BIN } from "../../support/cli.ts";
import { storedRuns, teach } from "./conversation.ts";
import { claudeEnv, confinedEnv, notesIn, requireProgram } from "./real-programs.ts";
import { anthropic, scriptedEndpoint } from "./scripted-endpoint.ts";
import { execute, newUser, type User } from "./user.ts";

const REPOSITORY = join(dirname(BIN), "..");

/** Copies the plugin as Claude Code does, away from any build. Its PATH has only the tools that the script needs. */
function installPlugin(user: User) {
  const [root, tools] = [join(user.home, "Jo's plugin"), join(user.home, "tools")];
  cpSync(join(REPOSITORY, "plugin"), root, { recursive: true });
  mkdirSync(tools);
  for (const name of ["cat", "tr", "grep"])
    writeFileSync(join(tools, name), `#!/bin/sh\nPATH=/usr/bin:/bin exec ${name} "$@"\n`, { mode: 0o755 });
  symlinkSync(process.execPath, join(tools, "node"));
  const env = { ...user.env, PATH: tools, CLAUDE_PROJECT_DIR: user.cwd };
  const script = join(root, "run.sh");
  const run = (mode: string, input = "") => execute("/bin/sh", [script, mode], { cwd: user.cwd, env, input });
  return {
    env,
    script,
    run,
    fire: (hook_event_name: string) => run("hook", JSON.stringify({ hook_event_name, cwd: user.cwd })),
    addCommand: () =>
      writeFileSync(join(tools, "reasoningbank"), `#!/bin/sh\nexec node "${BIN}" "$@"\n`, { mode: 0o755 }),
  };
}

const SILENT = { status: 0, stdout: "", stderr: "" };

describe("the Claude Code plugin", () => {
  it("says once how to install the command, and then runs it", async () => {
    const user = newUser({
      ".claude/settings.json": '{"enabledPlugins": {"reasoningbank@reasoningbank": true}}',
    });
    await teach(user);
    const { env, run, fire, addCommand } = installPlugin(user);
    const advice = expect.stringContaining("npm install --global");
    expect(JSON.parse((await fire("SessionStart")).stdout)).toEqual({ systemMessage: advice });
    expect(await fire("PreToolUse")).toEqual(SILENT);
    expect(await run("mcp")).toMatchObject({ status: 1, stderr: advice });
    expect((await user.command(["doctor"], { env })).stdout).toContain(
      "finds no `reasoningbank` on the PATH",
    );

    addCommand();
    expect((await fire("SessionStart")).stdout).toContain("python3");
    expect((await user.command(["doctor"], { env })).stdout).toContain("its plugin is on");
    expect((await user.command(["uninstall"])).stderr).toContain("claude plugin uninstall reasoningbank@");
  });

  it("gives way to the hooks of init, in either scope and in their Windows form", async () => {
    const allowed = '{"permissions": {"allow": ["Bash(reasoningbank hook claude-code)"]}}';
    const user = newUser({ ".claude/settings.json": allowed });
    await teach(user);
    mkdirSync(join(user.home, "worktree", "api"), { recursive: true });
    writeFileSync(join(user.home, "worktree", ".git"), `gitdir: ${user.cwd}/.git/worktrees/one\n`);
    const { env, fire, addCommand } = installPlugin(user);
    addCommand();
    for (const scope of ["user", "project"]) {
      await user.command(["init", "--agent", "claude-code", "--scope", scope, "--yes"]);
      expect(await fire("SessionStart")).toEqual(SILENT);
      env.CLAUDE_PROJECT_DIR = join(user.home, "worktree", "api");
      expect(await fire("SessionStart")).toEqual(SILENT);
      await user.command(["uninstall"]);
    }
    expect((await fire("SessionStart")).stdout).toContain("python3");

    const command = buildHookCommand(
      { node: "node.exe", entry: "C:\\dist\\bin.cjs", options: [] },
      "claude-code",
      "win32",
    );
    writeFileSync(
      join(user.home, ".claude/settings.json"),
      withHooks("{}", buildHookEntries("claude-code", command, false)),
    );
    expect(await fire("SessionStart")).toEqual(SILENT);
  });

  it("offers the MCP tools only until init has registered them", async () => {
    const user = newUser();
    const { env, script, addCommand } = installPlugin(user);
    addCommand();
    const offersTools = async () => {
      const client = new Client({ name: "test", version: "1" });
      await client.connect(
        new StdioClientTransport({ command: "/bin/sh", args: [script, "mcp"], cwd: user.cwd, env }),
      );
      const tools = client.getServerCapabilities()?.tools;
      await client.close();
      return tools !== undefined;
    };
    expect(await offersTools()).toBe(true);
    await user.command(["init", "--agent", "claude-code", "--yes"]);
    expect(await offersTools()).toBe(false);
  });

  it("passes the real validator, and works once in the real claude, with init or without", {
    timeout: 600_000,
  }, async ({ skip }) => {
    const claude = requireProgram("claude", skip);
    const endpoint = await scriptedEndpoint(anthropic);
    const user = newUser({ "shop/api/index.js": "" });
    await teach(user);
    const env = { ...confinedEnv(user, endpoint.url), ...claudeEnv(endpoint.url) };
    const listed = JSON.parse(readFileSync(join(REPOSITORY, ".claude-plugin/marketplace.json"), "utf8"));
    for (const path of [".", ".claude-plugin/plugin.json", listed.plugins[0].source]) {
      const { status, stdout } = await execute(claude, ["plugin", "validate", "--strict", path], {
        cwd: REPOSITORY,
        env,
      });
      expect(status, stdout).toBe(0);
    }

    const trusted = { projects: { [user.cwd]: { hasTrustDialogAccepted: true } } };
    writeFileSync(join(user.home, ".claude.json"), JSON.stringify(trusted));
    const servers = await execute(claude, ["--plugin-dir", REPOSITORY, "mcp", "list"], {
      cwd: user.cwd,
      env,
    });
    expect(servers.stdout).toMatch(/plugin:reasoningbank.*Connected/);

    const converse = async (task: string, cwd: string) => {
      const requests = endpoint.script(["echo done"]);
      const args = [
        "--plugin-dir",
        REPOSITORY,
        "-p",
        task,
        "--allowedTools",
        "Bash",
        "--permission-mode",
        "default",
      ];
      const { status, stdout, stderr } = await execute(claude, args, { cwd, env });
      expect(status, stdout + stderr).toBe(0);
      await user.settled();
      expect(notesIn(requests.at(-1))).toEqual([expect.stringContaining("python3")]);
    };
    await converse("Rename the products", user.cwd);
    await user.command(["init", "--agent", "claude-code", "--yes", "--no-learn", "--scope", "project"]);
    await converse("Price the products", join(user.cwd, "api"));
    const recorded = (await storedRuns(user)).filter(({ run }) => run.agent === "claude-code");
    expect(recorded.map(({ run }) => run.steps.length)).toEqual([1, 1]);
    expect(user.log()).toBe("");
  });
});
