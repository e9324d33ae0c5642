import { claudeCodeAgent } from "./claude-code.ts";
import { codexAgent } from "./codex.ts";
import { copilotAgent } from "./copilot.ts";
import { cursorAgent } from "./cursor.ts";
import { geminiAgent } from "./gemini.ts";
import { openCodeAgent } from "./opencode.ts";
import { piAgent } from "./pi.ts";

/** The supported coding agents. A key is the name in `hook AGENT` and `--agent`, and is stored with runs. */
export const AGENTS = {
  "claude-code": claudeCodeAgent,
  codex: codexAgent,
  gemini: geminiAgent,
  cursor: cursorAgent,
  copilot: copilotAgent,
  opencode: openCodeAgent,
  pi: piAgent,
};

export type AgentName = keyof typeof AGENTS;
export const AGENT_NAMES = Object.keys(AGENTS) as AgentName[];

export function isAgentName(name: string): name is AgentName {
  return Object.hasOwn(AGENTS, name);
}
