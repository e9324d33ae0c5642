import { standingFacts } from "../../analysis/facts.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { ValueKey, ValueRecord } from "../../model/keyed-value.ts";
import type { Reader, Writer } from "../../store/port.ts";
import { appendFacts, tombstone } from "../facts/append.ts";
import { entryFact } from "../facts/entries.ts";
import {
  expiryEntryName,
  isUnexpired,
  readDueExpiries,
  readValueRecord,
  valueEntryName,
} from "../facts/keyed-values.ts";

/** Whether a person has edited or reviewed the lesson. If so, deleting its key leaves it alone. */
async function isAdopted(reader: Reader, lesson: string): Promise<boolean> {
  const [facts = []] = (await reader.facts([`lesson:${lesson}`])).values();
  const isEdited = standingFacts(facts, "revision").some(({ payload }) => payload.source === "person");
  return isEdited || standingFacts(facts, "review").length > 0;
}

/** The tombstones for the lesson or run that was derived from a value. */
export async function derivedTombstones(
  reader: Reader,
  { lesson, run }: Pick<ValueRecord, "lesson" | "run">,
): Promise<FactDraft[]> {
  return [
    ...(lesson && !(await isAdopted(reader, lesson)) ? [tombstone(`lesson:${lesson}`)] : []),
    ...(run ? [tombstone(`run:${run}`, [])] : []),
  ];
}

/** The facts that delete a value and everything derived from it. */
export async function deleteValueFacts(
  reader: Reader,
  key: ValueKey,
  record: ValueRecord,
): Promise<FactDraft[]> {
  return [
    entryFact(valueEntryName(key), undefined),
    ...(record.expiresAt === undefined ? [] : [entryFact(expiryEntryName(key, record.expiresAt), undefined)]),
    ...(await derivedTombstones(reader, record)),
  ];
}

export async function deleteExpiredValues(writer: Writer, now: number): Promise<void> {
  // A stale entry may extend a value's expiry, so wait until it is projected.
  if ((await writer.stale("entry", 1)).length > 0) return;
  for (const [name, key] of await readDueExpiries(writer, now)) {
    const record = await readValueRecord(writer, key);
    const facts = record && !isUnexpired(record, now) ? await deleteValueFacts(writer, key, record) : [];
    const named = record?.expiresAt !== undefined && expiryEntryName(key, record.expiresAt) === name;
    await appendFacts(writer, named ? facts : [...facts, entryFact(name, undefined)], now);
  }
}
