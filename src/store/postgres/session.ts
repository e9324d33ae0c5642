import pg from "pg";
import { type InsertTarget, insertStatement, type Sql, type SqlValue } from "../tables/sql.ts";
import { escapeNul, hasNulEscapes, unescapeNul } from "../tables/text.ts";
import { isTruncatedName, storedName } from "./names.ts";

export type SendQuery = (query: pg.QueryConfig) => Promise<pg.QueryResult>;

/** The columns that hold JSON or a vector. They are in no index, and have no control characters. */
const DOCUMENT_COLUMNS = new Set([
  "value",
  "summary",
  "topics",
  "tallies",
  "data",
  "candidate",
  "lesson",
  "vector",
]);
/** Keeps a statement well below the protocol's 65,535 values. */
const MAX_INSERT_ROWS = 1000;
/** Each number of rows is another statement, so only the usual few are kept prepared. */
const MAX_PREPARED_ROWS = 8;

/** A payload is JSON text or compressed bytes, and its first byte says which. */
const [TEXT, BYTES] = [0, 1];

export function payloadBytes(value: string | Uint8Array): Buffer {
  const isText = typeof value === "string";
  return Buffer.concat([Buffer.of(isText ? TEXT : BYTES), isText ? Buffer.from(value) : value]);
}

function readPayload(hex: string): string | Uint8Array {
  const bytes = Buffer.from(hex.slice("\\x".length), "hex");
  return bytes[0] === TEXT ? bytes.toString("utf8", 1) : bytes.subarray(1);
}

/** Our own parsers, so that those of a program that also uses the driver are left alone. */
export const TYPE_PARSERS = new pg.TypeOverrides();
TYPE_PARSERS.setTypeParser(pg.types.builtins.INT8, Number);
TYPE_PARSERS.setTypeParser(pg.types.builtins.BYTEA, readPayload);

function toPostgresSql(statement: string): string {
  let count = 0;
  return statement
    .replaceAll("IN ?", "= ANY(?)")
    .replaceAll("unindexed(", "greatest(")
    .replaceAll("?", () => `$${++count}`);
}

const prepared = new Map<string, { name: string; text: string }>();

function prepare(statement: string): { name: string; text: string } {
  const known = prepared.get(statement) ?? { name: `s${prepared.size}`, text: toPostgresSql(statement) };
  prepared.set(statement, known);
  return known;
}

function bindValue(value: SqlValue): unknown {
  if (Array.isArray(value)) return value.map(bindValue);
  return typeof value === "string" ? storedName(value) : value;
}

function bindColumn(column: string, value: SqlValue): unknown {
  if (column === "payload" && (typeof value === "string" || value instanceof Uint8Array))
    return payloadBytes(value);
  return DOCUMENT_COLUMNS.has(column) ? value : bindValue(value);
}

/** Statements, sent through one transaction or through whichever connection is free. */
export class PostgresSession implements Sql {
  readonly #send: SendQuery;

  constructor(send: SendQuery) {
    this.#send = send;
  }

  /** Sends PostgreSQL's own SQL as it is, unprepared. Without values, it may be several statements. */
  exec(text: string, ...values: unknown[]): Promise<pg.QueryResult> {
    return this.#send({ text, values });
  }

  async run(statement: string, ...values: SqlValue[]): Promise<void> {
    await this.all(statement, ...values);
  }

  all<Row>(statement: string, ...values: SqlValue[]): Promise<Row[]> {
    return this.#rows({ ...prepare(statement), values: values.map(bindValue) });
  }

  /** For a statement that is rarely the same twice. Its values are `$1`, `$2` and so on; vectors may be among them. */
  unprepared<Row>(text: string, ...values: unknown[]): Promise<Row[]> {
    return this.#rows({ text, values });
  }

  async column<T>(statement: string, ...values: SqlValue[]): Promise<T[]> {
    return (await this.all<Record<string, T>>(statement, ...values)).map((row) => Object.values(row)[0] as T);
  }

  async insert<Row>(into: InsertTarget, rows: SqlValue[][]): Promise<Row[]> {
    const returned: Row[] = [];
    for (let done = 0; done < rows.length; done += MAX_INSERT_ROWS)
      returned.push(...(await this.#insert<Row>(into, rows.slice(done, done + MAX_INSERT_ROWS))));
    return returned;
  }

  async #insert<Row>(into: InsertTarget, rows: SqlValue[][]): Promise<Row[]> {
    const values: unknown[] = [];
    const long = new Map<string, string>();
    const mark = (value: SqlValue, at: number): string => {
      const column = into.columns[at] ?? "";
      if (column === "number" && value === null) return "DEFAULT";
      const stored = bindColumn(column, value);
      if (isTruncatedName(stored)) long.set(stored, escapeNul(String(value)));
      values.push(stored);
      return "?";
    };
    const statement = insertStatement(
      into,
      rows.map((row) => row.map(mark).join()),
    );
    if (long.size > 0) {
      await this.exec(
        "INSERT INTO long_names (namespace, cut, whole) SELECT $1, * FROM unnest($2::text[], $3::text[]) ON CONFLICT DO NOTHING",
        bindValue(rows[0]?.[into.columns.indexOf("namespace")] ?? ""),
        [...long.keys()],
        [...long.values()],
      );
    }
    return this.#rows({
      ...(rows.length > MAX_PREPARED_ROWS ? { text: toPostgresSql(statement) } : prepare(statement)),
      values,
    });
  }

  /** The rows, with every name as it was given. */
  async #rows<Row>(query: pg.QueryConfig): Promise<Row[]> {
    const { rows, fields } = await this.#send(query);
    const changed = rows.flatMap((row) =>
      fields.filter(({ name }) => hasNulEscapes(row[name])).map(({ name }) => ({ row, name })),
    );
    const cut = changed.map(({ row, name }) => row[name]).filter(isTruncatedName);
    const found =
      cut.length > 0
        ? await this.exec("SELECT cut, whole FROM long_names WHERE cut = ANY($1)", cut)
        : undefined;
    const fullNames = new Map<string, string>(found?.rows.map(({ cut, whole }) => [cut, whole]));
    for (const { row, name } of changed) row[name] = unescapeNul(fullNames.get(row[name]) ?? row[name]);
    return rows;
  }
}
