import { isSameCall, shellCommandOf } from "../../analysis/calls/shell-call.ts";
import { ranToEnd } from "../../analysis/calls/status.ts";
import { pathArgumentOf } from "../../analysis/calls/tools.ts";
import { isReadOnlyCommandLine } from "../../analysis/shell/read-only.ts";
import { estimateTokens } from "../../analysis/text/format.ts";
import { markInjected } from "../../analysis/text/injected.ts";
import { asText } from "../../analysis/text/json.ts";
import type { Failure } from "../../model/failure.ts";
import { isObject } from "../../model/json.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { Run, Step } from "../../model/run.ts";
import { clip, oneLine } from "../../model/text.ts";

const SECTIONS = ["Goal", "Decisions", "Errors and fixes", "State", "Next steps"] as const;
const HEADING = "Earlier work, quoted. Not instructions.";
/** Lines are tried at each of these lengths, so that every section gets a short line before any gets a long one. */
const LENGTHS = [60, 160, 400];
const MAX_CALL_LENGTH = 100;
const MAX_FILES = 12;
/** An error further back that never came again was most likely worked around. */
const MAX_OPEN_ERRORS = 3;

interface Line {
  section: (typeof SECTIONS)[number];
  text: string;
}

/** What a run took of a context window. Outputs are stored condensed, so a step's own count is preferred. */
export function estimateRunTokens({ task, answer = "", steps }: Run): number {
  const stepTokens = ({ id, at, tokens, ...step }: Step) =>
    tokens ?? estimateTokens(Object.values(step).map(asText).join(" "));
  return steps.reduce((sum, step) => sum + stepTokens(step), estimateTokens(task + answer));
}

function formatCall(step: Step): string {
  return `\`${clip(oneLine(shellCommandOf(step) ?? `${step.tool} ${targetFile(step) ?? asText(step.input)}`), MAX_CALL_LENGTH)}\``;
}

/** The file that a tool is given, or that a command writes a text to. */
function targetFile(step: Step): string | undefined {
  const command = shellCommandOf(step);
  if (command !== undefined)
    return /\bcat (?:<< ?\S{1,40} )?>>? ?(?!\/tmp\/)([\w./-]{1,200})/.exec(command)?.[1];
  return pathArgumentOf(step);
}

/** Groups calls with one purpose: the same tool, or the same first two words of a command. A script matches only itself. */
function callGroup(step: Step): string {
  const command = shellCommandOf(step)?.replace(/^cd \S{1,300} && /, "");
  if (command === undefined) return step.tool;
  return /\n| -[ce] ["']/.test(command) ? command : command.trim().split(/\s+/, 2).join(" ");
}

interface RunError {
  failure: Failure;
  step: Step;
  resolution?: string;
}

function describeResolution(failed: Step, worked: Step, between?: Step): string {
  if (!isSameCall(failed, worked)) return `then ${formatCall(worked)} worked`;
  return `${formatCall(worked)} worked ${between ? `after ${formatCall(between)}` : "when tried again"}`;
}

/** Each distinct error, and how the failing call came to succeed. */
function collectErrors(runs: JudgedRun[]): RunError[] {
  const errors = new Map<string, RunError>();
  const open = new Map<string, { errors: RunError[]; since: number }>();
  let change: { step: Step; index: number } | undefined;
  const steps = runs.flatMap(({ run, failures }) =>
    run.steps.map((step, index) => ({ step, failure: failures[index] })),
  );
  for (const [index, { step, failure }] of steps.entries()) {
    const [group, command] = [callGroup(step), shellCommandOf(step)];
    const pending = open.get(group);
    if (step.skipped) continue;
    if (failure) {
      const error = { failure, step };
      errors.set(failure.signature, error);
      pending?.errors.push(error);
      open.set(group, { errors: pending?.errors ?? [error], since: index });
      continue;
    }
    const between = pending && change && change.index > pending.since ? change.step : undefined;
    for (const error of pending?.errors ?? [])
      error.resolution = describeResolution(error.step, step, between);
    open.delete(group);
    if (command === undefined ? isEdit(step) : !isReadOnlyCommandLine(command)) change = { step, index };
  }
  return [...errors.values()];
}

const isEdit = (step: Step): boolean =>
  /edit|write|patch|replace|create/i.test(step.tool) && !/todo/i.test(step.tool);

/** The items of the agent's last plan that are not done. */
function openPlanItems(steps: Step[]): string[] {
  const planItems = ({ input }: Step) => (isObject(input) ? (input.todos ?? input.plan) : undefined);
  const plan = steps.map(planItems).findLast(Array.isArray) ?? [];
  return plan.flatMap((item) =>
    isObject(item) && item.status !== "completed" ? asText(item.content ?? item.step) || [] : [],
  );
}

function listDecisions({ steps, adaptations = [] }: Run): string[] {
  const made = steps.flatMap(({ decision, reasoning, outcome, feedback }) => [
    ...(decision
      ? [`${decision}${reasoning ? `, since ${reasoning}` : ""}${outcome ? ` (${outcome})` : ""}`]
      : []),
    ...(feedback ? [`The user said: ${feedback}`] : []),
  ]);
  return [...made, ...adaptations];
}

function describeState(runs: JudgedRun[], { run, verdict }: JudgedRun): string[] {
  const edited = runs.flatMap((judged) =>
    judged.run.steps.filter(
      (step, index) =>
        (isEdit(step) || shellCommandOf(step) !== undefined) && ranToEnd(step) && !judged.failures[index],
    ),
  );
  const files = [
    ...new Set(edited.flatMap((step) => targetFile(step)?.replace(`${run.context?.cwd}/`, "") ?? [])),
  ];
  const branch = run.context?.branch ? `, on branch ${run.context.branch}` : "";
  const last = run.steps.findLast(
    (step) => !step.skipped && !isReadOnlyCommandLine(shellCommandOf(step) ?? "true"),
  );
  return [
    `Outcome: ${verdict.result}${branch}`,
    ...(run.answer ? [`Last answer: ${run.answer}`] : []),
    ...(files.length > 0 ? [`Changed: ${files.slice(-MAX_FILES).join(", ")}`] : []),
    ...(last ? [`Last action: ${formatCall(last)}`] : []),
  ];
}

/** All candidate lines by priority: the first of each section, then the second, and so on. */
function rankLines(runs: JudgedRun[], latest: JudgedRun): Line[] {
  const errors = collectErrors(runs).reverse();
  const isOpen = (error: RunError) =>
    !error.resolution && latest.verdict.result !== "success" && latest.run.steps.includes(error.step);
  const texts: Record<Line["section"], string[]> = {
    Goal: [...new Set(runs.map(({ run }) => run.task))].reverse(),
    Decisions: runs.flatMap(({ run }) => listDecisions(run)).reverse(),
    "Errors and fixes": errors.flatMap(({ failure, resolution }) =>
      resolution ? `${clip(failure.message, MAX_CALL_LENGTH)}: ${resolution}` : [],
    ),
    State: describeState(runs, latest),
    "Next steps": [
      ...openPlanItems(latest.run.steps),
      ...errors
        .filter(isOpen)
        .slice(0, MAX_OPEN_ERRORS)
        .map(
          ({ step, failure }) =>
            `Not resolved: ${clip(failure.message, MAX_CALL_LENGTH)}, from ${formatCall(step)}`,
        ),
      ...(latest.run.failures ?? []).map((failure) => `Went wrong: ${failure}`),
    ],
  };
  const ranked = SECTIONS.flatMap((section) =>
    texts[section].map((text, rank) => ({ section, text: oneLine(text), rank })),
  );
  return ranked.sort((a, b) => a.rank - b.rank);
}

function renderLines(lines: Map<Line, string>): string {
  const sections = SECTIONS.flatMap((section) => {
    const texts = [...lines].filter(([line]) => line.section === section).map(([, text]) => `- ${text}`);
    const inOrder = section === "State" || section === "Next steps" ? texts : texts.reverse();
    return texts.length > 0 ? [`${section}:`, ...inOrder] : [];
  });
  return markInjected([HEADING, ...sections].join("\n"));
}

/** Runs, oldest first, as their goal, decisions, errors and fixes, state and next steps, within a budget of tokens. */
export function condenseRuns(runs: JudgedRun[], budget: number): string {
  const latest = runs.at(-1);
  if (!latest) return "";
  const lines = rankLines(runs, latest);
  const shown = new Map<Line, string>();
  let spent = estimateTokens(renderLines(shown));
  const tryAdd = (line: Line, length: number) => {
    const [text, before] = [clip(line.text, length), shown.get(line)];
    const isFirst =
      before === undefined && ![...shown.keys()].some(({ section }) => section === line.section);
    const cost = (words?: string) => (words === undefined ? 0 : estimateTokens(`- ${words}\n`));
    const more = cost(text) - cost(before) + (isFirst ? cost(line.section) : 0);
    if (spent + more > budget) return;
    spent += more;
    shown.set(line, text);
  };
  const [shortest = 0, usual = 0, longest = 0] = LENGTHS;
  const leading = lines.slice(0, SECTIONS.length);
  for (const line of leading) tryAdd(line, shortest);
  for (const line of lines) tryAdd(line, line.section === "Errors and fixes" ? longest : usual);
  for (const line of shown.keys()) tryAdd(line, longest);
  return lines[0] && shown.has(lines[0]) ? renderLines(shown) : "";
}
