import { SHELL_FAMILY, toolFamily } from "../../analysis/calls/shell-call.ts";
import type { CallResult } from "../builder/draft.ts";
import { asNumber, type Fields } from "../builder/fields.ts";

/** What OpenCode adds to the output of a command that did not end by itself. */
const NOTES = /\n\n<(?:bash_|shell_)?metadata>\n([^<]{1,600})<\/(?:bash_|shell_)?metadata>/;

/** The result of a call that OpenCode calls completed, which a command is however it ended. */
export function parseOpenCodeOutput(tool: string, text: string, metadata: Fields): CallResult {
  // OpenCode puts this tool in the place of a call that it cannot parse.
  if (tool === "invalid") return { error: text };
  if (toolFamily(tool) !== SHELL_FAMILY) return { output: text };
  const exitCode = asNumber(metadata.exit ?? metadata.exitCode);
  const [block = "", notes = ""] = (exitCode === undefined && NOTES.exec(text)) || [];
  if (notes.includes("User aborted the command")) return { skipped: "cancelled" };
  const bare = text.replace(block, "");
  const output = bare === "(no output)" ? "" : bare;
  if (notes.includes("exceeding timeout") || metadata.timeout === true)
    return { output, error: "Command timed out" };
  return metadata.status === "running" ? { output, pending: true } : { output, exitCode };
}
