import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { markInjected } from "../../src/analysis/text/injected.ts";
import { readAgentSettings } from "../../src/features/hooks/install/config-file.ts";
import { findInstalledHooks, withHooks } from "../../src/features/hooks/install/hook-entries.ts";
import { buildHookCommand } from "../../src/features/hooks/install/launch.ts";
import { buildHookEntries } from "../../src/features/hooks/install/targets.ts";
import { AGENTS, type AgentName } from "../../src/transcripts/agents/index.ts";
import type { Fields } from "../../src/transcripts/builder/fields.ts";
import { scratch } from "../support/scratch.ts";

const parse = (agent: AgentName, name: string, payload: Fields = {}) =>
  AGENTS[agent].hooks.events.get(name)?.(payload);

describe("an agent's hook events", () => {
  it.each([
    ["claude-code", "StopFailure", {}],
    ["claude-code", "Stop", { stop_hook_active: true }],
    ["codex", "Interrupt", {}],
    ["gemini", "AfterAgent", { stop_hook_active: true }],
    ["copilot", "agentStop", { stop_hook_active: true }],
    ["pi", "end", {}],
    ["cursor", "stop", { status: "aborted" }],
    ["cursor", "stop", { status: "completed", loop_count: 1 }],
  ] as const)("%s's %s with %j ends a turn that cannot be turned back", (agent, name, payload) => {
    expect(parse(agent, name, payload)).toMatchObject({ kind: "end", canTurnBack: false });
  });

  it("are ignored when Copilot CLI sends them to Claude Code's hooks", () => {
    const { parseSession } = AGENTS["claude-code"].hooks;
    const tool_result = { result_type: "success", text_result_for_llm: "<exited with exit code 1>" };
    expect(parseSession({ session_id: "a", tool_result })).toBeUndefined();
    expect(
      parseSession({ session_id: "a", timestamp: "2026-08-03T10:00:00Z", prompt: "Hi" }),
    ).toBeUndefined();
    const stop = {
      timestamp: "2026-08-03T10:00:00Z",
      transcript_path: "events.jsonl",
      stop_reason: "end_turn",
    };
    expect(parseSession({ session_id: "a", ...stop })).toBeUndefined();
  });

  it("give Cursor's reply, and take context on a prompt only in the builds that pass it on", () => {
    expect(parse("cursor", "afterAgentResponse", { text: "Done." })).toEqual({
      kind: "reply",
      answer: "Done.",
    });
    expect(
      ["2.5.0", "3.7.21", "3.20.17", "4.0.1", "2026.09.10"].map((cursor_version) =>
        parse("cursor", "beforeSubmitPrompt", { cursor_version }),
      ),
    ).toMatchObject([false, false, true, true, false].map((canInjectContext) => ({ canInjectContext })));
  });

  it("tell Gemini CLI's model how to read a command that it will see escaped", () => {
    const sent = (text: string) =>
      JSON.stringify(AGENTS.gemini.hooks.formatReply({ text: markInjected(text) }, "AfterTool"));
    expect(sent("Run `make 2>&1`.")).toMatch(/2>&1.*&gt; as the plain.*<\/reasoningbank>/);
    expect(sent("Run `make`.")).not.toContain("&gt;");
  });
});

it("starts Claude Code's hooks without a shell on Windows, in place of a line for bash", () => {
  const launch = { node: "C:\\Program Files\\nodejs\\node.exe", entry: "C:\\rb\\dist\\bin.cjs", options: [] };
  const install = (text: string, platform: NodeJS.Platform) =>
    withHooks(
      text,
      buildHookEntries("claude-code", buildHookCommand(launch, "claude-code", platform), false),
    );
  const hooks = findInstalledHooks(install(install("{}", "linux"), "win32"));
  const expected = { command: launch.node, args: [launch.entry, "hook", "claude-code"] };
  expect(hooks).toMatchObject(Array(AGENTS["claude-code"].hooks.events.size).fill(expected));
});

it.each([
  ["claude-code", { "remote-settings.json": '{"allowManagedHooksOnly": true}' }, "allowManagedHooksOnly"],
  ["claude-code", { "settings.json": '{"disableAllHooks": true}' }, "disableAllHooks"],
  ["copilot", { "settings.json": '{"disableAllHooks": true}' }, "disableAllHooks"],
  ["codex", { "config.toml": "features.hooks = false" }, "features.hooks"],
] as const)("%s runs no hook with %j", async (agent, files, named) => {
  const userFolder = scratch(files);
  const installed = {
    path: join(userFolder, "hooks.json"),
    userFolder,
    hooks: [],
    readSettings: readAgentSettings,
  };
  expect(await AGENTS[agent].install.explainInactiveHooks?.(installed)).toContain(named);
});

it("says when a repository's .mcp.json hides the server from Copilot CLI", async () => {
  const server = '{"mcpServers": {"reasoningbank": {}}}';
  const explain = (shared: string) => {
    const root = scratch({ ".github/mcp.json": server, ".mcp.json": shared });
    const path = join(root, ".github/hooks/reasoningbank.json");
    const installed = { path, userFolder: root, hooks: [], readSettings: readAgentSettings };
    return AGENTS.copilot.install.explainInactiveHooks?.(installed);
  };
  expect([explain("{}"), explain(server)]).toEqual([expect.stringContaining("lacks the MCP"), undefined]);
});
