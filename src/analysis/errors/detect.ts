import type { Failure } from "../../model/failure.ts";
import { isObject } from "../../model/json.ts";
import type { Step } from "../../model/run.ts";
import { SHELL_FAMILY, shellCommandOf, toolFamily } from "../calls/shell-call.ts";
import { ranToEnd } from "../calls/status.ts";
import { purposeOfTool } from "../calls/tools.ts";
import { parseShell, type SimpleCommand } from "../shell/parse.ts";
import { hasTrait, programPattern } from "../shell/programs.ts";
import { detectPurpose } from "../shell/purpose.ts";
import { isReadOnlyCommand, isShellGlue, printsFiles } from "../shell/read-only.ts";
import { asText, tryParseJson } from "../text/json.ts";
import { filterOwnErrorLines } from "./attribution.ts";
import { classifyError } from "./classify.ts";
import { withDetail } from "./details.ts";
import {
  findCauseAbove,
  findNegativeLine,
  findSummaryLine,
  firstLineIfShort,
  firstTextLine,
  openingSentence,
} from "./edges.ts";
import { ERROR_LINE_FORMS, type ErrorLine } from "./line-forms.ts";
import { findErrorLines, pickTestLine } from "./lines.ts";
import { parseMissingDependency } from "./missing.ts";
import { identifyError } from "./signature.ts";
import { parseTestSummary } from "./test-summary.ts";

/** The signature of every failed assertion: its wording belongs to one task. */
const TESTS_FAILED_SIGNATURE = "tests failed";
/** The signature of a failure that printed no error message. */
export const NO_MESSAGE_SIGNATURE = "failed without a message";
const NO_MESSAGE = "Failed without a message";

/** The status with which `timeout` reports that it ended its command. */
const TIMEOUT_EXIT_CODE = 124;
/** A longer tool result is data, even if it starts with "Error". */
const MAX_ERROR_RESULT_CHARS = 2000;

const MAX_ERROR_LINES = 6;

const INFORMATIVE_WRAPPER = /failed to push|code E(?!LIFECYCLE|NOENT)/;
const BARE_PANIC = /^thread '[^']*' (?:\(\d+\) )?panicked at \S+$/;
const PANIC_CAUSE = /^thread '[^']*' panicked: |^(?:snapshot )?assertion /;
const READING_TOOL = /read|view|cat$|grep|glob|open_?file|logs?$/i;
const HTTP_CLIENT = new RegExp(`(?:^|[;&] )${programPattern("httpClient")} `);
const REPRODUCTION = /repro|\btests?\b|test_|_test|verify/i;
const CODE_BUG =
  /\b(?:Type|Value|Key|Index|Attribute|Name|Reference|Range|ZeroDivision|UnboundLocal|Recursion|NotImplemented|JSONDecode|NoMethod|Syntax|Indentation)Error\b|NullPointerException|OutOfBounds|^panic: runtime|^Exception: |error\[E\d+\]|error TS\d+|:\d+: error: /;
/** A finding at a place in a source file. */
const FINDING = /^(?:vet: )?\S+\.\w{1,6}:\d+:\d+:? |^\d+:\d+ +error |^[A-Z]{1,5}\d{3,4} /;

/** Whether any bug may give a message, as with a `TypeError`, so that it says little about its cause. */
export function isCodeBug(message: string): boolean {
  if (FINDING.test(message) && classifyError(message) !== "missing_dependency") return true;
  return CODE_BUG.test(message) && !parseMissingDependency(message);
}

/** Whether there is a failure, and its signature can identify it when it recurs. */
export function isIdentifiableFailure(failure: Failure | undefined): failure is Failure {
  return (
    failure !== undefined &&
    failure.signature !== TESTS_FAILED_SIGNATURE &&
    failure.signature !== NO_MESSAGE_SIGNATURE
  );
}

/** A step's error, whether or not its tool reported one. */
export function detectFailure(step: Step): Failure | undefined {
  if (!ranToEnd(step)) return undefined;
  const reported = Boolean(step.error && !/^exit code:? 0$/i.test(step.error)) || Boolean(step.exitCode);
  const { error = "", output = "" } = step;
  const text = error && output && error !== output ? `${output}\n${error}` : error || output;
  const failure =
    toolFamily(step.tool) === SHELL_FAMILY ? shellFailure(step, text, reported) : toolFailure(step, reported);
  return failure && { ...failure, message: withDetail(failure.message, text) };
}

function toolFailure({ tool, error = "", output = "" }: Step, reported: boolean): Failure | undefined {
  if (reported) return parseFailure(error || output);
  const reads = purposeOfTool(tool) === "read" || READING_TOOL.test(tool);
  return !reads && isErrorResult(output) ? parseFailure(output) : undefined;
}

/** Parses `text`, which is known to be an error. */
export function parseFailure(text: string): Failure {
  const stated = errorInJson(text) ?? text;
  const lines = findErrorLines(stated);
  const line = pickMainLine(lines);
  return line
    ? fromLine(line, lines, stated, false)
    : fromMessage(openingSentence(stated) || findNegativeLine(stated) || firstTextLine(stated));
}

/** The signatures of the other error lines in `text`, by which someone might quote the same error. */
export function alternativeSignatures(text: string, { signature }: Failure): string[] {
  const informative = findErrorLines(text)
    .filter(({ form, text }) => (form === "wrapper" ? INFORMATIVE_WRAPPER.test(text) : form !== "tests"))
    .map((line) => line.text);
  // Output with many errors in it is about more than one.
  if (informative.length > MAX_ERROR_LINES) return [];
  const others = informative.filter((line) => !isCodeBug(line) && !parseMissingDependency(line));
  return [...new Set(others.map((line) => identifyError(line).signature))].filter((one) => one !== signature);
}

function isErrorResult(output: string): boolean {
  if (output.length > MAX_ERROR_RESULT_CHARS) return false;
  return (
    /^(?:<tool_use_error>|(?:\w*Error|error|ERROR|\w*Exception)(?::| executing| calling))/.test(output) ||
    !!errorInJson(output)
  );
}

function errorInJson(text: string): string | undefined {
  const result =
    text.startsWith("{") && text.length <= MAX_ERROR_RESULT_CHARS ? tryParseJson(text) : undefined;
  if (!isObject(result)) return undefined;
  const refused = result.ok === false || result.success === false || result.status === "error";
  const error =
    result.error || (Array.isArray(result.errors) && result.errors[0]) || (refused && result.message);
  if (!error) return undefined;
  return asText((isObject(error) ? error.message : error === true && result.message) || error);
}

function shellFailure(step: Step, text: string, reported: boolean): Failure | undefined {
  // An HTTP client exits with 0 whatever the server answers.
  const httpError = errorInJson(text);
  if (httpError && HTTP_CLIENT.test(shellCommandOf(step) ?? "")) return parseFailure(httpError);
  const found = findErrorLines(text);
  if (found.length === 0 && !reported) return undefined;
  const commands = parseShell(shellCommandOf(step) ?? "");
  const lines = filterOwnErrorLines(
    found,
    commands,
    reported ? "failed" : step.exitCode === 0 ? "passed" : "unknown",
  );
  const line = pickMainLine(lines);
  const runsTests = commands.some((command) => detectPurpose(command)?.purpose === "test");
  // Tests that pass may log the errors that they provoke.
  if (
    !reported &&
    runsTests &&
    parseTestSummary(text) === "passed" &&
    parseMissingDependency(line?.text ?? "")?.kind !== "command"
  )
    return undefined;
  if (line) return fromLine(line, lines, text, runsTests || commands.some(isReproduction));
  return reported && !isNegativeAnswer(commands, step, text)
    ? unlabelledFailure(step, text, commands, runsTests)
    : undefined;
}

/** A command failed, and no line of its output is in a known form. */
function unlabelledFailure(step: Step, text: string, commands: SimpleCommand[], runsTests: boolean): Failure {
  if (step.exitCode === TIMEOUT_EXIT_CODE) return fromMessage("Command timed out");
  const message = findNegativeLine(step.error ?? "") || findNegativeLine(text);
  if (runsTests && (!message || parseTestSummary(text) === "failed"))
    return testsFailed(message || findSummaryLine(text) || NO_MESSAGE);
  const onlyReads = commands.every(isReadOnlyCommand);
  // What a search found, or a file holds, may have any words.
  if (onlyReads && commands.some(printsFiles) && !step.error && !/^\S+: /.test(message))
    return fromMessage("");
  // A command that was killed has only told how far it got.
  const hasNoReason = onlyReads ? Boolean(step.exitCode) : (step.exitCode ?? 0) < 0;
  const failure = fromMessage(message || (hasNoReason ? "" : firstLineIfShort(text)));
  // Such a line tells a reader what happened, but does not identify the error.
  const isBare = failure.signature === NO_MESSAGE_SIGNATURE && !onlyReads;
  return isBare ? { ...failure, message: findSummaryLine(text) || failure.message } : failure;
}

/** `grep`, `diff`, `which` and `test` answer "no" with status 1. */
function isNegativeAnswer(commands: SimpleCommand[], { exitCode }: Step, text: string): boolean {
  // In `grep x file && echo found`, a status other than 0 is that of `grep`.
  const last = commands.findLast(
    (command, index) =>
      !(
        isShellGlue(command) &&
        hasTrait(command.program, "echoes") &&
        commands[index - 1]?.operator === "&&"
      ),
  );
  // So do Git's queries, such as `config`, `check-ignore` and `diff --quiet`. Git explains its real failures.
  if (last?.program === "git" && !last.text.includes("2>") && exitCode === 1 && !text.trim()) return true;
  if (!last || !isReadOnlyCommand(last)) return false;
  const isPredicate = hasTrait(last.program, "predicate");
  if (!isPredicate && !commands.every(isReadOnlyCommand)) return false;
  // A query to a server, such as `kubectl get`, also exits with 1 when it cannot connect.
  if (!isPredicate && !commands.some(printsFiles) && classifyError(text) !== "other") return false;
  return exitCode === undefined ? !firstTextLine(text) : exitCode === 1;
}

function isReproduction(command: SimpleCommand): boolean {
  return !isReadOnlyCommand(command) && !command.heredoc && REPRODUCTION.test(command.text.slice(0, 200));
}

/** A traceback ends with its exception, while a compiler's first error causes the rest. */
function pickMainLine(lines: ErrorLine[]): ErrorLine | undefined {
  for (const form of ERROR_LINE_FORMS) {
    const fits = (line: ErrorLine) => line.form === form;
    const line =
      form === "tests" ? pickTestLine(lines) : form === "exception" ? lines.findLast(fits) : lines.find(fits);
    // The message of the first panic may have been cut from a long output.
    if (line && BARE_PANIC.test(line.text)) return lines.find(({ text }) => PANIC_CAUSE.test(text)) ?? line;
    if (line) return line;
  }
  return undefined;
}

function fromLine(line: ErrorLine, lines: ErrorLine[], output: string, isChecking: boolean): Failure {
  if (line.form === "tests") return testsFailed(line.text);
  const failure = fromMessage((line.form === "wrapper" && findCauseAbove(output, line.text)) || line.text);
  const inTests =
    lines.some(({ form }) => form === "tests") && ["other", "validation"].includes(failure.class);
  const isScriptFault = /\b(?:Syntax|Indentation|Name)Error/.test(line.text);
  return { ...failure, expected: inTests || (isChecking && isCodeBug(line.text) && !isScriptFault) };
}

function testsFailed(message: string): Failure {
  return { message, signature: TESTS_FAILED_SIGNATURE, class: "other", expected: true };
}

function fromMessage(message: string): Failure {
  if (!message)
    return {
      message: NO_MESSAGE,
      signature: NO_MESSAGE_SIGNATURE,
      class: "other",
      expected: false,
    };
  return { message, ...identifyError(message), class: classifyError(message), expected: false };
}
