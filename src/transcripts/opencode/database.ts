// OpenCode's SQLite database, which OpenCode may be writing. Only the tables of conversations are read.
import { existsSync, realpathSync } from "node:fs";
import { tryParseJson } from "../../analysis/text/json.ts";
import { BankError, errorMessage } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { SqliteConnection } from "../../store/sqlite/connection.ts";
import { isReadOnlyBank } from "../../store/sqlite/read-connection.ts";
import type { Fields } from "../builder/fields.ts";
import type { JsonRecord } from "../io/json-records.ts";

/** A writer keeps readers out only while it recovers or closes its log. */
const MAX_WAIT_MS = 5000;

interface Row {
  id: string;
  data: unknown;
  type?: string;
  message_id?: string;
}

/** One session's messages, and how many of its rows hold no JSON. */
function readMessages(db: SqliteConnection, tables: Set<string>, session: string) {
  let damaged = 0;
  const select = (table: string, order: string) => {
    const sql = `SELECT * FROM ${table} WHERE session_id = ? ORDER BY ${order}`;
    return (tables.has(table) ? db.all<Row>(sql, session) : []).flatMap((row) => {
      const data = tryParseJson(String(row.data));
      if (!isObject(data)) damaged++;
      return isObject(data) ? [{ ...row, data: { ...data, id: row.id } }] : [];
    });
  };
  const older = new Map(
    select("message", "time_created, id").map(({ id, data }) => [id, { info: data, parts: [] as Fields[] }]),
  );
  for (const { message_id = "", data } of select("part", "id")) older.get(message_id)?.parts.push(data);
  // Version 2 copies what version 1 wrote, and leaves the old tables as they were. Version 1 keeps only notes there.
  const newer = select("session_message", "seq").map(({ type, data }) => ({ ...data, type }));
  const countRequests = (roles: unknown[]) => roles.filter((role) => role === "user").length;
  const isNewer =
    countRequests(newer.map(({ type }) => type)) >
    countRequests([...older.values()].map(({ info }) => (info as Fields).role));
  return { messages: isNewer ? newer : [...older.values()], damaged };
}

function* readSessions(db: SqliteConnection): Generator<JsonRecord> {
  const tables = new Set(db.column<string>("SELECT name FROM sqlite_master WHERE type = 'table'"));
  const lists = ["session", "session_v2"].filter((table) => tables.has(table));
  if (lists.length === 0 || !(tables.has("part") || tables.has("session_message")))
    throw new BankError("unreadable_file", "it is a SQLite database, but not OpenCode's");
  const rows = lists.flatMap((table) => db.all<Fields>(`SELECT * FROM ${table} ORDER BY time_created, id`));
  for (const row of new Map(rows.map((one) => [one.id, one])).values()) {
    const { id, parent_id: parentID, directory } = row;
    // A snapshot for each session, so that OpenCode can shorten its log while the last one is learned.
    db.exec("BEGIN");
    const { messages, damaged } = readMessages(db, tables, String(id));
    db.exec("COMMIT");
    const [revert, permission] = [row.revert, row.permission].map((json) => tryParseJson(String(json)));
    const info = { id, parentID, directory, revert, permission, time: {} };
    yield { value: { info, messages } };
    if (damaged > 0) yield { fault: `part of the conversation ${id} is not valid JSON, and was left out` };
  }
}

/** Each session, in the form of an export. The database is never written to. */
export async function* readOpenCodeDatabase(path: string): AsyncGenerator<JsonRecord> {
  let db: SqliteConnection | undefined;
  try {
    // SQLite creates a log even to read. Where it may not, and there is none, nobody is writing.
    const frozen = isReadOnlyBank(path) && !existsSync(`${realpathSync(path)}-wal`);
    db = new SqliteConnection(path, { waitMs: MAX_WAIT_MS, readOnly: true, frozen });
    yield* readSessions(db);
  } catch (error) {
    if (error instanceof BankError && error.code === "unreadable_file") throw error;
    // The connection's own words are about a bank.
    const cause = error instanceof BankError ? (error.cause ?? error) : error;
    const advice = "try again once OpenCode has ended, or learn from `opencode export`";
    throw new BankError("unreadable_file", `SQLite cannot read it (${errorMessage(cause)}); ${advice}`, {
      cause,
    });
  } finally {
    db?.close();
  }
}
