// Each agent's documented events and answers.
import { expect } from "vitest";
import type { AgentName } from "../../../src/transcripts/agents/index.ts";

export interface Call {
  id: string;
  command: string;
  output: string;
  exitCode: number;
}

const bash = ({ id, command }: Call) => ({ tool_name: "Bash", tool_input: { command }, tool_use_id: id });

const claudeCode = {
  common: (session: string, cwd: string): object => ({ session_id: session, cwd, transcript_path: null }),
  start: (source = "startup"): object => ({ hook_event_name: "SessionStart", source }),
  prompt: (prompt: string): object => ({ hook_event_name: "UserPromptSubmit", prompt }),
  before: (call: Call): object => ({ hook_event_name: "PreToolUse", ...bash(call) }),
  after: (call: Call): object =>
    call.exitCode === 0
      ? {
          hook_event_name: "PostToolUse",
          ...bash(call),
          tool_response: { stdout: call.output, stderr: "", interrupted: false },
        }
      : {
          hook_event_name: "PostToolUseFailure",
          ...bash(call),
          error: `Exit code ${call.exitCode}\n${call.output}`,
          is_interrupt: false,
        },
  stop: (): object => ({ hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "Done." }),
  close: (): object => ({ hook_event_name: "SessionEnd", reason: "other" }),
  resumes: (reason: unknown): object => ({ decision: "block", reason }),
  says: (hookEventName: string, additionalContext: unknown): object => ({
    hookSpecificOutput: { hookEventName, additionalContext },
  }),
  denies: (permissionDecisionReason: unknown, _toUser?: unknown): object => ({
    hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason },
  }),
};

const codex = {
  ...claudeCode,
  after: (call: Call) => ({ hook_event_name: "PostToolUse", ...bash(call), tool_response: call.output }),
};

const shell = ({ command }: Call) => ({ tool_name: "run_shell_command", tool_input: { command } });
const gemini = {
  ...claudeCode,
  prompt: (prompt: string) => ({ hook_event_name: "BeforeAgent", prompt }),
  before: (call: Call) => ({ hook_event_name: "BeforeTool", ...shell(call) }),
  after: (call: Call) => ({
    hook_event_name: "AfterTool",
    ...shell(call),
    tool_response: {
      llmContent: `Output: ${call.output}\n${call.exitCode ? `Exit Code: ${call.exitCode}\n` : ""}Process Group PGID: 4021`,
    },
  }),
  stop: () => ({ hook_event_name: "AfterAgent", prompt_response: "Done." }),
  resumes: (reason: unknown) => ({ decision: "deny", reason }),
  denies: (reason: unknown) => ({ decision: "deny", reason }),
};

const cursor = {
  common: (session: string, cwd: string) => ({
    conversation_id: session,
    workspace_roots: [cwd],
    cursor_version: "2.5.0",
  }),
  start: () => ({ hook_event_name: "sessionStart" }),
  prompt: (prompt: string) => ({ hook_event_name: "beforeSubmitPrompt", prompt }),
  before: (call: Call) => ({ hook_event_name: "preToolUse", ...bash(call), tool_name: "Shell" }),
  after: (call: Call) => ({
    hook_event_name: "postToolUse",
    ...bash(call),
    tool_name: "Shell",
    tool_output: JSON.stringify({ exitCode: call.exitCode, stdout: call.output }),
  }),
  stop: () => ({ hook_event_name: "stop", status: "completed" }),
  close: () => ({ hook_event_name: "sessionEnd", reason: "completed" }),
  resumes: (followup_message: unknown) => ({ followup_message }),
  says: (_: string, text: unknown) => ({ additional_context: text }),
  denies: (reason: unknown, user_message: unknown = "ReasoningBank: this call has failed here before.") => ({
    permission: "deny",
    agent_message: reason,
    user_message,
  }),
};

let timestamp = 1_798_711_399_159;
const copilotCall = ({ command }: Call) => ({
  timestamp: timestamp++,
  toolName: "bash",
  toolArgs: { command },
});
const copilot = {
  ...claudeCode,
  common: (sessionId: string, cwd: string) => ({ sessionId, cwd }),
  start: () => ({ source: "new", initialPrompt: "Hello" }),
  prompt: (prompt: string) => ({ prompt }),
  before: copilotCall,
  after: (call: Call) => ({
    ...copilotCall(call),
    toolResult: {
      resultType: "success",
      textResultForLlm: `${call.output}\n<shellId: 0 completed with exit code ${call.exitCode}>`,
    },
  }),
  stop: () => ({ stopReason: "end_turn", stop_hook_active: false }),
  close: () => ({ reason: "complete" }),
  says: (_: string, additionalContext: unknown) => ({ additionalContext }),
  denies: (permissionDecisionReason: unknown) => ({ permissionDecision: "deny", permissionDecisionReason }),
};

/** What our plugin sends from inside an agent. `result` gives a call's result in that agent's form. */
const plugin = (result: (call: Call) => object) => ({
  common: claudeCode.common,
  start: () => ({ hook_event_name: "start", source: "resume" }),
  prompt: (prompt: string) => ({ hook_event_name: "prompt", prompt }),
  before: (call: Call) => ({ hook_event_name: "call", ...bash(call), tool_name: "bash" }),
  after: (call: Call) => ({
    hook_event_name: "result",
    ...bash(call),
    tool_name: "bash",
    result: result(call),
  }),
  stop: () => ({ hook_event_name: "end", answer: "Done.", can_turn_back: true }),
  close: () => ({ hook_event_name: "close" }),
  resumes: (text: unknown) => ({ text, deny: "check" }),
  says: (_: string, text: unknown) => ({ text }),
  denies: (text: unknown) => ({ text, deny: expect.stringMatching(/^(guard|check)$/) }),
});

const opencode = plugin(({ output, exitCode }) => ({
  status: "completed",
  output,
  metadata: { exit: exitCode },
}));
const pi = plugin(({ output, exitCode }) => ({
  text: exitCode ? `${output}\n\nCommand exited with code ${exitCode}` : output,
  isError: exitCode !== 0,
}));

export const EVENTS = {
  "claude-code": claudeCode,
  codex,
  gemini,
  cursor,
  copilot,
  opencode,
  pi,
} satisfies Record<AgentName, typeof claudeCode>;
export type Agent = keyof typeof EVENTS;
