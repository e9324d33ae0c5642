// Most of a small query's cost is its round trip, so a server's concurrent reads by key share one.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Subject } from "../../model/fact.ts";
import type { Reader } from "../port.ts";
import { toWellFormed } from "../tables/text.ts";

/** Reads the keys that are asked for in one turn of the event loop at once. Each caller gets the whole answer. */
function createBatcher() {
  const open = new Map<string, { keys: Set<string>; answer: Promise<unknown> }>();
  return <T>(name: string, keys: string[], read: (keys: string[]) => Promise<T>): Promise<T> => {
    const all = open.get(name)?.keys ?? new Set<string>();
    for (const key of keys) all.add(key);
    const answer =
      (open.get(name)?.answer as Promise<T> | undefined) ??
      nextTurn().then(() => {
        open.delete(name);
        return read([...all]);
      });
    open.set(name, { keys: all, answer });
    return answer;
  };
}

/** Returns a function that batches a namespace's reads by key, with those of every other reader of that namespace. */
export function createReadBatcher() {
  const batch = createBatcher();
  return (namespace: string, reader: Reader): Pick<Reader, "facts" | "knownFacts" | "records"> => ({
    async facts(subjects) {
      const all = await batch(`facts ${namespace}`, subjects, (keys) => reader.facts(keys as Subject[]));
      return new Map(subjects.map((subject) => [subject, [...(all.get(subject) ?? [])]]));
    },
    async knownFacts(ids) {
      if (ids.length === 0) return new Set();
      const all = await batch(`known ${namespace}`, ids, reader.knownFacts);
      return new Set(ids.map(toWellFormed).filter((id) => all.has(id)));
    },
    async records<T>(collection: string, keys: Parameters<Reader["records"]>[1]) {
      if (!Array.isArray(keys)) return reader.records<T>(collection, keys);
      const name = JSON.stringify([namespace, collection]);
      const all = await batch(name, keys, (some) => reader.records<T>(collection, some));
      const wanted = new Set(keys.map(toWellFormed));
      return new Map([...all].filter(([key]) => wanted.has(key)));
    },
  });
}
