import type { Writer } from "../port.ts";
import type { VectorReader, VectorWriter } from "../vectors.ts";
import { contributorReader } from "./contributors.ts";
import { factTable } from "./facts.ts";
import { lessonTable } from "./lessons.ts";
import { recordTable } from "./records.ts";
import { runTable } from "./runs.ts";
import { searchReader } from "./search.ts";
import type { Scope } from "./sql.ts";
import { staleTable } from "./stale.ts";
import { topicTable } from "./topics.ts";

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
  };
}
