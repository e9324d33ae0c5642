import { setTimeout as pause } from "node:timers/promises";
import pg from "pg";
import { BankError } from "../../model/error.ts";
import { DEFAULT_LOCK_TIMEOUT_MS } from "../port.ts";
import { driverUrl, postgresLocation, postgresSchemaName } from "./address.ts";
import { isOutage, isStandby, translatePostgresError } from "./errors.ts";
import { MonitoredConnection } from "./monitored-connection.ts";
import { PostgresSession, TYPE_PARSERS } from "./session.ts";

/**
 * PostgreSQL allows 100 connections by default, which leaves room for eight busy processes with two pools
 * each.
 */
const POOL_SIZE = 6;
const CONNECT_MS = 10_000;
/** How long a statement that has not begun waits for a server that went away: enough for a restart. */
const OUTAGE_MS = 30_000;
const RETRY_MS = 200;
/** A process that froze or vanished in a write loses its lock after this long. */
const IDLE_TRANSACTION_MS = 60_000;

export interface PostgresTimeouts {
  /** How long to wait for another process's lock, or for a server that went away. */
  patienceMs?: number;
  /** How long a statement may go unanswered before the server is asked whether it is still running. */
  quietMs?: number;
}

function sessionSettings(schema: string, patienceMs: number): string {
  // Every statement is written for an index. A plan that was made for a table while it was still empty, and
  // then kept, would otherwise scan it for good.
  return `
    SET enable_seqscan = off; SET enable_hashjoin = off; SET jit = off; SET bytea_output = hex; SET extra_float_digits = 1;
    SET default_transaction_isolation = 'read committed'; SET lock_timeout = ${Math.ceil(patienceMs) || 1};
    SET idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS};
    SET hnsw.iterative_scan = relaxed_order; SET hnsw.ef_search = 100;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SELECT set_config('search_path', '"${schema}", ' || coalesce(
      (SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'), 'public'), false)`;
}

/** The connections to one bank, which outlast a restart of its server. */
export class PostgresDatabase {
  readonly location: string;
  readonly schema: string;
  /** For single statements that can be sent again. */
  readonly reading: PostgresSession;
  /** Two pools, so that a write that reads never waits for a connection that only another write can free. */
  readonly #readers: pg.Pool;
  readonly #writers: pg.Pool;
  readonly #outageMs: number;
  readonly #connections = new WeakMap<pg.ClientBase, MonitoredConnection>();
  #hasConnected = false;

  constructor(url: string, { patienceMs = DEFAULT_LOCK_TIMEOUT_MS, quietMs = CONNECT_MS }: PostgresTimeouts) {
    this.location = postgresLocation(url);
    this.schema = postgresSchemaName(url);
    this.#outageMs = Math.min(patienceMs, OUTAGE_MS);
    const config: pg.PoolConfig = {
      connectionString: driverUrl(url),
      types: TYPE_PARSERS,
      fallback_application_name: "reasoningbank",
      keepAlive: true,
      max: POOL_SIZE,
      connectionTimeoutMillis: Math.min(patienceMs + RETRY_MS, CONNECT_MS),
      allowExitOnIdle: true,
      // The operating system would take two hours to notice a server that vanished.
      keepAliveInitialDelayMillis: CONNECT_MS,
      onConnect: (client) => {
        const connection = new MonitoredConnection(
          client as pg.Client,
          { ...config, connectionTimeoutMillis: CONNECT_MS },
          quietMs,
        );
        this.#connections.set(client, connection);
        return connection.prepare(sessionSettings(this.schema, patienceMs));
      },
    };
    // An idle connection that was lost is only dropped from its pool.
    const pool = () => new pg.Pool(config).on("error", () => undefined);
    [this.#readers, this.#writers] = [pool(), pool()];
    this.reading = new PostgresSession((query) =>
      this.#retryDuringOutage(() => this.#translateErrors(this.#readers, () => this.#sendOnce(query))),
    );
  }

  /** Runs `work` on one connection, after `begin`. Only `begin` is retried during an outage. */
  async connected<T>(
    begin: (db: PostgresSession) => Promise<pg.QueryResult>,
    work: (db: PostgresSession, begun: pg.QueryResult) => Promise<T>,
    requestedAt = Date.now(),
  ): Promise<T> {
    const borrowed = await this.#retryDuringOutage(async () => {
      const borrowed = await this.#borrow();
      return { ...borrowed, begun: await begin(borrowed.db).catch((error) => borrowed.giveUp(error)) };
    }, requestedAt);
    const result = await work(borrowed.db, borrowed.begun).catch((error) => borrowed.giveUp(error));
    borrowed.release();
    return result;
  }

  /**
   * Runs `work` in a transaction, after the SQL in `lock`, and gives it the rows of that SQL's first
   * statement. The outage timeout is counted from `requestedAt`.
   */
  transaction<T>(
    lock: string,
    work: (db: PostgresSession, rows: pg.QueryResultRow[]) => Promise<T>,
    requestedAt?: number,
  ): Promise<T> {
    return this.connected(
      (db) => db.exec(`BEGIN; ${lock}`),
      async (db, begun) => {
        const result = await work(db, [begun].flat()[1]?.rows ?? []);
        await this.#commit(db);
        return result;
      },
      requestedAt,
    );
  }

  /** Sends one statement that commits itself. An empty one goes first, since only that is safe to retry. */
  commitStatement(text: string, ...values: unknown[]): Promise<pg.QueryResult> {
    return this.connected(
      (db) => db.exec(""),
      (db) => this.#commit(db, text, values),
    );
  }

  async close(): Promise<void> {
    await Promise.all(
      [this.#readers, this.#writers].filter((pool) => !pool.ending).map((pool) => pool.end()),
    );
  }

  async #commit(db: PostgresSession, text = "COMMIT", values: unknown[] = []): Promise<pg.QueryResult> {
    const commitError = (what: string, cause?: unknown) =>
      new BankError("bank_unavailable", `The bank at ${this.location} ${what}. Try again.`, { cause });
    const result = await db.exec(text, ...values).catch((error) => {
      throw isOutage(error)
        ? commitError(
            "disconnected during a commit, so the write was saved either completely or not at all",
            error.cause,
          )
        : error;
    });
    // COMMIT returns ROLLBACK, without an error, when a statement failed and the work went on.
    if (result.command === "ROLLBACK") throw commitError("undid a write because a part of it failed");
    return result;
  }

  async #sendOnce(query: pg.QueryConfig): Promise<pg.QueryResult> {
    const client = await this.#readers.connect();
    let broken = true;
    try {
      const result = await (this.#connections.get(client) as MonitoredConnection).send(query);
      broken = false;
      return result;
    } finally {
      client.release(broken);
    }
  }

  async #borrow() {
    const client = await this.#translateErrors(this.#writers, () => this.#writers.connect());
    const connection = this.#connections.get(client) as MonitoredConnection;
    let held = true;
    const db = new PostgresSession(async (query) => {
      if (!held) throw new Error("A writer was used after its write had ended.");
      return this.#translateErrors(undefined, () => connection.send(query));
    });
    const release = (broken = false) => {
      held = false;
      client.release(broken);
    };
    const giveUp = async (error: unknown): Promise<never> => {
      held = false;
      const broken = await connection.send({ text: "ROLLBACK; SELECT pg_advisory_unlock_all()" }).then(
        () => isStandby(error),
        () => true,
      );
      release(broken);
      throw error;
    };
    return { db, release, giveUp };
  }

  async #translateErrors<T>(pool: pg.Pool | undefined, attempt: () => Promise<T>): Promise<T> {
    if (pool?.ending)
      throw new BankError(
        "bank_unavailable",
        `The bank at ${this.location} is closed. Open it again with openBank().`,
      );
    try {
      const result = await attempt();
      this.#hasConnected = true;
      return result;
    } catch (error) {
      throw translatePostgresError(error, this.location);
    }
  }

  /** A server that was never reached is more likely misnamed than restarting, so that fails at once. */
  async #retryDuringOutage<T>(attempt: () => Promise<T>, requestedAt = Date.now()): Promise<T> {
    const deadline = requestedAt + this.#outageMs;
    for (let wait = 1; ; wait = Math.min(wait * 2, RETRY_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (!this.#hasConnected || !isOutage(error) || Date.now() >= deadline) throw error;
        await pause(wait * (0.5 + Math.random()));
      }
    }
  }
}
