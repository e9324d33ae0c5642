import { commandOf, SHELL, toolFamily } from "../call.ts";
import type { Failure } from "../failure.ts";
import { asText, isObject, tryJson } from "../json.ts";
import type { Step } from "../run.ts";
import { isGlue, onlyLooks, printsFiles } from "../shell/looking.ts";
import { baseName, parseShell, type SimpleCommand } from "../shell/parse.ts";
import { classifyError } from "./classify.ts";
import { type ErrorLine, errorLines, FORMS, plainLine } from "./lines.ts";
import { missingIn } from "./missing.ts";
import { identify } from "./signature.ts";

export { classifyError } from "./classify.ts";
export { looksLikeError } from "./lines.ts";

/** The signature of every failed assertion: its wording belongs to one task. */
export const TESTS_FAILED = "tests failed";
/** The signature of a failure that printed nothing to tell it by. */
export const UNEXPLAINED = "failed without a message";

/** The status with which `timeout` reports that it ended its command. */
const TIMED_OUT = 124;
/** A tool's answer that is longer than this holds data, even if it starts with "Error". */
const ERROR_ANSWER_CHARS = 2000;

const STATUS_LINE =
  /^(?:Error: )?(?:exit (?:code|status)|(?:process|command) exited with(?: code)?):? -?\d+\.?$/i;
const READING_TOOL = /read|view|cat$|grep|glob|open_?file|logs?$/i;
const CHECKING = /repro|\btests?\b|test_|_test|pytest|vitest|jest|rspec|runtests|verify/i;
const CODE_BUG =
  /\b(?:Type|Value|Key|Index|Attribute|Name|Reference|Range|ZeroDivision|UnboundLocal|Recursion|NotImplemented|JSONDecode|NoMethod|Syntax|Indentation)Error\b|NullPointerException|OutOfBounds|^panic: runtime|^Exception: |error\[E\d+\]|error TS\d+|:\d+: error: /;

/** Whether a message is one that any bug in any code may give, so that it says little about its cause. */
export function isCodeBug(message: string): boolean {
  return CODE_BUG.test(message) && !missingIn(message);
}

/** The error that a step met, whether or not its tool reported one. */
export function detectFailure(step: Step): Failure | undefined {
  if (step.skipped) return undefined;
  const reported = Boolean(step.error && !/^exit code:? 0$/i.test(step.error)) || Boolean(step.exitCode);
  const { error = "", output = "" } = step;
  const text = error && output && error !== output ? `${output}\n${error}` : error || output;
  if (toolFamily(step.tool) === SHELL) return shellFailure(step, text, reported);
  if (reported) return failureOfText(error || output);
  return !READING_TOOL.test(step.tool) && answersWithError(output) ? failureOfText(output) : undefined;
}

/** The error that `text` states, given that it is one. */
export function failureOfText(text: string): Failure {
  const stated = errorInJson(text) ?? text;
  const lines = errorLines(stated);
  const line = mostTelling(lines);
  return line ? fromLine(line, lines, "") : fromMessage(firstLine(stated));
}

function answersWithError(output: string): boolean {
  if (output.length > ERROR_ANSWER_CHARS) return false;
  return (
    /^(?:<tool_use_error>|(?:\w*Error|error|ERROR|\w*Exception)(?::| executing| calling))/.test(output) ||
    !!errorInJson(output)
  );
}

function errorInJson(text: string): string | undefined {
  const answer = text.startsWith("{") && text.length <= ERROR_ANSWER_CHARS ? tryJson(text) : undefined;
  if (!isObject(answer)) return undefined;
  const refused = answer.ok === false || answer.success === false || answer.status === "error";
  const error =
    answer.error || (Array.isArray(answer.errors) && answer.errors[0]) || (refused && answer.message);
  if (!error) return undefined;
  return asText((isObject(error) ? error.message : error === true && answer.message) || error);
}

function shellFailure(step: Step, text: string, reported: boolean): Failure | undefined {
  const found = errorLines(text);
  if (found.length === 0 && !reported) return undefined;
  const commands = parseShell(commandOf(step) ?? "");
  const looking = commands.length > 0 && commands.every(onlyLooks);
  const lines = found.filter(credible(commands, looking, reported, step.exitCode));
  const line = mostTelling(lines);
  if (line) return fromLine(line, lines, commands.findLast((command) => !onlyLooks(command))?.text ?? "");
  if (!reported) return undefined;
  if (step.exitCode === TIMED_OUT) return fromMessage("Command timed out");
  // `grep`, `diff`, `which` and `test` answer "no" with status 1.
  const last = commands.at(-1);
  const answeredNo = last && onlyLooks(last) && (looking || isQuestion(last)) && (step.exitCode ?? 1) === 1;
  if (answeredNo && (step.exitCode || !firstLine(text))) return undefined;
  return fromMessage(firstLine(step.error ?? "") || firstLine(text));
}

function isQuestion({ program }: SimpleCommand): boolean {
  return /^(?:[ef]?grep|rg|diff|cmp|which|test|\[|pgrep|command)$/.test(program);
}

/** Tells the lines that the commands said themselves from those that they only showed. */
function credible(commands: SimpleCommand[], looking: boolean, reported: boolean, exitCode?: number) {
  const programs = new Set(commands.flatMap(({ program, wrappers }) => [baseName(program), ...wrappers]));
  const shows = commands.some(
    (command, index) => printsFiles(command) && commands[index - 1]?.operator !== "|",
  );
  const masked = commands.some(({ operator }, index) => index < commands.length - 1 && operator !== "&&");
  const ownWords = ({ text }: ErrorLine) => {
    const missing = missingIn(text);
    if (missing?.sort === "command") return programs.has(missing.name);
    return programs.has(baseName(text.slice(0, Math.max(0, text.indexOf(": ")))));
  };
  return (line: ErrorLine): boolean => {
    if (ownWords(line)) return true;
    if (looking) return reported && (!shows || /^(?:fatal|error|\S*sh|\(eval\)):/.test(line.text));
    if (reported) return true;
    if (
      commands.every((command) => isGlue(command) || printsFiles(command) || command.writes.length > 0) &&
      shows
    )
      return false;
    if (line.form === "missing" || line.form === "exception")
      return masked || exitCode === undefined || !CHECKING.test(commands.at(-1)?.program ?? "");
    return (masked || exitCode === undefined) && !(shows && line.form === "complaint");
  };
}

/** A traceback ends with its exception, while a compiler's first error causes the rest. */
function mostTelling(lines: ErrorLine[]): ErrorLine | undefined {
  for (const form of FORMS) {
    const fits = (line: ErrorLine) => line.form === form;
    const line = form === "exception" ? lines.findLast(fits) : lines.find(fits);
    if (line) return line;
  }
  return undefined;
}

function fromLine(line: ErrorLine, lines: ErrorLine[], command: string): Failure {
  if (line.form === "tests")
    return { message: line.text, signature: TESTS_FAILED, class: "other", expected: true };
  const failure = fromMessage(line.text);
  const ownFault = /\b(?:Syntax|Indentation|Name)Error/.test(line.text);
  const inTests =
    lines.some(({ form }) => form === "tests") && ["other", "validation"].includes(failure.class);
  failure.expected = inTests || (isCodeBug(line.text) && !ownFault && CHECKING.test(command.slice(0, 200)));
  return failure;
}

function fromMessage(message: string): Failure {
  if (!message)
    return { message: "Failed without a message", signature: UNEXPLAINED, class: "other", expected: false };
  return { message, ...identify(message), class: classifyError(message), expected: false };
}

function firstLine(text: string): string {
  const lines = text.slice(0, ERROR_ANSWER_CHARS).split("\n").map(plainLine);
  return lines.find((line) => /\p{L}/u.test(line) && !STATUS_LINE.test(line)) ?? "";
}
