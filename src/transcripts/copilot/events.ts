// Copilot CLI's events.jsonl. The types are those of @github/copilot-sdk.
import { asText } from "../../analysis/text/json.ts";
import { isObject } from "../../model/json.ts";
import type { MessageKind } from "../../model/message.ts";
import type { Step } from "../../model/run.ts";
import { parseTimestamp } from "../../model/time.ts";
import { Conversation } from "../builder/conversation.ts";
import type { CallResult } from "../builder/draft.ts";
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
import { RecentIds } from "../builder/recent-ids.ts";
import {
  addAnswerTo,
  addInterruption,
  addUserShellCommand,
  addUserText,
  type Stamp,
} from "../builder/user-text.ts";
import { parseCopilotCommand, parseCopilotResult, withoutGuidance } from "./results.ts";

/** By the first word of a message's `source`. Any other source is the host. */
const KIND_BY_SOURCE = new Map<string, MessageKind>([
  ["skill", "skill"],
  ["agent", "teammate"],
  ["schedule", "schedule"],
  ["command", "prompt"],
  ["hook", "hook"],
]);
const ANSWER_PREFIX = /^User (?:responded|selected): ?/;

export const copilotFormat: TranscriptFormat = {
  emptyReason: "this Copilot CLI conversation holds no request",
  companions: () => [],
  recognises: ({ type, data, timestamp }) =>
    typeof type === "string" &&
    (type === "abort" || type.includes(".")) &&
    isObject(data) &&
    timestamp !== undefined,
  open: () => new CopilotReader(),
};

/** The main agent, or one subagent. */
interface Speaker {
  conversation: Conversation;
  /** Whether the agent would go on by itself. */
  isWorking?: boolean;
  /** The task that its parent gave a subagent, until that is recorded. */
  task?: Stamp & { text: string };
}

function kindOfMessage(
  { source, delivery, isAutopilotContinuation }: Fields,
  isWorking = false,
): MessageKind {
  if (isAutopilotContinuation === true) return "notification";
  const [sender = ""] = (asString(source) ?? "user").split("-", 1);
  if (sender !== "user") return KIND_BY_SOURCE.get(sender) ?? "notification";
  // Older versions do not say how a message was delivered.
  return (delivery === undefined ? isWorking : delivery === "steering") ? "aside" : "request";
}

function parseResult(
  tool: string,
  { success, result, error, shellExecution, fileEdits }: Fields,
): CallResult {
  const { message, code } = asFields(error);
  const text = asString(message) ?? asString(error) ?? contentText(asFields(result).content);
  const parsed = parseCopilotResult(tool, withoutGuidance(text), success === false);
  if (parsed.skipped) return parsed;
  if (code === "rejected") return { skipped: "refused", refusedBy: "person" };
  if (code === "denied") return { skipped: "unapproved", refusedBy: "policy", refusal: text };
  const edits = asObjects(fileEdits).flatMap(({ path }) => asString(path) ?? []);
  return {
    exitCode: asNumber(asFields(shellExecution).exitCode),
    ...(edits.length > 0 && { edits }),
    ...parsed,
  };
}

function readAbort(speaker: Speaker, { reason }: Fields, stamp: Stamp): void {
  const { conversation } = speaker;
  speaker.isWorking = false;
  for (const step of conversation.draft.steps)
    if (step.skipped === "unanswered") conversation.setResult(step, { skipped: "cancelled" });
  if (reason !== "autopilot_credit_limit") addInterruption(conversation, stamp);
}

class CopilotReader implements RecordReader {
  #main: Speaker = { conversation: new Conversation() };
  /** By the id of the call that started each, and by its own. */
  #subagents = new Map<unknown, Speaker>();
  #seen = new RecentIds();
  /** Commands that are still running, by their shell's id. */
  #running = new Map<unknown, Step>();
  /** Calls that a program refused. The model is told that the user did. */
  #refusedByHost = new Set<unknown>();
  /** What a hook gave as its reason for not letting the agent stop. It comes back as the user's message. */
  #blocked: unknown;

  accepts = ({ type, timestamp }: Fields) => typeof type === "string" && timestamp !== undefined;

  read(event: Fields): ReadResult[] {
    const [data, stamp] = [
      asFields(event.data),
      { id: asString(event.id), at: parseTimestamp(event.timestamp) },
    ];
    if (this.#seen.isRepeat(stamp.id)) return [];
    const ended = event.type === "session.start" ? this.end() : [];
    this.#main.conversation.metadata.agent = "copilot";
    if (event.type === "subagent.started") this.#startSubagent(event.agentId, data, stamp);
    else if (asText(event.type).startsWith("session.") && !event.agentId)
      this.#readSessionEvent(event.type, data, stamp);
    else this.#readAgentEvent(this.#speakerOf(data.parentToolCallId, event.agentId), event.type, data, stamp);
    return [...ended, ...this.#main.conversation.take()];
  }

  end(): ReadResult[] {
    const speakers = new Set([this.#main, ...this.#subagents.values()]);
    this.#main = { conversation: new Conversation() };
    this.#subagents.clear();
    this.#running.clear();
    return [...speakers].flatMap(({ conversation }) => conversation.end());
  }

  #speakerOf(...ids: unknown[]): Speaker {
    const keys = ids.filter(asString);
    if (keys.length === 0) return this.#main;
    let subagent = keys.map((key) => this.#subagents.get(key)).find(Boolean);
    if (!subagent) {
      const { metadata, context, draft } = this.#main.conversation;
      subagent = { conversation: new Conversation() };
      Object.assign(subagent.conversation.metadata, metadata);
      Object.assign(subagent.conversation.context, context, {
        cwd: draft.cwd ?? context.cwd,
        subagent: true,
      });
    }
    for (const key of keys) this.#subagents.set(key, subagent);
    return subagent;
  }

  #startSubagent(agentId: unknown, { toolCallId, parentId }: Fields, stamp: Stamp): void {
    const parent = this.#subagents.get(parentId) ?? this.#main;
    const text = asString(asFields(parent.conversation.draft.find(asText(toolCallId))?.input).prompt);
    const subagent = this.#speakerOf(toolCallId, agentId);
    if (text && subagent !== this.#main) subagent.task = { text, ...stamp };
  }

  #readSessionEvent(type: unknown, data: Fields, stamp: Stamp): void {
    const { conversation } = this.#main;
    const { metadata } = conversation;
    if (type === "session.start") metadata.session = asString(data.sessionId);
    if (type === "session.start" || type === "session.resume") {
      metadata.model = asString(data.selectedModel) ?? metadata.model;
      this.#readPlace(asFields(data.context));
    } else if (type === "session.context_changed") this.#readPlace(data);
    else if (type === "session.model_change") metadata.model = asString(data.newModel) ?? metadata.model;
    else if (type === "session.compaction_complete" && data.success !== false)
      conversation.addMessage({ kind: "summary", text: "", ...stamp });
    else if (type === "session.snapshot_rewind") {
      const removed = new Set([data.upToEventId, data.eventIds].flat());
      const since = conversation.heldMessages().find(({ id }) => id && removed.has(id))?.at;
      if (since !== undefined) conversation.takeBack(({ at = 0 }) => at >= since);
    }
    if (type === "session.resume" || type === "session.error" || type === "session.task_complete")
      this.#main.isWorking = false;
  }

  #readPlace({ cwd, branch, repository, repositoryHost, hostType }: Fields): void {
    const { conversation } = this.#main;
    conversation.moveTo(asString(cwd));
    if (conversation.draft.cwd !== undefined) return;
    conversation.context.branch = asString(branch) ?? conversation.context.branch;
    // On other hosts the name is not the remote's path.
    if (hostType === "github" && asString(repository) && asString(repositoryHost))
      conversation.context.remote ??= `https://${repositoryHost}/${repository}`;
  }

  #readAgentEvent(speaker: Speaker, type: unknown, data: Fields, stamp: Stamp): void {
    const { conversation } = speaker;
    if (type === "user.message") this.#readUser(speaker, data, stamp);
    else if (type === "assistant.message") this.#readAssistant(speaker, data, stamp);
    else if (type === "assistant.reasoning") conversation.draft.addThought(contentText(data.content));
    else if (type === "tool.execution_start")
      this.#addCall(speaker, data.toolCallId, data.toolName, data.arguments, stamp);
    else if (type === "tool.execution_complete") this.#readResult(speaker, data, stamp);
    else if (type === "tool.user_requested") {
      this.#seen.isRepeat(`call ${data.toolCallId}`);
      addUserShellCommand(conversation, asFields(data.arguments).command, stamp);
    } else if (type === "permission.completed") {
      if ((data.decisionSource ?? "human_response") !== "human_response")
        this.#refusedByHost.add(data.toolCallId);
    } else if (type === "system.notification")
      addUserText(conversation, contentText(data.content), stamp, "notification");
    else if (type === "hook.end") this.#blocked = asFields(data.output).reason ?? this.#blocked;
    else if (type === "abort") readAbort(speaker, data, stamp);
  }

  #readUser(speaker: Speaker, data: Fields, stamp: Stamp): void {
    const { conversation, isWorking } = speaker;
    const isTask = speaker !== this.#main && conversation.draft.messages.length === 0;
    const kind = data.content === this.#blocked ? "hook" : kindOfMessage(data, isWorking);
    addUserText(conversation, contentText(data.content), stamp, isTask ? "task" : kind);
    speaker.task = undefined;
  }

  #readAssistant(
    speaker: Speaker,
    { content, model, reasoningText, toolRequests }: Fields,
    stamp: Stamp,
  ): void {
    const { conversation } = speaker;
    this.#begin(speaker);
    conversation.metadata.model = asString(model) ?? conversation.metadata.model;
    conversation.draft.addThought(asString(reasoningText) ?? "");
    conversation.draft.addAnswer(asString(content) ?? "", stamp.at);
    const calls = asObjects(toolRequests);
    speaker.isWorking = calls.length > 0;
    for (const call of calls) {
      const [id, tool] = [asString(call.toolCallId), asString(call.name) ?? "unknown"];
      this.#seen.isRepeat(`call ${id}`);
      conversation.addCall({ id, tool, input: parseIfJson(call.arguments), at: stamp.at });
    }
  }

  #begin(speaker: Speaker): void {
    if (speaker.task) speaker.conversation.addRequest({ kind: "task", ...speaker.task });
    speaker.task = undefined;
    speaker.conversation.markAnswered();
  }

  /** For a call that no message announced. */
  #addCall(speaker: Speaker, id: unknown, tool: unknown, input: unknown, { at }: Stamp): void {
    if (this.#seen.isRepeat(`call ${id}`)) return;
    this.#begin(speaker);
    speaker.conversation.addCall({
      id: asString(id),
      tool: asString(tool) ?? "unknown",
      input: parseIfJson(input),
      at,
    });
  }

  #readResult(speaker: Speaker, data: Fields, stamp: Stamp): void {
    const { conversation } = speaker;
    const step = conversation.draft.find(asString(data.toolCallId));
    if (!step) return;
    let result = parseResult(step.tool, data);
    if (this.#refusedByHost.delete(data.toolCallId) && result.skipped === "refused")
      result = { skipped: "unapproved", refusedBy: "policy", refusal: result.feedback };
    conversation.setResult(step, result, { at: stamp.at });
    if (result.skipped === "refused" && !result.feedback) speaker.isWorking = false;
    const text = withoutGuidance(contentText(asFields(data.result).content));
    const { question, message, shellId } = asFields(step.input);
    if (step.tool === "ask_user" && ANSWER_PREFIX.test(text))
      addAnswerTo(conversation, question ?? message, text.replace(ANSWER_PREFIX, ""), stamp);
    else if (result.pending)
      this.#running.set(/shellId: ([\w-]{1,100})/.exec(text.slice(text.lastIndexOf("<command ")))?.[1], step);
    else if (step.tool.startsWith("read_")) this.#readPoll(conversation, asText(shellId), text, stamp);
  }

  /** A command that outlasted its call ends in a later one, which reads its shell. */
  #readPoll(conversation: Conversation, shell: string, text: string, { at }: Stamp): void {
    const [step, result] = [this.#running.get(shell), parseCopilotCommand(text)];
    if (!step || result?.exitCode === undefined) return;
    this.#running.delete(shell);
    if (conversation.draft.find(step.id) === step) conversation.setResult(step, result, { at });
  }
}
