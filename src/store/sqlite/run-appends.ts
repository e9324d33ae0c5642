import type { Namespace, RunAppend, Writer } from "../port.ts";
import type { SqliteScope } from "./connection.ts";

const SUBJECT_CHANGED = `SELECT 1 FROM facts INDEXED BY facts_by_subject
  WHERE namespace = ? AND subject IN ? AND position > ? LIMIT 1`;

async function isCurrent(
  { db, namespace }: SqliteScope,
  writer: Writer,
  append: RunAppend,
): Promise<boolean> {
  if (db.get(SUBJECT_CHANGED, namespace, append.subjects, append.after)) return false;
  for (const { collection, key } of append.records)
    if ((await writer.records(collection, [key])).size > 0) return false;
  return (await writer.knownFacts([...append.merged, ...append.drafts].map(({ id }) => id))).size === 0;
}

/** `appendToRuns`, within a transaction. */
export async function appendToSqliteRuns(
  scope: SqliteScope,
  writer: Writer,
  appends: RunAppend[],
): ReturnType<Namespace["appendToRuns"]> {
  const stored: boolean[] = [];
  const runs: string[] = [];
  for (const append of appends) {
    stored.push(await isCurrent(scope, writer, append));
    if (!stored.at(-1)) continue;
    const { merged, drafts, now, records } = append;
    if (merged.length > 0) await writer.merge(merged);
    await writer.append(drafts, now);
    for (const { collection, key, value } of records)
      await writer.putRecords(collection, new Map([[key, value]]));
    for (const { subject } of [...merged, ...drafts]) runs.push(subject.slice("run:".length));
  }
  await writer.markStale("run", runs);
  return { stored, end: scope.db.column<number | null>("SELECT max(position) FROM facts")[0] ?? 0 };
}
