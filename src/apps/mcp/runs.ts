import type { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { tryParseJson } from "../../analysis/text/json.ts";
import type { Bank } from "../../bank.ts";
import type { ActiveRun } from "../../model/active-run.ts";
import { BankError } from "../../model/error.ts";
import type { Guidance } from "../../model/guidance.ts";
import type { Json } from "../../model/json.ts";
import {
  OUTCOME_INPUT,
  RECALL_INPUT,
  RUN_END_INPUT,
  RUN_START_INPUT,
  STEP_INPUT,
} from "../../model/schemas/inputs.ts";
import { pickArguments, requireArgument } from "./arguments.ts";
import type { FetchedPatterns } from "./fetched.ts";
import { ADDITIVE_TOOL, AGENT, jsonResult, textResult } from "./results.ts";

/** An agent reports a run from memory, with far fewer steps than this. */
const MAX_STEPS = 500;
const MAX_REMARKS = 50;
/**
 * True also of a lesson that is withheld, was told already, or is another project's. An agent that knew one was
 * withheld could look it up, and would be no control.
 */
const NO_GUIDANCE = "No guidance to give.";

const project = z.string().min(1).optional().describe("Default: the repository that the server runs in");
const run = z.string().optional().describe("The run id that recall returned for this task, if it did");

const recallArguments = z.object({
  ...pickArguments(RECALL_INPUT, {
    task: "What you are about to work on, in a sentence or two",
    error: "The error that you just met, as it was printed",
    tool: "The tool that failed or is about to be called. Default: the shell",
    command: "Its command line, or its arguments as JSON",
  }),
  run,
  project,
  ...pickArguments(RECALL_INPUT, { budget: "The most tokens to return" }),
});

const step = z.object({
  // Checked here, since the steps before an invalid one would already be recorded.
  tool: z.string().min(1).optional().describe("Default: the shell"),
  ...pickArguments(STEP_INPUT, {
    input: "The command line, or the arguments as JSON",
    output: true,
    error: "The error as it was printed, if the call failed",
    exitCode: true,
    decision: "In place of a call: a choice that you made",
    reasoning: true,
    alternatives: true,
    outcome: "How the choice turned out",
  }),
});

const outcomeArguments = z.object({
  run,
  ...pickArguments(RUN_START_INPUT, {
    task: { required: false, about: "What was asked. Needed when there is no run id" },
  }),
  ...pickArguments(OUTCOME_INPUT, {
    success: { required: false, about: "Leave it out unless a test, a check or the user showed it" },
    reason: "",
  }),
  steps: z
    .array(step)
    .max(MAX_STEPS)
    .optional()
    .describe("In order: calls that failed, the calls that got past them, and choices between approaches"),
  ...pickArguments(RUN_END_INPUT, {
    successes: { max: MAX_REMARKS },
    failures: { max: MAX_REMARKS },
    adaptations: { max: MAX_REMARKS },
  }),
  used: z
    .array(z.string())
    .max(MAX_REMARKS)
    .optional()
    .describe("Keys of patterns that you fetched and applied"),
  project,
});

/** A call's input arrives as text: a command line, or a JSON object of arguments. */
function parseCallInput(text: string | undefined): Json | undefined {
  return text?.startsWith("{") ? (tryParseJson(text) ?? text) : text;
}

/** The bank holds all of a run's state, so any server can resume it. Only runs begun over MCP may be resumed. */
async function resumeRun(bank: Bank, id: string): Promise<ActiveRun> {
  const { run: stored } = await bank.runs.get(id);
  if (stored.agent !== AGENT || stored.endedAt !== undefined) {
    throw new BankError(
      "invalid_input",
      `The run "${id}" is finished, or was not begun by recall. Leave "run" out, and give the task.`,
    );
  }
  return bank.start({ id: stored.id, task: stored.task });
}

function guidanceResult({ text, lessons, path, confidence }: Guidance, id?: string) {
  const lines = [text || NO_GUIDANCE, ...(id ? [`Run: ${id}`] : [])];
  const shown = lessons.map((lesson) => ({ id: lesson.id, key: lesson.key, kind: lesson.kind }));
  return {
    ...textResult(lines.join("\n")),
    structuredContent: { text, lessons: shown, path, confidence, ...(id && { run: id }) },
  };
}

export function registerRunTools(server: McpServer, bank: Bank, fetched: FetchedPatterns): void {
  server.registerTool(
    "recall",
    {
      title: "Recall past experience",
      description:
        "What earlier runs learned that bears on this moment. Give `task` as you start one, `error` (with `command`) when a call fails, or `command` alone to be warned before a call. Often it has none to give.",
      inputSchema: recallArguments,
      annotations: ADDITIVE_TOOL,
    },
    async ({ run: id, command, ...rest }) => {
      const question = { ...rest, command: parseCallInput(command) };
      if (id !== undefined) {
        const active = await resumeRun(bank, id);
        return guidanceResult(await active.recall(question), active.id);
      }
      // A run is begun only when there is a lesson to credit, so silent recalls leave nothing behind.
      const guidance = await bank.recall(question);
      if (guidance.lessons.length === 0 || !question.task?.trim()) return guidanceResult(guidance);
      const active = await bank.start({ task: question.task, project: question.project, agent: AGENT });
      if (active.leftOut) return guidanceResult(guidance);
      return guidanceResult(await active.recall(question), active.id);
    },
  );

  server.registerTool(
    "record_outcome",
    {
      title: "Record how a task went",
      description:
        "Call once when a task ends, well or badly. It credits the lessons that you were shown, and learns from the errors, fixes and decisions that you list.",
      inputSchema: outcomeArguments,
      annotations: ADDITIVE_TOOL,
    },
    async ({ run: id, task, project, steps = [], used = [], ...end }) => {
      const named = await Promise.all(used.map((name) => bank.lessons.get(name)));
      const active = await (id === undefined
        ? bank.start({
            task: requireArgument(task, "task", "record an outcome without a run"),
            project,
            agent: AGENT,
          })
        : resumeRun(bank, id));
      for (const { tool, input, ...rest } of steps)
        await active.step({
          ...rest,
          tool: tool ?? (input ? "shell" : "decision"),
          input: parseCallInput(input),
        });
      const verdict = await active.finish(end);
      if (active.leftOut) return jsonResult({ recorded: false, reason: active.leftOut });
      const keys = await fetched.report(active.id, named);
      return jsonResult({ run: active.id, verdict, ...(keys.length > 0 && { used: keys }) });
    },
  );
}
