import pg from "pg";
import { quickHash } from "../../analysis/text/digest.ts";
import type { Namespace, Store, Writer } from "../port.ts";
import { sharedTables } from "../tables/index.ts";
import { type Migration, pendingMigrations } from "../tables/migrations.ts";
import { createReadBatcher } from "./batched-reads.ts";
import { claimRunMarks, claimStaleMarks, ON_STALE_CONFLICT } from "./claims.ts";
import { PostgresDatabase, type PostgresTimeouts } from "./database.ts";
import { LOCK_CLASS, migratePostgres, POSTGRES_MIGRATIONS, readTableSizes } from "./migrations.ts";
import { storedName } from "./names.ts";
import { postgresVectorIndex } from "./nearest.ts";
import { postgresPostings } from "./postings.ts";
import { dropUnusedNames, vacuum } from "./purge.ts";
import { appendToPostgresRuns } from "./run-appends.ts";
import type { PostgresSession } from "./session.ts";
import { postgresVectorTable } from "./vectors.ts";

export interface PostgresOptions extends PostgresTimeouts {
  migrations?: Migration[];
}

function tables(db: PostgresSession, namespace: string): Writer {
  return {
    ...sharedTables({
      db,
      namespace,
      identity: ["namespace = ?", namespace],
      onStaleConflict: ON_STALE_CONFLICT,
      postings: postgresPostings(db),
    }),
    ...postgresVectorTable(db, namespace),
  };
}

const projectionsKey = (schema: string, namespace: string) =>
  quickHash(JSON.stringify([schema, namespace])) % 2 ** 31;

/**
 * Locks the namespace's projections. Revisions are given out under this lock, so they rise in the order of commits.
 * Reading the migrations first keeps a newer release from changing the schema meanwhile.
 */
function lockProjectionsSql(schema: string, namespace: string): string {
  // The class is turned round, so that no key meets one of the other locks.
  const key = projectionsKey(schema, namespace);
  return `SELECT name FROM reasoningbank_migrations; SELECT pg_advisory_xact_lock(${-LOCK_CLASS}, ${key})`;
}

/**
 * Also makes or locks the namespace's row, which guards its log. Positions are given out under this lock, so no cursor
 * passes one that is committed later.
 */
function lockNamespaceSql(schema: string, namespace: string): string {
  return `${lockProjectionsSql(schema, namespace)};
    INSERT INTO identity (namespace) VALUES (${pg.escapeLiteral(storedName(namespace))})
    ON CONFLICT (namespace) DO UPDATE SET seq = identity.seq WHERE false`;
}

class PostgresStore implements Store {
  readonly location: string;
  readonly #database: PostgresDatabase;
  readonly #migrations: Migration[];
  /** Each namespace's writes wait their turn here, so that they hold one connection between them. */
  readonly #queues = new Map<string, Promise<unknown>>();
  readonly #batchReads = createReadBatcher();

  constructor(database: PostgresDatabase, migrations: Migration[]) {
    this.#migrations = migrations;
    this.location = database.location;
    this.#database = database;
  }

  namespace(name: string): Namespace {
    const { reading } = this.#database;
    const reader = tables(reading, name);
    return {
      ...reader,
      ...this.#batchReads(name, reader),
      ...postgresVectorIndex(this.#database, name),
      name,
      write: (work) => this.#transaction(name, (db) => work(tables(db, name))),
      appendToRuns: (appends) => appendToPostgresRuns(this.#database, name, this.#migrations.length, appends),
      writeProjections: async (runs, work) => {
        const markFresh = await claimRunMarks(reading, name, runs);
        const result = await this.#transaction(name, (db) => work(tables(db, name)), lockProjectionsSql);
        await markFresh();
        return result;
      },
      isContended: async () => {
        const waiters = await reading.column(
          `SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted AND objsubid = 2
           AND classid = (${-LOCK_CLASS})::oid AND objid = ${projectionsKey(this.#database.schema, name)}
           AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
        );
        return waiters.length > 0;
      },
      claim: async (type, limit) => {
        const { names, release } = await claimStaleMarks(reading, name, type, limit);
        return {
          names,
          finish: (work) => this.#transaction(name, async (db) => work(tables(db, name), await release(db))),
        };
      },
    };
  }

  namespaces(): Promise<string[]> {
    return this.#database.reading.column(
      "SELECT namespace FROM identity WHERE EXISTS (SELECT FROM facts WHERE namespace = identity.namespace OFFSET 0) ORDER BY 1",
    );
  }

  async purge(): Promise<void> {
    for (const name of await this.#database.reading.column<string>(
      "SELECT DISTINCT namespace FROM long_names",
    ))
      await this.#transaction(name, (db) => dropUnusedNames(db, name));
    await vacuum(this.#database);
  }

  async inspect(): ReturnType<Store["inspect"]> {
    const { reading } = this.#database;
    const [engine = ""] = await reading.column<string>(
      `SELECT 'PostgreSQL ' || current_setting('server_version') || ', pgvector ' || extversion
       FROM pg_extension WHERE extname = 'vector'`,
    );
    const problems = await reading.column<string>(
      `SELECT checksum_failures || ' pages have failed their checksums' FROM pg_stat_database
       WHERE datname = current_database() AND checksum_failures > 0`,
    );
    return { engine, problems };
  }

  async size(): Promise<number> {
    const sizes = await readTableSizes(this.#database.reading, this.#database.schema);
    return [...sizes.values()].reduce((sum, bytes) => sum + bytes, 0);
  }

  async close(): Promise<void> {
    await Promise.all(this.#queues.values());
    await this.#database.close();
  }

  #transaction<T>(
    namespace: string,
    work: (db: PostgresSession) => Promise<T>,
    lockSql = lockNamespaceSql,
  ): Promise<T> {
    const before = this.#queues.get(namespace) ?? Promise.resolve();
    const requestedAt = Date.now();
    const runIfSchemaKnown = (db: PostgresSession, applied: pg.QueryResultRow[]) => {
      pendingMigrations(
        this.#migrations,
        applied.map(({ name }) => name),
        this.location,
      );
      return work(db);
    };
    const result = before.then(() =>
      this.#database.transaction(lockSql(this.#database.schema, namespace), runIfSchemaKnown, requestedAt),
    );
    // The caller gets the error. The queue only needs to know that the write has ended.
    const turn = Promise.allSettled([result]).then(() => {
      if (this.#queues.get(namespace) === turn) this.#queues.delete(namespace);
    });
    this.#queues.set(namespace, turn);
    return result;
  }
}

/** Opens the bank in a PostgreSQL database, creating or migrating its schema as needed. */
export async function openPostgres(url: string, options: PostgresOptions = {}): Promise<Store> {
  const database = new PostgresDatabase(url, options);
  const { migrations = POSTGRES_MIGRATIONS } = options;
  try {
    await migratePostgres(database, migrations);
    return new PostgresStore(database, migrations);
  } catch (error) {
    await database.close();
    throw error;
  }
}
