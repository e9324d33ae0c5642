// Gemini CLI's chats: one JSON document in older versions, and in newer ones a header and a log of changes to it.
import { basename, dirname, resolve } from "node:path";
import { asText, tryParseJson } from "../../analysis/text/json.ts";
import { parseTimestamp } from "../../model/time.ts";
import { Conversation } from "../builder/conversation.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, asObjects, asString, type Fields, textBetween } from "../builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "../builder/format.ts";
import { extractUserRequest, isSlashCommand } from "../builder/request.ts";
import {
  addAnswerTo,
  addInterruption,
  addUserShellCommand,
  addUserText,
  type Stamp,
} from "../builder/user-text.ts";
import { readWholeConversations } from "../builder/whole-conversations.ts";
import { findGeminiFolder, listGeminiMarkers } from "./folder.ts";
import { parseGeminiResult } from "./results.ts";

const MESSAGE_TYPES = new Set<unknown>(["user", "gemini", "info", "error", "warning"]);
/** The host's own context, and its nudges to go on. */
const HOST_CONTEXT =
  /^(?:<session_context>|This is the Gemini CLI\.|Here is (?:the|a summary of changes in the) user's editor context|(?:System: )?Please continue\.$)/;
const REFERENCED_FILES = "--- Content from referenced files ---";
const CANCELLED = new Set<unknown>(["Request cancelled.", "User cancelled the request."]);
/** A restored history is written again in one go. */
const MAX_RESTORING_MS = 1000;

const isHeader = ({ sessionId, projectHash }: Fields) =>
  typeof sessionId === "string" && typeof projectHash === "string";
const isChange = (record: Fields) => Object.keys(record).some((key) => key.startsWith("$"));

export const geminiFormat: TranscriptFormat = {
  emptyReason: "this Gemini CLI conversation holds no request",
  companions: listGeminiMarkers,
  recognises: (record) =>
    isHeader(record) ||
    "$set" in record ||
    "$rewindTo" in record ||
    (MESSAGE_TYPES.has(record.type) && "id" in record && "timestamp" in record && "content" in record),
  open: (path) => ({
    ...readWholeConversations(isHeader, (records) => new ChatReader().read(path, records)),
    accepts: (record) => isChange(record) || ("id" in record && "timestamp" in record),
  }),
};

/** The text of a string, a part or a list of parts, without the model's thoughts. */
function partsText(content: unknown): string {
  return [content]
    .flat()
    .flatMap(
      (part) => asString(part) ?? (asFields(part).thought ? [] : (asString(asFields(part).text) ?? [])),
    )
    .join("\n");
}

/**
 * The messages and rewinds in order. A message is written again as it grows. What `$set` and `$patch` do to one that is
 * known is left out, since they only shorten the model's context.
 */
function replay(records: Fields[]): Fields[] {
  const entries = new Map<unknown, Fields>();
  for (const record of records) {
    const listed = asObjects(record.messages ?? asFields(record.$set).messages);
    for (const message of listed) if (!entries.has(message.id)) entries.set(message.id ?? message, message);
    if ("$rewindTo" in record) entries.set(record, { rewindsTo: entries.get(record.$rewindTo)?.timestamp });
    else if ("id" in record) entries.set(record.id, record);
  }
  return [...entries.values()];
}

/** The host wrote it in the model's name. */
const isSynthetic = ({ type, model, content, toolCalls }: Fields) =>
  type === "gemini" && model === undefined && Array.isArray(content) && toolCalls === undefined;

/** After a compression or `/chat resume`, earlier turns are recorded again with new ids and times. */
function isRestored(message: Fields, next: Fields = {}): boolean {
  const gap = (parseTimestamp(next.timestamp) ?? 0) - (parseTimestamp(message.timestamp) ?? 0);
  return isSynthetic(next) && gap < MAX_RESTORING_MS;
}

function parseResult({ id, name, status, result, resultDisplay }: Fields): CallResult | undefined {
  const responses = asObjects([result].flat()).flatMap(({ functionResponse }) =>
    asObjects([functionResponse]),
  );
  const { output, error } = asFields((responses.find((one) => one.id === id) ?? responses[0])?.response);
  const text = asText(output ?? error) || partsText(result) || (asString(resultDisplay) ?? "");
  const failed = status === "error" || status === "cancelled" || error !== undefined;
  if (!failed && status !== "success" && !text) return undefined;
  const parsed = parseGeminiResult(asText(name), text, failed ? asText(error ?? text) : undefined);
  return status === "cancelled" && !parsed.skipped ? { skipped: "cancelled" } : parsed;
}

class ChatReader {
  #conversation = new Conversation();
  /** What the person last typed. */
  #typed = "";
  /** What a hook gave as its reason for not letting the agent stop. */
  #blocked: string | undefined;

  read(path: string, records: Fields[]): ReadResult[] {
    const conversation = this.#conversation;
    const header = records.find(isHeader) ?? {};
    const entries = replay(records);
    const folder = dirname(resolve(path));
    const isNested = basename(dirname(folder)) === "chats";
    conversation.metadata.agent = "gemini";
    conversation.metadata.session =
      (header.kind === "subagent" && isNested && basename(folder)) || asString(header.sessionId);
    conversation.moveTo(findGeminiFolder(path, header, entries));
    if (header.kind === "subagent") conversation.context.subagent = true;
    for (const [index, entry] of entries.entries()) this.#readEntry(entry, entries[index + 1]);
    return conversation.end();
  }

  #readEntry(entry: Fields, next: Fields | undefined): void {
    const conversation = this.#conversation;
    const stamp = { id: asString(entry.id), at: parseTimestamp(entry.timestamp) };
    const since = parseTimestamp(entry.rewindsTo);
    const text = partsText(entry.content).trim();
    if (since !== undefined) conversation.takeBack(({ at = 0 }) => at >= since);
    else if (entry.type === "gemini") {
      if (!isSynthetic(entry)) this.#readModel(entry, text, stamp);
    } else if (entry.type === "user") {
      if (text.includes("<state_snapshot>")) conversation.addMessage({ kind: "summary", text, ...stamp });
      else if (!isRestored(entry, next)) this.#readUser(entry, text, stamp);
    } else if (CANCELLED.has(text)) addInterruption(conversation, stamp);
    else if (text.startsWith("Agent execution blocked: ")) this.#blocked = text;
  }

  #readUser({ content, displayContent }: Fields, text: string, stamp: Stamp): void {
    const conversation = this.#conversation;
    const hint =
      /^User (?:steering update|hints):\n/.test(text) && textBetween(text, "<user_input>", "</user_input>");
    const shell = text.startsWith("I ran the following shell command:") && text.split("```")[1];
    if (hint) addUserText(conversation, hint, stamp, "aside");
    else if (shell) addUserShellCommand(conversation, shell.slice("sh".length).trim(), stamp);
    else if (HOST_CONTEXT.test(text) || asObjects(content).some((part) => "functionResponse" in part)) return;
    else if (text.startsWith("System: ") || text.includes("<background_output>"))
      addUserText(conversation, text, stamp, "notification");
    else this.#readPrompt(text.split(REFERENCED_FILES, 1)[0] ?? "", partsText(displayContent).trim(), stamp);
  }

  /** `displayed` is what was typed, where the model was `sent` something else. A hook's retry repeats it. */
  #readPrompt(sent: string, displayed: string, stamp: Stamp): void {
    const conversation = this.#conversation;
    const own = extractUserRequest(sent);
    if (!own) return;
    const isRetry = displayed === this.#typed && !isSlashCommand(displayed) && !own.includes(displayed);
    if (isRetry || this.#blocked?.includes(own)) addUserText(conversation, own, stamp, "hook");
    else {
      this.#typed = displayed || own;
      addUserText(conversation, this.#typed, stamp);
      if (isSlashCommand(displayed) && own !== displayed) addUserText(conversation, own, stamp, "skill");
    }
    this.#blocked = undefined;
  }

  #readModel({ model, thoughts, toolCalls }: Fields, text: string, { at }: Stamp): void {
    const conversation = this.#conversation;
    conversation.markAnswered();
    conversation.metadata.model = asString(model) ?? conversation.metadata.model;
    for (const { description } of asObjects(thoughts))
      conversation.draft.addThought(asString(description) ?? "");
    conversation.draft.addAnswer(text, at);
    const calls = asObjects(toolCalls).map((call) => {
      const [id, tool] = [asString(call.id), asString(call.name) ?? "unknown"];
      return { call, step: conversation.addCall({ id, tool, input: call.args, at }) };
    });
    for (const { call, step } of calls) {
      const [result, ended] = [parseResult(call), parseTimestamp(call.timestamp)];
      if (result) conversation.setResult(step, result, { at: ended });
      if (step.tool !== "ask_user") continue;
      const answers = asFields(asFields(tryParseJson(result?.output ?? "")).answers);
      for (const [index, { question }] of asObjects(asFields(call.args).questions).entries())
        addAnswerTo(conversation, question, answers[index], { id: step.id, at: ended });
    }
  }
}
