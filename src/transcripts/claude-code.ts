import { asText } from "../analysis/text/json.ts";
import { parseTimestamp } from "../model/time.ts";
import { Conversation } from "./builder/conversation.ts";
import { asFields, asObjects, asString, contentText, type Fields } from "./builder/fields.ts";
import type { ReadResult, RecordReader, TranscriptFormat } from "./builder/format.ts";
import { RecentIds } from "./builder/recent-ids.ts";
import { stripHostBlocks } from "./builder/request.ts";
import { parseFailedResult } from "./builder/tool-result.ts";
import { MessageReader } from "./claude-code/messages.ts";

const CONTENT_TYPES = new Set(["user", "assistant", "system", "attachment", "pr-link"]);

/** New kinds of bookkeeping come often. Nearly all name their conversation, and none holds a message or a run. */
function isBookkeeping(record: Fields): boolean {
  const type = asText(record.type);
  if (CONTENT_TYPES.has(type)) return false;
  if (/^(?:progress|summary|queue-operation|file-history-.*|attribution-snapshot)$/.test(type)) return true;
  return (
    typeof record.sessionId === "string" &&
    !["message", "messages", "role", "steps", "task"].some((field) => field in record)
  );
}

export const claudeCodeFormat: TranscriptFormat = {
  emptyReason: "no request in this Claude Code conversation led to a tool call",
  companions: () => [],
  recognises: (record) =>
    typeof record.type === "string" &&
    (CONTENT_TYPES.has(record.type)
      ? (record.sessionId ?? record.uuid) !== undefined
      : isBookkeeping(record)),
  open: () => new ClaudeCodeReader(),
};

class ClaudeCodeReader implements RecordReader {
  #main = new MessageReader(new Conversation());
  /** Subagents, which older versions wrote into the main file. The key is an agent's id or its last record's. */
  #subagents = new Map<string, MessageReader>();
  #seen = new RecentIds();

  read(record: Fields): ReadResult[] {
    if (asString(record.agentId)?.startsWith("acompact")) return [];
    if (isBookkeeping(record)) {
      this.#main.read(record);
      return [];
    }
    if (this.#seen.isRepeat(asString(record.uuid))) return [];
    const messages = record.isSidechain === true ? this.#subagentOf(record) : this.#main;
    const { conversation } = messages;
    conversation.metadata.agent = "claude-code";
    conversation.metadata.session ??= asString(record.sessionId);
    conversation.moveTo(asString(record.cwd));
    if (record.type === "user")
      for (const block of asObjects(asFields(record.message).content))
        if (block.type === "tool_result") readResult(block, record, conversation);
    messages.read(record);
    if (record.type === "assistant") readAssistant(record, conversation);
    else if (record.type === "pr-link") conversation.remote.readLink(asString(record.prUrl));
    const ended = conversation.take();
    return ended.length > 0 && messages === this.#main ? [...ended, ...this.#endSubagents()] : ended;
  }

  end(): ReadResult[] {
    return [...this.#main.conversation.end(), ...this.#endSubagents()];
  }

  #subagentOf({ agentId, parentUuid, uuid }: Fields): MessageReader {
    const key = asText(agentId ?? parentUuid);
    const subagent = this.#subagents.get(key) ?? new MessageReader(new Conversation());
    subagent.conversation.context.subagent = true;
    this.#subagents.delete(key);
    this.#subagents.set(asText(agentId ?? uuid), subagent);
    return subagent;
  }

  #endSubagents(): ReadResult[] {
    const subagents = [...this.#subagents.values()];
    this.#subagents.clear();
    const main = this.#main.conversation.context;
    return subagents.flatMap(({ conversation }) => {
      if (conversation.context.cwd === main.cwd) conversation.context.remote ??= main.remote;
      return conversation.end();
    });
  }
}

function readAssistant(record: Fields, conversation: Conversation): void {
  const { content, model } = asFields(record.message);
  // The host writes these itself, to report an outage or to fill a gap.
  if (model === "<synthetic>" || record.isApiErrorMessage === true) return;
  conversation.markAnswered();
  const { draft, metadata, context } = conversation;
  const at = parseTimestamp(record.timestamp);
  metadata.model = asString(model) ?? metadata.model;
  metadata.session = asString(record.sessionId) ?? metadata.session;
  context.branch = asString(record.gitBranch) ?? context.branch;
  if (typeof content === "string") draft.addAnswer(content, at);
  for (const block of asObjects(content)) {
    const id = asString(block.id);
    if (block.type === "text") draft.addAnswer(asString(block.text) ?? "", at);
    else if (block.type === "thinking") draft.addThought(asString(block.thinking) ?? "");
    else if (block.type === "tool_use" && !(id && draft.find(id)))
      draft.addCall({ id, tool: asString(block.name) ?? "unknown", input: block.input, at });
  }
}

function readResult(block: Fields, record: Fields, conversation: Conversation): void {
  const step = conversation.draft.find(asString(block.tool_use_id));
  if (!step) return;
  const { interrupted, backgroundTaskId, returnCodeInterpretation, stdout } = asFields(record.toolUseResult);
  const shown = stripHostBlocks(contentText(block.content), "system-reminder");
  // The agent is shown only a preview of a long output.
  const text = (shown.startsWith("<persisted-output>") && asString(stdout)) || shown;
  // Claude Code flags every other exit status, unless it has an explanation such as grep's "no matches".
  const exitedWithZero =
    /^(?:Bash|PowerShell)$/.test(step.tool) &&
    interrupted === false &&
    !backgroundTaskId &&
    !returnCodeInterpretation;
  const result =
    block.is_error === true
      ? parseFailedResult(step.tool, text)
      : {
          output: text,
          exitCode: exitedWithZero ? 0 : undefined,
          pending: backgroundTaskId ? true : undefined,
        };
  conversation.setResult(step, result, {
    at: parseTimestamp(record.timestamp),
    folder: asString(record.cwd),
  });
}
