// pi's sessions: a header, then entries that form a tree by `parentId`. In version 1 they are a plain list.
import { digest } from "../../analysis/text/digest.ts";
import { isObject } from "../../model/json.ts";
import { parseTimestamp } from "../../model/time.ts";
import { Conversation } from "../builder/conversation.ts";
import { asFields, asObjects, asString, contentText, type Fields } from "../builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "../builder/format.ts";
import { extractUserRequest } from "../builder/request.ts";
import { addInterruption, addUserShellCommand, addUserText } from "../builder/user-text.ts";
import { readWholeConversations } from "../builder/whole-conversations.ts";
import { parsePiResult } from "./results.ts";

const SKILL_CALL = /^<skill name="([^"]{1,100})"/;
/** What `pi @file` puts before the request. */
const ATTACHED_FILE = '<file name="';

const isHeader = ({ type, id, cwd }: Fields) =>
  type === "session" && typeof id === "string" && typeof cwd === "string";

export const piFormat: TranscriptFormat = {
  emptyReason: "this pi conversation holds no request",
  companions: () => [],
  recognises: (record) =>
    isHeader(record) ||
    (record.type === "message" && isObject(record.message) && "timestamp" in record && !("role" in record)),
  open: () => ({
    ...readWholeConversations(isHeader, (records) => new SessionReader().read(records)),
    accepts: ({ type, timestamp }) => typeof type === "string" && timestamp !== undefined,
  }),
};

/** The entries on the way from the root to the last one. Where a parent is missing, the entry before stands in. */
function findActiveBranch(entries: Fields[]): Set<number> {
  const positions = new Map<unknown, number>();
  const parents = entries.map(({ id, parentId }, index) => {
    const parent = parentId === null ? -1 : (positions.get(parentId) ?? index - 1);
    if (id !== undefined) positions.set(id, index);
    return parent;
  });
  const active = new Set<number>();
  const leaf = entries.findLastIndex(({ type, parentId }) => type === "message" || parentId !== undefined);
  for (let index = leaf; index >= 0; index = parents[index] ?? -1) active.add(index);
  return active;
}

class SessionReader {
  #conversation = new Conversation();
  /** The time of the latest result, while the agent would go on by itself. */
  #workingAt: number | undefined;

  read(records: Fields[]): ReadResult[] {
    const conversation = this.#conversation;
    const header = records.find(isHeader) ?? {};
    Object.assign(conversation.metadata, { agent: "pi", session: asString(header.id) });
    conversation.moveTo(asString(header.cwd));
    const entries = records.filter((record) => record !== header);
    const active = findActiveBranch(entries);
    let standing = new Set<unknown>();
    for (const [index, entry] of entries.entries()) {
      if (!active.has(index) && (index === 0 || active.has(index - 1))) {
        // The reply before the branch stands.
        conversation.draft.keepReply();
        standing = new Set(conversation.heldMessages());
      }
      this.#readEntry(entry);
      if (!active.has(index) && active.has(index + 1)) {
        conversation.takeBack((message) => !standing.has(message));
        this.#workingAt = undefined;
      }
    }
    return conversation.end();
  }

  #readEntry(entry: Fields): void {
    const conversation = this.#conversation;
    const message = entry.type === "custom_message" ? { ...entry, role: "custom" } : asFields(entry.message);
    const { role } = message;
    const at = parseTimestamp(entry.timestamp);
    if (entry.type === "compaction" || entry.type === "branch_summary")
      conversation.addMessage({ kind: "summary", text: "", at });
    else if (role === "user")
      this.#readUser(contentText(message.content), parseTimestamp(message.timestamp) ?? at);
    else if (role === "assistant") this.#readAssistant(message, at);
    else if (role === "toolResult") this.#readResult(message, at);
    else if (role === "bashExecution") addUserShellCommand(conversation, message.command, { at });
    else if (role === "custom" || role === "hookMessage")
      addUserText(conversation, contentText(message.content), { at }, "hook");
  }

  /** `at` is when it was typed, which for a message that steers the agent is before its latest result. */
  #readUser(sent: string, at: number | undefined): void {
    const skill = SKILL_CALL.exec(sent)?.[1];
    const files = sent.startsWith(ATTACHED_FILE) ? sent.lastIndexOf("</file>") : -1;
    const typed = files < 0 ? sent : sent.slice(files + "</file>".length);
    // An entry's own id is too short to be unique. This one is also that of its copy in a fork.
    const id = digest(String(at ?? this.#conversation.metadata.session), extractUserRequest(typed));
    const isAside = at !== undefined && at < (this.#workingAt ?? 0);
    const text = skill ? `/skill:${skill} ${typed.replace("</skill>\n\n", "</skill>")}` : typed;
    addUserText(this.#conversation, text, { id, at }, isAside ? "aside" : "request");
  }

  #readAssistant({ content, model, stopReason }: Fields, at: number | undefined): void {
    const conversation = this.#conversation;
    const blocks = asObjects(content);
    const isCutShort = stopReason === "aborted" || stopReason === "error";
    this.#workingAt = undefined;
    if (blocks.length > 0) conversation.markAnswered();
    conversation.metadata.model = asString(model) ?? conversation.metadata.model;
    for (const block of blocks) {
      if (block.type === "text") conversation.draft.addAnswer(contentText(block.text), at);
      else if (block.type === "thinking") conversation.draft.addThought(contentText(block.thinking));
      else if (block.type === "toolCall") {
        const [id, tool] = [asString(block.id), asString(block.name) ?? "unknown"];
        const step = conversation.addCall({ id, tool, input: block.arguments, at });
        if (isCutShort) conversation.setResult(step, { skipped: "cancelled" });
      }
    }
    if (stopReason === "aborted") addInterruption(conversation, { at });
  }

  #readResult({ toolCallId, content, isError }: Fields, at: number | undefined): void {
    const step = this.#conversation.draft.find(asString(toolCallId));
    this.#workingAt = at;
    if (step)
      this.#conversation.setResult(step, parsePiResult(step.tool, contentText(content), isError === true), {
        at,
      });
  }
}
