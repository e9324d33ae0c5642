import type { RunSummary } from "../../model/run-summary.ts";
import type { RunProjection, Tallies, Writer } from "../port.ts";
import { equalTo, IN_LIST, oneOf, select, startsWith } from "./clauses.ts";
import type { Scope } from "./connection.ts";
import { type Change, indexRuns } from "./search.ts";

interface RunRow {
  number: number;
  at: number;
  summary: string;
  topics: string;
  tallies: string;
}

/** What writing some runs has touched so far. */
interface Touched {
  topics: Set<string>;
  deltas: Tallies;
}

function addTo(deltas: Tallies, tallies: Iterable<[string, number]>, sign: 1 | -1): void {
  for (const [key, count] of tallies) deltas.set(key, (deltas.get(key) ?? 0) + sign * count);
}

function retract({ db, namespace }: Scope, id: string, touched: Touched): Change<RunSummary> | undefined {
  const row = db.get<RunRow>("DELETE FROM runs WHERE namespace = ? AND id = ? RETURNING *", namespace, id);
  if (!row) return undefined;
  db.run(
    `DELETE FROM observations WHERE namespace = ? AND topic ${IN_LIST} AND at = ? AND run = ?`,
    ...[namespace, row.topics, row.at, id],
  );
  for (const topic of JSON.parse(row.topics) as string[]) touched.topics.add(topic);
  addTo(touched.deltas, JSON.parse(row.tallies), -1);
  return { rowid: row.number, before: JSON.parse(row.summary) };
}

function insert(
  { db, namespace }: Scope,
  run: RunProjection,
  rowid: number | null,
  touched: Touched,
): number {
  const { id, project, taskId, session = null, verdict, startedAt: at = 0 } = run.summary;
  for (const { topic, data } of run.notes) {
    db.run(
      "INSERT OR REPLACE INTO observations VALUES (?, ?, ?, ?, ?, ?, ?)",
      ...[namespace, topic, at, id, taskId, project, JSON.stringify(data) ?? "null"],
    );
    touched.topics.add(topic);
  }
  addTo(touched.deltas, run.tallies, 1);
  const [number] = db.column<number>(
    "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number",
    ...[rowid, namespace, id, project, taskId, session, verdict.result, at],
    ...[run.summary, run.notes.map(({ topic }) => topic), [...run.tallies]].map((value) =>
      JSON.stringify(value),
    ),
  );
  return number as number;
}

function applyDeltas(
  { db, namespace }: Scope,
  deltas: Tallies,
): Map<string, { before: number; after: number }> {
  const rows = db.all<{ key: string; count: number }>(
    `INSERT INTO tallies SELECT ?, value ->> 0, value ->> 1 FROM json_each(?) WHERE true
     ON CONFLICT DO UPDATE SET count = count + excluded.count RETURNING key, count`,
    ...[namespace, JSON.stringify([...deltas].filter(([, delta]) => delta !== 0))],
  );
  const spent = rows.filter(({ count }) => count === 0).map(({ key }) => key);
  db.run(`DELETE FROM tallies WHERE namespace = ? AND key ${IN_LIST}`, namespace, JSON.stringify(spent));
  return new Map(
    rows.map(({ key, count }) => [key, { before: count - (deltas.get(key) ?? 0), after: count }]),
  );
}

export function runTable(scope: Scope) {
  const { db, namespace } = scope;
  return {
    async runs(filter = {}) {
      // Without statistics, the planner would walk the time index rather than look ids up.
      const byId = filter.ids !== undefined || filter.idPrefix !== undefined;
      const conditions = [
        equalTo("namespace", namespace),
        oneOf("id", filter.ids),
        startsWith("id", filter.idPrefix),
        equalTo("project", filter.project),
        equalTo("task_id", filter.taskId),
        equalTo("session", filter.session),
        equalTo("result", filter.result),
      ];
      const query = select("SELECT summary FROM runs", conditions, `${byId ? "+" : ""}at DESC, id`, filter);
      return db.column<string>(...query).map((summary) => JSON.parse(summary));
    },

    async tallies(keys) {
      const which = Array.isArray(keys) ? oneOf("key", keys) : startsWith("key", keys.prefix);
      const query = select("SELECT key, count FROM tallies", [equalTo("namespace", namespace), which], "key");
      return new Map(db.all<{ key: string; count: number }>(...query).map(({ key, count }) => [key, count]));
    },

    async putRuns(runs) {
      const touched: Touched = { topics: new Set(), deltas: new Map() };
      const changes: Change<RunSummary>[] = [];
      for (const [id, run] of runs) {
        const old = retract(scope, id, touched);
        if (run)
          changes.push({
            ...old,
            rowid: insert(scope, run, old?.rowid ?? null, touched),
            after: run.summary,
          });
        else if (old) changes.push(old);
      }
      indexRuns(scope, changes);
      return { topics: touched.topics, tallies: applyDeltas(scope, touched.deltas) };
    },
  } satisfies Partial<Writer>;
}
