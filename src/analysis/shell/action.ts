import { memoizeByObject, memoizeByText } from "./memoize.ts";
import { baseName, parseShell, type SimpleCommand } from "./parse.ts";
import { hasTrait, isShellInterpreter, resolveProgramAlias, SUBCOMMANDS } from "./programs.ts";
import { isShellGlue } from "./read-only.ts";

/** What a simple command does, normalised so that different spellings compare equal. */
export interface ShellAction {
  /** The program, script or module that runs, with its subcommand: `git push`, `bin/test`, `pip install`. */
  head: string;
  /** How that program was started, as written: `python3`, `.venv/bin/pytest`, `python -m pytest`. */
  launcher: string;
  /** Options, without their values. */
  flags: string[];
  operands: string[];
  /** Source code that it runs inline or writes to a file. */
  code?: string;
  command: SimpleCommand;
}

const SUBSTITUTION = /\$\(([a-z][^()\n]{0,200})\)/;
/** How deep scripts within scripts are parsed. */
const MAX_DEPTH = 2;

/** The actions of a command line, with those in `sh -c '…'` and `$(…)`. */
export const parseActions = memoizeByText((line) => readActions(line, [], 0));

function readActions(line: string, outerWrappers: string[], depth: number): ShellAction[] {
  return parseShell(line).flatMap((command) => {
    const action = toAction(
      outerWrappers.length > 0 ? { ...command, wrappers: [...outerWrappers, ...command.wrappers] } : command,
    );
    const isShell = action.code !== undefined && isShellInterpreter(action.head);
    if (depth >= MAX_DEPTH || !(isShell || command.text.includes("$("))) return action;
    const substituted = [...command.env, ...command.args].flatMap(
      (word) => SUBSTITUTION.exec(word)?.[1] ?? [],
    );
    return [
      ...substituted.flatMap((script) => readActions(script, outerWrappers, depth + 1)),
      ...(isShell ? readActions(action.code ?? "", [...outerWrappers, action.head], depth + 1) : []),
      action,
    ];
  });
}

function toAction(command: SimpleCommand): ShellAction {
  const { program, args, inline } = resolveProgram(command);
  const flags = args.filter((arg) => /^--?[a-zA-Z]/.test(arg)).map((flag) => flag.replace(/[=\s].*/s, ""));
  const operands = args.filter(
    (arg, index) => !arg.startsWith("-") && !(program === "git" && /^-[cC]$/.test(args[index - 1] ?? "")),
  );
  let head = resolveProgramAlias(program);
  const takeSubcommand = () => /^[a-z][\w:.-]{0,30}$/.test(operands[0] ?? "") && operands.shift();
  const subcommand = hasTrait(baseName(head), "hasSubcommands") && takeSubcommand();
  if (subcommand) head += ` ${subcommand}`;
  const inner = subcommand && SUBCOMMANDS.group.has(subcommand) && takeSubcommand();
  if (inner) head += ` ${inner}`;
  const runsProgram = !subcommand || program === "npx" || (inner && /^(?:run|exec)$/.test(subcommand));
  if (runsProgram && SUBCOMMANDS.universal.has(operands[0] ?? "") && !hasTrait(head, "freeOperands"))
    head += ` ${operands.shift()}`;
  const edits = hasTrait(head, "echoes") ? command.writes.length > 0 : head === "sed" && flags.includes("-i");
  const written = edits ? args.join(" ") : undefined;
  const launcher =
    command.args[0] === "-m" || (command.program === "uv" && program === "pip")
      ? [command.program, ...command.args.slice(0, command.args.length - args.length)].join(" ")
      : command.program;
  const code = inline ?? command.heredoc ?? written;
  return {
    head: resolveProgramAlias(head),
    launcher,
    flags,
    operands,
    command,
    ...(code !== undefined && { code }),
  };
}

/** Resolves an interpreter to the script or module that it runs. */
function resolveProgram({ program, args }: SimpleCommand): {
  program: string;
  args: string[];
  inline?: string;
} {
  const name = scriptName(program);
  if (name === "uv" && args[0] === "pip") return { program: "pip", args: args.slice(1) };
  if (!hasTrait(baseName(name), "interpreter")) return { program: name, args };
  const at = args.findIndex((arg) => /^-(?:l?c|e|m|)$/.test(arg) || !arg.startsWith("-"));
  const [first, next = ""] = at < 0 ? [] : args.slice(at);
  if (first === undefined || first === "-") return { program: name, args: [] };
  if (first === "-m") return { program: next, args: args.slice(at + 2) };
  if (first.startsWith("-")) return { program: name, args: [], inline: next };
  return { program: scriptName(first), args: args.slice(at + 1) };
}

/** An absolute path differs between machines, while a relative one names the project's own script. */
function scriptName(path: string): string {
  return /^[/~$]|^\.?(?:venv|env|node_modules)\//.test(path) ? baseName(path) : path.replace(/^\.\//, "");
}

/** Whether the code that an action runs is given in the command line itself. */
export function runsInlineCode({ head, code }: ShellAction): boolean {
  return code !== undefined && hasTrait(baseName(head), "interpreter");
}

/** Whether a head such as `pip install` or `cargo add` fetches a package. */
export function isInstallCommand(head: string): boolean {
  if (!head.includes(" ")) return false;
  const [program = "", ...subcommands] = head.split(" ");
  return SUBCOMMANDS.install.has(subcommands.at(-1) ?? "") && !hasTrait(program, "notInstaller");
}

/** Whether every system can run an action, so that it is never missing and never a discovery. */
export function isBasicCommand(action: ShellAction): boolean {
  return hasTrait(action.head, "basic") || isShellGlue(action.command) || !action.head;
}

/** The programs that an action needs to be installed. */
export function requiredPrograms({ head, command }: ShellAction): string[] {
  return [...command.wrappers, baseName(command.program), head.split(" ", 1)[0] ?? head];
}

const PLAIN_WORD = /^[a-z][a-z:_-]{0,30}$/;
const MAX_NAME_WORDS = 3;

/**
 * An action's head with the plain words that follow it: `flutter pub get`, `cargo insta accept`. No list can
 * know every program's subcommands, so an operand that looks like one is taken for one.
 */
export const commandName = memoizeByObject((action: ShellAction) => withPlainWords(action, MAX_NAME_WORDS));

/** The same with more words, for advice, which must not cut a command short. */
export const longCommandName = (action: ShellAction) => withPlainWords(action, 2 * MAX_NAME_WORDS);

function withPlainWords(action: ShellAction, maxWords: number): string {
  const { head, command } = action;
  const takesOperands = ["freeOperands", "needsOperand", "generic"] as const;
  if (isBasicCommand(action) || takesOperands.some((trait) => hasTrait(head, trait))) return head;
  const words = head.split(" ");
  if (words[0] === "git" || isInstallCommand(head)) return head;
  const isBare = words.length === 1 && baseName(head) === baseName(command.program);
  for (const arg of command.args.slice(isBare ? 0 : command.args.indexOf(words.at(-1) ?? "") + 1)) {
    if (words.length >= maxWords || !PLAIN_WORD.test(arg)) break;
    words.push(arg);
  }
  return words.join(" ");
}
