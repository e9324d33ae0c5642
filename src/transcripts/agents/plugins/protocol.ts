// An agent with no hooks of its own loads a plugin, which sends these events to the same hook process.
import type { HookEvent } from "../../../model/hook-event.ts";
import { MESSAGE_KINDS } from "../../../model/message.ts";
import type { CallResult } from "../../builder/draft.ts";
import { asString, contentText, type Fields } from "../../builder/fields.ts";
import type { HookProtocol } from "../descriptor.ts";
import { parseSessionEnd, parseSessionStart, parseToolCall, toolResultParser } from "../payloads.ts";

const parsePrompt = ({ prompt, sent_as }: Fields): HookEvent => ({
  kind: "prompt",
  text: contentText(prompt),
  canInjectContext: true,
  sentAs: MESSAGE_KINDS.program.find((kind) => kind === sent_as),
});

const parseEnd = ({ answer, can_turn_back }: Fields): HookEvent => ({
  kind: "end",
  answer: asString(answer),
  canTurnBack: can_turn_back === true,
});

/** `parseResult` reads the agent's own result, which its plugin passes on as `result`. */
export function pluginProtocol(
  parseResult: (payload: Fields) => CallResult,
  quietTools: string[],
): HookProtocol {
  return {
    events: new Map([
      ["start", (payload) => ({ ...parseSessionStart(payload), subagentType: asString(payload.agent_type) })],
      ["prompt", parsePrompt],
      ["call", (payload) => ({ kind: "call", step: parseToolCall(payload), canInjectContext: false })],
      ["result", toolResultParser(parseResult)],
      ["end", parseEnd],
      ["close", parseSessionEnd],
    ]),
    callEvent: "call",
    quietTools,
    parseSession: (payload) => ({
      session: asString(payload.session_id),
      subagent: asString(payload.agent_id),
      cwd: asString(payload.cwd),
      model: asString(payload.model),
      transcript: asString(payload.transcript_path),
    }),
    formatReply: (reply) => reply,
  };
}
