import type { Writer } from "../port.ts";
import type { VectorReader, VectorWriter } from "../vectors.ts";
import { contributorReader } from "./contributors.ts";
import { factTable } from "./facts.ts";
import { lessonTable } from "./lessons.ts";
import { recordTable } from "./records.ts";
import { runTable } from "./runs.ts";
import { searchReader } from "./search.ts";
import type { Scope, Sql } from "./sql.ts";
import { staleTable } from "./stale.ts";
import { topicTable } from "./topics.ts";

async function attempt<T>(db: Sql, work: () => Promise<T>): Promise<PromiseSettledResult<T>> {
  await db.run("SAVEPOINT attempt");
  try {
    const value = await work();
    await db.run("RELEASE attempt");
    return { status: "fulfilled", value };
  } catch (reason) {
    try {
      await db.run("ROLLBACK TO attempt");
      await db.run("RELEASE attempt");
    } catch {
      // A full disk or a lost connection has ended the transaction, and `reason` says which.
      throw reason;
    }
    return { status: "rejected", reason };
  }
}

/** All of a namespace that every engine keeps in the same way. */
export function sharedTables(scope: Scope): Omit<Writer, keyof (VectorReader & VectorWriter)> {
  return {
    ...factTable(scope),
    ...contributorReader(scope),
    ...runTable(scope),
    ...topicTable(scope),
    ...lessonTable(scope),
    ...recordTable(scope),
    ...staleTable(scope),
    ...searchReader(scope),
    attempt: (work) => attempt(scope.db, work),
  };
}
