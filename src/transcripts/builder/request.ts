import { stripInjected } from "../../analysis/text/injected.ts";
import type { MessageKind } from "../../model/message.ts";
import { textBetween } from "./fields.ts";

/** A part of a user-role message that someone other than the user wrote. */
export interface MessagePart {
  kind: MessageKind;
  text: string;
}

/** Tags of the blocks that carry someone else's message. */
const KIND_BY_TAG: Record<string, MessageKind> = {
  "teammate-message": "teammate",
  "cross-session-message": "teammate",
  "agent-message": "teammate",
  "task-notification": "notification",
  subagent_notification: "notification",
  channel: "notification",
  "user-prompt-submit-hook": "hook",
  "session-start-hook": "hook",
  hook_prompt: "hook",
  "scheduled-task": "schedule",
  heartbeat: "schedule",
  system_instruction: "prompt",
  skill: "skill",
};

/** Tags of the blocks that an agent's host program inserts into user messages: those above, and its own context. */
const HOST_TAG =
  /<(system[-_](?:reminder|instruction)|command-(?:name|message|args)|local-command-[a-z]{1,20}|bash-(?:input|stdout|stderr)|task-notification|ide_[a-z_]{1,30}|user-(?:prompt-submit-hook|memory-input)|session-start-hook|environment_context|user_(?:instructions|shell_command)|turn_aborted|subagent_notification|hook_(?:prompt|context)|(?:teammate|cross-session|agent)-message|channel(?= source=)|scheduled-task|heartbeat(?=>\s{0,9}<automation_id>)|skill(?=>\n<name>| name="))(?: [^<>]{0,2000})?>/g;

/** How hosts open a message that is someone else's to its end. Without a kind, it is only the host's context. */
const OPENINGS: [opening: RegExp, kind?: MessageKind][] = [
  [/^(?:# AGENTS\.md instructions|Caveat: The messages below)/],
  [/^<task-notification>/, "notification"],
  [/^Another Claude session sent a message/, "teammate"],
  [/^(?:[A-Za-z]{1,30} hook feedback:|Operation stopped by hook:|A session-scoped Stop hook is now)/, "hook"],
  [/^Base directory for this skill:/, "skill"],
  [/^(?:Implement the following plan|PLEASE IMPLEMENT THIS PLAN):\n/, "plan"],
  [/^This session is being continued from a previous conversation/, "summary"],
];

const INTERRUPTION = /\[Request interrupted by user[a-z ]{0,20}\]/g;

/** Each costs a search to the end of the text. */
const MAX_UNCLOSED_TAGS = 16;

/** Takes the host's blocks, or `only` one kind of them, out of `text`. */
function cutHostBlocks(text: string, only?: string): { rest: string; blocks: [tag: string, body: string][] } {
  const blocks: [string, string][] = [];
  let kept = "";
  let from = 0;
  const unclosed = new Set<string>();
  for (const { 0: open, 1: tag = "", index } of text.matchAll(HOST_TAG)) {
    if (index < from || unclosed.has(tag) || (only && tag !== only)) continue;
    const close = text.indexOf(`</${tag}>`, index);
    if (close < 0) {
      if (unclosed.add(tag).size > MAX_UNCLOSED_TAGS) break;
      continue;
    }
    kept += text.slice(from, index);
    blocks.push([tag, text.slice(index + open.length, close).trim()]);
    from = close + `</${tag}>`.length;
  }
  return { rest: kept + text.slice(from), blocks };
}

/** `text` without the blocks of the host, or without `only` one kind of them. */
export function stripHostBlocks(text: string, only?: string): string {
  return cutHostBlocks(text, only).rest;
}

/**
 * Splits a user-role message into its sender's own words, which may be "", and the parts that a hook, another agent or
 * the host wrote. An interruption is a part with no text. What is only the host's context is left out.
 */
export function splitUserMessage(message: string): { own: string; parts: MessagePart[] } {
  const whole = stripInjected(message).trim();
  const { rest, blocks } = cutHostBlocks(whole);
  const parts = blocks.flatMap(([tag, text]): MessagePart[] => {
    const kind = KIND_BY_TAG[tag] ?? (tag === "turn_aborted" ? "interruption" : undefined);
    return kind ? [{ kind, text: kind === "interruption" ? "" : text }] : [];
  });
  const own = rest.replace(INTERRUPTION, "").trim();
  const opened = OPENINGS.find(([opening]) => opening.test(whole) || opening.test(own));
  if (opened) {
    const [, kind] = opened;
    const isInBlock = parts.some((part) => part.kind === kind);
    return { own: "", parts: kind && !isInBlock ? [...parts, { kind, text: own }] : parts };
  }
  if (own.length < rest.trim().length) parts.push({ kind: "interruption", text: "" });
  return { own: withoutEditorContext(own), parts };
}

/** Whether a part of this kind is a request, when the message holds no words of its sender's. */
export const startsRun = (kind: MessageKind): boolean => kind === "plan" || kind === "schedule";

export const isSlashCommand = (text: string): boolean => /^\/[\w:-]+(?:\s|$)/.test(text);

/** What the user wrote in a message, which is "" when others wrote all of it. */
export function extractUserRequest(message: string): string {
  return splitUserMessage(message).own;
}

/** Codex's app and editor extension put open tabs, files and annotations first, under headings of their own. */
function withoutEditorContext(text: string): string {
  if (!text.startsWith("#") && !text.startsWith("<")) return text;
  const mark = [...text.matchAll(/^## My request(?: for Codex)?:/gm)].at(-1);
  return mark ? text.slice(mark.index + mark[0].length).trim() : text;
}

/** Where the prompt templates of benchmark harnesses put the problem statement. */
const TEMPLATES = [
  ["<pr_description>", "</pr_description>"],
  ["<issue_description>", "</issue_description>"],
  ["Please solve this issue:", "You can execute bash commands"],
  ["\nTask Description:\n", "\nCurrent terminal state:"],
] as const;

/** The problem statement in a harness's opening prompt. */
export function extractProblemStatement(prompt: string): string {
  for (const [open, close] of TEMPLATES) {
    const statement = textBetween(prompt, open, close)?.trim();
    if (statement) return statement.replace(/^Consider the following PR description:\s*/, "");
  }
  return extractUserRequest(prompt);
}

const GO_AHEAD_WORDS = new Set(
  `y yes yeah yep yup ok okay k sure please pls continue go on ahead proceed keep going carry resume do it that this so
  for try again retry next sounds looks good great fine perfect lgtm approved agreed correct right alright thanks thank
  you lets let's now and then just with the plan implement option both all of them from where left off done a b c
  sí si vale continúa continua sigue oui vas-y ja weiter sim да продолжай 继续 繼續 好 好的 是 可以 はい 続けて 続き 계속 네`.split(
    /\s+/,
  ),
);
/** Longer than any go-ahead. */
const MAX_GO_AHEAD_LENGTH = 60;

/** True for "continue", "yes, go on", "option 2": words that mean nothing without the request before them. */
export function isGoAhead(text: string): boolean {
  if (text.length > MAX_GO_AHEAD_LENGTH) return false;
  const words =
    text
      .toLowerCase()
      .replaceAll("’", "'")
      .match(/[\p{L}\p{M}\p{N}'-]+/gu) ?? [];
  return words.every((word) => GO_AHEAD_WORDS.has(word) || /^\d$/.test(word));
}
