import { statSync } from "node:fs";
import { isCursorText, readCursorText } from "./cursor/text.ts";
import { readBytes } from "./io/bytes.ts";
import { type JsonRecord, readJsonRecords } from "./io/json-records.ts";
import { readTextChunks } from "./io/text-file.ts";

const SQLITE_HEADER = "SQLite format 3\0";
const JSON_NAME = /\.jsonl?(?:\.gz)?$/;

/** What a file is, by its start. A pipe cannot be read twice. */
async function sniff(path: string): Promise<"database" | "text" | undefined> {
  try {
    if (path === "-" || !statSync(path).isFile()) return undefined;
    for await (const head of readBytes(path)) {
      if (head.toString("latin1", 0, SQLITE_HEADER.length) === SQLITE_HEADER) return "database";
      break;
    }
    for await (const head of readTextChunks(path, { strict: false }))
      return isCursorText(head) ? "text" : undefined;
  } catch {
    // Reading it as JSON fails too, and gives the reason.
  }
  return undefined;
}

/** A file's JSON records, or those that stand for OpenCode's database or one of Cursor's older transcripts. */
export async function openRecords(path: string): Promise<AsyncIterable<JsonRecord>> {
  const kind = JSON_NAME.test(path) ? undefined : await sniff(path);
  if (kind === "database") return (await import("./opencode/database.ts")).readOpenCodeDatabase(path);
  return kind === "text" ? readCursorText(path) : readJsonRecords(path);
}
