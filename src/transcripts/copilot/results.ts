import { SHELL_FAMILY, toolFamily } from "../../analysis/calls/shell-call.ts";
import type { CallResult } from "../builder/draft.ts";
import { parseFailedResult } from "../builder/tool-result.ts";

/** The last line of a command's result. */
const EXITED = /^<(?:exited|(?:detached command with )?shellId: .{1,100} completed) with exit code (-?\d+)>$/;
const STILL_RUNNING =
  /^<command (?:with \w{1,9}Id: .{1,100} is still running|started in (?:detached )?background)/;
const HOOKS_GUIDANCE = /\n\nTool "[^"\n]{1,200}" \w{1,20}\. Additional guidance from \w{1,40} hooks:\n/;
const PLAN_REJECTED = "Plan not approved. User feedback:";

/** A result without what hooks added to it. */
export const withoutGuidance = (text: string): string => text.split(HOOKS_GUIDANCE, 1)[0] ?? "";

/** A command's output and how it ended, if its result says so. */
export function parseCopilotCommand(text: string): CallResult | undefined {
  const lines = text.trimEnd().split("\n");
  const last = lines.pop() ?? "";
  const code = EXITED.exec(last)?.[1];
  if (code !== undefined) return { output: lines.join("\n"), exitCode: Number(code) };
  return STILL_RUNNING.test(last) ? { output: lines.join("\n"), pending: true } : undefined;
}

/** `text` is what the model was given. A command that exits with an error has not `failed`. */
export function parseCopilotResult(tool: string, text: string, failed: boolean): CallResult {
  const command = toolFamily(tool) === SHELL_FAMILY ? parseCopilotCommand(text) : undefined;
  if (command) return command;
  if (tool === "exit_plan_mode" && text.startsWith(PLAN_REJECTED)) {
    const feedback = text.slice(PLAN_REJECTED.length).trim().split("\n\n", 1)[0];
    return { skipped: "refused", refusedBy: "person", feedback };
  }
  return failed ? parseFailedResult(tool, text) : { output: text };
}
