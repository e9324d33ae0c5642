// A light replica holds the server's lessons, and not the runs that taught them. What recall would work out from those
// runs comes with the lessons, and is kept in these records. Every other bank has none.

import type { Ballot } from "../../model/ballot.ts";
import type { Candidate, Lesson } from "../../model/lesson.ts";
import type { Reader } from "../../store/port.ts";

/** By lesson id. */
export const COPIED_LESSONS = "copied-lessons";
/** One record, under the same name: how many runs each project has on the server. */
export const COPIED_PROJECTS = "copied-projects";

export interface CopiedLesson {
  lesson: Lesson;
  /** What was mined, for an edit to start from. */
  candidate?: Candidate;
  /** Whether its warnings are suspended. */
  isOftenWrong: boolean;
  /** Its triggers that failed their trial, each with the project where it did. */
  nagging: [project: string, trigger: string][];
  ballots: Ballot[];
  /** Set once a fact about it was written here. It is then built here, until the server has that fact. */
  isEdited?: boolean;
}

export function readCopiedLessons(reader: Reader, ids: string[]): Promise<Map<string, CopiedLesson>> {
  return reader.records<CopiedLesson>(COPIED_LESSONS, ids);
}

export async function readCopiedLesson(reader: Reader, id: string): Promise<CopiedLesson | undefined> {
  return (await readCopiedLessons(reader, [id])).get(id);
}

export async function readCopiedProjects(reader: Reader): Promise<Map<string, number> | undefined> {
  const [counts] = (await reader.records<[string, number][]>(COPIED_PROJECTS, [COPIED_PROJECTS])).values();
  return counts && new Map(counts);
}
