import type { Call } from "../../model/call.ts";
import type { Change } from "../../model/change.ts";
import { commandName, parseActions, type ShellAction } from "../shell/action.ts";
import { memoizeByText } from "../shell/memoize.ts";
import { isReadOnlyCommand } from "../shell/read-only.ts";
import { findUnportableSyntax } from "../shell/syntax.ts";
import { flattenArguments, serializeArgument, valueShape } from "./arguments.ts";
import { isSameCall, shellCommandOf } from "./shell-call.ts";

const MAX_OPERANDS = 12;
const MAX_CODE_CHARS = 20_000;
/** Names that are called, read from an object, or assigned. */
const IDENTIFIER = /(?<![\w$])[A-Za-z_]\w{3,40}(?=\(| ?=[^=]|["']?: )|(?<=\.)[A-Za-z_]\w{3,40}/g;
const CODE_ARGUMENT =
  /^(?:content|contents|file_text|new_str|(?:edits\.)?(?:new_string|newString|newText)|code|code_edit|patch|patchText)$/;

export const changeKey = (change: Change) => change.join("\t");

/** Every change that an action could represent, when compared with another action. */
export function changesInAction(action: ShellAction): Change[] {
  const { head, flags, operands, command } = action;
  const assigned = head === "export" ? operands : command.env;
  const changes = assigned.map((word): Change => ["env", word.split("=", 1)[0] ?? word, ""]);
  for (const wrapper of command.wrappers) changes.push(["wrap", wrapper, ""]);
  if (!head || head === "export") return changes;
  changes.push(["run", head, ""]);
  const subcommands = commandName(action).slice(head.length + 1);
  if (subcommands.includes(" ")) changes.push(["run", head, subcommands]);
  if (command.operator === "&") changes.push(["background", "", ""]);
  for (const flag of flags) changes.push(["flag", head, flag]);
  for (const operand of operands.slice(0, MAX_OPERANDS))
    if (/^[\w@.:/+[\]=<>~-]{1,60}$/.test(operand)) changes.push(["run", head, bareOperand(operand)]);
  return changes;
}

/** Without a version, a leading `./` or a trailing `/`. */
export function bareOperand(operand: string): string {
  return operand.replace(/^\.\/(?=.)|(?<=.)\/$|(?:[=<>~]=|(?<=.)@)[\w.]*$/g, "");
}

/** The identifiers in source code, each with the first line that holds it. */
export const identifiersInCode = memoizeByText(readIdentifiers);

function readIdentifiers(code: string): ReadonlyMap<string, string> {
  const names = new Map<string, string>();
  for (const line of code.slice(0, MAX_CODE_CHARS).split("\n")) {
    if (/^\s*(?:#|\/\/)/.test(line)) continue;
    for (const name of line.match(IDENTIFIER) ?? []) if (!names.has(name)) names.set(name, line.trim());
  }
  return names;
}

/** The source code that a structured call writes or runs. */
export function codeInArguments(call: Call): string {
  return flattenArguments(call)
    .flatMap(([name, value]) => (CODE_ARGUMENT.test(name) && typeof value === "string" ? value : []))
    .join("\n");
}

export function changesInArguments(call: Call): Change[] {
  const changes: Change[] = [["call", call.tool, ""]];
  for (const [name, value] of flattenArguments(call))
    changes.push(["pass", call.tool, name], ["shape", call.tool, `${name}=${valueShape(value)}`]);
  return changes;
}

/** Whether `call` makes a change. Changes that only show by comparison need the call that `failed`. */
export function makesChange(call: Call, change: Change, failed?: Call): boolean {
  if (change[0] === "retry") return !!failed && isSameCall(call, failed);
  const command = shellCommandOf(call);
  return command === undefined
    ? argumentsMakeChange(call, change, failed)
    : commandMakesChange(command, change, failed);
}

function argumentsMakeChange(call: Call, change: Change, failed?: Call): boolean {
  const [kind, target, detail] = change;
  if (kind === "code") return identifiersInCode(codeInArguments(call)).has(target);
  if (kind === "drop") return call.tool === target && serializeArgument(call, detail) === "[]";
  if (kind === "vary")
    return (
      call.tool === target &&
      !!failed &&
      serializeArgument(call, detail) !== serializeArgument(failed, detail)
    );
  return changesInArguments(call).some((made) => changeKey(made) === changeKey(change));
}

function commandMakesChange(command: string, change: Change, failed?: Call): boolean {
  const [kind, target, detail] = change;
  const actions = parseActions(command);
  if (kind === "code") return actions.some(({ code }) => identifiersInCode(code ?? "").has(target));
  if (kind === "launch")
    return actions.some(
      ({ launcher, command }) => launcher === target || ` ${command.text} `.includes(` ${target} `),
    );
  if (kind === "vary") return command.includes(detail);
  if (kind === "shape") return failed !== undefined && isRequoted(actions, shellCommandOf(failed) ?? "");
  if (kind !== "drop")
    return actions.flatMap(changesInAction).some((made) => changeKey(made) === changeKey(change));
  const before = parseActions((failed && shellCommandOf(failed)) ?? "").filter(
    (action) => !isReadOnlyCommand(action.command) || action.command.wrappers.includes(detail),
  );
  const heads = target ? [target] : before.map(({ head }) => head);
  return !commandHasPart(command, detail) && actions.some(({ head }) => heads.includes(head));
}

/** Whether one of `actions` has the arguments of a command in `line`, written another way. */
function isRequoted(actions: ShellAction[], line: string): boolean {
  return parseActions(line).some(({ command: was }) =>
    actions.some(({ command: is }) => is.text !== was.text && is.args.join("\0") === was.args.join("\0")),
  );
}

/** Whether a command line holds an option, a wrapper or a piece of syntax that could be left out. */
export function commandHasPart(line: string, part: string): boolean {
  const holds = ({ flags, command }: ShellAction) => flags.includes(part) || command.wrappers.includes(part);
  return parseActions(line).some(holds) || findUnportableSyntax(line).includes(part);
}
