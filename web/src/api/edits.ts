import { lessonPath, send } from "./client.ts";
import type { Lesson } from "./types.ts";

export type LessonAction =
  | "accept"
  | "reject"
  | "retire"
  | "restore"
  | "pin"
  | "unpin"
  | "merge"
  | "rollback"
  | "undo"
  | "enforce"
  | "unenforce";

export const postLessonAction = (id: string, action: LessonAction, body?: object) =>
  send<Lesson>("POST", lessonPath(id, `/${action}`), body);
