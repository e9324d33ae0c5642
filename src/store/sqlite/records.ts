import type { Page, Writer } from "../port.ts";
import { oneOf, select, startsWith } from "./clauses.ts";
import type { Scope } from "./connection.ts";

const IN_COLLECTION = "namespace = ? AND collection = ?";

export function recordTable({ db, namespace }: Scope) {
  return {
    async records<T>(collection: string, keys: string[] | ({ prefix: string } & Page)) {
      const [which, page] = Array.isArray(keys)
        ? [oneOf("key", keys), {}]
        : [startsWith("key", keys.prefix), keys];
      const query = select(
        "SELECT key, value FROM records",
        [[IN_COLLECTION, namespace, collection], which],
        "key",
        page,
      );
      const rows = db.all<{ key: string; value: string }>(...query);
      return new Map(rows.map(({ key, value }) => [key, JSON.parse(value) as T]));
    },

    async putRecords(collection, records) {
      for (const [key, value] of records) {
        const place = [namespace, collection, key];
        if (value === undefined) db.run(`DELETE FROM records WHERE ${IN_COLLECTION} AND key = ?`, ...place);
        else db.run("INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", ...place, JSON.stringify(value));
      }
    },

    async clearRecords(collection) {
      db.run(`DELETE FROM records WHERE ${IN_COLLECTION}`, namespace, collection);
    },
  } satisfies Partial<Writer>;
}
