import type { Writer } from "../port.ts";
import { IN_LIST } from "./clauses.ts";
import type { Scope } from "./connection.ts";

export function staleTable({ db, namespace }: Scope) {
  return {
    async stale(type, limit) {
      const sql = "SELECT name FROM stale WHERE namespace = ? AND type = ? ORDER BY name LIMIT ?";
      return db.column<string>(sql, namespace, type, limit);
    },

    async markStale(type, names) {
      const sql = "INSERT OR IGNORE INTO stale SELECT ?, ?, value FROM json_each(?)";
      db.run(sql, namespace, type, JSON.stringify([...names]));
    },

    async markFresh(type, names) {
      const sql = `DELETE FROM stale WHERE namespace = ? AND type = ? AND name ${IN_LIST}`;
      db.run(sql, namespace, type, JSON.stringify(names));
    },

    async markAllStale() {
      db.run(
        `INSERT OR IGNORE INTO stale
         SELECT ?1, substr(subject, 1, instr(subject, ':') - 1), substr(subject, instr(subject, ':') + 1)
           FROM facts WHERE namespace = ?1
         UNION ALL SELECT ?1, 'topic', topic FROM candidates WHERE namespace = ?1
         UNION ALL SELECT ?1, 'lesson', id FROM lessons WHERE namespace = ?1`,
        namespace,
      );
    },
  } satisfies Partial<Writer>;
}
