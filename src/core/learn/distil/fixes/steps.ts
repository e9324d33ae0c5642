import { posix } from "node:path";
import { flattenArguments } from "../../../../analysis/calls/arguments.ts";
import { filesChangedByStep } from "../../../../analysis/calls/changed-files.ts";
import { codeInArguments } from "../../../../analysis/calls/changes.ts";
import { operandFolders } from "../../../../analysis/calls/forms.ts";
import { shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { isPending, ranToEnd } from "../../../../analysis/calls/status.ts";
import { purposeOfTool } from "../../../../analysis/calls/tools.ts";
import { programOfErrorLine } from "../../../../analysis/errors/attribution.ts";
import { parseMissingDependency } from "../../../../analysis/errors/missing.ts";
import {
  commandName,
  isInstallCommand,
  parseActions,
  requiredPrograms,
  type ShellAction,
} from "../../../../analysis/shell/action.ts";
import { baseName } from "../../../../analysis/shell/parse.ts";
import { hasTrait, SUBCOMMANDS } from "../../../../analysis/shell/programs.ts";
import { isReadOnlyCommand, isShellGlue } from "../../../../analysis/shell/read-only.ts";
import type { Failure } from "../../../../model/failure.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Run, Step } from "../../../../model/run.ts";

/** An error lists what it is about within this many lines. */
const MAX_DETAIL_LINES = 20;
/** `cd` is built in, so its error comes under the shell's name. */
const CD_ERROR = /(?:^|[: ])cd(?::\d{1,6})?: /;

/** A step that ran, with its command line parsed. */
export interface ParsedStep {
  index: number;
  step: Step;
  run: Run;
  failure: Failure | undefined;
  /** Empty for a structured tool. */
  actions: ShellAction[];
  /** The code that it writes, by the file's name. */
  writes: [file: string, code: string][];
  /** Whether that code replaces the whole file. */
  rewrites: boolean;
}

export function parseRunSteps({ run, failures }: Pick<JudgedRun, "run" | "failures">): ParsedStep[] {
  return run.steps.flatMap((step, index) => {
    // A server that was started in the background can be a remedy.
    if (!ranToEnd(step) && !isPending(step)) return [];
    const command = shellCommandOf(step);
    const actions = command === undefined ? [] : parseActions(command);
    const writes = command === undefined ? toolWrites(step) : actions.flatMap(shellWrites);
    const rewrites =
      command === undefined ? /write|create/i.test(step.tool) : /^\s*cat [^>\n]*>[^>]/.test(command);
    return { index, step, run, failure: failures[index], actions, writes, rewrites };
  });
}

function shellWrites({ command, code, head, operands }: ShellAction): ParsedStep["writes"] {
  const file = command.writes[0] ?? operands.at(-1);
  return file !== undefined && code !== undefined && hasTrait(head, "writesText")
    ? [[baseName(file), code]]
    : [];
}

function toolWrites(step: Step): ParsedStep["writes"] {
  const code = codeInArguments(step);
  const file = code && flattenArguments(step).find(([name]) => /^(?:file_?)?path$|^file$/i.test(name))?.[1];
  return code ? [[baseName(String(file ?? "")), code]] : [];
}

/** A coding agent's own tools for files. Their errors say what to do, and are the same in every project. */
export const isFileTool = (tool: string) => purposeOfTool(tool) === "read" || purposeOfTool(tool) === "edit";

/** Whether a step changed the project in a way that no lesson could repeat: by an edit, or through someone else. */
export function changesProject({ step, writes }: ParsedStep): boolean {
  if (purposeOfTool(step.tool) === "delegate" || writes.some(([file]) => file !== "")) return true;
  return filesChangedByStep(step).some((file) => !/^\/tmp\/|\.(?:log|out)$/.test(file));
}

/** Whether an action does more than read, or write text to a file. */
export function hasSideEffect({ command, head }: ShellAction): boolean {
  const onlyWritesText = hasTrait(head, "writesText") && !hasTrait(head, "editsInPlace");
  return head !== "" && !isReadOnlyCommand(command) && !onlyWritesText;
}

/** Whether an option makes a command describe its work instead of doing it. */
export const onlyAsks = (flag: string) => /^--(?:help|version|list|dry-run|collect-only)$/.test(flag);

/** Whether a command of any program only asks something, by its name or as an HTTP request. */
export function isQuery(action: ShellAction): boolean {
  const [program = "", ...words] = commandName(action).split(" ");
  if (hasTrait(program, "httpClient") || words[0] === "api")
    return !action.flags.some((flag) =>
      /^(?:-[A-Za-z]{0,4}[XdfFoOT]|--(?:data|method|output|field))/.test(flag),
    );
  return (
    !hasSideEffect(action) ||
    action.flags.some((flag) => /^--check$/.test(flag) || onlyAsks(flag)) ||
    words.some(
      (word) =>
        SUBCOMMANDS.query.has(word) || /^(?:logs?|describe|inspect|watch|wait|checks|diff)$/.test(word),
    )
  );
}

const toSlashes = (path: string) => path.replaceAll("\\", "/");
const isAbsolute = (path: string) => /^(?:[/~$]|[A-Za-z]:)/.test(path);

/** `path`, as seen from `folder`, from the run's own folder. One that is outside it stays absolute. */
export function resolveInRun({ context }: Run, folder: string, path: string): string {
  const root = toSlashes(context?.cwd ?? "");
  const given = toSlashes(path);
  const whole = isAbsolute(given) ? given : posix.join(isAbsolute(folder) ? "" : root, folder, given);
  const inside = root && `${whole}/`.startsWith(`${root}/`) ? whole.slice(root.length + 1) : whole;
  return posix.normalize(inside).replace(/(?<=.)\/$/, "");
}

/** The folder in which an action ran, or with none, in which its step began. `.` is the run's own. */
export function folderOf({ run, step, actions }: ParsedStep, action?: ShellAction): string {
  let folder = resolveInRun(run, ".", step.cwd ?? ".");
  if (!action) return folder;
  for (const { head, operands } of actions.slice(0, actions.indexOf(action)))
    if (head === "cd" && operands[0]) folder = resolveInRun(run, folder, operands[0]);
  const { program, args } = action.command;
  return program === "git" && args[0] === "-C" ? resolveInRun(run, folder, args[1] ?? ".") : folder;
}

/** Whether `text` has `word`, and not only a longer word that holds it. */
export function mentions(text: string, word: string): boolean {
  for (let at = text.indexOf(word); at >= 0 && word; at = text.indexOf(word, at + 1))
    if (!/[\w-]/.test(text.charAt(at - 1) + text.charAt(at + word.length))) return true;
  return false;
}

export const outputOf = ({ step }: ParsedStep) => `${step.error ?? ""}\n${step.output ?? ""}`;

/** The action of a command line that its error came from. `isGuess`: it may have come from another. */
export function findFailingAction(parsed: ParsedStep): { action: ShellAction; isGuess: boolean } | undefined {
  const { actions, failure } = parsed;
  const message = failure?.message ?? "";
  const missing = parseMissingDependency(message);
  const suspects = [missing?.name, CD_ERROR.test(message) ? "cd" : programOfErrorLine(message)];
  const named = actions.find((action) =>
    requiredPrograms(action).some((program) => suspects.includes(program)),
  );
  if (named && (missing?.kind === "command" || !hasSideEffect(named)))
    return { action: named, isGuess: false };
  const acting = actions.filter(
    (action) => hasSideEffect(action) && !(missing && isInstallCommand(action.head)),
  );
  const output = outputOf(parsed);
  const shown =
    acting.find(({ code }) => missing && code?.includes(missing.name)) ??
    actions.find(({ flags }) => flags.some((flag) => mentions(message, flag))) ??
    acting.find(({ operands }) => operands.some((word) => word.includes("/") && mentions(message, word))) ??
    acting.find(({ head }) => /[ .]/.test(head) && output.includes(baseName(head))) ??
    acting.find((action) => findNamedFolder(action, output)) ??
    named;
  const action =
    shown ??
    acting.findLast(({ head }) => !hasTrait(head, "seldomFails")) ??
    actions.findLast(({ command }) => !isShellGlue(command));
  return action && { action, isGuess: !shown && acting.length > 1 };
}

/** The folder of one of an action's operands, if the error is about that folder as a whole. */
export function findNamedFolder(action: ShellAction, output: string): string | undefined {
  const lines = output.split("\n", MAX_DETAIL_LINES).map((line) => `${line.trim()}/`);
  return operandFolders(action).find((folder) => lines.includes(folder));
}
