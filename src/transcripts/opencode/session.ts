// One OpenCode session, as `opencode export` prints it and as database.ts assembles it. Version 1 has messages with
// `info` and `parts`. Version 2 has flat messages with a `type`, which are brought into that shape.
import { existsSync, realpathSync } from "node:fs";
import { digest } from "../../analysis/text/digest.ts";
import { asText } from "../../analysis/text/json.ts";
import { parseTimestamp } from "../../model/time.ts";
import { Conversation } from "../builder/conversation.ts";
import { asFields, asObjects, asString, contentText, type Fields } from "../builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "../builder/format.ts";
import { extractUserRequest } from "../builder/request.ts";
import { parseFailedResult } from "../builder/tool-result.ts";
import {
  addAnswerTo,
  addInterruption,
  addUserShellCommand,
  addUserText,
  type Stamp,
} from "../builder/user-text.ts";
import { isHeadlessSession } from "./headless.ts";
import { parseOpenCodeOutput } from "./results.ts";

const USER_SHELL = "The following tool was executed by the user";
/** A command is stored as its template, with no mark. These are the ones that OpenCode comes with. */
const BUILT_IN_COMMAND =
  /^(?:Create or update `AGENTS\.md` for this repository|Please analyze this codebase and create an AGENTS\.md|You are a code reviewer\. Your job is)/;

export const openCodeFormat: TranscriptFormat = {
  emptyReason: "no OpenCode conversation in it holds a request",
  // What was last written to a database is only in its log.
  companions: (path) => [`${existsSync(path) ? realpathSync(path) : path}-wal`],
  recognises: ({ info, messages }) =>
    Array.isArray(messages) &&
    (asString(asFields(info).id)?.startsWith("ses") ?? false) &&
    "time" in asFields(info),
  open: () => ({ read: readSession }),
};

const createdAt = ({ time }: Fields) => parseTimestamp(asFields(time).created);

function withParts(message: Fields): { info: Fields; parts: Fields[] } {
  if (message.type === undefined) return { info: asFields(message.info), parts: asObjects(message.parts) };
  const info = { ...message, role: message.type, modelID: asFields(message.model).id };
  if (message.type === "user") return { info, parts: [{ type: "text", text: message.text }] };
  const parts = asObjects(message.content).map((part) => {
    if (part.type !== "tool") return part;
    const [state, { created, ran, completed }] = [asFields(part.state), asFields(part.time)];
    const added = {
      output: state.output ?? contentText(state.content),
      metadata: state.metadata ?? state.structured,
      time: { start: ran ?? created, end: completed },
    };
    return { type: "tool", callID: part.id, tool: part.name, state: { ...state, ...added } };
  });
  return { info, parts };
}

function readSession(record: Fields): ReadResult[] {
  const { id, parentID, directory, location, revert, permission } = asFields(record.info);
  const conversation = new Conversation();
  Object.assign(conversation.metadata, { agent: "opencode", session: asString(parentID) ?? asString(id) });
  conversation.moveTo(asString(directory) ?? asString(asFields(location).directory));
  if (asString(parentID)) conversation.context.subagent = true;
  const isHeadless = isHeadlessSession(permission);
  let isUserShell = false;
  let undoneAt: number | undefined;
  for (const { info, parts } of asObjects(record.messages).map(withParts)) {
    const at = createdAt(info);
    // What was undone stays until the next request.
    if (info.id !== undefined && info.id === asFields(revert).messageID) undoneAt = at;
    if (isUserShell && info.role === "assistant")
      for (const { state } of parts)
        addUserShellCommand(conversation, asFields(asFields(state).input).command, { at });
    else if (info.role === "user") readUser(conversation, parts, at, isHeadless);
    else readMessage(conversation, info, parts);
    isUserShell = parts.some(({ text, synthetic }) => synthetic === true && text === USER_SHELL);
  }
  if (undoneAt !== undefined) conversation.takeBack(({ at = 0 }) => at >= undoneAt);
  return conversation.end();
}

function readMessage(conversation: Conversation, info: Fields, parts: Fields[]): void {
  const [{ role }, at] = [info, createdAt(info)];
  if (role === "compaction" || info.summary === true)
    conversation.addMessage({ kind: "summary", text: "", at });
  else if (role === "assistant") readAssistant(conversation, info, parts);
  else if (role === "shell") addUserShellCommand(conversation, info.command, { at });
  else if (role === "location-switched") conversation.moveTo(asString(asFields(info.location).directory));
}

/** The parts that the host or a plugin adds, such as an attached file's text, are `synthetic`. */
function readUser(
  conversation: Conversation,
  parts: Fields[],
  at: number | undefined,
  isHeadless: boolean,
): void {
  const typed = parts.filter(({ type, synthetic, ignored }) => type === "text" && !synthetic && !ignored);
  const subtask = parts.find(({ type }) => type === "subtask");
  const text = contentText(typed) || (subtask && `/${asString(subtask.command) ?? asText(subtask.agent)}`);
  if (!text) return;
  // A fork gives each message a new id, and keeps its time.
  const id = digest(String(at ?? conversation.metadata.session), extractUserRequest(text));
  const isScripted = (isHeadless || BUILT_IN_COMMAND.test(text)) && !conversation.context.subagent;
  addUserText(conversation, text, { id, at }, isScripted ? "prompt" : "request");
}

function readAssistant(conversation: Conversation, info: Fields, parts: Fields[]): void {
  const { metadata } = conversation;
  const at = createdAt(info);
  conversation.markAnswered();
  metadata.model = asString(info.modelID) ?? metadata.model;
  for (const part of parts) {
    if (part.type === "text" && !part.synthetic)
      conversation.draft.addAnswer(contentText(part.text), parseTimestamp(asFields(part.time).end) ?? at);
    else if (part.type === "reasoning") conversation.draft.addThought(contentText(part.text));
    else if (part.type === "tool") readCall(conversation, part, at);
  }
  const { name, type } = asFields(info.error);
  if (name === "MessageAbortedError" || type === "aborted")
    addInterruption(conversation, { at: parseTimestamp(asFields(info.time).completed) ?? at });
}

function readCall(conversation: Conversation, part: Fields, sentAt: number | undefined): void {
  const { status, input, output, error, metadata, time } = asFields(part.state);
  const [id, tool] = [asString(part.callID), asString(part.tool) ?? "unknown"];
  const step = conversation.addCall({ id, tool, input, at: parseTimestamp(asFields(time).start) ?? sentAt });
  const ended: Stamp = { id, at: parseTimestamp(asFields(time).end) };
  if (status === "completed")
    conversation.setResult(step, parseOpenCodeOutput(tool, contentText(output), asFields(metadata)), ended);
  else if (asFields(metadata).interrupted === true || asFields(error).type === "aborted")
    conversation.setResult(step, { skipped: "cancelled" }, ended);
  else if (status === "error") {
    const text = asString(asFields(error).message) ?? contentText(error);
    conversation.setResult(step, parseFailedResult(tool, text.replace(/^Error: /, "")), ended);
  }
  const { answers } = asFields(metadata);
  if (tool === "question" && Array.isArray(answers))
    for (const [index, { question }] of asObjects(asFields(input).questions).entries())
      addAnswerTo(conversation, question, answers[index], ended);
}
