import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { quickHash } from "../../analysis/text/digest.ts";
import { asText } from "../../analysis/text/json.ts";
import type { HookEvent, HookReply } from "../../model/hook-event.ts";
import { homeFolder } from "../../settings/folders.ts";
import { asFields, asString, contentText, type Fields } from "../builder/fields.ts";
import { parseCopilotResult, withoutGuidance } from "../copilot/results.ts";
import type { AgentDescriptor, HookProtocol, InstalledHooks } from "./descriptor.ts";
import { parseSessionEnd, parseToolCall, toolResultParser } from "./payloads.ts";

const parseSuccess = ({ tool_name, toolResult }: Fields) =>
  parseCopilotResult(
    asText(tool_name),
    withoutGuidance(contentText(asFields(toolResult).textResultForLlm)),
    false,
  );

const parseFailure = ({ tool_name, error }: Fields) =>
  parseCopilotResult(asText(tool_name), contentText(error), true);

/** Hooks are given no call's id. This one is the same for a hook that is installed in two files. */
const withCall = (payload: Fields): Fields => ({
  ...payload,
  tool_name: payload.toolName,
  tool_input: payload.toolArgs,
  tool_use_id: `${asText(payload.timestamp)}-${quickHash(asText([payload.toolName, payload.toolArgs])).toString(36)}`,
});

/** Every conversation has an id of its own, so one that has not been briefed is new. */
const parseStart = ({ agent_type, agentName }: Fields): HookEvent => ({
  kind: "start",
  source: "resume",
  subagentType: asString(agent_type ?? agentName),
});

/**
 * Only the events with VS Code's names say which they are, and those rename the tools. So Copilot's own are used,
 * and each is known by the first of these fields that it has.
 */
const EVENT_BY_FIELD = Object.entries({
  toolResult: "postToolUse",
  error: "postToolUseFailure",
  toolName: "preToolUse",
  stopReason: "agentStop",
  agentName: "subagentStart",
  prompt: "userPromptSubmitted",
  source: "sessionStart",
});

function formatReply({ text, deny }: HookReply, eventName: string): unknown {
  if (!deny) return { additionalContext: text };
  return eventName === "preToolUse"
    ? { permissionDecision: "deny", permissionDecisionReason: text }
    : { decision: "block", reason: text };
}

const hooks: HookProtocol = {
  events: new Map<string, (payload: Fields) => HookEvent>([
    ["sessionStart", parseStart],
    [
      "userPromptSubmitted",
      ({ prompt }) => ({ kind: "prompt", text: contentText(prompt), canInjectContext: true }),
    ],
    [
      "preToolUse",
      (payload) => ({ kind: "call", step: parseToolCall(withCall(payload)), canInjectContext: false }),
    ],
    ["postToolUse", (payload) => toolResultParser(parseSuccess)(withCall(payload))],
    ["postToolUseFailure", (payload) => toolResultParser(parseFailure)(withCall(payload))],
    ["agentStop", ({ stop_hook_active }) => ({ kind: "end", canTurnBack: stop_hook_active !== true })],
    ["subagentStart", parseStart],
    ["sessionEnd", parseSessionEnd],
  ]),
  nameEvent: (payload) =>
    payload.reason === undefined ? EVENT_BY_FIELD.find(([field]) => field in payload)?.[1] : "sessionEnd",
  callEvent: "preToolUse",
  quietTools: [
    ...["view", "grep", "rg", "glob", "lsp", "report_intent", "update_todo", "sql"],
    ...["read_bash", "list_bash", "read_powershell", "list_powershell", "read_agent", "list_agents"],
  ],

  parseSession: (payload) => ({
    session: asString(payload.parentAgentId ?? payload.sessionId),
    subagent: asString(payload.agentId ?? payload.agent_id),
    cwd: asString(payload.cwd),
    transcript: asString(payload.transcriptPath),
  }),

  formatReply,
};

function explainInactiveHooks({ path, userFolder, readSettings }: InstalledHooks): string | undefined {
  const settings = ["settings.local.json", "settings.json"].map((name) =>
    join(dirname(path), "..", "copilot", name),
  );
  const files = [path, ...settings, join(userFolder, "settings.json"), join(userFolder, "config.json")];
  const disabling = files.find((file) => readSettings(file).disableAllHooks === true);
  if (disabling) return `disableAllHooks is set in ${disabling}, so none runs.`;
  const [own, shared] = [join(dirname(path), "..", "mcp.json"), join(dirname(path), "..", "..", ".mcp.json")];
  const hasServer = (file: string) => "reasoningbank" in asFields(readSettings(file).mcpServers);
  return hasServer(own) && existsSync(shared) && !hasServer(shared)
    ? `Copilot CLI reads ${shared} in place of ${own}, so it lacks the MCP server. Copy that entry there.`
    : undefined;
}

const pathsIn = (folder: string, mcp: string) => ({
  hooks: join(folder, "hooks", "reasoningbank.json"),
  mcp: join(folder, mcp),
});

export const copilotAgent: AgentDescriptor = {
  title: "Copilot CLI",
  programs: ["copilot"],
  instructionFiles: ["AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md"],
  userInstructionFiles: ["copilot-instructions.md"],
  importsInstructions: true,
  userFolder: (env) => env.COPILOT_HOME || join(homeFolder(env), ".copilot"),
  history: {
    folders: (userFolder) => [join(userFolder, "session-state")],
    // Older versions keep a file for each conversation, and newer ones a folder with the agent's own files too.
    patterns: ["*.jsonl", "*/events.jsonl"],
    loadFormat: async () => (await import("../copilot/events.ts")).copilotFormat,
  },
  hooks,
  install: {
    userPaths: (userFolder) => pathsIn(userFolder, "mcp-config.json"),
    // It reads .mcp.json too, but that entry is Claude Code's to remove.
    projectPaths: (root) => pathsIn(join(root, ".github"), "mcp.json"),
    hookEntry: ({ command, timeout }) => ({ type: "command", command, timeoutSec: timeout }),
    hooksFileVersion: 1,
    projectNote: "Copilot CLI loads a project's hooks only once you trust its folder.",
    explainInactiveHooks,
  },
};
