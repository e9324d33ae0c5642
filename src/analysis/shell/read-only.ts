import { memoizeByObject } from "./memoize.ts";
import { baseName, parseShell, type SimpleCommand } from "./parse.ts";
import { hasTrait, SUBCOMMANDS, subcommandHasTrait } from "./programs.ts";

const HELP_OR_VERSION = new Set(["--help", "-h", "--version", "-version", "-V"]);

function firstOperand({ args }: SimpleCommand): string {
  return (
    args.find((arg, index) => !arg.startsWith("-") && !["-C", "-m"].includes(args[index - 1] ?? "")) ?? ""
  );
}

function changesFiles({ program, args, writes }: SimpleCommand): boolean {
  if (writes.length > 0) return true;
  if (program === "sed") return args.some((arg) => /^(?:-[a-zA-Z]{0,3}i|--in-place)/.test(arg));
  if (program === "xargs")
    return !args.some((arg) => hasTrait(arg, "printsFiles") || hasTrait(arg, "inspects"));
  return program === "find" && args.some((arg) => arg === "-delete" || arg === "rm");
}

/** Whether a command prints files or commits, so that an error message in its output is only quoted. */
export function printsFiles(command: SimpleCommand): boolean {
  const name = baseName(command.program);
  if (hasTrait(name, "printsFiles")) return !changesFiles(command);
  return subcommandHasTrait(name, firstOperand(command), "printsHistory");
}

/** Whether a command only holds a command line together, as `cd` and `echo` do. */
export function isShellGlue(command: SimpleCommand): boolean {
  return hasTrait(command.program, "glue") && command.writes.length === 0;
}

/** Whether a simple command changes nothing. */
export const isReadOnlyCommand = memoizeByObject((command: SimpleCommand): boolean => {
  const { program, args } = command;
  if (changesFiles(command)) return false;
  if (isShellGlue(command) || printsFiles(command) || hasTrait(baseName(program), "inspects")) return true;
  if (program === "command") return /^-[vV]$/.test(args[0] ?? "");
  if (subcommandHasTrait(program, args[0], "listsByDefault"))
    return args.slice(1).every((arg) => /^(?:-[arv]+|--show-current|--list)$/.test(arg));
  if (hasTrait(program, "shortVersionFlag") && args.join() === "-v") return true;
  const subcommand = (args[0] === "compose" ? args[1] : args[0]) ?? "";
  if (hasTrait(program, "containers") && SUBCOMMANDS.containerQuery.has(subcommand)) return true;
  if (SUBCOMMANDS.query.has(firstOperand(command)) && !hasTrait(program, "managesFiles")) return true;
  return HELP_OR_VERSION.has(args.at(-1) ?? "");
});

/** Whether a whole command line only reads (`ls`, `cat`, `which`, `git status`), and so fixes nothing. */
export function isReadOnlyCommandLine(command: string): boolean {
  return parseShell(command).every(isReadOnlyCommand);
}
