// τ-bench and τ²-bench. A simulated user's later messages belong to the one run.
import { digest } from "../analysis/text/digest.ts";
import { parseTimestamp } from "../model/time.ts";
import type { RunDraft } from "./builder/draft.ts";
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
import { outcomeFromReward } from "./builder/reward.ts";
import { Dialogue } from "./chat/dialogue.ts";

export const tauFormat: TranscriptFormat = {
  emptyReason: "this τ-bench file holds no simulation",
  companions: () => [],
  recognises: ({ traj, simulations, messages, reward_info }) =>
    Array.isArray(traj) ||
    Array.isArray(simulations) ||
    (Array.isArray(messages) && reward_info !== undefined),
  open: () => ({
    *read(record) {
      if (Array.isArray(record.traj)) yield* readTrial(record);
      else if (!Array.isArray(record.simulations)) yield* readSimulation(record, {});
      else
        for (const simulation of asObjects(record.simulations))
          yield* readSimulation(simulation, asFields(record.info));
    },
  }),
};

function* readTrial(record: Fields): Generator<ReadResult> {
  const messages = asObjects(record.traj);
  const { task, draft } = readDialogue(messages);
  // Only the policy's title says which domain a file is from.
  const domain = /^# (\w+) agent policy/i.exec(contentText(messages[0]?.content))?.[1]?.toLowerCase();
  const taskId = buildTaskId("tau", domain, asId(record.task_id) ?? digest(task));
  yield* draft.finish({
    id: `${taskId}-${asId(record.trial) ?? 0}`,
    fingerprint: digest(...messages.map((message) => contentText(message.content))),
    task,
    taskId,
    project: domain ?? "tau-bench",
    agent: "tau-bench",
    outcome: outcomeFromReward(record.reward),
  });
}

function* readSimulation(record: Fields, info: Fields): Generator<ReadResult> {
  const { task, draft } = readDialogue(asObjects(record.messages));
  const scenario = asFields(record.task);
  const instructions = asFields(asFields(scenario.user_scenario).instructions);
  const domain = asString(asFields(info.environment_info).domain_name ?? instructions.domain);
  yield* draft.finish({
    id: asId(record.id ?? asFields(record.run_info).simulation_id),
    task,
    taskId: buildTaskId("tau2", domain, asId(record.task_id ?? scenario.id) ?? digest(task)),
    project: domain ?? "tau2-bench",
    agent: "tau2-bench",
    model: asString(asFields(info.agent_info).llm),
    startedAt: parseTimestamp(record.start_time),
    outcome: outcomeFromReward(asFields(record.reward_info).reward),
  });
}

function buildTaskId(benchmark: string, domain: string | undefined, task: string): string {
  return [benchmark, domain, task].filter(Boolean).join("-");
}

/** The dialogue without the simulated user's own tool calls and its signals to the harness. */
function readDialogue(messages: Fields[]): { task: string; draft: RunDraft } {
  const dialogue = messages
    .flatMap((message) => (message.tool_messages ? asObjects(message.tool_messages) : [message]))
    .filter((message) => message.requestor !== "user")
    .map((message) =>
      messageRole(message) === "user"
        ? { ...message, content: contentText(message.content).replace(/###[A-Z-]{4,12}###/g, "") }
        : message,
    );
  const { task, draft } = new Dialogue("person").read(dialogue);
  // A simulation that broke before the user spoke still has an outcome, which counts.
  return { task: task || "(the user made no request)", draft };
}
