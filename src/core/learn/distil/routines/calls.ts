import { argvToCommandLine, shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { purposeOfTool } from "../../../../analysis/calls/tools.ts";
import {
  isBasicCommand,
  isInstallCommand,
  parseActions,
  type ShellAction,
} from "../../../../analysis/shell/action.ts";
import { memoizeByObject } from "../../../../analysis/shell/memoize.ts";
import { baseName, parseShell, type SimpleCommand } from "../../../../analysis/shell/parse.ts";
import { findNontrivialSegments } from "../../../../analysis/shell/prefilter.ts";
import { hasTrait, programPattern } from "../../../../analysis/shell/programs.ts";
import { detectPurpose } from "../../../../analysis/shell/purpose.ts";
import { isReadOnlyCommand } from "../../../../analysis/shell/read-only.ts";
import type { Call } from "../../../../model/call.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Step } from "../../../../model/run.ts";
import { clip } from "../../../../model/text.ts";
import { isAgentName } from "../../../../transcripts/agents/index.ts";

/** A call, reduced to what recurs: a tool's name, or a command's without its arguments. */
export interface RoutineCall {
  name: string;
  step: number;
  /** `common`: what any agent does in any project, such as editing files. `lookup`: a query to a service. */
  role: "common" | "lookup" | "work";
  failed: boolean;
}

const LOOKUP_TOOL =
  /(?:^|__|[./])(?:get|list|find|search|read|fetch|query|look_?up|describe|view|show|calculate)(?:[_-]|[A-Z]|$)/;
const GENERIC_SUBCOMMAND = new RegExp(
  String.raw`^(?:${programPattern("genericInstaller")} \w+$|${programPattern("editsWorktree")}\b)`,
);
/** Version control and review, which go alike in every project. A tag belongs to a release. */
const EVERYDAY = /^(?:git(?! tag)|(?:gh|glab)(?! release| workflow))(?: |$)|^npm ci$/;
const SHELL_FUNCTION = /(?<![\w-])([\w-]{1,40}) ?\(\) ?\{/g;
const MAX_NAME_CHARS = 80;
const MAX_CALLS_PER_STEP = 6;

const cache = new WeakMap<JudgedRun, RoutineCall[]>();

/** The calls of a run that were not skipped. Cached, since several distillers ask for them. */
export function routineCallsOfRun(judged: JudgedRun): RoutineCall[] {
  const result = cache.get(judged) ?? toRoutineCalls(judged.run.steps, judged.failures.map(Boolean));
  cache.set(judged, result);
  return result;
}

/** The same calls, where a coding agent's tools count as `common`: their order is its own protocol. */
export function projectCallsOfRun(judged: JudgedRun): RoutineCall[] {
  const { agent = "", steps } = judged.run;
  const isOwnTool = ({ step }: RoutineCall) =>
    isAgentName(agent) && shellCommandOf(steps[step] as Step) === undefined;
  return routineCallsOfRun(judged).map((call) => (isOwnTool(call) ? { ...call, role: "common" } : call));
}

/** Whether everyone knows when a call is due: a push follows a commit, and an install a checkout. */
export const isEverydayCall = (name: string) => EVERYDAY.test(name) || isInstallCommand(name);

export const isCheckCall = (name: string) => parseShell(name).some(detectPurpose);

export const isBuildCall = (name: string) =>
  parseShell(name).some((command) => detectPurpose(command)?.purpose === "build");

/** The name of a command that is some project's own way of doing things. */
export const nameWorkCommand = memoizeByObject(({ program, args }: SimpleCommand): string | undefined => {
  const action = parseActions(argvToCommandLine([program, ...args])).at(-1);
  const call = action && !isBasicCommand(action) ? nameAction(action, new Set()) : undefined;
  return call?.role === "work" ? clip(call.name, MAX_NAME_CHARS) : undefined;
});

export function toRoutineCalls(
  calls: (Call & Pick<Step, "reward" | "state" | "features"> & { skipped?: string })[],
  failed: boolean[],
): RoutineCall[] {
  const written = new Set<string>();
  return calls.flatMap((call, step) => {
    // An action that is rewarded in a state depends on that state, and is no part of a routine.
    if (call.skipped || (call.reward !== undefined && (call.features ?? call.state) !== undefined)) return [];
    const line = shellCommandOf(call);
    const found = line === undefined ? [nameToolCall(call.tool)] : nameShellCalls(line, written);
    return found.map(({ name, role }) => ({
      name: clip(name, MAX_NAME_CHARS),
      role,
      step,
      failed: failed[step] ?? false,
    }));
  });
}

type NamedCall = Pick<RoutineCall, "name" | "role">;

const isGeneric = (head: string) => hasTrait(head, "generic") || GENERIC_SUBCOMMAND.test(head);

function nameToolCall(name: string): NamedCall {
  return {
    name,
    role: purposeOfTool(name) !== undefined ? "common" : LOOKUP_TOOL.test(name) ? "lookup" : "work",
  };
}

function nameShellCalls(line: string, written: Set<string>): NamedCall[] {
  const target = /> ?['"]?([\w./-]{1,200}\.\w{1,4})\b/.exec(line.slice(0, 300))?.[1];
  if (target) written.add(baseName(target));
  if (/\(\) ?\{/.test(line)) for (const [, name = ""] of line.matchAll(SHELL_FUNCTION)) written.add(name);
  const actions =
    findNontrivialSegments(line).length > 0
      ? parseActions(line).filter((action) => !isBasicCommand(action))
      : [];
  const result = new Map(
    actions.map((action) => nameAction(action, written)).map((call) => [call.name, call]),
  );
  if (result.size > 0) return [...result.values()].slice(0, MAX_CALLS_PER_STEP);
  const name = /^\s*(?:cd [^\s;&]{1,300} ?(?:&&|;|\n)\s*)?(git [a-z]+|[\w.-]+)/.exec(line)?.[1];
  return name ? [{ name, role: "common" }] : [];
}

/** A command's usual name: with its interpreter's `-m`, and with the subcommand of an unknown program. */
export function routineNameOfAction({ head, command }: ShellAction): string {
  const [first = "", second] = command.args;
  if (first === "-m" && second === head && head !== "pytest") return `python -m ${head}`;
  const check = head === command.program ? detectPurpose(command) : undefined;
  if (check) return [head, ...command.args.slice(0, check.length - 1)].join(" ");
  const subcommand = head === command.program && /^[a-z][a-z-]{1,19}$/.test(first) && !/[/.]/.test(head);
  return subcommand && !isGeneric(head) ? `${head} ${first}` : head;
}

function nameAction(action: ShellAction, written: Set<string>): NamedCall {
  const { head, command } = action;
  // A script or function that the run wrote for itself will not be there next time.
  if (written.has(baseName(head))) {
    const interpreter = baseName(command.program);
    return { name: isGeneric(interpreter) ? interpreter : "sh", role: "common" };
  }
  const common = isReadOnlyCommand(command) || isGeneric(head) || !/^\w[\w ./:@+-]*$/.test(head);
  return { name: routineNameOfAction(action), role: common ? "common" : "work" };
}
