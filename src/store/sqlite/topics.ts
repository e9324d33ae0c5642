import type { Observation } from "../../model/observation.ts";
import type { Writer } from "../port.ts";
import { IN_LIST, LIMIT } from "./clauses.ts";
import type { Scope } from "./connection.ts";

const OBSERVATIONS =
  "SELECT run, task_id AS taskId, project, at, data FROM observations WHERE namespace = ? AND topic = ?";

interface CandidateRow {
  id: string;
  candidate: string;
}

export function topicTable({ db, namespace }: Scope) {
  const oneEnd = (topic: string, order: string, limit: number): Observation<string>[] =>
    db.all(`${OBSERVATIONS} ORDER BY ${order} ${LIMIT}`, namespace, topic, limit);

  return {
    async observations(topic, edge = -1) {
      const oldest = oneEnd(topic, "at, run", edge);
      const newest = oldest.length === edge ? oneEnd(topic, "at DESC, run DESC", edge).reverse() : [];
      const byRun = new Map([...oldest, ...newest].map((row) => [row.run, row]));
      return [...byRun.values()].map((row) => ({ ...row, data: JSON.parse(row.data) }));
    },

    async candidates(ids) {
      const rows = db.all<CandidateRow>(
        `SELECT id, candidate FROM candidates WHERE namespace = ? AND id ${IN_LIST} ORDER BY id, topic`,
        ...[namespace, JSON.stringify(ids)],
      );
      return new Map(rows.map(({ id, candidate }) => [id, JSON.parse(candidate)]));
    },

    async putTopic(topic, candidates, watches) {
      const rows = db.all<CandidateRow>(
        "DELETE FROM candidates WHERE namespace = ? AND topic = ? RETURNING id, candidate",
        ...[namespace, topic],
      );
      const before = new Map(rows.map(({ id, candidate }) => [id, candidate]));
      const after = new Map(candidates.map((candidate) => [candidate.id, JSON.stringify(candidate)]));
      for (const [id, text] of after)
        db.run("INSERT INTO candidates VALUES (?, ?, ?, ?)", namespace, id, topic, text);

      const watched = [namespace, topic, JSON.stringify(watches)];
      db.run(`DELETE FROM watches WHERE namespace = ? AND topic = ? AND tally NOT ${IN_LIST}`, ...watched);
      if (watches.length > 0)
        db.run("INSERT OR IGNORE INTO watches SELECT ?, value, ? FROM json_each(?)", ...watched);
      return [...new Set([...before.keys(), ...after.keys()])].filter(
        (id) => before.get(id) !== after.get(id),
      );
    },

    async watchers(tallies) {
      const sql = `SELECT topic FROM watches WHERE namespace = ? AND tally ${IN_LIST}`;
      return [...new Set(db.column<string>(sql, namespace, JSON.stringify(tallies)))];
    },
  } satisfies Partial<Writer>;
}
