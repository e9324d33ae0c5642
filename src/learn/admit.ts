import { digest } from "../model/digest.ts";
import { type Fact, type FactDraft, nameOf, type Subject, type SubjectType } from "../model/fact.ts";
import type { Reader, Writer } from "../store/port.ts";

/** The records that hold what is due, and those that may quote a run and can be made again. */
export const UPKEEP = "upkeep";
export const CACHE = "cache";

/** An id for a fact that is new each time, even when it says the same as another. */
export function uniqueId(): string {
  return digest(globalThis.crypto.randomUUID());
}

export function tombstone(subject: Subject): FactDraft {
  return { id: digest("forget", subject), kind: "forget", subject, payload: {} };
}

/** Those of `subjects` that have a tombstone. */
export async function forgotten(reader: Reader, subjects: Iterable<Subject>): Promise<Set<Subject>> {
  const byTombstone = new Map([...new Set(subjects)].map((subject) => [tombstone(subject).id, subject]));
  const known = await reader.knownFacts([...byTombstone.keys()]);
  return new Set([...byTombstone].filter(([id]) => known.has(id)).map(([, subject]) => subject));
}

/** Adds this bank's own facts, except those about what was forgotten. Returns the ones that were new. */
export async function appendFacts(writer: Writer, drafts: FactDraft[], now: number): Promise<Fact[]> {
  const gone = await forgotten(
    writer,
    drafts.map(({ subject }) => subject),
  );
  const added = await writer.append(
    drafts.filter(({ subject }) => !gone.has(subject)),
    now,
  );
  await react(writer, added);
  return added;
}

/** Adds another bank's facts. Of those about what was forgotten, only the envelopes are kept. */
export async function mergeFacts(writer: Writer, facts: Fact[]): Promise<Fact[]> {
  const gone = await forgotten(
    writer,
    facts.map(({ subject }) => subject),
  );
  const added = await writer.merge(
    facts.map((fact) => (gone.has(fact.subject) ? { ...fact, payload: undefined } : fact)),
  );
  await react(writer, added);
  return added;
}

/** Carries out new tombstones, and marks what the new facts put out of date. */
async function react(writer: Writer, added: Fact[]): Promise<void> {
  const buried = added.filter(({ kind }) => kind === "forget").map(({ subject }) => subject);
  if (buried.length > 0) {
    const facts = [...(await writer.facts(buried)).values()].flat();
    await writer.erase(facts.filter(({ kind }) => kind !== "forget").map(({ id }) => id));
    await writer.clearRecords(CACHE);
    await writer.putRecords(UPKEEP, new Map([["purge", uniqueId()]]));
  }
  const stale = new Map<SubjectType, Set<string>>();
  for (const { subject } of added) {
    const type = subject.slice(0, subject.indexOf(":")) as SubjectType;
    stale.set(type, (stale.get(type) ?? new Set<string>()).add(nameOf(subject)));
  }
  for (const [type, names] of stale) await writer.markStale(type, names);
}
