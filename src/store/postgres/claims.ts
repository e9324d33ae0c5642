import { randomUUID } from "node:crypto";
import type { StaleType } from "../port.ts";
import type { PostgresSession } from "./session.ts";

/**
 * After this long, other workers may claim the same marks. The lease only avoids repeated work: `release`
 * decides whose result counts.
 */
const LEASE_SECONDS = 30;

/**
 * Marking again cancels any claim. PostgreSQL locks the row even when this changes nothing, so no worker
 * claims it until the write that made it stale is visible.
 */
export const ON_STALE_CONFLICT =
  "DO UPDATE SET claim = NULL, claimed_until = NULL WHERE stale.claim IS NOT NULL";

/** Claims marks from the end of their order, since writers work them off from its beginning. */
export async function claimStaleMarks(
  db: PostgresSession,
  namespace: string,
  type: StaleType,
  limit: number,
) {
  const token = randomUUID();
  const names = await db.column<string>(
    `UPDATE stale SET claim = ?, claimed_until = now() + interval '${LEASE_SECONDS} seconds'
     WHERE namespace = ? AND type = ? AND name = ANY(ARRAY(
       SELECT name FROM stale WHERE namespace = ? AND type = ? AND (claim IS NULL OR claimed_until < now())
       ORDER BY name DESC LIMIT ? FOR UPDATE SKIP LOCKED))
     RETURNING name`,
    token,
    namespace,
    type,
    namespace,
    type,
    limit,
  );
  /** Removes the marks that are still this claim's, and returns them. */
  const release = (writing: PostgresSession) =>
    writing.column<string>(
      "DELETE FROM stale WHERE namespace = ? AND type = ? AND name IN ? AND claim = ? RETURNING name",
      namespace,
      type,
      names,
      token,
    );
  return { names, release };
}

/**
 * Claims the marks of runs that are about to be read. Returns a function that removes those that were not marked again
 * since. Neither step waits for a row, or holds one beyond its own statement, so no append waits for learning.
 */
export async function claimRunMarks(db: PostgresSession, namespace: string, runs: string[]) {
  if (runs.length === 0) return async () => undefined;
  const token = randomUUID();
  const free = (condition: string) => `namespace = ? AND type = 'run' AND name = ANY(ARRAY(
    SELECT name FROM stale WHERE namespace = ? AND type = 'run' AND name IN ? ${condition} FOR UPDATE SKIP LOCKED))`;
  await db.run(`UPDATE stale SET claim = ? WHERE ${free("")}`, token, namespace, namespace, runs);
  return () => db.run(`DELETE FROM stale WHERE ${free("AND claim = ?")}`, namespace, namespace, runs, token);
}
