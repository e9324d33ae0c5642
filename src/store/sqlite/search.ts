import type { Lesson } from "../../model/lesson.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { SearchReader } from "../search.ts";
import type { Scope } from "./connection.ts";

export const SEARCH_SCHEMA = "";

/** A row of `lessons` or `runs` that was written. `before` is absent for a new one, `after` for a removed one. */
export interface Change<T> {
  rowid: number;
  before?: T;
  after?: T;
}

export function searchReader(_scope: Scope): SearchReader {
  return {};
}

export function indexLessons(_scope: Scope, _changes: Change<Lesson>[]): void {
  return;
}

export function indexRuns(_scope: Scope, _changes: Change<RunSummary>[]): void {
  return;
}

/** Statements that drop what deleted rows left in the text index. */
export const SEARCH_PURGE = "";
