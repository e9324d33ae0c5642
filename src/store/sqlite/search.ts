import type { Lesson } from "../../model/lesson.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import { lessonTerms, runTerms, type SearchReader } from "../search.ts";
import type { Scope } from "./connection.ts";
import { type Entry, lookUp, shelfOf, shelve, termTableSchema } from "./postings.ts";

export const SEARCH_SCHEMA = `
  ${termTableSchema("lesson_terms")}
  ${termTableSchema("run_terms")}
  CREATE TABLE shelves (shelf TEXT PRIMARY KEY, documents INTEGER NOT NULL) WITHOUT ROWID;`;

/** Statements that drop what deleted rows left in the text index. */
export const SEARCH_PURGE = `
  INSERT INTO lesson_terms (lesson_terms) VALUES ('optimize');
  INSERT INTO run_terms (run_terms) VALUES ('optimize');`;

/** A row of `lessons` or `runs` that was written. `before` is absent for a new one, `after` for a removed one. */
export interface Change<T> {
  rowid: number;
  before?: T;
  after?: T;
}

const lessonShelf = (namespace: string, project: string | null, mined: boolean): string =>
  shelfOf(namespace, project, mined ? "mined" : "written");

export function searchReader({ db, namespace }: Scope): SearchReader {
  const rows = <T>(table: string, column: string, rowids: number[]): T[] =>
    db
      .column<string>(
        `SELECT ${column} FROM json_each(?) AS wanted CROSS JOIN ${table} ON number = wanted.value
         WHERE ${column} IS NOT NULL ORDER BY wanted.key`,
        JSON.stringify(rowids),
      )
      .map((row) => JSON.parse(row));

  const last = (table: string) => db.column<number | null>(`SELECT max(number) FROM ${table}`)[0] ?? 0;

  return {
    async searchLessons({ terms, projects, mined, limit }) {
      const sorts = mined === undefined ? [false, true] : [mined];
      const shelves = projects.flatMap((project) =>
        sorts.map((sort) => lessonShelf(namespace, project, sort)),
      );
      const { rowids, ...counts } = lookUp(db, "lesson_terms", {
        shelves,
        terms,
        limit,
        lastRowid: last("lessons"),
      });
      return { ...counts, found: rows<Lesson>("lessons", "lesson", rowids) };
    },

    async searchRuns({ terms, project, limit }) {
      const within = project === undefined ? undefined : shelfOf(project);
      const shelves = [shelfOf(namespace)];
      const { rowids, ...counts } = lookUp(db, "run_terms", {
        shelves,
        terms,
        within,
        limit,
        lastRowid: last("runs"),
      });
      return { ...counts, found: rows<RunSummary>("runs", "summary", rowids) };
    },
  };
}

/** The entries for the rows whose place or terms changed. Most writes change only a count or a verdict. */
function entriesOf<T>(changes: Change<T>[], place: (row: T) => Entry["to"]): Entry[] {
  return changes.flatMap(({ rowid, before, after }) => {
    const [from, to] = [before && place(before), after && place(after)];
    const same = from?.shelf === to?.shelf && from?.terms.join() === to?.terms.join();
    return same ? [] : [{ rowid, from: from?.shelf, to }];
  });
}

export function indexLessons({ db, namespace }: Scope, changes: Change<Lesson>[]): void {
  const place = (lesson: Lesson) =>
    lesson.status === "active"
      ? {
          shelf: lessonShelf(namespace, lesson.project, lesson.source === "mined"),
          terms: lessonTerms(lesson),
        }
      : undefined;
  shelve(db, "lesson_terms", entriesOf(changes, place));
}

export function indexRuns({ db, namespace }: Scope, changes: Change<RunSummary>[]): void {
  const shelf = shelfOf(namespace);
  const place = (run: RunSummary) => ({ shelf, terms: [shelfOf(run.project), ...runTerms(run)] });
  shelve(db, "run_terms", entriesOf(changes, place));
}
