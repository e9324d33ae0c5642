// Cursor's older transcripts are plain text. They are turned into the records of the newer ones.

import { BankError } from "../../model/error.ts";
import { MAX_RECORD_LENGTH, MEGABYTE } from "../../model/limits.ts";
import type { Fields } from "../builder/fields.ts";
import type { JsonRecord } from "../io/json-records.ts";
import { readTextChunks } from "../io/text-file.ts";

const ROLES = new Map([
  ["user:", "user"],
  ["assistant:", "assistant"],
  ["A:", "assistant"],
]);
const MARKER = /^\[(Thinking|Tool call|Tool result)\] ?(.*)/;
const ARGUMENT = /^ {2}([a-z][a-zA-Z_]{0,40})(?:: ?|=)(.*)/;
/** The arguments that may follow a script or a file's text, whose own lines can look like arguments. */
const LATER_ARGUMENTS = new Set([
  ...["description", "explanation", "working_directory", "block_until_ms", "is_background", "timeout"],
  ...[
    "required_permissions",
    "path",
    "file_path",
    "old_string",
    "new_string",
    "replace_all",
    "subagent_type",
  ],
]);

export const isCursorText = (head: string): boolean => /^user:[ \t]{0,9}[\r\n]/.test(head.trimStart());

/** A value that spans lines is not indented, so it lasts until the next argument. */
function parseArguments(lines: string[]): Fields {
  const values = new Map<string, string[]>();
  let value: string[] = [];
  for (const line of lines) {
    const [, name, start = ""] = ARGUMENT.exec(line) ?? [];
    if (name === undefined || values.has(name) || (value.length > 1 && !LATER_ARGUMENTS.has(name)))
      value.push(line);
    else {
      value = [start];
      values.set(name, value);
    }
  }
  return Object.fromEntries([...values].map(([name, parts]) => [name, parts.join("\n").trimEnd()]));
}

const textBlock = (lines: string[]) => ({ type: "text", text: lines.join("\n").trim() });

function parseAssistantBlocks(lines: string[]): Fields[] {
  const sections = [{ marker: "", title: "", body: [] as string[] }];
  for (const line of lines) {
    const [, marker, title = ""] = MARKER.exec(line) ?? [];
    if (marker) sections.push({ marker, title: title.trim(), body: [] });
    else sections.at(-1)?.body.push(line);
  }
  return sections.flatMap(({ marker, title, body }): Fields[] => {
    if (marker === "Tool call") return [{ type: "tool_use", name: title, input: parseArguments(body) }];
    // Nothing marks where a thought or a result ends and the reply begins, except an indent.
    const end = marker ? body.findIndex((line) => line !== "" && !line.startsWith(" ")) : 0;
    const thinking = [title, ...(end < 0 ? body : body.slice(0, end))].join("\n");
    const reply = end < 0 ? [] : [textBlock(body.slice(end))];
    return marker === "Thinking" ? [{ type: "thinking", thinking }, ...reply] : reply;
  });
}

export async function* readCursorText(path: string): AsyncGenerator<JsonRecord> {
  let text = "";
  for await (const chunk of readTextChunks(path, { strict: false })) {
    text += chunk;
    if (text.length > MAX_RECORD_LENGTH)
      throw new BankError(
        "limit_exceeded",
        `it is over ${MAX_RECORD_LENGTH / MEGABYTE} MB of text; split it`,
      );
  }
  const lines = text.split(/\r\n?|\n/);
  const turns: { role: string; line: number; body: string[] }[] = [];
  let isInQuery = false;
  for (const [index, line] of lines.entries()) {
    // A person may paste a dialogue, and the agent may write a file with a key named `user`.
    const role = isInQuery ? undefined : ROLES.get(line.trimEnd());
    const isQuoted = role === "user" && turns.length > 0 && lines[index + 1]?.startsWith(" ");
    if (role && !isQuoted) turns.push({ role, line: index + 1, body: [] });
    else turns.at(-1)?.body.push(line);
    if (turns.at(-1)?.role === "user" && line.includes("<user_query>")) isInQuery = true;
    if (line.includes("</user_query>")) isInQuery = false;
  }
  for (const { role, line, body } of turns) {
    const content = role === "user" ? [textBlock(body)] : parseAssistantBlocks(body);
    yield { line, value: { role, message: { content } } };
  }
}
