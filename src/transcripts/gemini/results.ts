// Hooks and transcripts hold the same text of a result.
import { SHELL_FAMILY, toolFamily } from "../../analysis/calls/shell-call.ts";
import type { CallResult } from "../builder/draft.ts";
import { textBetween } from "../builder/fields.ts";
import { stripHostBlocks } from "../builder/request.ts";
import { parseFailedResult } from "../builder/tool-result.ts";

/** The lines that Gemini CLI adds after a command's output. It leaves out an exit code of 0. */
const TRAILER = /^(Error|Exit Code|Signal|Background PIDs|Process Group PGID): (.*)$/;

function parseCommandResult(text: string): CallResult | undefined {
  if (text.startsWith("Command was cancelled by user")) return { skipped: "cancelled" };
  if (text.startsWith("Command was automatically cancelled"))
    return { output: text, error: "Command timed out" };
  if (text.startsWith("Command is running in background") || text.startsWith("Command moved to background"))
    return { output: text, pending: true };
  if (text.startsWith("Command injection detected"))
    return { skipped: "unapproved", refusedBy: "policy", refusal: text };
  // Older versions begin with the command and its folder.
  const start = /^Output: /m.exec(text);
  if (!start) return undefined;
  const lines = text.slice(start.index + start[0].length).split("\n");
  const trailer = new Map<string, string>();
  for (let line = TRAILER.exec(lines.at(-1) ?? ""); line; line = TRAILER.exec(lines.at(-1) ?? "")) {
    const [, name = "", value = ""] = line;
    // The command's own last line may begin with "Error:" too.
    if (trailer.has(name) || (name === "Error" && value !== "(none)")) break;
    trailer.set(name, value);
    lines.pop();
  }
  const output = lines.join("\n").replace(/^\(empty\)$/, "");
  const signal = trailer.get("Signal") ?? "(none)";
  if (signal !== "(none)") return { output, error: `Ended by signal ${signal}` };
  return { output, exitCode: Number.parseInt(trailer.get("Exit Code") ?? "", 10) || 0 };
}

function parsePlanResult(text: string): CallResult | undefined {
  if (!text.startsWith("Plan rejected.") && !text.startsWith("User cancelled the plan")) return undefined;
  const feedback = textBetween(text, "User feedback: ", "\n\nThe plan is stored at");
  return { skipped: "refused", refusedBy: "person", feedback };
}

/** `content` is what the model was given, and `error` what the tool said if it failed. */
export function parseGeminiResult(tool: string, content: string, error?: string): CallResult {
  const shown = content.includes("<hook_context>")
    ? stripHostBlocks(content, "hook_context").trimEnd()
    : content;
  const wrapped = /^<untrusted_context[^>]{0,100}>\n/.exec(shown)?.[0];
  const text = (wrapped && textBetween(shown, wrapped, "\n</untrusted_context>")) ?? shown;
  const failure = error === undefined ? undefined : parseFailedResult(tool, error);
  if (failure?.skipped) return failure;
  if (tool === "exit_plan_mode") return parsePlanResult(text) ?? failure ?? { output: text };
  const command = toolFamily(tool) === SHELL_FAMILY ? parseCommandResult(text) : undefined;
  return command ?? failure ?? { output: text };
}
