import { MEMORY_FILE_ID_SUFFIX } from "../../model/memory-file.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import { decodePayload } from "../payload.ts";
import type { RunProjection, Tallies, Writer } from "../port.ts";
import { buildSelect, equalTo, oneOf, type SqlCondition, startsWith, unindexedIf } from "./clauses.ts";
import { indexRuns, type RowChange } from "./search.ts";
import type { InsertTarget, SqlValue, TableScope } from "./sql.ts";
import { toWellFormed } from "./text.ts";

const RUNS: InsertTarget = {
  table: "runs",
  columns: "number namespace id project task_id session result at summary topics tallies".split(" "),
  tail: "RETURNING number, id",
};
const OBSERVATIONS: InsertTarget = {
  table: "observations",
  columns: ["namespace", "topic", "at", "run", "task_id", "project", "data"],
};
const TALLIES: InsertTarget = {
  table: "tallies",
  columns: ["namespace", "key", "count"],
  tail: "ON CONFLICT (namespace, key) DO UPDATE SET count = tallies.count + excluded.count RETURNING key, count",
};

interface RunRow {
  number: number;
  id: string;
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

/** Removes runs with all that they added, and returns what they were. */
async function removeRuns({ db, namespace }: TableScope, ids: string[], touched: Touched) {
  const changes = new Map<string, RowChange<RunSummary>>();
  const sql = "DELETE FROM runs WHERE namespace = ? AND id IN ? RETURNING *";
  for (const row of await db.all<RunRow>(sql, namespace, ids)) {
    const topics: string[] = decodePayload(row.topics);
    await db.run(
      "DELETE FROM observations WHERE namespace = ? AND topic IN ? AND at = ? AND run = ?",
      namespace,
      topics,
      row.at,
      row.id,
    );
    for (const topic of topics) touched.topics.add(topic);
    addTo(touched.deltas, decodePayload(row.tallies), -1);
    changes.set(row.id, { rowid: row.number, before: decodePayload(row.summary) });
  }
  return changes;
}

function runRow(
  namespace: string,
  { summary, notes, tallies }: RunProjection,
  number: number | null,
): SqlValue[] {
  const { id, project, taskId, session = null, verdict, startedAt = 0 } = summary;
  return [
    number,
    namespace,
    id,
    project,
    taskId,
    session,
    verdict.result,
    startedAt,
    ...[summary, notes.map(({ topic }) => topic), [...tallies]].map((value) => JSON.stringify(value)),
  ];
}

function observationRows(namespace: string, { summary, notes }: RunProjection): SqlValue[][] {
  const { id, project, taskId, startedAt = 0 } = summary;
  const lastOfEach = new Map(notes.map(({ topic, data }) => [toWellFormed(topic), data]));
  return Array.from(lastOfEach, ([topic, data]) => [
    namespace,
    topic,
    startedAt,
    id,
    taskId,
    project,
    JSON.stringify(data) ?? "null",
  ]);
}

/** Writes runs, each under the number that it had, and adds them to `changes`. */
async function insert(
  { db, namespace }: TableScope,
  runs: RunProjection[],
  changes: Map<string, RowChange<RunSummary>>,
) {
  const byId = new Map(runs.map((run) => [toWellFormed(run.summary.id), run]));
  const rows = Array.from(byId, ([id, run]) => runRow(namespace, run, changes.get(id)?.rowid ?? null));
  // Those that have a number go first, or SQLite might give it to a new one.
  rows.sort(([a], [b]) => Number(a === null) - Number(b === null));
  for (const { number, id } of await db.insert<Pick<RunRow, "number" | "id">>(RUNS, rows))
    changes.set(id, { ...changes.get(id), rowid: number, after: byId.get(id)?.summary });
  await db.insert(
    OBSERVATIONS,
    [...byId.values()].flatMap((run) => observationRows(namespace, run)),
  );
}

async function applyDeltas({ db, namespace }: TableScope, deltas: Tallies) {
  const moved = [...deltas].filter(([, delta]) => delta !== 0);
  const rows = await db.insert<{ key: string; count: number }>(
    TALLIES,
    moved.map(([key, delta]) => [namespace, key, delta]),
  );
  const zeroKeys = rows.filter(({ count }) => count === 0).map(({ key }) => key);
  if (zeroKeys.length > 0)
    await db.run("DELETE FROM tallies WHERE namespace = ? AND key IN ?", namespace, zeroKeys);
  return new Map(
    rows.map(({ key, count }) => [key, { before: count - (deltas.get(key) ?? 0), after: count }]),
  );
}

/** Only a word's ASCII letters and digits are compared: JSON escapes other characters, and SQLite knows no other case. */
function mayHaveWord(word: string): SqlCondition {
  const pieces = word.match(/[a-z\d]+/g);
  return pieces ? ["lower(summary) LIKE ?", `%${pieces.join("%")}%`] : undefined;
}

export function runStorage(scope: TableScope) {
  const { db, namespace } = scope;
  return {
    async runs(filter = {}) {
      // Without statistics, the planner would walk the time index rather than look ids up.
      const byId = filter.ids !== undefined || filter.idPrefix !== undefined;
      const conditions: SqlCondition[] = [
        equalTo("namespace", namespace),
        oneOf("id", filter.ids),
        startsWith("id", filter.idPrefix),
        equalTo("project", filter.project),
        equalTo("task_id", filter.taskId),
        equalTo("session", filter.session),
        equalTo("result", filter.result),
        filter.withoutMemoryFiles && ["id NOT LIKE ?", `%${MEMORY_FILE_ID_SUFFIX}`],
        ...(filter.mayHaveWords ?? []).map(mayHaveWord),
      ];
      const query = buildSelect(
        "SELECT summary FROM runs",
        conditions,
        `${unindexedIf(byId, "at")} DESC, id`,
        filter,
      );
      return (await db.column<string>(...query)).map((summary) => decodePayload(summary));
    },

    async tallies(keys) {
      const which = Array.isArray(keys) ? oneOf("key", keys) : startsWith("key", keys.prefix);
      const query = buildSelect(
        "SELECT key, count FROM tallies",
        [equalTo("namespace", namespace), which],
        "key",
      );
      const rows = await db.all<{ key: string; count: number }>(...query);
      return new Map(rows.map(({ key, count }) => [key, count]));
    },

    async putRuns(runs) {
      const touched: Touched = { topics: new Set(), deltas: new Map() };
      if (runs.size === 0) return { topics: touched.topics, tallies: new Map() };
      const changes = await removeRuns(scope, [...runs.keys()], touched);
      const kept = [...runs.values()].filter((run) => run !== undefined);
      for (const { notes, tallies } of kept) {
        for (const { topic } of notes) touched.topics.add(topic);
        addTo(touched.deltas, tallies, 1);
      }
      await insert(scope, kept, changes);
      await indexRuns(scope, [...changes.values()]);
      return { topics: touched.topics, tallies: await applyDeltas(scope, touched.deltas) };
    },
  } satisfies Partial<Writer>;
}
