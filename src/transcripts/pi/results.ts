import { SHELL_FAMILY, toolFamily } from "../../analysis/calls/shell-call.ts";
import type { CallResult } from "../builder/draft.ts";
import { parseFailedResult } from "../builder/tool-result.ts";

/** Ends the output of a command that did not succeed. An extension may add more after it. */
const STATUS = /^Command (?:exited with code (-?\d+)|(aborted)|timed out after [\d.]+ seconds)/;
/** pi asks for no permission. An extension that does words its own refusal. */
const BLOCKED = /\bblocked\b|\bis protected\b/i;
const MAX_REFUSAL_LENGTH = 300;

const withoutPlaceholder = (output: string) => (output.trim() === "(no output)" ? "" : output);

export function parsePiResult(tool: string, text: string, failed: boolean): CallResult {
  const isShell = toolFamily(tool) === SHELL_FAMILY;
  if (!failed) return isShell ? { output: withoutPlaceholder(text), exitCode: 0 } : { output: text };
  const lines = text.split("\n");
  const end = isShell ? lines.findLastIndex((line) => STATUS.test(line)) : -1;
  const [status, code, aborted] = STATUS.exec(lines[end] ?? "") ?? [];
  if (aborted) return { skipped: "cancelled" };
  if (status) {
    const output = withoutPlaceholder(lines.slice(0, end).join("\n").trimEnd());
    return code === undefined ? { output, error: status } : { output, exitCode: Number(code) };
  }
  const result = parseFailedResult(tool, text);
  const isBlocked = !result.skipped && text.length <= MAX_REFUSAL_LENGTH && BLOCKED.test(text);
  return isBlocked ? { skipped: "unapproved", refusedBy: "hook", refusal: text } : result;
}
