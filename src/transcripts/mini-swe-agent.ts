import { digest } from "../analysis/text/digest.ts";
import type { Step } from "../model/run.ts";
import { parseTimestamp } from "../model/time.ts";
import { RunDraft } from "./builder/draft.ts";
import {
  asFields,
  asId,
  asObjects,
  asString,
  contentText,
  type Fields,
  messageRole,
} from "./builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "./builder/format.ts";
import { extractProblemStatement } from "./builder/request.ts";
import { outcomeFromReward } from "./builder/reward.ts";
import { parseShellResult } from "./builder/tool-result.ts";
import { readChatMessage } from "./chat/message.ts";

const SUBMIT_MARKER = /COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT/;
const COMMAND_FENCE = /```(?:bash|mswea_bash_command)[ \t\r]*\n/g;

export const miniSweAgentFormat: TranscriptFormat = {
  emptyReason: "this mini-swe-agent trajectory has no task",
  companions: () => [],
  recognises: (record) =>
    Array.isArray(record.messages) &&
    (asString(record.trajectory_format)?.startsWith("mini-swe-agent") ||
      "mini_version" in asFields(record.info)),
  open: () => ({ read: readTrajectory }),
};

function* readTrajectory(record: Fields): Generator<ReadResult> {
  const messages = asObjects(record.messages);
  const task = extractProblemStatement(
    contentText(messages.find((message) => messageRole(message) === "user")?.content),
  );
  if (!task) return;
  const draft = readMessages(messages, task);
  const info = asFields(record.info);
  const config = asFields(info.config);
  const model = asString(asFields(config.model).model_name);
  const instance = asId(record.instance_id);
  const cwd = asString(asFields(config.environment).cwd);
  const first = draft.steps.find(isWork);
  const fingerprint = digest(task, model ?? "", first?.id ?? "", String(first?.at), first?.thought ?? "");
  const results = draft.finish({
    id: instance ?? fingerprint,
    fingerprint,
    task,
    taskId: instance,
    // SWE-bench names an instance owner__repository-number.
    project: instance && (/^[\w.-]{1,100}?__([\w.-]{1,100})-\d+$/.exec(instance)?.[1] ?? "mini-swe-agent"),
    agent: "mini-swe-agent",
    model,
    context: cwd ? { cwd } : undefined,
    outcome: outcomeFromReward(info.resolved),
  });
  yield* withoutSubmission(results);
}

/** The harness has the user's role: it sets the task, and reminds the agent of the format. */
function readMessages(messages: Fields[], task: string): RunDraft {
  const draft = new RunDraft();
  const readItem = (item: Fields) => {
    const said = readChatMessage(item, draft);
    const isFirst = draft.messages.length === 0;
    if (said)
      draft.addMessage(isFirst ? { ...said, kind: "prompt", text: task } : { ...said, kind: "notification" });
  };
  let observation: Fields | undefined;
  for (const [index, message] of messages.entries()) {
    if (messageRole(message) === "assistant" && asObjects(message.tool_calls).length === 0)
      observation = readFencedTurn(message, messages[index + 1], draft);
    else if (message.object === "response") asObjects(message.output).forEach(readItem);
    else if (message !== observation) readItem(message);
  }
  return draft;
}

/** Before tool calls, the command was a fenced block, and its result the next message. Returns that message. */
function readFencedTurn(message: Fields, reply: Fields | undefined, draft: RunDraft): Fields | undefined {
  const text = contentText(message.content);
  const extra = asFields(message.extra);
  const at = parseTimestamp(message.timestamp ?? extra.timestamp ?? asFields(extra.response).created);
  const observed = messageRole(reply) === "user" ? contentText(reply?.content) : undefined;
  const result = observed === undefined ? undefined : parseShellResult(observed);
  const blocks = fencedBlocks(text);
  const [block] = blocks;
  // The harness runs nothing unless there is exactly one block, and answers with a reminder of the format.
  if (!block || (blocks.length > 1 && !result)) return undefined;
  draft.addAnswer(text.slice(0, block.start).replace(/^\s*THOUGHT:/, ""), at);
  const step = draft.addCall({ tool: "bash", input: block.command, at });
  if (observed === undefined) return undefined;
  draft.setResult(step, result ?? { output: observed });
  return reply;
}

function fencedBlocks(text: string): { start: number; command: string }[] {
  const blocks = [];
  let end = 0;
  for (const { 0: fence, index: start } of text.matchAll(COMMAND_FENCE)) {
    if (start < end) continue;
    end = text.indexOf("\n```", start + fence.length);
    if (end < 0) break;
    blocks.push({ start, command: text.slice(start + fence.length, end).trim() });
    end += "\n```".length;
  }
  return blocks;
}

/** False for the command that submits the work: it signals the harness, and is not a step of the task. */
export function isWork({ input, exitCode }: Step): boolean {
  return Boolean(exitCode) || typeof input !== "string" || !SUBMIT_MARKER.test(input);
}

export function* withoutSubmission(results: Iterable<ReadResult>): Generator<ReadResult> {
  for (const result of results) {
    if (result.type === "run") {
      const { steps, messages = [] } = result.run;
      const dropped = steps.flatMap((step, index) => (isWork(step) ? [] : index));
      for (const message of messages) message.step -= dropped.filter((index) => index < message.step).length;
      result.run.steps = steps.filter(isWork);
    }
    yield result;
  }
}
