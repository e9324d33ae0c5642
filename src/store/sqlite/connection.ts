import type { DatabaseSyncInstance, StatementSyncInstance } from "@photostructure/sqlite";
import { sqliteEngine } from "./engine.ts";
import { explainFault } from "./faults.ts";

export type Value = string | number | null | Uint8Array;

/** One namespace, seen through one connection. */
export interface Scope {
  db: Connection;
  namespace: string;
}

/** A SQLite connection that keeps its prepared statements and reports faults in the user's terms. */
export class Connection {
  readonly path: string;
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, options: { readOnly?: boolean; waitMs: number }) {
    this.path = path;
    const sqlite = sqliteEngine();
    const { readOnly = false, waitMs } = options;
    this.#database = this.#guard(() => new sqlite.DatabaseSync(path, { readOnly, timeout: waitMs }));
  }

  get inTransaction(): boolean {
    return this.#database.isOpen && this.#database.isTransaction;
  }

  exec(sql: string): void {
    this.#guard(() => this.#database.exec(sql));
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#guard(() => this.#prepare(sql).run(...values).changes);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#guard(() => this.#prepare(sql).all(...values));
  }

  /** The first column of every row. */
  column<T>(sql: string, ...values: Value[]): T[] {
    return this.all<Record<string, T>>(sql, ...values).map((row) => Object.values(row)[0] as T);
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
    this.#statements.clear();
  }

  #prepare(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#database.prepare(sql);
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw explainFault(error, this.path);
    }
  }
}
