import type { Call } from "../../model/call.ts";
import { isObject } from "../../model/json.ts";
import { memoizeByText } from "../shell/memoize.ts";
import { isPowerShell } from "../shell/powershell.ts";
import { hasTrait } from "../shell/programs.ts";

const SHELL_TOOL_NAME =
  /^(?:(?:local|run|execute|exec)_?)?(?:bash|sh|zsh|shell|terminal|powershell|pwsh|cmd|command|exec)(?:_?(?:command|cmd))?$/i;

const POWERSHELL = /(?:^|[\\/])(?:pwsh|powershell)(?:\.exe)?$/i;

/** The common name of every agent's shell tool, so that lessons transfer between agents. */
export const SHELL_FAMILY = "shell";

/** `SHELL_FAMILY` for any shell tool, and otherwise the tool's own name. */
export const toolFamily = memoizeByText((tool): string => (SHELL_TOOL_NAME.test(tool) ? SHELL_FAMILY : tool));

/** The command line of a call to a shell tool, however the agent wrapped it. */
export function shellCommandOf({ tool, input }: Call): string | undefined {
  if (toolFamily(tool) !== SHELL_FAMILY) return undefined;
  const command = isObject(input) ? (input.command ?? input.cmd ?? input.keystrokes) : input;
  if (typeof command === "string") return command;
  return Array.isArray(command) ? argvToCommandLine(command.map(String)) : undefined;
}

/** Whether a call's command line was given to PowerShell, as far as the call shows. */
export function ranInPowerShell(call: Call): boolean {
  return POWERSHELL.test(call.tool) || isPowerShell(shellCommandOf(call) ?? "");
}

/** The command line that an argument vector stands for. `sh -c SCRIPT` and `pwsh -Command SCRIPT` become `SCRIPT`. */
export function argvToCommandLine(argv: string[]): string {
  const [program = "", flag = "", script] = argv;
  if (argv.length === 3 && hasTrait(program.split("/").at(-1) ?? "", "shell") && /^-l?c$/.test(flag))
    return script ?? "";
  if (POWERSHELL.test(program) && /^-c(?:ommand)?$/i.test(argv.at(-2) ?? "")) return argv.at(-1) ?? "";
  return argv.map(quoteShellWord).join(" ");
}

/** `word` quoted for a POSIX shell, where it needs it. */
export function quoteShellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

export function isSameCall(a: Call, b: Call): boolean {
  const written = (call: Call) => shellCommandOf(call)?.trim() ?? JSON.stringify([call.tool, call.input]);
  return written(a) === written(b);
}
