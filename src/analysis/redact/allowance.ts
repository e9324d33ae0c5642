import { MAX_MEMORY_FILE_LENGTH } from "../../model/memory-file.ts";
import type { Step } from "../../model/run.ts";
import { shellCommandOf } from "../calls/shell-call.ts";
import { purposeOfTool } from "../calls/tools.ts";
import { isReadOnlyCommandLine } from "../shell/read-only.ts";
import type { Allowance } from "./condense.ts";

const ANY_ERROR =
  /[Ee]rror\b|ERROR|Exception\b|FAIL|[Ff]ailed|[Ff]atal|panic|not found|denied|No such|No module|ERR!|[Cc]annot |timed out/g;
const errors = { hint: ANY_ERROR, maxLines: 6 };

/** An error is nearly always at the end of an output, and what was asked for at its start. */
export const OUTPUT_ALLOWANCE: Allowance = { head: 1000, tail: 2000, errors };
const QUIET_OUTPUT_ALLOWANCE: Allowance = { head: 400, tail: 800, errors };
/** A file's content is no evidence of an error, so only the shell's own error lines are kept from it. */
const FILE_CONTENT_ALLOWANCE: Allowance = {
  head: 200,
  tail: 100,
  errors: { hint: /not found|No such file|n denied/g, maxLines: 2 },
};
/** Whole scripts, so that two versions of one can be compared. */
export const INPUT_ALLOWANCE: Allowance = { head: 9000, tail: 3000 };
export const TASK_ALLOWANCE: Allowance = { head: 6000, tail: 2000 };
export const MESSAGE_ALLOWANCE: Allowance = { head: 1400, tail: 600 };
/** A memory file is kept whole. A marker may be longer than the secret that it replaces. */
export const MEMORY_FILE_ALLOWANCE: Allowance = { head: MAX_MEMORY_FILE_LENGTH, tail: 8000 };
export const LABEL_ALLOWANCE: Allowance = { head: 400, tail: 200 };
export const THOUGHT_ALLOWANCE: Allowance = { head: 200, tail: 100 };

const readsContent = (tool: string) => purposeOfTool(tool) === "read" || /^web_?fetch$/i.test(tool);
/** Well within the tail that `OUTPUT` keeps, so that a condensed output is given the same allowance again. */
const ERROR_SEARCH_TAIL = 1500;
/** No allowance cuts an output this short. */
const MAX_UNCUT_LENGTH = 900;

/** How much of a step's output is worth keeping. A structured tool's answer holds ids that later calls use. */
export function outputAllowance(step: Step, output: string): Allowance {
  if (output.length <= MAX_UNCUT_LENGTH || step.error || step.exitCode) return OUTPUT_ALLOWANCE;
  const command = shellCommandOf(step);
  if (command === undefined) return readsContent(step.tool) ? FILE_CONTENT_ALLOWANCE : OUTPUT_ALLOWANCE;
  if (isReadOnlyCommandLine(command)) return FILE_CONTENT_ALLOWANCE;
  return output.slice(-ERROR_SEARCH_TAIL).search(ANY_ERROR) >= 0 ? OUTPUT_ALLOWANCE : QUIET_OUTPUT_ALLOWANCE;
}
