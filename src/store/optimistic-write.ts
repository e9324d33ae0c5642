// A write that only adds facts about runs needs no lock while it decides. It reads what is committed, and its writes
// are kept in memory. `appendToRuns` then stores them, unless another write has touched the same runs since.
import type { Fact, FactDraft, Subject } from "../model/fact.ts";
import type { Namespace, RunAppend, Writer } from "./port.ts";

/** Thrown through the work when it does something that only a locked write can. */
class LockNeeded extends Error {}

function needLock(): never {
  throw new LockNeeded();
}

const isAboutRun = ({ kind, subject }: FactDraft | Fact) => kind !== "forget" && subject.startsWith("run:");
const byClock = (a: Fact, b: Fact) => a.clock - b.clock || (a.id < b.id ? -1 : 1);

function bufferingWriter(namespace: Namespace, append: RunAppend): Writer {
  /** With the envelopes that they have until the store numbers them. */
  const added: Fact[] = [];
  const addedAbout = (subject: Subject) => added.filter((fact) => fact.subject === subject);

  async function knownFacts(ids: string[]): Promise<Set<string>> {
    const known = await namespace.knownFacts(ids);
    for (const { id } of added) if (ids.includes(id)) known.add(id);
    return known;
  }

  async function takeNew<T extends FactDraft | Fact>(facts: T[]): Promise<T[]> {
    const known = await knownFacts(facts.map(({ id }) => id));
    const fresh = facts.filter(({ id }) => !known.has(id) && known.add(id));
    if (!fresh.every(isAboutRun)) needLock();
    append.subjects.push(...fresh.map(({ subject }) => subject));
    return fresh;
  }

  async function facts(subjects: Subject[]): Promise<Map<Subject, Fact[]>> {
    append.subjects.push(...subjects);
    const stored = await namespace.facts(subjects);
    for (const [subject, held] of stored) {
      const own = addedAbout(subject);
      if (own.length > 0) stored.set(subject, [...held, ...own].sort(byClock));
    }
    return stored;
  }

  const records: Writer["records"] = async <T>(
    collection: string,
    keys: Parameters<Writer["records"]>[1],
  ) => {
    const own = append.records.filter((record) => record.collection === collection);
    if (!Array.isArray(keys)) return own.length > 0 ? needLock() : namespace.records<T>(collection, keys);
    const stored = await namespace.records<T>(collection, keys);
    for (const { key, value } of own) if (keys.includes(key)) stored.set(key, value as T);
    return stored;
  };

  return {
    ...namespace,
    knownFacts,
    facts,
    records,
    async edgeFact(subject, kind, edge) {
      append.subjects.push(subject);
      if (addedAbout(subject).length === 0) return namespace.edgeFact(subject, kind, edge);
      const all = (await facts([subject])).get(subject)?.filter((fact) => fact.kind === kind);
      return all?.at(edge === "first" ? 0 : -1);
    },
    async append(drafts, now) {
      const fresh = await takeNew(drafts);
      const last = { origin: "", seq: 0, at: now, clock: Number.MAX_SAFE_INTEGER / 2 + added.length };
      const dated = fresh.map((draft, index): Fact => ({ ...draft, ...last, clock: last.clock + index }));
      append.drafts.push(...fresh);
      append.now = now;
      added.push(...dated);
      return dated;
    },
    async merge(given) {
      if (append.drafts.length > 0) needLock();
      const fresh = await takeNew(given);
      append.merged.push(...fresh);
      added.push(...fresh);
      return fresh;
    },
    async putRecords(collection, given) {
      if (given.size === 0) return;
      const held = await records(collection, [...given.keys()]);
      if (held.size > 0 || [...given.values()].includes(undefined)) needLock();
      for (const [key, value] of given) append.records.push({ collection, key, value });
    },
    async markStale(type, names) {
      // The store marks the runs that gain a fact.
      for (const name of names) if (type !== "run" || addedAbout(`run:${name}`).length === 0) needLock();
    },
    log: needLock,
    attempt: needLock,
    replace: needLock,
    rewrite: needLock,
    erase: needLock,
    putRuns: needLock,
    putTopic: needLock,
    watchers: needLock,
    putLessons: needLock,
    putVectors: needLock,
    dropVectors: needLock,
    clearRecords: needLock,
    markFresh: needLock,
    markAllStale: needLock,
  };
}

/** Runs `work` on reads made since the position `after`, and stores nothing. Undefined if it needs the lock. */
export async function draftWrite<T>(
  namespace: Namespace,
  after: number,
  work: (writer: Writer) => Promise<T>,
): Promise<{ result: T; append: RunAppend } | undefined> {
  const append: RunAppend = { subjects: [], after, merged: [], drafts: [], now: 0, records: [] };
  try {
    const result = await work(bufferingWriter(namespace, append));
    return { result, append: { ...append, subjects: [...new Set(append.subjects)] } };
  } catch (error) {
    if (error instanceof LockNeeded) return undefined;
    throw error;
  }
}
