// For formats whose records say who sent a user-role message and when, so that only its blocks are left to tell apart.
import type { MessageKind } from "../../model/message.ts";
import type { Conversation } from "./conversation.ts";
import type { MessageDraft } from "./draft.ts";
import { asString } from "./fields.ts";
import { isSlashCommand, splitUserMessage, startsRun } from "./request.ts";

export type Stamp = Pick<MessageDraft, "id" | "at">;

/**
 * Adds a user-role message. `sentAs` is the kind of the words outside any other speaker's block. In a subagent's
 * conversation no person speaks.
 */
export function addUserText(
  conversation: Conversation,
  message: string,
  stamp: Stamp,
  sentAs: MessageKind = "request",
): void {
  const { own: text, parts } = splitUserMessage(message);
  const isPersons = sentAs === "request" || sentAs === "aside";
  const kind = isPersons && conversation.context.subagent ? "task" : sentAs;
  const request = text ? undefined : parts.find((part) => startsRun(part.kind));
  if (request) conversation.addRequest({ ...request, ...stamp });
  else if (kind === "request" && isSlashCommand(text))
    conversation.addRequestIfAnswered({ kind: "command", text, ...stamp });
  else if (kind === "request" || kind === "task" || kind === "prompt" || startsRun(kind))
    conversation.addRequest({ kind, text, ...stamp });
  else if (text) conversation.addMessage({ kind, text, ...stamp });
  for (const part of parts) if (part !== request) conversation.addMessage({ ...part, ...stamp });
}

/** The person answered through the agent's tool for asking. `answer` is a text, or the options that they chose. */
export function addAnswerTo(
  conversation: Conversation,
  question: unknown,
  answer: unknown,
  stamp: Stamp,
): void {
  const text = [answer].flat().filter(asString).join("\n").trim();
  if (!text) return;
  conversation.addMessage({ kind: "reply", text: asString(question) ?? "", ...stamp });
  conversation.addMessage({ kind: "answer", text, ...stamp });
}

/** The person ran a command themselves, through the agent's prompt. It is no step of the agent's. */
export function addUserShellCommand(conversation: Conversation, command: unknown, stamp: Stamp): void {
  if (asString(command)) conversation.addMessage({ kind: "command", text: `!${command}`, ...stamp });
}

/** The person stopped the agent. A host may say so more than once, and tells each subagent too. */
export function addInterruption(conversation: Conversation, stamp: Stamp): void {
  const { messages, steps } = conversation.draft;
  const last = messages.at(-1);
  if (conversation.context.subagent || (last?.kind === "interruption" && last.step === steps.length)) return;
  conversation.addMessage({ kind: "interruption", text: "", ...stamp });
}
