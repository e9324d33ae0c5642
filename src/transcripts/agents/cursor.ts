import { join } from "node:path";
import { asText } from "../../analysis/text/json.ts";
import type { HookEvent, HookReply } from "../../model/hook-event.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asString, contentText, type Fields } from "../builder/fields.ts";
import { parseFailedResult, parseToolResult } from "../builder/tool-result.ts";
import type { AgentDescriptor, HookProtocol } from "./descriptor.ts";
import { parseSessionEnd, parseSessionStart, parseToolCall, toolResultParser } from "./payloads.ts";

const parseSuccess = (payload: Fields) =>
  parseToolResult(asText(payload.tool_name), contentText(payload.tool_output));

function parseFailure(payload: Fields): CallResult {
  if (payload.is_interrupt === true) return { skipped: "cancelled" };
  if (payload.failure_type === "permission_denied") return { skipped: "unapproved" };
  return parseFailedResult(asText(payload.tool_name), contentText(payload.error_message));
}

/** Context on a prompt is undocumented. 3.20 is the first editor that is reported to pass it on; the CLI's version is a date. */
function parsePrompt({ prompt, cursor_version: version }: Fields): HookEvent {
  const [major = 0, minor = 0] = asText(version).split(".").map(Number);
  const canInjectContext = major < 2000 && (major > 3 || (major === 3 && minor >= 20));
  return { kind: "prompt", text: contentText(prompt), canInjectContext };
}

const USER_MESSAGES = {
  guard: "ReasoningBank: this call has failed here before.",
  check: "ReasoningBank: this call breaks a rule that you asked to have checked.",
};

function formatReply({ text, deny }: HookReply, eventName: string): unknown {
  if (!deny)
    return { ...(eventName === "beforeSubmitPrompt" && { continue: true }), additional_context: text };
  return eventName === "stop"
    ? { followup_message: text }
    : { permission: "deny", agent_message: text, user_message: USER_MESSAGES[deny] };
}

const hooks: HookProtocol = {
  events: new Map([
    ["sessionStart", parseSessionStart],
    ["beforeSubmitPrompt", parsePrompt],
    ["preToolUse", (payload) => ({ kind: "call", step: parseToolCall(payload), canInjectContext: false })],
    ["postToolUse", toolResultParser(parseSuccess)],
    ["postToolUseFailure", toolResultParser(parseFailure)],
    ["afterAgentResponse", (payload) => ({ kind: "reply", answer: asString(payload.text) })],
    [
      "stop",
      ({ status, loop_count }) => ({ kind: "end", canTurnBack: status === "completed" && !loop_count }),
    ],
    ["sessionEnd", parseSessionEnd],
  ]),
  callEvent: "preToolUse",
  quietTools: ["Read", "Grep", "Glob"],

  parseSession(payload) {
    const [root] = Array.isArray(payload.workspace_roots) ? payload.workspace_roots : [];
    return {
      session: asString(payload.conversation_id) ?? asString(payload.session_id),
      // On Windows a root is the path of a URL: /c:/work.
      cwd: asString(root)?.replace(/^\/(?=[a-z]:\/)/i, "") ?? asString(payload.cwd),
      model: asString(payload.model),
      transcript: asString(payload.transcript_path),
    };
  },

  formatReply,
};

const pathsIn = (folder: string) => ({ hooks: join(folder, "hooks.json"), mcp: join(folder, "mcp.json") });

export const cursorAgent: AgentDescriptor = {
  title: "Cursor",
  programs: ["cursor", "cursor-agent"],
  instructionFiles: ["AGENTS.md", ".cursorrules", ".cursor/rules/"],
  userFolder: (env) => join(homeFolder(env), ".cursor"),
  history: {
    folders: (userFolder, env) => [join(env.CURSOR_DATA_DIR || userFolder, "projects")],
    hidesFolder: true,
    patterns: ["*/agent-transcripts"],
    loadFormat: async () => (await import("../cursor/transcript.ts")).cursorFormat,
  },
  hooks,
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".cursor")),
    hookEntry: ({ command, timeout, matcher }) => ({ command, timeout, matcher }),
    hooksFileVersion: 1,
    // It starts a server in the home folder, and fills this in.
    // biome-ignore lint/suspicious/noTemplateCurlyInString: Cursor's own syntax
    mcpEntry: (args) => ({ args: [...args, "--folder", "${workspaceFolder}"] }),
  },
};
