import { join } from "node:path";
import { INJECTED_CLOSE, INJECTED_OPEN } from "../../analysis/text/injected.ts";
import { asText } from "../../analysis/text/json.ts";
import type { HookEvent } from "../../model/hook-event.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, asString, contentText, type Fields } from "../builder/fields.ts";
import { parseGeminiResult } from "../gemini/results.ts";
import type { AgentDescriptor, HookProtocol } from "./descriptor.ts";
import { parseSessionEnd, parseSessionStart, parseToolCall, toolResultParser } from "./payloads.ts";

function parseResult(payload: Fields): CallResult {
  const { llmContent, error } = asFields(payload.tool_response);
  const failure = error ? (asString(asFields(error).message) ?? contentText(error)) : undefined;
  return parseGeminiResult(asText(payload.tool_name), contentText(llmContent), failure);
}

/** Without a terminal, Gemini CLI prepends the SessionStart hooks' output to the user's prompt. */
function parsePrompt({ prompt }: Fields): string {
  const text = contentText(prompt);
  return text.startsWith("<hook_context>") ? (text.split("</hook_context>").at(-1) ?? "") : text;
}

const parseStop = (payload: Fields): HookEvent => ({
  kind: "end",
  answer: asString(payload.prompt_response),
  canTurnBack: payload.stop_hook_active !== true,
});

/**
 * Gemini CLI escapes the angle brackets of added context. A sign that only looks like one would break a command
 * unseen, so a text that has any says how to read them.
 */
function explainEscapes(text: string): string {
  if (!/[<>]/.test(text.replaceAll(INJECTED_OPEN, "").replaceAll(INJECTED_CLOSE, ""))) return text;
  const end = text.lastIndexOf(INJECTED_CLOSE);
  return `${text.slice(0, end)}In a command, type &lt; and &gt; as the plain less-than and greater-than signs.\n${text.slice(end)}`;
}

const hooks: HookProtocol = {
  events: new Map([
    ["SessionStart", parseSessionStart],
    ["BeforeAgent", (payload) => ({ kind: "prompt", text: parsePrompt(payload), canInjectContext: true })],
    ["BeforeTool", (payload) => ({ kind: "call", step: parseToolCall(payload), canInjectContext: false })],
    ["AfterTool", toolResultParser(parseResult)],
    ["AfterAgent", parseStop],
    ["SessionEnd", parseSessionEnd],
  ]),
  callEvent: "BeforeTool",
  quietTools: [
    ...["read_file", "read_many_files", "list_directory", "glob", "grep_search", "search_file_content"],
    ...["write_todos", "update_topic"],
  ],

  parseSession: (payload) => ({
    session: asString(payload.session_id),
    cwd: asString(payload.cwd),
    transcript: asString(payload.transcript_path),
  }),

  formatReply: ({ text, deny }, hookEventName) =>
    deny
      ? { decision: "deny", reason: text }
      : { hookSpecificOutput: { hookEventName, additionalContext: explainEscapes(text) } },
};

const DAYS_BY_UNIT: Record<string, number> = { h: 1 / 24, d: 1, w: 7, m: 30 };

/** Gemini CLI deletes nothing when it cannot parse the age. */
function retentionDays({ general }: Fields): number | undefined {
  const { enabled = true, maxAge = "30d" } = asFields(asFields(general).sessionRetention);
  const [, count, unit = ""] = /^(\d{1,9})([hdwm])$/.exec(asText(maxAge)) ?? [];
  return enabled && count ? Number(count) * (DAYS_BY_UNIT[unit] ?? 1) : undefined;
}

function pathsIn(folder: string) {
  const settings = join(folder, "settings.json");
  return { hooks: settings, mcp: settings };
}

export const geminiAgent: AgentDescriptor = {
  title: "Gemini CLI",
  programs: ["gemini"],
  instructionFiles: ["GEMINI.md"],
  userInstructionFiles: ["GEMINI.md"],
  importsInstructions: true,
  userFolder: (env) => join(env.GEMINI_CLI_HOME || homeFolder(env), ".gemini"),
  history: {
    // In its sandbox on macOS, it may write only to the cache.
    folders: (userFolder) => [join(userFolder, "tmp"), join(userFolder, "..", ".cache", ".gemini", "tmp")],
    hidesFolder: true,
    patterns: ["*/chats"],
    loadFormat: async () => (await import("../gemini/chat.ts")).geminiFormat,
  },
  retention: { setting: "general.sessionRetention.maxAge", days: retentionDays },
  hooks,
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".gemini")),
    hookEntry: ({ matcher, command, timeout }) => ({
      matcher,
      hooks: [{ name: "reasoningbank", type: "command", command, timeout: timeout && timeout * 1000 }],
    }),
    // It withholds the variables that are named like secrets, unless the entry asks for them.
    mcpEntry: (args, variables) => ({
      args,
      env: Object.fromEntries(
        variables
          .filter((name) => /_(?:KEY|TOKEN|BANK|URL)$/.test(name))
          .map((name) => [name, `\${${name}:-}`]),
      ),
    }),
    explainInactiveHooks: ({ path, readSettings }) =>
      asFields(readSettings(path).hooksConfig).enabled === false
        ? "hooksConfig.enabled is false there, so none runs."
        : undefined,
  },
};
