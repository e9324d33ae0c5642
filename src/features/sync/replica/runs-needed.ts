// Which of the server's runs a read needs, in a replica that has only some.
import { subjectName } from "../../../analysis/facts.ts";
import type { Subject } from "../../../model/fact.ts";
import type { Namespace, RunFilter } from "../../../store/port.ts";

export type RunsNeeded =
  /** The runs that a filter picks, whole. */
  | { fetch: RunFilter }
  /** Only a list, which the server can give. */
  | { list: RunFilter }
  /** Every run: for a report that can do without, or for a copy that would be wrong without. */
  | "all wanted"
  | "all required";

function ofSubjects(subjects: Subject[]): RunsNeeded | undefined {
  const ids = subjects.filter((subject) => subject.startsWith("run:")).map(subjectName);
  return ids.length > 0 ? { fetch: { ids } } : undefined;
}

function ofFilter(filter: RunFilter = {}): RunsNeeded {
  const { ids, idPrefix, session } = filter;
  return ids || idPrefix !== undefined || session !== undefined ? { fetch: filter } : { list: filter };
}

/** A read that is not listed needs none. */
export const RUNS_NEEDED: {
  [Read in keyof Namespace]?: Namespace[Read] extends (...parameters: infer Given) => unknown
    ? (...parameters: Given) => RunsNeeded | undefined
    : never;
} = {
  facts: ofSubjects,
  edgeFact: (subject) => ofSubjects([subject]),
  runs: ofFilter,
  // One fact is read only to see whether the bank is empty.
  log: (_, limit) => (limit > 1 ? "all required" : undefined),
  contributions: () => "all required",
  contributors: () => "all wanted",
  searchRuns: () => "all wanted",
  observations: () => "all wanted",
  tallies: () => "all wanted",
};
