import type { Context } from "../context.ts";
import { uniqueId } from "../learn/admit.ts";
import { type Authored, author } from "../learn/author.ts";
import { revise } from "../learn/revise.ts";
import { catchUp, commit } from "../learn/settle.ts";
import type { Kind, Lesson, Source, Status } from "../model/lesson.ts";
import type { LessonDraft, Review } from "../model/revision.ts";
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

export interface Authorship {
  /** Who wrote it. Dangerous advice from anyone but a person waits to be accepted. Default: `person`. */
  source?: Exclude<Source, "mined">;
}

/** Adds lessons, or none if one is invalid. The same one again changes nothing; changed text is a new version. */
export async function add(
  context: Context,
  drafts: LessonDraft | Iterable<LessonDraft>,
  { source = "person" }: Authorship = {},
): Promise<Authored> {
  const { parseDrafts } = await import("../formats/lessons/schema.ts");
  return author(context, parseDrafts(drafts), source);
}

/** Writes a new version of a lesson, with the given fields changed. */
export async function edit(
  context: Context,
  name: string,
  changes: Partial<Omit<LessonDraft, "id" | "version">>,
  { source = "person" }: Authorship = {},
): Promise<Lesson> {
  const { parseEdit } = await import("../formats/lessons/schema.ts");
  const { id } = await findLesson(context, name);
  await revise(context, id, parseEdit(changes), source);
  return findLesson(context, id);
}

/** Records whether a lesson helped. A run has one vote on each lesson. */
export async function feedback(
  context: Context,
  name: string,
  vote: { helpful: boolean; run?: string; note?: string },
): Promise<Lesson> {
  const { parseVote } = await import("../formats/lessons/schema.ts");
  const { helpful, run, note } = parseVote(vote);
  const { id, project } = await findLesson(context, name);
  const payload = { helpful, run: run && context.redact(run), note: note && context.redact(note) };
  await commit(context, [
    { id: uniqueId(), kind: "feedback", subject: `lesson:${id}`, project: project ?? undefined, payload },
  ]);
  return findLesson(context, id);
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
