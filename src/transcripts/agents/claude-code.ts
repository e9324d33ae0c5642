import { dirname, join } from "node:path";
import { asText } from "../../analysis/text/json.ts";
import type { HookEvent, HookReply } from "../../model/hook-event.ts";
import type { MessageKind } from "../../model/message.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, asNumber, asString, contentText, type Fields } from "../builder/fields.ts";
import { parseFailedResult } from "../builder/tool-result.ts";
import type { AgentDescriptor, HookProtocol, InstalledHooks } from "./descriptor.ts";
import {
  parseBrokenOff,
  parseSessionEnd,
  parseSessionStart,
  parseToolCall,
  toolResultParser,
} from "./payloads.ts";

function parseSuccess({ tool_response: response }: Fields): CallResult {
  const { stdout, stderr, interrupted, backgroundTaskId, returnCodeInterpretation } = asFields(response);
  if (typeof stdout !== "string") return { output: contentText(response) };
  if (interrupted === true) return { skipped: "cancelled" };
  // Any other status fires PostToolUseFailure, unless it has an explanation such as grep's "no matches".
  const exitCode = returnCodeInterpretation ? undefined : 0;
  const output = [stdout, stderr].filter(asString).join("\n");
  return backgroundTaskId ? { output, pending: true } : { output, exitCode };
}

function parseFailure(payload: Fields): CallResult {
  if (payload.is_interrupt === true) return { skipped: "cancelled" };
  const error = contentText(payload.error).replace(/^Command exited with non-zero status code/, "Exit code");
  return parseFailedResult(asText(payload.tool_name), error);
}

/** The values of a prompt's `source`, other than `user`. */
const KIND_BY_SOURCE = new Map<unknown, MessageKind>([
  ["sdk", "prompt"],
  ["system", "notification"],
  ["poll_event", "notification"],
  ["loop_wakeup", "schedule"],
  ["schedule_wakeup", "schedule"],
]);

const parsePrompt = ({ prompt, source = "user" }: Fields): HookEvent => ({
  kind: "prompt",
  text: contentText(prompt),
  canInjectContext: true,
  sentAs: source === "user" || source === null ? undefined : (KIND_BY_SOURCE.get(source) ?? "notification"),
});

const parseStop = (payload: Fields): HookEvent => ({
  kind: "end",
  answer: asString(payload.last_assistant_message),
  canTurnBack: payload.stop_hook_active !== true,
});

/** The event fires again whenever a subagent is resumed. A fork inherits its parent's context. */
const parseSubagentStart = ({ agent_type: type }: Fields): HookEvent => ({
  kind: "start",
  source: type === "fork" ? "fork" : "resume",
  subagentType: asString(type) ?? "",
});

/** Cursor and Copilot CLI run Claude Code's hooks too, with results and replies of another shape. */
function isFromOtherAgent(payload: Fields): boolean {
  const { cursor_version, tool_result, timestamp, transcript_path, stop_reason } = payload;
  // Copilot stamps every event, and names a transcript only at a stop.
  const isCopilot = timestamp !== undefined && (transcript_path === undefined || stop_reason !== undefined);
  return cursor_version !== undefined || tool_result !== undefined || isCopilot;
}

function formatReply({ text, deny }: HookReply, hookEventName: string): unknown {
  if (!deny) return { hookSpecificOutput: { hookEventName, additionalContext: text } };
  return hookEventName === "PreToolUse"
    ? { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: text } }
    : { decision: "block", reason: text };
}

const hooks: HookProtocol = {
  events: new Map([
    ["SessionStart", parseSessionStart],
    ["UserPromptSubmit", parsePrompt],
    ["PreToolUse", (payload) => ({ kind: "call", step: parseToolCall(payload), canInjectContext: true })],
    ["PostToolUse", toolResultParser(parseSuccess)],
    ["PostToolUseFailure", toolResultParser(parseFailure)],
    ["Stop", parseStop],
    ["StopFailure", parseBrokenOff],
    ["SubagentStart", parseSubagentStart],
    ["SubagentStop", parseStop],
    ["SessionEnd", parseSessionEnd],
  ]),
  callEvent: "PreToolUse",
  backgroundEvent: "PostToolUse",
  quietTools: [
    ...["Read", "Grep", "Glob", "LS", "LSP", "ToolSearch", "TodoWrite", "SendMessage"],
    ...["TaskCreate", "TaskUpdate", "TaskGet", "TaskList", "TaskOutput", "BashOutput"],
  ],

  parseSession(payload) {
    if (isFromOtherAgent(payload)) return undefined;
    return {
      session: asString(payload.session_id),
      subagent: asString(payload.agent_id),
      cwd: asString(payload.cwd),
      model: asString(payload.model),
      transcript: asString(payload.agent_transcript_path) ?? asString(payload.transcript_path),
    };
  },

  formatReply,
};

/** Where an administrator's settings are, on the systems that do not use /etc. */
const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:\\Program Files\\ClaudeCode",
};

function explainInactiveHooks({ path, userFolder, readSettings }: InstalledHooks): string | undefined {
  const managed = [
    join(MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code", "managed-settings.json"),
    // Its copy of an organisation's settings.
    join(userFolder, "remote-settings.json"),
  ];
  const restricting = managed.find((file) => readSettings(file).allowManagedHooksOnly === true);
  if (restricting)
    return `allowManagedHooksOnly is set in ${restricting}, so none runs. Ask its administrator.`;
  // The first file that sets it decides.
  const deciding = [...managed, path, join(userFolder, "settings.json")].find(
    (file) => readSettings(file).disableAllHooks !== undefined,
  );
  return deciding && readSettings(deciding).disableAllHooks === true
    ? `disableAllHooks is set in ${deciding}, so none runs.`
    : undefined;
}

function findMarketplacePlugin({ enabledPlugins }: Fields): string | undefined {
  const plugins = Object.entries(asFields(enabledPlugins));
  const [name] = plugins.find(([name, isOn]) => name.startsWith("reasoningbank@") && isOn === true) ?? [];
  return name && `claude plugin uninstall ${name}`;
}

export const claudeCodeAgent: AgentDescriptor = {
  title: "Claude Code",
  aliases: ["claude"],
  programs: ["claude"],
  instructionFiles: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/"],
  userInstructionFiles: ["CLAUDE.md", "rules/"],
  importsInstructions: true,
  userFolder: (env) => env.CLAUDE_CONFIG_DIR || join(homeFolder(env), ".claude"),
  llm: "claude-code",
  history: {
    folders: (userFolder) => [join(userFolder, "projects")],
    memoryFolder: (transcript) => join(dirname(transcript), "memory"),
    loadFormat: async () => (await import("../claude-code.ts")).claudeCodeFormat,
  },
  retention: { setting: "cleanupPeriodDays", days: (settings) => asNumber(settings.cleanupPeriodDays) ?? 30 },
  hooks,
  install: {
    userPaths: (userFolder, env) => ({
      hooks: join(userFolder, "settings.json"),
      mcp: join(env.CLAUDE_CONFIG_DIR || homeFolder(env), ".claude.json"),
    }),
    projectPaths: (root) => ({
      hooks: join(root, ".claude", "settings.local.json"),
      mcp: join(root, ".mcp.json"),
    }),
    hookEntry: ({ matcher, ...hook }) => ({ matcher, hooks: [{ type: "command", ...hook }] }),
    takesHookArgs: true,
    findMarketplacePlugin,
    explainInactiveHooks,
  },
};
