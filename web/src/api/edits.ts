import { lessonPath, send } from "./client.ts";
import type { Lesson } from "./types.ts";

export type Action =
  "accept" | "reject" | "retire" | "restore" | "pin" | "unpin" | "merge" | "rollback" | "undo";

export const act = (id: string, action: Action, body?: object) =>
  send<Lesson>("POST", lessonPath(id, `/${action}`), body);
