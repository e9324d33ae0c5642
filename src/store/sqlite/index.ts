import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { BankError, errorMessage } from "../../model/error.ts";
import { IN_MEMORY } from "../../settings/bank-address.ts";
import { DEFAULT_LOCK_TIMEOUT_MS, type Namespace, type Store, type Writer } from "../port.ts";
import { sharedTables } from "../tables/index.ts";
import type { Migration } from "../tables/migrations.ts";
import { SqliteConnection, type SqliteScope } from "./connection.ts";
import { damagedBankError, isRawSqliteError, readOnlyBankError } from "./errors.ts";
import { migrateSqlite, missingMigrations, SQLITE_MIGRATIONS } from "./migrations.ts";
import { SEARCH_PURGE, sqlitePostings } from "./postings.ts";
import { isReadOnlyBank, ReadConnection } from "./read-connection.ts";
import { appendToSqliteRuns } from "./run-appends.ts";
import { sqliteVectorIndex } from "./vectors/index.ts";
import { sqliteVectorTable } from "./vectors/table.ts";

/** Readers wait only while another process recovers or removes the write-ahead log. */
const READ_WAIT_MS = 5_000;
const FACTS_PER_READ = 200;

export interface SqliteOptions {
  /** How long to wait for another process's lock. */
  patienceMs?: number;
  /** Told why a vector index is not in use. Default: `process.emitWarning`. */
  warn?: (message: string) => void;
  migrations?: Migration[];
}

function tables(scope: SqliteScope): Writer {
  return {
    ...sharedTables({
      ...scope,
      identity: ["true"],
      onStaleConflict: "DO NOTHING",
      postings: sqlitePostings(scope.db),
    }),
    ...sqliteVectorTable(scope),
  };
}

/**
 * Retries `attempt` while the file is locked. SQLite's own waiting would block the event loop, and with it
 * any transaction in this process that holds the lock.
 */
async function retryWhileBusy<T>(patienceMs: number, attempt: () => T): Promise<T> {
  const deadline = Date.now() + patienceMs;
  for (let pause = 1; ; pause = Math.min(pause * 2, 16)) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof BankError) || error.code !== "bank_busy" || Date.now() >= deadline) throw error;
      await new Promise((resume) => setTimeout(resume, pause * (0.5 + Math.random())));
    }
  }
}

class SqliteStore implements Store {
  readonly location: string;
  readonly #patienceMs: number;
  readonly #warn: (message: string) => void;
  readonly #reading: SqliteConnection;
  /** A second connection, so that readers never see a transaction that is under way. */
  #writing: SqliteConnection | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    location: string,
    { patienceMs = DEFAULT_LOCK_TIMEOUT_MS, warn = process.emitWarning }: SqliteOptions,
  ) {
    this.location = location;
    this.#patienceMs = patienceMs;
    this.#warn = warn;
    const waitMs = Math.min(patienceMs, READ_WAIT_MS);
    if (location === IN_MEMORY) this.#writing = new SqliteConnection(location, { waitMs });
    this.#reading = this.#writing ?? new ReadConnection(location, waitMs);
  }

  async migrate(migrations: Migration[]): Promise<void> {
    if (missingMigrations(this.#reading, migrations).length === 0) return;
    await this.#transaction(async (db) => migrateSqlite(db, migrations));
  }

  namespace(name: string): Namespace {
    return {
      ...tables({ db: this.#reading, namespace: name }),
      ...sqliteVectorIndex({ db: this.#reading, namespace: name, warn: this.#warn }, (work) =>
        this.#transaction(work),
      ),
      name,
      write: (work) => this.#transaction((db) => work(tables({ db, namespace: name }))),
      appendToRuns: (appends) =>
        this.#transaction((db) => {
          const scope = { db, namespace: name };
          return appendToSqliteRuns(scope, tables(scope), appends);
        }),
      writeProjections: (runs, work) =>
        this.#transaction(async (db) => {
          const writer = tables({ db, namespace: name });
          await writer.markFresh("run", runs);
          return work(writer);
        }),
    };
  }

  async namespaces(): Promise<string[]> {
    return this.#reading.column("SELECT DISTINCT namespace FROM facts ORDER BY namespace");
  }

  async purge(): Promise<void> {
    await this.#transaction(async (db) => db.exec(SEARCH_PURGE));
    await this.#exclusively(async (db) => {
      // Deleted text lingers in free pages and in the gaps of live ones: only rewriting the file drops both.
      await retryWhileBusy(this.#patienceMs, () => db.exec("VACUUM"));
      await retryWhileBusy(this.#patienceMs, () => {
        if (db.get<{ busy: number }>("PRAGMA wal_checkpoint(TRUNCATE)")?.busy !== 1) return;
        throw new BankError(
          "bank_busy",
          `Another process is reading ${this.location}. Close it, and try again.`,
        );
      });
    });
  }

  async inspect(): ReturnType<Store["inspect"]> {
    const db = this.#reading;
    const problems = db
      .column<string>("PRAGMA integrity_check(10)")
      .flatMap((report) => report.split("\n"))
      .filter((line) => line !== "ok" && !line.startsWith("***"));
    // SQLite does not look inside a value, so each fact is read too. A corrupt one throws.
    for (const name of problems.length === 0 ? await this.namespaces() : []) {
      const { log } = this.namespace(name);
      for (let page = await log(0, FACTS_PER_READ); page.length > 0; )
        page = await log(page.at(-1)?.position ?? 0, FACTS_PER_READ);
    }
    return { engine: `SQLite ${db.column<string>("SELECT sqlite_version()")[0]}`, problems };
  }

  async size(): Promise<number> {
    const sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    return this.#reading.column<number>(sql)[0] ?? 0;
  }

  async backup(path: string): Promise<number> {
    const { backUpSqlite: backUp } = await import("./backup.ts");
    // Waits for queued writes, because an in-memory bank reads through the connection that writes.
    await this.#queue;
    return backUp(this.#reading, path);
  }

  async close(): Promise<void> {
    await this.#queue;
    if (this.#writing && this.#writing !== this.#reading) checkpoint(this.#writing);
    this.#writing?.close();
    this.#reading.close();
    this.#writing = this.#reading;
  }

  #exclusively<T>(work: (db: SqliteConnection) => Promise<T>): Promise<T> {
    const result = this.#queue.then(async () => {
      this.#writing ??= await retryWhileBusy(this.#patienceMs, () => openWriter(this.location));
      return work(this.#writing);
    });
    // The caller gets the error. The queue only needs to know that the write has ended.
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #transaction<T>(work: (db: SqliteConnection) => Promise<T>): Promise<T> {
    return this.#exclusively(async (db) => {
      await retryWhileBusy(this.#patienceMs, () => db.exec("BEGIN IMMEDIATE"));
      try {
        const result = await work(db);
        db.exec("COMMIT");
        return result;
      } catch (error) {
        if (db.inTransaction) db.exec("ROLLBACK");
        // An index that has lost rows shows as a broken constraint.
        if (isRawSqliteError(error) && db.column("PRAGMA integrity_check(1)")[0] !== "ok")
          throw damagedBankError(this.location, error);
        throw error;
      }
    });
  }
}

function openWriter(path: string): SqliteConnection {
  if (isReadOnlyBank(path)) throw readOnlyBankError(path);
  const db = new SqliteConnection(path, { waitMs: 0 });
  try {
    // Each time, since a backup is a file without a log until it is put to use.
    db.exec("PRAGMA journal_mode = WAL");
    // FULL, so that an acknowledged write also survives the loss of power.
    db.exec("PRAGMA synchronous = FULL; PRAGMA cache_size = -32768; PRAGMA journal_size_limit = 67108864");
    return db;
  } catch (error) {
    db.close();
    throw error;
  }
}

/**
 * Moves the write-ahead log into the main file, unless another process is using it. SQLite would on closing,
 * but the binding defers that until its statements are garbage-collected.
 */
function checkpoint(db: SqliteConnection): void {
  try {
    db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (error) {
    // On a busy bank or a full disk the log stays, and nothing is lost.
    if (!(error instanceof BankError)) throw error;
  }
}

/** A bank holds what its user typed and ran, so only that user may read it. */
function createPrivately(path: string): void {
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    closeSync(openSync(path, "a", 0o600));
  } catch (error) {
    throw new BankError(
      "bank_unavailable",
      `The bank at ${path} cannot be created (${errorMessage(error)}). Choose another path with --bank.`,
      { cause: error },
    );
  }
}

/** Opens the bank in a SQLite file, creating or migrating it as needed. */
export async function openSqlite(path: string, options: SqliteOptions = {}): Promise<Store> {
  if (path !== IN_MEMORY && !existsSync(path)) createPrivately(path);
  const store = new SqliteStore(path, options);
  try {
    await store.migrate(options.migrations ?? SQLITE_MIGRATIONS);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}
