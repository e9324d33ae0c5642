// Harbor's Agent Trajectory Interchange Format, and dialects of its shape. One wraps it with a task's name and reward.
import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { digest } from "../analysis/text/digest.ts";
import { pluralise } from "../analysis/text/format.ts";
import { tryParseJson } from "../analysis/text/json.ts";
import { MAX_RECORD_LENGTH } from "../model/limits.ts";
import type { Speaker } from "../model/message.ts";
import type { Step } from "../model/run.ts";
import { parseTimestamp } from "../model/time.ts";
import type { RunDraft, RunMetadata } from "./builder/draft.ts";
import {
  asFields,
  asId,
  asObjects,
  asString,
  contentText,
  type Fields,
  parseIfJson,
} from "./builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "./builder/format.ts";
import { outcomeFromReward } from "./builder/reward.ts";
import { parseToolResult } from "./builder/tool-result.ts";
import { Dialogue } from "./chat/dialogue.ts";
import { readTextFile } from "./io/text-file.ts";
import { isWork, withoutSubmission } from "./mini-swe-agent.ts";

/** Calls by which an agent tells its harness that it has finished. */
const FINISH_TOOLS = new Set(["finish", "mark_task_complete"]);

export const atifFormat: TranscriptFormat = {
  emptyReason: "this ATIF trajectory has no message from the user",
  recognises: (record) => isTrajectory(asFields(record.trajectory ?? record)),
  open: (path) => ({
    async read(record) {
      if (record.trajectory) return readTrajectory([asFields(record.trajectory)], record);
      return readTrajectory(await readParts(record, path), await readTrialResult(path));
    },
  }),
  companions: (path) => [...listParts(path), trialResultPath(path) ?? []].flat(),
};

/** A dialect names its own version, so its steps must tell. The product's own steps name a tool or a decision. */
function isTrajectory({ schema_version, steps }: Fields): boolean {
  if (/^atif/i.test(asString(schema_version) ?? "")) return true;
  const turns = asObjects(steps);
  return (
    turns.some(({ source }) => source === "user" || source === "agent") &&
    !turns.some(({ tool, decision }) => tool ?? decision)
  );
}

async function readJsonIfExists(path: string): Promise<Fields | undefined> {
  return existsSync(path) ? asFields(tryParseJson(await readTextFile(path, MAX_RECORD_LENGTH))) : undefined;
}

const PART_NAME = /^(.*?)(\.cont-\d+)?(\.json(?:\.gz|\.zst)?)$/;

function partPath(path: string, [, stem, , ending]: RegExpExecArray, number: number): string {
  return join(dirname(path), `${stem}${number > 0 ? `.cont-${number}` : ""}${ending}`);
}

/** The parts of a file's run, up to the first continuation that is missing. */
function listParts(path: string): string[] {
  const name = PART_NAME.exec(basename(path));
  if (!name) return [];
  const parts = [partPath(path, name, 0), partPath(path, name, 1)];
  while (existsSync(parts.at(-1) ?? "")) parts.push(partPath(path, name, parts.length));
  return parts;
}

/** A compacted run continues in NAME.cont-1.json and so on. Any of its files gives the whole run. */
async function readParts(record: Fields, path: string): Promise<Fields[]> {
  const name = PART_NAME.exec(basename(path));
  if (!name) return [record];
  const partAt = (number: number) => readJsonIfExists(partPath(path, name, number));
  const parts = [(name[2] && (await partAt(0))) || record];
  if (name[2] && parts[0] === record) return parts;
  while (parts.at(-1)?.continued_trajectory_ref) {
    const next = await partAt(parts.length);
    if (!next) break;
    parts.push(next);
  }
  return parts;
}

/** Harbor writes TRIAL/agent/trajectory.json, and the trial's name and reward in TRIAL/result.json. */
function trialResultPath(path: string): string | undefined {
  const folder = dirname(path);
  return basename(folder) === "agent" ? join(folder, "..", "result.json") : undefined;
}

async function readTrialResult(path: string): Promise<Fields> {
  const resultPath = trialResultPath(path);
  const result = (resultPath && (await readJsonIfExists(resultPath))) || {};
  return { ...result, reward: asFields(asFields(result.verifier_result).rewards).reward };
}

function* readTrajectory(parts: Fields[], trial: Fields): Generator<ReadResult> {
  const { agent, session_id } = parts[0] ?? {};
  const session = asId(session_id);
  const trialId = asId(trial.trial_name ?? trial.trial_id);
  const taskId = asId(trial.task_name);
  // In a trial, the harness has the user's role. Other trajectories may be people's conversations.
  yield* readAgent(parts, (trialId ?? taskId) ? "program" : undefined, {
    id: trialId ?? session,
    taskId,
    // A harness's tasks do not belong to the repository in which they are read.
    project: asString(trial.source) ?? asString(asFields(agent).name),
    session,
    startedAt: parseTimestamp(trial.started_at),
    endedAt: parseTimestamp(trial.ended_at ?? trial.finished_at),
    outcome: outcomeFromReward(trial.reward),
  });
}

/** One agent's run, and then its subagents'. `known.task` stands in when nobody gave it one. */
function* readAgent(
  parts: Fields[],
  speaker: Speaker | undefined,
  known: Partial<RunMetadata>,
): Generator<ReadResult> {
  const dialogue = readTurns(
    parts.flatMap((part) => asObjects(part.steps)),
    speaker,
  );
  const { draft } = dialogue;
  const task = dialogue.task || known.task;
  const { name, model_name, extra } = asFields(parts[0]?.agent);
  const [agent, model] = [asString(name), asString(model_name)];
  const continuation = asId(asFields(extra).continuation_index) ?? "";
  const fingerprint = digest(
    task ?? "",
    agent ?? "",
    model ?? "",
    draft.steps.find(isWork)?.id ?? "",
    continuation,
  );
  const { id, taskId, project, session, startedAt, endedAt, outcome } = known;
  // The order of these keys is part of the digest that names a run without an id.
  const metadata = {
    id,
    fingerprint,
    task: task ?? "",
    taskId,
    project,
    agent,
    model,
    session,
    startedAt,
    endedAt,
    outcome,
  };
  if (task) yield* withoutSubmission(draft.finish(metadata));
  else if (draft.steps.length > 0)
    yield { type: "warning", reason: `${pluralise(draft.steps.length, "call")} could not be given a task` };
  for (const [index, child] of parts.flatMap((part) => asObjects(part.subagent_trajectories)).entries()) {
    const childId = `${id ?? fingerprint}/${asId(child.trajectory_id) ?? index + 1}`;
    yield* readAgent([child], "agent", { id: childId, task, project, session });
  }
}

function readTurns(turns: Fields[], speaker: Speaker | undefined): Dialogue {
  const dialogue = new Dialogue(speaker);
  for (const turn of turns) {
    const isCopy = turn.is_copied_context === true;
    const said = { text: contentText(turn.message), at: parseTimestamp(turn.timestamp) };
    if (turn.source === "user" && !(isCopy && dialogue.task)) dialogue.addUserText(said);
    else if (turn.source === "agent" && !isCopy) readTurn(turn, dialogue.draft);
    // Before the task, this is the system prompt, which is the same in every run.
    else if (turn.source === "system" && !isCopy && dialogue.task)
      dialogue.draft.addMessage({ kind: "notification", ...said });
  }
  return dialogue;
}

function readTurn(turn: Fields, draft: RunDraft): void {
  const at = parseTimestamp(turn.timestamp);
  const { message, calls } = parseTurn(turn);
  draft.addThought(asString(turn.reasoning_content) ?? "");
  draft.addAnswer(message, at);
  const steps = calls.map((call) => {
    const tool = asString(call.function_name ?? call.tool_name) ?? "unknown";
    if (!FINISH_TOOLS.has(tool))
      return draft.addCall({ id: asId(call.tool_call_id), tool, input: parseIfJson(call.arguments), at });
    draft.addAnswer(asString(asFields(call.arguments).message) ?? "", at);
    return undefined;
  });
  const results = asObjects(asFields(turn.observation).results);
  // A terminal shows one screen for a whole batch of keystrokes. It is attributed to the last of them.
  const isOneScreen = results.length === 1 && results[0]?.source_call_id == null;
  const calledSteps = steps.filter((step) => step !== undefined);
  if (isOneScreen) for (const step of calledSteps.slice(0, -1)) draft.setResult(step, {});
  for (const [index, result] of results.entries()) {
    const id = asId(result.source_call_id);
    const step = id === undefined ? (isOneScreen ? calledSteps.at(-1) : steps[index]) : draft.find(id);
    if (step) readResult(step, result, draft);
    // With no call to answer, it is the harness's feedback, such as on a reply that it could not parse.
    else if (calls.length === 0)
      draft.addMessage({ kind: "notification", text: contentText(result.content), at });
  }
}

function readResult(step: Step, result: Fields, draft: RunDraft): void {
  const text = contentText(result.content).replace(
    /^(?:New Terminal Output|Current Terminal Screen):\n+/,
    "",
  );
  const { is_error, tool_result_is_error } = asFields(result.extra);
  draft.setResult(step, parseToolResult(step.tool, text, (is_error ?? tool_result_is_error) === true));
}

/** Terminus can leave its commands in its reply, as JSON, instead of in tool calls. */
function parseTurn(turn: Fields): { message: string; calls: Fields[] } {
  const message = contentText(turn.message);
  const { analysis, plan, commands } = asFields(turn.tool_calls ? undefined : parseIfJson(message));
  if (!Array.isArray(commands)) return { message, calls: asObjects(turn.tool_calls) };
  return {
    message: [analysis, plan].filter(asString).join("\n"),
    calls: asObjects(commands).map((command) => ({ function_name: "bash_command", arguments: command })),
  };
}
