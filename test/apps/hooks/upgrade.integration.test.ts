import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { parse as parseToml } from "smol-toml";
import { expect, it } from "vitest";
import { BIN } from "../../support/cli.ts";
import { trustCodexHooks } from "./codex-app.ts";
import { newUser, type User } from "./user.ts";

const read = (user: User, path: string) => JSON.parse(readFileSync(join(user.home, path), "utf8"));

async function diagnose(user: User, agent: string): Promise<string> {
  const { json } = await user.command(["doctor", "--json"]);
  const { status, detail } = json.checks.find(({ name }: { name: string }) => name === agent);
  return `${status}: ${detail}`;
}

it("brings the hooks of 0.1.0 up to date, and keeps what the user changed in them", async () => {
  const command = `${process.execPath} ${BIN} hook claude-code 2>/dev/null || true`;
  const entry = { hooks: [{ type: "command", command, timeout: 30 }] };
  const hooks = { PreToolUse: [entry], PostToolUse: [{ matcher: "Bash", ...entry }] };
  const user = newUser({ ".claude/settings.json": JSON.stringify({ hooks }) });
  expect(await diagnose(user, "claude-code")).toMatch(/^warning.*2 hooks fired.*SubagentStart.*init/);

  await user.command(["init", "--agent", "claude-code", "--yes"]);
  const { PreToolUse, PostToolUse } = read(user, ".claude/settings.json").hooks;
  expect(PostToolUse).toMatchObject([{ matcher: "Bash", hooks: [{ async: true, timeout: 30 }] }]);
  const waitsFor = (tool: string) => new RegExp(PreToolUse[0].matcher).test(tool);
  expect(["Bash", "Edit", "Task", "mcp__db__query", "Read", "Grep", "TodoWrite"].filter(waitsFor)).toEqual([
    "Bash",
    "Edit",
    "Task",
    "mcp__db__query",
  ]);
});

it("adds the hook before a call once something may turn a call back, and keeps it", async () => {
  const user = newUser();
  const init = () => user.command(["init", "--agent", "codex,gemini,pi", "--yes"]);
  const installed = () =>
    [
      read(user, ".codex/hooks.json").hooks.PreToolUse,
      read(user, ".gemini/settings.json").hooks.BeforeTool,
      readFileSync(join(user.home, ".pi/agent/extensions/reasoningbank.js"), "utf8").includes('"call"'),
    ].map(Boolean);
  await init();
  expect(installed()).toEqual([false, false, false]);
  const content = "Never push to main.";
  await user.withBank((bank) =>
    bank.lessons.add({ kind: "rule", key: "rule/main", title: content, content }),
  );
  expect((await user.command(["lessons", "enforce", "rule/main", "--yes"])).stderr).toContain("/hooks");
  expect(installed()).toEqual([true, true, true]);
  await init();
  expect(installed()).toEqual([true, true, true]);
});

it("says which of its hooks Codex does not trust", async () => {
  const user = newUser();
  await user.command(["init", "--agent", "codex", "--yes"]);
  trustCodexHooks(user.home);
  const settings = read(user, ".codex/hooks.json");
  settings.hooks.Stop[0].hooks[0].timeout = 20;
  writeFileSync(join(user.home, ".codex/hooks.json"), JSON.stringify(settings));
  expect(await diagnose(user, "codex")).toMatch(/^warning.*does not run Stop until/);
});

it("lets each agent's MCP server see its project and the bank's variables, beside the user's own", async () => {
  const user = newUser();
  const init = () => user.command(["init", "--agent", "codex,gemini,cursor", "--yes", "--json"]);
  await init();
  const config = join(user.home, ".codex/config.toml");
  writeFileSync(config, readFileSync(config, "utf8").replace("env_vars = [", 'env_vars = [ "MINE",'));
  expect(new Set((await init()).json.changes.map(({ action }: { action: string }) => action))).toEqual(
    new Set(["none"]),
  );
  const env_vars = expect.arrayContaining([
    "MINE",
    "REASONINGBANK_BANK",
    "REASONINGBANK_TOKEN",
    "XDG_DATA_HOME",
  ]);
  expect(parseToml(readFileSync(config, "utf8"))).toMatchObject({
    mcp_servers: { reasoningbank: { env_vars } },
  });
  expect(read(user, ".gemini/settings.json").mcpServers.reasoningbank.env).toHaveProperty(
    "REASONINGBANK_TOKEN",
  );

  const { args } = read(user, ".cursor/mcp.json").mcpServers.reasoningbank;
  const filledIn = args.map((word: string) => word.replace(/^\$\{workspaceFolder\}$/, user.cwd));
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: filledIn, cwd: user.home, env: user.env }),
  );
  await client.callTool({
    name: "remember",
    arguments: { title: "Cents", when: "Storing prices", content: "Use whole cents." },
  });
  await client.close();
  expect(await user.withBank((bank) => bank.lessons.list())).toMatchObject([{ project: user.cwd }]);
});
