import { memoizeByText } from "./memoize.ts";
import { isPowerShell, tokenizePowerShell } from "./powershell.ts";
import { hasTrait } from "./programs.ts";
import { type ShellToken, tokenizeShell } from "./tokenize.ts";

/** One program's invocation within a command line. */
export interface SimpleCommand {
  /** Leading `NAME=value` words. */
  env: string[];
  /** Programs that only run the rest, such as `sudo` and `timeout`. Their own options are dropped. */
  wrappers: string[];
  /** As written, so perhaps a path. Empty when the command only assigns or redirects. */
  program: string;
  args: string[];
  /** Files that `>` or `>>` write, without `/dev/…`. */
  writes: string[];
  heredoc?: string;
  /** What joins it to the next command. A new line counts as `;`. */
  operator: "" | ";" | "&&" | "||" | "|" | "&";
  /** The command as written, without the body of a here-document. */
  text: string;
}

const ASSIGNMENT = /^[A-Za-z_]\w*\+?=/;
const KEYWORDS = new Set("if then elif else fi while until do done esac { } !".split(" "));
const HEADERS = new Set(["for", "case", "select", "function"]);
const WRAPPER_OPTION = /^(?:-|\d[\d.]*[smhd]?$)/;
const OPERATORS = new Map<string, SimpleCommand["operator"]>([
  ["&&", "&&"],
  ["||", "||"],
  ["|", "|"],
  ["|&", "|"],
  ["&", "&"],
]);

/** The simple commands of a command line, in order. Loops, conditions and subshells are flattened. */
export const parseShell = memoizeByText(readCommands);

function readCommands(line: string): SimpleCommand[] {
  const commands: SimpleCommand[] = [];
  let pending: ShellToken[] = [];
  const close = (operator: SimpleCommand["operator"]) => {
    const command = toCommand(line, pending, operator);
    const last = commands.at(-1);
    if (command) commands.push(command);
    else if (last?.operator === ";" && operator) last.operator = operator;
    pending = [];
  };
  for (const token of isPowerShell(line) ? tokenizePowerShell(line) : tokenizeShell(line)) {
    if (token.kind === "operator") close(OPERATORS.get(token.text) ?? ";");
    else if (pending.length > 0 || !KEYWORDS.has(token.text)) pending.push(token);
  }
  close("");
  return commands;
}

function toCommand(line: string, tokens: ShellToken[], operator: SimpleCommand["operator"]) {
  const [first] = tokens;
  if (!first || HEADERS.has(first.text)) return undefined;
  const text = line.slice(first.from, tokens.at(-1)?.to);
  const command: SimpleCommand = { env: [], wrappers: [], program: "", args: [], writes: [], operator, text };
  for (const [index, token] of tokens.entries()) {
    const before = tokens[index - 1];
    if (before?.kind === "redirect") addRedirect(command, before.text, token);
    else if (token.kind === "word") addWord(command, token.text);
  }
  if (!command.program) command.program = command.wrappers.pop() ?? "";
  return command;
}

function addRedirect(command: SimpleCommand, redirect: string, target: ShellToken): void {
  if (target.body !== undefined) command.heredoc = target.body;
  else if (/>\|?$/.test(redirect) && !target.text.startsWith("/dev/")) command.writes.push(target.text);
}

function addWord(command: SimpleCommand, word: string): void {
  const wrapper = command.wrappers.at(-1);
  if (command.program) command.args.push(word);
  else if (ASSIGNMENT.test(word)) command.env.push(word);
  else if (hasTrait(baseName(word), "wrapper")) command.wrappers.push(baseName(word));
  else if (!(wrapper && WRAPPER_OPTION.test(word))) command.program = word;
}

/** The last segment of a path. */
export function baseName(path: string): string {
  // Several times faster than two calls of `lastIndexOf`.
  let start = path.length;
  while (start > 0 && path[start - 1] !== "/" && path[start - 1] !== "\\") start--;
  return path.slice(start);
}
