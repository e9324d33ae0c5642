// A call's form is a description of it without its particular values, such as `git push -u` or `uses pnpm`.
// Failures are counted by form, and a warning is triggered by one.

import type { Call } from "../../model/call.ts";
import {
  commandName,
  isBasicCommand,
  parseActions,
  requiredPrograms,
  type ShellAction,
} from "../shell/action.ts";
import { findUnportableSyntax } from "../shell/syntax.ts";
import { flattenArguments, valueShape } from "./arguments.ts";
import { SHELL_FAMILY, shellCommandOf, toolFamily } from "./shell-call.ts";

/** A call with more paths than this works on many files, and guesses none. */
const MAX_PATHS = 6;
const MAX_PATH_SEGMENTS = 3;
const PATH_ARGUMENT = /^(?:file_?|notebook_|absolute_)?path$|^(?:target_)?file$/i;
const PATH = /^[\w.~@/\\:-]{1,300}$/;

/** The form of a call that stands for every use of one program, tool or piece of shell syntax. */
export const programForm = (program: string) => `uses ${program}`;

/** The form of a call that needs a program to be on the PATH, as `python` does and `.venv/bin/python` does not. */
export const lookupForm = (program: string) => `looks up ${program}`;

export const programsLookedUp = ({ command: { wrappers, program } }: ShellAction): string[] =>
  [...wrappers, program].filter((name) => name && !name.includes("/"));

const withFlags = (name: string, flags: string[]) => [name, ...new Set(flags.toSorted())].join(" ");

/** The form of a call that stands for one command with just these options. */
export const actionForm = ({ head, flags }: ShellAction) => withFlags(head, flags);

/** The same, with any subcommands that the head lacks. */
const commandForm = (action: ShellAction) => withFlags(commandName(action), action.flags);

/** `--strict=off` is another call than `--strict=on`. Any other value is one task's own. */
const MODE_OPTION = /^--[a-z][a-z-]{0,40}=[a-z]{1,20}$/;

/** The same, with the modes that its options choose. */
export function modeForm(action: ShellAction): string {
  const modes = action.command.args.filter((arg) => MODE_OPTION.test(arg));
  const withMode = (flag: string) => modes.find((mode) => mode.startsWith(`${flag}=`)) ?? flag;
  return withFlags(commandName(action), action.flags.map(withMode));
}

/** The form of a command that has one option, or an operand in one folder, whatever else it has. */
export const partForm = (name: string, part: string) => `${name} with ${part}`;

export const partOfForm = (form: string): string | undefined => form.split(" with ")[1];

export const argumentForm = (tool: string, name: string, shape: string) => `${tool} ${name}=${shape}`;

/** The form of any call on a path that ends like this. */
export const pathForm = (ending: string) => `path ${ending}`;

/** The folders in which a command's relative operands are, each with its last `/`. */
export function operandFolders({ operands }: ShellAction): string[] {
  const paths = operands.filter((operand) => PATH.test(operand) && /^\w.{0,300}\//.test(operand));
  return [...new Set(paths.map((path) => path.slice(0, path.lastIndexOf("/") + 1)))].slice(0, MAX_PATHS);
}

const programsOfAction = (action: ShellAction) =>
  isBasicCommand(action) ? action.command.wrappers : requiredPrograms(action);

export function formsOfAction(action: ShellAction): string[] {
  const name = commandName(action);
  const programs = [
    ...programsLookedUp(action).map(lookupForm),
    ...programsOfAction(action).map(programForm),
  ];
  // Every system has a basic command, but not with the same options.
  if (isBasicCommand(action)) return [...programs, ...action.flags.map((flag) => partForm(name, flag))];
  return [
    ...programs,
    actionForm(action),
    commandForm(action),
    modeForm(action),
    ...[...action.flags, ...operandFolders(action)].map((part) => partForm(name, part)),
  ];
}

/** The forms of a structured call. */
export function formsOfArguments(call: Call): string[] {
  const shapes = flattenArguments(call).flatMap(([name, value]) => {
    const shape = valueShape(value);
    return shape ? [argumentForm(call.tool, name, shape)] : [];
  });
  return [programForm(call.tool), ...shapes];
}

/** The files that a call names. */
export function pathsInCall(call: Call): string[] {
  const line = shellCommandOf(call);
  const paths =
    line === undefined
      ? flattenArguments(call).flatMap(([name, value]) => (PATH_ARGUMENT.test(name) ? String(value) : []))
      : parseActions(line).flatMap(({ operands }) => operands.filter((word) => /\/|\.[a-z]/.test(word)));
  return paths.filter((path) => PATH.test(path)).slice(0, MAX_PATHS);
}

/** `c.txt`, `b/c.txt` and `a/b/c.txt`. */
export function pathEndings(path: string): string[] {
  const segments = path.split(/[/\\]/).filter(Boolean).slice(-MAX_PATH_SEGMENTS);
  return segments.map((_, index) => segments.slice(-1 - index).join("/"));
}

/** What a command line uses besides the programs that its actions need. */
function programsOfLine(line: string, actions: ShellAction[]): string[] {
  return [
    // A hook may refuse even a command that every system has.
    ...actions.filter(isBasicCommand).map(commandName).filter(Boolean),
    ...actions.map(commandName).filter((name) => name.includes(" ")),
    ...findUnportableSyntax(line),
  ];
}

function formsOfCommandLine(line: string): string[] {
  const actions = parseActions(line);
  return [...actions.flatMap(formsOfAction), ...programsOfLine(line, actions).map(programForm)];
}

/** Those of a call's forms that `programForm` makes, in the same order. They take a fraction of the time. */
export function programFormsOfCall(call: Call): string[] {
  if (toolFamily(call.tool) !== SHELL_FAMILY) return [programForm(call.tool)];
  const line = shellCommandOf(call) ?? "";
  const actions = parseActions(line);
  const programs: string[] = [];
  for (const action of actions) programs.push(...programsOfAction(action));
  return [...new Set([...programs, ...programsOfLine(line, actions)])].map(programForm);
}

/** All the forms of a call. */
export function formsOfCall(call: Call): string[] {
  const forms =
    toolFamily(call.tool) === SHELL_FAMILY
      ? formsOfCommandLine(shellCommandOf(call) ?? "")
      : formsOfArguments(call);
  return [...new Set([...forms, ...pathsInCall(call).flatMap(pathEndings).map(pathForm)])];
}
