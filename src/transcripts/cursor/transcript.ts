// Cursor's agent transcripts. They hold no ids and no results, and only newer ones say when a request was made.

import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { shellCommandOf } from "../../analysis/calls/shell-call.ts";
import { pathArgumentOf } from "../../analysis/calls/tools.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Call } from "../../model/call.ts";
import { isObject, type Json } from "../../model/json.ts";
import { Conversation } from "../builder/conversation.ts";
import { asFields, asObjects, asString, contentText, type Fields, textBetween } from "../builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "../builder/format.ts";
import { addInterruption, addUserText } from "../builder/user-text.ts";
import { readWholeConversations } from "../builder/whole-conversations.ts";
import { findCursorFolder, storeOf, trustMarkerOf } from "./folder.ts";

/** What Cursor asks in the user's name: when a background task ends, or a button is pressed. */
const HOST_NOTIFICATION =
  /^(?:Briefly inform the user about the task result|The above subagent result is already)/;
const HOST_PROMPT = /^Execute the selected [\w -]{1,40} action\.$/;
const APPROVED_PLAN = "Implement the plan as specified, it is attached for your reference.";
const SUMMARY = /^(?:\[Previous conversation summary\]|Your conversation was summarized)/;
const TIMESTAMP = /<timestamp>\w{1,9}, ([^<(]{1,40}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)<\/timestamp>/;
const MINUTE_MS = 60_000;

export const cursorFormat: TranscriptFormat = {
  emptyReason: "this Cursor conversation holds no request",
  companions(path) {
    const store = storeOf(path);
    return store ? [trustMarkerOf(store)] : [];
  },
  recognises: ({ type, role, message, content }) =>
    type === "turn_ended" ||
    (type === undefined && typeof role === "string" && content === undefined && isObject(message)),
  open: (path) => ({
    ...readWholeConversations(
      () => false,
      (records) => new TranscriptReader(path, records).read(),
    ),
    accepts: ({ type }) => typeof type === "string",
  }),
};

/** The time is given to the minute. Its middle is never more than half a minute from what a hook saw. */
function parseRequestTime(text: string): number | undefined {
  const [, local, sign, hours = 0, minutes = 0] = TIMESTAMP.exec(text) ?? [];
  const offset = (Number(hours) * 60 + Number(minutes)) * (sign === "-" ? -1 : 1);
  const time = Date.parse(`${local} UTC`) + (0.5 - offset) * MINUTE_MS;
  return Number.isNaN(time) ? undefined : time;
}

/** A call as Cursor's hooks name it. */
function parseCall({ name, input }: Fields): Call {
  const { toolName, arguments: given } = asFields(input);
  return name === "CallMcpTool" && asString(toolName)
    ? { tool: `MCP:${toolName}`, input: given as Json }
    : { tool: asString(name) ?? "unknown", input: input as Json };
}

/** Tells a call from the one in its place in a duplicated chat that went another way. */
const mainArgument = (call: Call) => shellCommandOf(call) ?? pathArgumentOf(call) ?? "";

class TranscriptReader {
  #conversation = new Conversation();
  #records: Fields[];
  /** When Cursor last wrote the file, if it is still where Cursor put it. */
  #writtenAt: number | undefined;
  #request = { id: "", at: undefined as number | undefined, calls: 0 };
  #lastSent = "";
  /** How often each request has been made, since the same words may come twice. */
  #counts = new Map<string, number>();

  constructor(path: string, records: Fields[]) {
    this.#records = records;
    const { metadata, context } = this.#conversation;
    const [file, store] = [resolve(path), storeOf(path)];
    const isSubagent = basename(dirname(file)) === "subagents";
    const [name = ""] = basename(isSubagent ? dirname(dirname(file)) : file).split(".");
    metadata.agent = "cursor";
    // A copy under another name has lost the conversation's id.
    metadata.session =
      store || /^[0-9a-f-]{36}$/.test(name)
        ? name
        : digest(contentText(asFields(records[0]?.message).content));
    if (store) {
      this.#conversation.moveTo(findCursorFolder(store, records));
      this.#writtenAt = statSync(path, { throwIfNoEntry: false })?.mtime.getTime();
    }
    if (isSubagent) context.subagent = true;
  }

  read(): ReadResult[] {
    for (const { role, message, type, status } of this.#records) {
      const { content } = asFields(message);
      if (role === "user") this.#readUser(contentText(content).trim());
      else if (role === "assistant") this.#readAssistant(content);
      else if (type === "turn_ended" && status === "aborted")
        addInterruption(this.#conversation, { at: this.#request.at });
    }
    const results = this.#conversation.end();
    // Without a time, a run would pass for today's, and its words would supersede later ones.
    if (this.#writtenAt !== undefined)
      for (const [index, result] of results.entries())
        if (result.type === "run") result.run.startedAt ??= this.#writtenAt - results.length + index;
    return results;
  }

  #readUser(text: string): void {
    const conversation = this.#conversation;
    const time = parseRequestTime(text);
    // A request is written again when the conversation is summarised or retried.
    if (time !== undefined && text === this.#lastSent) return;
    if (SUMMARY.test(text)) {
      conversation.addMessage({ kind: "summary", text });
      return;
    }
    const query = textBetween(text, "<user_query>", "</user_query>")?.trim();
    // All else in a tag is the editor's context.
    if (query === undefined && text.startsWith("<")) return;
    this.#lastSent = text;
    const said = query ?? text;
    // Requests in one minute keep their order.
    const at =
      time === undefined
        ? undefined
        : Math.max(time, Math.min((this.#request.at ?? 0) + 1, time + MINUTE_MS / 2));
    // With a time, the id is also that of the request's copy in a duplicated chat.
    const key = digest(String(time ?? conversation.metadata.session), said);
    const count = this.#counts.get(key) ?? 0;
    this.#counts.set(key, count + 1);
    const id = digest(key, String(count));
    this.#request = { id, at, calls: 0 };
    if (HOST_NOTIFICATION.test(said)) addUserText(conversation, said, { id, at }, "notification");
    else if (HOST_PROMPT.test(said)) addUserText(conversation, said, { id, at }, "prompt");
    else addUserText(conversation, said, { id, at }, said.includes(APPROVED_PLAN) ? "plan" : "request");
  }

  #readAssistant(content: unknown): void {
    const conversation = this.#conversation;
    conversation.markAnswered();
    const request = this.#request;
    for (const block of typeof content === "string"
      ? [{ type: "text", text: content }]
      : asObjects(content)) {
      // The mark stands for thoughts that Cursor withholds.
      if (block.type === "text")
        conversation.draft.addAnswer(contentText(block.text).replaceAll("[REDACTED]", ""));
      else if (block.type === "thinking") conversation.draft.addThought(contentText(block.thinking));
      else if (block.type === "tool_use") {
        const call = parseCall(block);
        const id =
          asString(block.id) ?? digest(request.id, String(request.calls++), call.tool, mainArgument(call));
        conversation.setResult(conversation.addCall({ ...call, id }), { pending: true });
      }
    }
  }
}
