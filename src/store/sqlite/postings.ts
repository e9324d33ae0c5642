import { quickHash } from "../../model/digest.ts";
import { rankingWeight, type TermCounts } from "../search.ts";
import { IN_LIST, LIMIT } from "./clauses.ts";
import type { Connection } from "./connection.ts";

// FTS5 keeps the posting lists and nothing else. Its own ranking reads every posting of every term, which takes
// tens of milliseconds in a large bank, so the lists are read here, to a bounded depth.

export type TermTable = "lesson_terms" | "run_terms";

/** The postings that one search may read, shared among its terms. */
const POSTINGS_BUDGET = 4000;
const LEAST_DEPTH = 64;
/** Each term is a seek in every segment of the index, so a large shelf is asked for the leading terms only. */
const LARGE_SHELF = { documents: 5000, terms: 20 };
/** How many of the terms too common to read in full are also looked up together. */
const JOINED_TERMS = 3;

export function termTableSchema(table: TermTable): string {
  return `CREATE VIRTUAL TABLE ${table} USING fts5(
    terms, content = '', contentless_delete = 1, detail = none, tokenize = ascii);`;
}

/** The name of a group of documents that are searched together. It prefixes their terms, so others cost nothing. */
export function shelfOf(...parts: (string | null)[]): string {
  return quickHash(JSON.stringify(parts)).toString(36).padStart(11, "0");
}

export interface Entry {
  rowid: number;
  /** The shelf that the row was on, if any. */
  from?: string;
  to?: { shelf: string; terms: string[] };
}

export function shelve(db: Connection, table: TermTable, entries: Entry[]): void {
  const growth = new Map<string, number>();
  // FTS5 writes a segment whenever a rowid is lower than the one before.
  const ordered = entries.toSorted((a, b) => a.rowid - b.rowid);
  for (const { rowid, from } of ordered) {
    if (from === undefined) continue;
    db.run(`DELETE FROM ${table} WHERE rowid = CAST(? AS INTEGER)`, rowid);
    growth.set(from, (growth.get(from) ?? 0) - 1);
  }
  for (const { rowid, to } of ordered) {
    if (!to) continue;
    const text = `${to.shelf}${to.terms.join(` ${to.shelf}`)}`;
    db.run(`INSERT INTO ${table} (rowid, terms) VALUES (CAST(? AS INTEGER), ?)`, rowid, text);
    growth.set(to.shelf, (growth.get(to.shelf) ?? 0) + 1);
  }
  for (const [shelf, documents] of growth) {
    db.run(
      "INSERT INTO shelves VALUES (?, ?) ON CONFLICT DO UPDATE SET documents = documents + excluded.documents",
      ...[shelf, documents],
    );
  }
}

export interface Lookup {
  shelves: string[];
  terms: string[];
  /** A term that every document must have. */
  within?: string;
  lastRowid: number;
  limit: number;
}

/** The rows that hold most of the rarer terms, the best first. */
export function lookUp(db: Connection, table: TermTable, lookup: Lookup): TermCounts & { rowids: number[] } {
  const shelves = db.all<{ shelf: string; documents: number }>(
    `SELECT shelf, documents FROM shelves WHERE shelf ${IN_LIST} AND documents > 0`,
    JSON.stringify(lookup.shelves),
  );
  const documents = shelves.reduce((sum, shelf) => sum + shelf.documents, 0);
  const frequencies = new Map<string, number>();
  if (documents === 0) return { documents, frequencies, rowids: [] };

  const read = (terms: string[], order: "ASC" | "DESC", depth: number): number[] => {
    const all = lookup.within === undefined ? terms : [...terms, lookup.within];
    const query = shelves.map(({ shelf }) => `(${all.map((term) => `"${shelf}${term}"`).join(" AND ")})`);
    const [list = "[]"] = db.column<string>(
      `SELECT json_group_array(rowid) FROM (SELECT rowid FROM ${table}(?) ORDER BY rowid ${order} ${LIMIT})`,
      ...[query.join(" OR "), depth],
    );
    return JSON.parse(list);
  };

  const terms = documents < LARGE_SHELF.documents ? lookup.terms : lookup.terms.slice(0, LARGE_SHELF.terms);
  const depth = Math.max(LEAST_DEPTH, Math.ceil(POSTINGS_BUDGET / Math.max(terms.length, 4)));
  const lists = terms.map((term) => {
    // From the oldest, since FTS5 takes four times as long to start a list from its other end.
    const rowids = read([term], "ASC", depth);
    const [first = 0, cutAt = 0] = [rowids[0], rowids[depth - 1]];
    // A list that was cut short is taken to go on as densely as it began.
    const estimate = Math.round((depth * (lookup.lastRowid - first + 1)) / (cutAt - first + 1));
    const frequency = cutAt ? Math.min(documents, estimate) : rowids.length;
    frequencies.set(term, frequency);
    return { term, rowids, cutAt, weight: rankingWeight(term, frequency, documents) };
  });

  // A new document whose terms are all common is beyond the depth of each list, but at the end of their meet.
  const cut = lists.filter(({ cutAt }) => cutAt > 0).sort((a, b) => b.weight - a.weight);
  const joined = cut.slice(0, JOINED_TERMS);
  const together = joined.map(({ term }) => term);
  const meet = joined.length > 0 ? read(together, "DESC", LEAST_DEPTH) : [];
  const unread = joined.map(({ weight, cutAt }) => ({
    weight,
    rowids: meet.filter((rowid) => rowid > cutAt),
  }));
  return { documents, frequencies, rowids: best([...lists, ...unread], lookup.limit) };
}

/** The rows with the highest sum of their lists' weights, and among equals the newest. */
function best(lists: { rowids: number[]; weight: number }[], limit: number): number[] {
  // Each posting is packed into one number, since a typed sort is several times faster than a Map of sums.
  const postings = new Float64Array(lists.reduce((count, { rowids }) => count + rowids.length, 0));
  let filled = 0;
  for (const [list, { rowids }] of lists.entries()) {
    for (const rowid of rowids) postings[filled++] = rowid * lists.length + list;
  }
  postings.sort();

  const kept: { rowid: number; score: number }[] = [];
  const rowAt = (index: number) => Math.floor((postings[index] ?? -1) / lists.length);
  for (let index = postings.length - 1, score = 0; index >= 0; index--) {
    const rowid = rowAt(index);
    score += lists[(postings[index] ?? 0) - rowid * lists.length]?.weight ?? 0;
    if (index > 0 && rowAt(index - 1) === rowid) continue;
    if (score > (kept[limit - 1]?.score ?? 0)) {
      kept.splice(kept.findLastIndex((other) => other.score >= score) + 1, 0, { rowid, score });
      kept.length = Math.min(kept.length, limit);
    }
    score = 0;
  }
  return kept.map(({ rowid }) => rowid);
}
