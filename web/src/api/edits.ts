import { ignoreRepeatedClick } from "../clicks.ts";
import { hasStatus, lessonPath, send } from "./client.ts";
import type { Lesson } from "./types.ts";

export type LessonAction =
  | "accept"
  | "reject"
  | "retire"
  | "restore"
  | "pin"
  | "unpin"
  | "enforce"
  | "unenforce"
  | "merge"
  | "rollback";

/** A decision that the server has made. */
export interface Decided<Answer = unknown> {
  answer: Answer;
  /** Takes back this decision and no other. It can be tried again. */
  undo(): Promise<unknown>;
}

/** Whether the server said no, so that asking again is of no use. */
export const isRefusal = (error: unknown) => hasStatus(error, 400, 403, 404, 409);

// Not `randomUUID`, which a page that is served over plain HTTP lacks.
const newName = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The last decision, while it may have been made with its answer lost. Sent again, it keeps its name. */
let unanswered: { request: string; decision: string } | undefined;

/** Sends a decision under a name of its own. `subjectPath` gives the path of what it is about. */
export async function sendDecision<Answer>(
  method: "POST" | "PUT" | "PATCH",
  path: string,
  body: object,
  subjectPath: (answer: Answer) => string,
): Promise<Decided<Answer>> {
  ignoreRepeatedClick();
  const request = JSON.stringify([path, body]);
  const decision = unanswered?.request === request ? unanswered.decision : newName();
  unanswered = { request, decision };
  const answer = await send<Answer>(method, path, { ...body, decision });
  unanswered = undefined;
  return { answer, undo: () => send("POST", `${subjectPath(answer)}/undo`, { decision }) };
}

/** What the server needs of a lesson to tell whether it is still as it was shown. */
export const asSeen = ({ evidence: _, experience: __, ...lesson }: Lesson) => lesson;

/** Decides about a lesson as it is on the screen. The server refuses if it has changed. */
export const sendLessonAction = (lesson: Lesson, action: LessonAction, body?: object) =>
  sendDecision<Lesson>("POST", lessonPath(lesson.id, `/${action}`), { ...body, seen: asSeen(lesson) }, () =>
    lessonPath(lesson.id),
  );
