import { digest } from "../../analysis/text/digest.ts";
import { stripInjected } from "../../analysis/text/injected.ts";
import { truncateText } from "../../analysis/text/truncate.ts";
import { isObject } from "../../model/json.ts";
import { type MessageKind, speakerOf } from "../../model/message.ts";
import type { Step } from "../../model/run.ts";
import { parseTimestamp } from "../../model/time.ts";
import { Conversation } from "../builder/conversation.ts";
import type { MessageDraft } from "../builder/draft.ts";
import {
  asFields,
  asNumber,
  asObjects,
  asString,
  contentText,
  type Fields,
  parseIfJson,
} from "../builder/fields.ts";
import type { ReadResult, RecordReader, TranscriptFormat } from "../builder/format.ts";
import { type MessagePart, splitUserMessage, startsRun, stripHostBlocks } from "../builder/request.ts";
import { runIdFromFirstCall } from "../chat/calls.ts";
import { CallReader } from "./calls.ts";
import { ForkClock } from "./fork-clock.ts";
import { parseMcpEvent, parsePatchEvent } from "./results.ts";
import { type AgentMessage, isSubagent, parseAgentMessage, promptKindOf } from "./speaker.ts";

const RECORD_TYPE =
  /^(?:session_meta|turn_context|response_item|event_msg|compacted|world_state|inter_agent_communication\w*)$/;
const CALL_TYPES = new Set(["function_call", "custom_tool_call", "local_shell_call"]);
/** A shorter id is a counter, which every conversation repeats. */
const MIN_TURN_ID_LENGTH = 16;

export const codexFormat: TranscriptFormat = {
  emptyReason: "read as a Codex conversation, it holds no request",
  companions: () => [],
  // New types of bookkeeping come often, all in the same envelope.
  recognises: ({ type, payload, timestamp }) =>
    typeof type === "string" &&
    isObject(payload) &&
    (typeof timestamp === "string" || RECORD_TYPE.test(type)),
  open: () => new CodexReader(),
};

class CodexReader implements RecordReader {
  #conversation = new Conversation();
  #calls = new CallReader(this.#conversation);
  #clock = new ForkClock();
  #meta: Fields | undefined;
  /** The id of the turn, or else of the first conversation, which forks repeat. Messages are numbered within it. */
  #scope = "";
  #messageCount = 0;
  /** For each prompt, the ids of the messages from it to the next. A rollback takes back the last few. */
  #prompts: string[][] = [];
  /** By a run's steps, its request, and the text of it that the run's id is made from. */
  #requests = new WeakMap<Step[], { text: string; naming: string }>();
  #turn: "idle" | "started" | "working" = "idle";
  /** Some versions log a turn's folder before its request, and others after it. This is the one that came alone. */
  #unpaired: "folder" | "request" | undefined;
  #lastRequest: string | undefined;
  #goal: string | undefined;

  read({ type, payload, timestamp }: Fields): ReadResult[] {
    const fields = asFields(payload);
    const stamped = parseTimestamp(timestamp);
    if (fields.type === "task_started") this.#clock.startTurn(fields, stamped);
    // A subagent may be given its parent's turns to read. They are not its work, nor said to it.
    if (this.#clock.isInherited && this.#conversation.context.subagent) return [];
    const at = this.#clock.firstTime(stamped);
    if (type === "session_meta") this.#readMeta(fields, stamped);
    else if (type === "turn_context") this.#readTurnContext(fields);
    else if (type === "response_item" || type === "inter_agent_communication") this.#readItem(fields, at);
    else if (type === "event_msg") this.#readEvent(fields, at);
    // A request's folder may still follow it.
    return this.#lastRequest === undefined ? this.#named(this.#conversation.take()) : [];
  }

  end(): ReadResult[] {
    return this.#named(this.#conversation.end());
  }

  /** A run with calls is named after the first, whose id a fork keeps. One without has its request's id. */
  #named(results: ReadResult[]): ReadResult[] {
    for (const run of results.flatMap((result) => (result.type === "run" ? result.run : []))) {
      const first = this.#calls.namingCalls.get(run.steps);
      if (!first) continue;
      const { text, naming } = this.#requests.get(run.steps) ?? { text: run.task, naming: run.task };
      const hasAnswer = run.task.startsWith(`${text}\n\n`);
      const task = hasAnswer ? truncateText(naming + run.task.slice(text.length)) : naming;
      run.id = runIdFromFirstCall(task, first) ?? digest(run.session ?? "", task, String(first.at));
      run.taskId &&= run.id;
    }
    return results;
  }

  /** A fork repeats its parent's record after its own, and a resumed conversation repeats its own. */
  #readMeta(meta: Fields, at: number | undefined): void {
    const { metadata, context } = this.#conversation;
    const { id, cwd, git } = meta;
    if (this.#meta && id === this.#meta.id) return;
    if (this.#meta) this.#clock.readParent(parseTimestamp(meta.timestamp), at);
    this.#meta ??= meta;
    this.#scope = asString(id) ?? this.#scope;
    metadata.agent = "codex";
    metadata.session ??= asString(id);
    context.cwd ??= asString(cwd);
    context.branch ??= asString(asFields(git).branch);
    context.remote ??= asString(asFields(git).repository_url);
    if (isSubagent(this.#meta)) context.subagent = true;
  }

  #readTurnContext({ cwd, model }: Fields): void {
    const { metadata } = this.#conversation;
    this.#conversation.moveTo(asString(cwd));
    if (this.#unpaired === "request") this.#conversation.placeRequest();
    this.#unpaired = this.#unpaired === "request" ? undefined : "folder";
    metadata.model = asString(model) ?? metadata.model;
  }

  #readEvent(event: Fields, at: number | undefined): void {
    const item = event.type === "item_completed" ? asFields(event.item) : event;
    const is = (...types: string[]) => types.includes(asString(item.type) ?? "");
    const calls = this.#calls;
    if (is("task_started")) this.#startTurn(asString(item.turn_id) ?? "");
    else if (is("task_complete", "turn_aborted")) this.#endTurn(item.reason === "interrupted", at);
    else if (is("thread_rolled_back")) this.#rollBack(asNumber(item.num_turns) ?? 0);
    else if (is("thread_goal_updated")) this.#readGoal(asString(asFields(item.goal).objective), at);
    else if (is("user_message", "UserMessage"))
      this.#readPrompt(contentText(item.message ?? item.content), at);
    else if (is("exec_command_end", "CommandExecution")) calls.readCommandEnd(item, at);
    else if (is("patch_apply_end", "FileChange")) calls.readLoggedCall(item, parsePatchEvent(item), at);
    else if (is("mcp_tool_call_end", "McpToolCall")) calls.readLoggedCall(item, parseMcpEvent(item), at);
  }

  #readItem(item: Fields, at: number | undefined): void {
    const { draft } = this.#conversation;
    const type = asString(item.type) ?? "";
    const fromAgent = parseAgentMessage(item);
    if (item.role === "assistant" || CALL_TYPES.has(type)) this.#unpaired = undefined;
    if (fromAgent) this.#readAgentMessage(fromAgent, at);
    else if (type === "reasoning") draft.addThought(contentText(item.summary));
    else if (item.role === "assistant") draft.addAnswer(contentText(item.content), at);
    // The user's own words are in an event too. Only here is what the host adds in their name.
    else if (item.role === "user") this.#addParts(splitUserMessage(contentText(item.content)).parts, at);
    else if (type.endsWith("_call_output")) this.#readOutput(item, at);
    else if (CALL_TYPES.has(type) && this.#calls.readCall(item, at)) {
      this.#lastRequest = undefined;
      if (this.#turn === "started") this.#turn = "working";
    }
  }

  #startTurn(id: string): void {
    this.#turn = "started";
    if (id.length >= MIN_TURN_ID_LENGTH && id !== this.#scope) [this.#scope, this.#messageCount] = [id, 0];
  }

  #endTurn(wasInterrupted: boolean, at: number | undefined): void {
    this.#turn = "idle";
    this.#unpaired = undefined;
    this.#lastRequest = undefined;
    // A subagent is stopped by its parent.
    if (wasInterrupted && this.#promptKind() === "request")
      this.#conversation.draft.addMessage(this.#identified("interruption", "", at));
  }

  #rollBack(prompts: number): void {
    const ids = new Set(this.#prompts.splice(Math.max(0, this.#prompts.length - prompts)).flat());
    // A reply has no id, and goes with the message before it.
    let isTakenBack = false;
    this.#conversation.takeBack(({ id }) => {
      if (id !== undefined) isTakenBack = ids.has(id);
      return isTakenBack;
    });
    this.#lastRequest = undefined;
  }

  #promptKind(text = ""): MessageKind {
    return promptKindOf(this.#meta ?? {}, this.#prompts.length === 0, text);
  }

  #identified(kind: MessageKind, text: string, at: number | undefined): MessageDraft {
    const id = digest(this.#scope, String(this.#messageCount++), text);
    this.#prompts.at(-1)?.push(id);
    return { kind, text, id, at };
  }

  #readPrompt(message: string, at: number | undefined): void {
    // Some versions log it in two events.
    if (message === this.#lastRequest) return;
    this.#lastRequest = message;
    const { own, parts } = splitUserMessage(message);
    const request = own
      ? { kind: this.#promptKind(own), text: own }
      : parts.find(({ kind }) => startsRun(kind));
    this.#prompts.push([]);
    if (request) this.#addRequest(request, namingText(message, request.text), at);
    this.#addParts(parts, at);
  }

  #addRequest({ kind, text }: MessagePart, naming: string, at: number | undefined): void {
    const { draft } = this.#conversation;
    if (this.#turn === "working") {
      draft.addMessage(this.#identified(speakerOf(kind) === "person" ? "aside" : kind, text, at));
      return;
    }
    this.#conversation.addRequest(this.#identified(kind, text, at));
    this.#unpaired = this.#unpaired === "folder" ? undefined : "request";
    if (this.#requests.has(this.#conversation.draft.steps)) return;
    this.#requests.set(this.#conversation.draft.steps, { text, naming });
    this.#calls.startRun();
  }

  #addParts(parts: MessagePart[], at: number | undefined): void {
    const { draft } = this.#conversation;
    for (const { kind, text } of parts) {
      if (kind === "interruption" || startsRun(kind)) continue;
      const last = draft.messages.at(-1);
      if (last?.step !== draft.steps.length || last.text !== truncateText(text))
        draft.addMessage(this.#identified(kind, text, at));
    }
  }

  /** `/goal` is logged only as the goal that it sets. One that is set during a turn is the agent's own. */
  #readGoal(objective: string | undefined, at: number | undefined): void {
    if (!objective || objective === this.#goal) return;
    this.#goal = objective;
    if (this.#turn !== "idle") return;
    const kind = this.#promptKind();
    const command = { kind: kind === "request" ? "command" : kind, text: `/goal ${objective}` } as const;
    const { draft } = this.#conversation;
    if (this.#requests.has(draft.steps)) draft.addMessage(this.#identified(command.kind, command.text, at));
    else this.#addRequest(command, command.text, at);
  }

  #readAgentMessage({ text, recipient, startsTurn }: AgentMessage, at: number | undefined): void {
    const { context, draft } = this.#conversation;
    const task = text || `(an encrypted task for ${recipient})`;
    if (startsTurn && context.subagent) this.#addRequest({ kind: "task", text: task }, task, at);
    else if (text) draft.addMessage(this.#identified("teammate", text, at));
  }

  #readOutput(item: Fields, at: number | undefined): void {
    const step = this.#calls.readOutput(item, at);
    if (step?.skipped === "refused") this.#turn = "idle";
    if (step?.tool !== "request_user_input" || this.#promptKind() !== "request") return;
    const answers = asFields(asFields(parseIfJson(step.output)).answers);
    const { draft } = this.#conversation;
    for (const { id, question } of asObjects(asFields(step.input).questions)) {
      const text = contentText(asFields(answers[contentText(id)]).answers).replace(/^user_note: /gm, "");
      if (!text) continue;
      draft.keepReply();
      draft.addMessage(this.#identified("reply", contentText(question), at));
      draft.addMessage(this.#identified("answer", text, at));
    }
  }
}

/** The text that stored runs are named after: the app's context was cut off only when it had the older mark. */
function namingText(message: string, request: string): string {
  const whole = stripHostBlocks(stripInjected(message));
  const wasCut = whole.startsWith("# Context from my IDE") && whole.includes("## My request for Codex:");
  return wasCut ? request : whole.trim();
}
