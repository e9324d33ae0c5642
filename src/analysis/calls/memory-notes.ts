// What an agent writes down for its later conversations. It often retells what the user said.
import { isObject } from "../../model/json.ts";
import type { Step } from "../../model/run.ts";
import { parseShell } from "../shell/parse.ts";
import { hasTrait } from "../shell/programs.ts";
import { asText } from "../text/json.ts";
import { filesChangedByStep } from "./changed-files.ts";
import { shellCommandOf } from "./shell-call.ts";

/** The folders in which agents keep memories. A project's own `memory/` and its instruction files are not among them. */
const MEMORY_FILE =
  /(?:^|\/)\.(?:claude[\w.-]{0,40}\/(?:projects\/[^/]{1,300}\/memory|agent-memory[\w-]{0,10})|(?:codex|serena)\/memories|gemini\/tmp\/[^/]{1,300}\/memory)\/|\/projects\/-[^/]{1,300}\/memory\/|^\/memories\//;
const MEMORY_TOOL = /(?:^|__)(?:save|write|edit|store|update)_memory$|^memory$/;
/** The arguments in which editing and memory tools take new text. */
const TEXT_ARGUMENTS = [
  "content",
  "new_string",
  "new_str",
  "file_text",
  "insert_text",
  "fact",
  "repl",
  "contents",
  "newString",
  "newText",
  "knowledge_to_store",
];

const isMemoryFile = (path: string) => MEMORY_FILE.test(path.replaceAll("\\", "/"));

/** The text that a step added to its agent's memory, if it did. */
export function noteWrittenByStep(step: Step): string | undefined {
  if (step.note !== undefined) return step.note;
  if (step.skipped || step.error || step.exitCode) return undefined;
  if (!MEMORY_TOOL.test(step.tool) && !filesChangedByStep(step).some(isMemoryFile)) return undefined;
  const line = shellCommandOf(step);
  const texts = line === undefined ? textsInArguments(step.input) : textsInCommand(line);
  return texts.join("\n").trim() || undefined;
}

function textsInArguments(input: unknown): string[] {
  if (!isObject(input)) return textsInPatch(asText(input));
  if (Array.isArray(input.edits)) return input.edits.flatMap(textsInArguments);
  const texts = TEXT_ARGUMENTS.map((name) => input[name]).filter((text) => typeof text === "string");
  return texts.length > 0 ? texts : textsInPatch(asText(input.patch ?? input.patchText ?? input.input));
}

function textsInCommand(line: string): string[] {
  return parseShell(line).flatMap(({ program, args, writes, heredoc }) => {
    if (hasTrait(program, "appliesPatch")) return textsInPatch(heredoc ?? args.join("\n"));
    if (!writes.some(isMemoryFile)) return [];
    return heredoc ?? (hasTrait(program, "echoes") ? args.join(" ") : []);
  });
}

/** The lines that a patch adds to memory files. */
function textsInPatch(patch: string): string[] {
  return patch.split(/^\*\*\* (?:Update|Add) File: /m).flatMap((section) => {
    const [path = "", ...lines] = section.split("\n");
    return isMemoryFile(path) ? lines.filter((line) => line[0] === "+").map((line) => line.slice(1)) : [];
  });
}
