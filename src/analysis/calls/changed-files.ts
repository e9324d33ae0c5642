import { isObject } from "../../model/json.ts";
import type { Step } from "../../model/run.ts";
import { parseShell, type SimpleCommand } from "../shell/parse.ts";
import { hasTrait, subcommandHasTrait } from "../shell/programs.ts";
import { asText } from "../text/json.ts";
import { shellCommandOf } from "./shell-call.ts";
import { pathArgumentOf, purposeOfTool } from "./tools.ts";

/** How the editing tools of agents that are not known are usually named. */
const EDITING_TOOL = /^(?:multi|notebook|str_replace_?(?:based_)?)?edit|^write(?:_?file)?$|patch|^replace$/i;
const PATCHED_FILE = /^(?:\*\*\* (?:(?:Update|Add|Delete) File|Move to): |\+\+\+ b\/)([^\t\r\n]{1,300})/gm;
const WRITING_CMDLET = /^(?:Set-Content|Add-Content|Out-File)$/;
/** A path that only the shell could resolve, or an operand that is none. */
const UNSURE_PATH = /^(?:-|\/dev\/|\d?$)|[$`*?{]/;

/** The files that a step visibly changed: by an editing tool, a patch, a redirection or `sed -i`. */
export function filesChangedByStep(step: Step): string[] {
  if (step.skipped) return [];
  if (step.edits) return step.edits;
  return step.error ? [] : [...new Set(filesInCall(step))];
}

function filesInCall(step: Step): string[] {
  const { tool, input } = step;
  const line = shellCommandOf(step);
  if (line !== undefined) return filesChangedByCommand(line, Boolean(step.exitCode));
  const edits = purposeOfTool(tool) === "edit" || EDITING_TOOL.test(tool);
  if (step.exitCode || !edits || (isObject(input) && input.command === "view")) return [];
  if (!isObject(input)) return filesInPatch(asText(input));
  const path = pathArgumentOf(step);
  return path !== undefined ? [path] : filesInPatch(Object.values(input).map(asText).join("\n"));
}

function filesChangedByCommand(line: string, failed: boolean): string[] {
  if (!/(?<!\d)> ?(?!&|\/dev\/)|\s-\w{0,3}i\b|patch|git apply|\btee |-Content|Out-File/.test(line)) return [];
  const commands = parseShell(line);
  // When a line failed, its last command may be the one that did, and those after an `&&` may not have run.
  const stop = commands.findIndex(({ operator }) => operator === "&&");
  const ran = failed ? commands.slice(0, stop < 0 ? -1 : stop + 1) : commands;
  return ran.flatMap(filesChangedBy).filter((path) => !UNSURE_PATH.test(path));
}

function filesChangedBy({ program, args, writes, heredoc }: SimpleCommand): string[] {
  if (hasTrait(program, "appliesPatch") || subcommandHasTrait(program, args[0], "appliesPatch"))
    return filesInPatch(heredoc ?? args.join("\n"));
  if (program === "tee") return [...args, ...writes];
  if (WRITING_CMDLET.test(program)) {
    const at = args.findIndex((arg) => /^-(?:Literal|File)?Path$/i.test(arg)) + 1;
    return args.slice(at, at + 1);
  }
  const inPlace = hasTrait(program, "editsInPlace") && args.some((arg) => /^-\w{0,3}i/.test(arg));
  return inPlace ? args.slice(-1) : writes;
}

function filesInPatch(patch: string): string[] {
  return [...patch.matchAll(PATCHED_FILE)].flatMap(([, path]) => path?.trim() ?? []);
}
