// An in-memory summary of every lesson, so that any search, filter or sort is one pass over small objects.

import { setImmediate as breathe } from "node:timers/promises";
import { isVisibleTo, withoutTaskExcerpts } from "../../analysis/lessons/ownership.ts";
import { findContradiction, idleDays, isAwaitingReview, reviewRank } from "../../analysis/lessons/stage.ts";
import { errorsOfLesson } from "../../analysis/lessons/written-errors.ts";
import type { Kind, Lesson, Stage, Status } from "../../model/lesson.ts";
import type { Ownership } from "../../model/owner.ts";
import type { Store } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { updateIfStale } from "../learn/update.ts";
import { currentProject } from "../projects.ts";

/** Other requests are answered between pages. */
const PAGE_SIZE = 1000;
/** A lesson says what it is about early on. At this length 100,000 lessons take under 100 MB. */
const MAX_SEARCHED_CHARS = 600;
const MAX_CACHED_NAMESPACES = 8;

export interface LessonCard extends Ownership {
  id: string;
  key: string;
  project: string | null;
  kind: Kind;
  status: Status;
  stage: Stage;
  pinned: boolean;
  tasks: number;
  uses: number;
  revision: number;
  /**
   * When it was last written or supported. Otherwise when it first appeared, if the catalogue was loaded
   * then.
   */
  at: number;
  waiting: boolean;
  reviewRank: number;
  contradicted: boolean;
  /** The days that it had been idle at `readAt`. */
  idle?: number;
  readAt: number;
  /** In lower case, the title first. */
  text: string;
  titleLength: number;
}

export interface LessonCatalogue {
  cards: Map<string, LessonCard>;
  revision: number;
}

interface CachedCatalogue extends LessonCatalogue {
  /** Serialises readers, so that no page is applied twice or out of order. */
  turn: Promise<unknown>;
  loaded: boolean;
}

const catalogues = new WeakMap<Store, Map<string, CachedCatalogue>>();

function toCard(lesson: Lesson, revision: number, now: number, appearedAt: number): LessonCard {
  const { id, key, project, kind, status, stage, pinned, support, usage, title } = lesson;
  const parts = [title, key, lesson.tags?.join(" "), withoutTaskExcerpts(lesson).when, lesson.content];
  // Apart from the rest, so that neither crowds out the other. A traceback ends with its error.
  const errors = errorsOfLesson(lesson).join("\n").slice(-MAX_SEARCHED_CHARS);
  const text = parts.map((part) => part?.slice(0, MAX_SEARCHED_CHARS)).join("\n");
  return {
    id,
    key,
    project,
    kind,
    status,
    stage,
    pinned,
    revision,
    ...(lesson.owner !== undefined && { owner: lesson.owner, sharedBy: lesson.sharedBy }),
    tasks: support.tasks,
    uses: usage.uses,
    at: Math.max(lesson.writtenAt ?? 0, support.lastSeenAt ?? 0) || appearedAt,
    waiting: isAwaitingReview(lesson),
    reviewRank: reviewRank(lesson),
    contradicted: findContradiction(lesson) !== undefined,
    idle: idleDays(lesson, now),
    readAt: now,
    text: `${text.slice(0, MAX_SEARCHED_CHARS)}\n${errors}`.toLowerCase(),
    titleLength: title.length,
  };
}

async function applyChanges({ namespace, now }: Context, catalogue: CachedCatalogue): Promise<void> {
  // A bank that was restored from a backup has gone back in time.
  if ((await namespace.lessonRevision()) < catalogue.revision)
    Object.assign(catalogue, { cards: new Map(), revision: 0, loaded: false });
  const { cards } = catalogue;
  for (;;) {
    const changes = await namespace.lessonChanges(catalogue.revision, PAGE_SIZE);
    const time = now();
    for (const { id, revision, lesson } of changes) {
      const appearedAt = cards.get(id)?.at ?? (catalogue.loaded ? time : 0);
      // Delete first, so that the map stays in order of change.
      cards.delete(id);
      if (lesson) cards.set(id, toCard(lesson, revision, time, appearedAt));
      catalogue.revision = revision;
    }
    if (changes.length < PAGE_SIZE) break;
    await breathe();
  }
  catalogue.loaded = true;
}

/** The namespace's catalogue, up to date. The first call reads every lesson, and later ones only what changed. */
export async function loadCatalogue(context: Context): Promise<LessonCatalogue> {
  await updateIfStale(context);
  const { store, namespace } = context;
  const byName = catalogues.get(store) ?? new Map<string, CachedCatalogue>();
  const catalogue = byName.get(namespace.name) ?? {
    cards: new Map(),
    revision: 0,
    turn: Promise.resolve(),
    loaded: false,
  };
  byName.delete(namespace.name);
  catalogues.set(store, byName.set(namespace.name, catalogue));
  for (const name of [...byName.keys()].slice(0, -MAX_CACHED_NAMESPACES)) byName.delete(name);

  const read = () => applyChanges(context, catalogue);
  catalogue.turn = catalogue.turn.then(read, read);
  await catalogue.turn;
  // One catalogue serves everyone who uses a server.
  const hidden = [...catalogue.cards.values()].filter((card) => !isVisibleTo(context.viewer, card));
  if (hidden.length === 0) return catalogue;
  const cards = new Map(catalogue.cards);
  for (const { id } of hidden) cards.delete(id);
  return { cards, revision: catalogue.revision };
}

/** Returns a test of whether a lesson applies in a project. With no project, every lesson passes. */
export async function createProjectFilter(
  context: Context,
  project?: string,
): Promise<(card: Pick<LessonCard, "project">) => boolean> {
  if (project === undefined) return () => true;
  const name = await currentProject(context, project);
  return (card) => card.project === name || card.project === null;
}

/** The whole lessons with these ids, by id. */
export async function readLessonsById({ namespace }: Context, ids: string[]): Promise<Map<string, Lesson>> {
  const lessons = ids.length > 0 ? await namespace.lessons({ ids: [...new Set(ids)] }) : [];
  return new Map(lessons.map((lesson) => [lesson.id, lesson]));
}
