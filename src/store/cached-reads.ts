import type { Subject } from "../model/fact.ts";
import type { Reader } from "./port.ts";

/** Reads by key, each made only once. For the moment before one write, in which every check reads the same few rows. */
export function cacheKeyedReads(
  reader: Reader,
): Pick<Reader, "records" | "edgeFact" | "facts" | "knownFacts"> {
  const answers = new Map<string, Promise<unknown>>();
  const once = <T>(name: string, read: () => Promise<T>): Promise<T> => {
    if (!answers.has(name)) answers.set(name, read());
    return answers.get(name) as Promise<T>;
  };
  return {
    edgeFact: (subject, kind, edge) =>
      once(`${edge} ${kind} ${subject}`, () => reader.edgeFact(subject, kind, edge)),
    knownFacts: async (ids) =>
      new Set(await once(`known ${JSON.stringify(ids)}`, () => reader.knownFacts(ids))),
    facts: async (subjects: Subject[]) =>
      new Map(await once(`facts ${JSON.stringify(subjects)}`, () => reader.facts(subjects))),
    records: async <T>(collection: string, keys: Parameters<Reader["records"]>[1]) =>
      new Map(await once(JSON.stringify([collection, keys]), () => reader.records<T>(collection, keys))),
  };
}
