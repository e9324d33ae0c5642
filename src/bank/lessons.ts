import type { Context } from "../context.ts";
import { uniqueId } from "../learn/admit.ts";
import { catchUp, commit } from "../learn/settle.ts";
import type { Kind, Lesson, Status } from "../model/lesson.ts";
import type { Review } from "../model/revision.ts";
import type { Page } from "../store/port.ts";
import { currentProject } from "../store/projects.ts";
import { findLesson } from "./find.ts";

export interface LessonQuery extends Page {
  /** Only the lessons that hold in this project, which include those that hold in all. */
  project?: string;
  kind?: Kind;
  status?: Status;
}

/** Lessons in key order. */
export async function list(
  context: Context,
  { project, kind, status, ...page }: LessonQuery = {},
): Promise<Lesson[]> {
  await catchUp(context);
  return context.namespace.lessons({
    ...page,
    projects: project === undefined ? undefined : [await currentProject(context, project), null],
    kinds: kind && [kind],
    statuses: status && [status],
  });
}

/** One lesson, by its key or the start of its id. */
export function get(context: Context, name: string): Promise<Lesson> {
  return findLesson(context, name);
}

async function review(context: Context, name: string, payload: Review): Promise<Lesson> {
  const { id, project } = await findLesson(context, name);
  await commit(context, [
    { id: uniqueId(), kind: "review", subject: `lesson:${id}`, project: project ?? undefined, payload },
  ]);
  return findLesson(context, id);
}

/** Lets a proposed lesson be recalled. */
export function accept(context: Context, name: string): Promise<Lesson> {
  return review(context, name, { action: "accept" });
}

/** Stops a lesson from being recalled, until it is restored. */
export function retire(context: Context, name: string, reason?: string): Promise<Lesson> {
  return review(context, name, { action: "retire", reason: reason && context.redact(reason) });
}

export function restore(context: Context, name: string): Promise<Lesson> {
  return review(context, name, { action: "restore" });
}

/** Makes a lesson hold in every project. */
export function share(context: Context, name: string): Promise<Lesson> {
  return review(context, name, { action: "share" });
}
