import { describeJsonError, tryParseJson } from "../../analysis/text/json.ts";
import { BankError, errorMessage } from "../../model/error.ts";
import { MAX_RECORD_LENGTH, MEGABYTE } from "../../model/limits.ts";
import { tryPythonJson } from "./python-json.ts";
import { LineSplitter, readTextChunks, type TextLine } from "./text-file.ts";

/** One top-level JSON value of a file, or why a line holds none. */
export type JsonRecord = { line?: number; value: unknown } | { line?: number; fault: string };

/** Enough of a file's start to tell a document that spans lines from one value a line. */
const LOOK_AHEAD = 4096;
const TOO_LONG = `over ${MAX_RECORD_LENGTH / MEGABYTE} MB`;

/** The values in a JSON or JSON Lines file. Lines are streamed; a document is held whole. */
export const readJsonRecords = (path: string): AsyncGenerator<JsonRecord> =>
  parseJsonRecords(readTextChunks(path, { strict: false }));

/** The same for a text that comes piece by piece. */
export async function* parseJsonRecords(chunks: AsyncIterable<string>): AsyncGenerator<JsonRecord> {
  const splitter = new LineSplitter();
  let buffered = "";
  let hasLineEnd = false;
  let isDocument: boolean | undefined;
  for await (const chunk of chunks) {
    buffered += chunk;
    hasLineEnd ||= chunk.includes("\n");
    if (isDocument === undefined && hasLineEnd && buffered.length >= LOOK_AHEAD)
      isDocument = isMultilineDocument(buffered);
    if (isDocument === false) {
      for (const line of splitter.push(buffered)) yield* parseLine(line);
      buffered = "";
    } else if (buffered.length > MAX_RECORD_LENGTH) {
      throw new BankError("limit_exceeded", `it is one JSON document of ${TOO_LONG}; write one run a line`);
    }
  }
  if (isDocument ?? isMultilineDocument(buffered)) yield* parseDocument(buffered);
  else yield* [...splitter.push(buffered), ...splitter.end()].flatMap(parseLine);
}

/** A first line that is broken, with a record after it, is a damaged line and not a document's opening. */
function isMultilineDocument(text: string): boolean {
  const [first = "", second] = text.trim().split("\n", 2);
  if (second === undefined || !/^[{[]/.test(first)) return false;
  return (
    (first.startsWith("[") || !second.startsWith("{")) &&
    (tryParseJson(first) ?? tryPythonJson(first)) === undefined
  );
}

function parseLine(line: TextLine): JsonRecord[] {
  const record = parseValue(line);
  if (!("fault" in record) || !line.text?.includes('}{"')) return [record];
  // An agent that resumes a file may append to a line that was never ended.
  const objects = line.text.split(/(?<=\})(?=\{")/).map(tryParseJson);
  return objects.includes(undefined) ? [record] : objects.map((value) => ({ line: line.number, value }));
}

function parseValue({ number: line, text, ended }: TextLine): JsonRecord {
  if (text === undefined) return { line, fault: `it is ${TOO_LONG} long` };
  // Files that were joined end to end keep a byte order mark each, which trimming removes.
  const json = text.trimStart();
  if (!/^[{[]/.test(json)) return { line, fault: "it is not a JSON record" };
  try {
    return { line, value: JSON.parse(json) };
  } catch (error) {
    const value = tryPythonJson(json);
    if (value !== undefined) return { line, value };
    if (json.includes("}\r{")) return { line, fault: "its lines end in CR alone; save it with LF or CRLF" };
    return {
      line,
      fault: ended ? describeParseError(error) : "it is cut off, and will be read once it is whole",
    };
  }
}

function parseDocument(text: string): JsonRecord[] {
  const whole = tryParseJson(text) ?? tryPythonJson(text);
  if (whole !== undefined) return [{ value: whole }];
  // `jq` prints one indented value after another.
  const parts = text.split(/\n(?=[{[])/);
  if (parts.length === 1 || tryParseJson(parts[0] ?? "") === undefined)
    return [{ fault: describeJsonError(text) }];
  return parts
    .map(tryParseJson)
    .map((value) =>
      value === undefined ? { fault: "one of its values is cut off, or is not valid JSON" } : { value },
    );
}

/** The parser's own message can quote the file, and with it a secret, so only the place is kept. */
function describeParseError(error: unknown): string {
  const message = errorMessage(error);
  if (/end of JSON|Unterminated/.test(message)) return "its JSON is cut off";
  const position = /at position (\d+)/.exec(message)?.[1];
  return `it is not valid JSON${position ? ` (at character ${Number(position) + 1})` : ""}`;
}
