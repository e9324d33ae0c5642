import { compareText } from "../../analysis/text/format.ts";
import type { Kind, Lesson, Stage, Status } from "../../model/lesson.ts";
import type { PageOptions } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { findUnlistedTwins } from "../recall/twins.ts";
import { createProjectFilter, type LessonCard, loadCatalogue, readLessonsById } from "./catalogue.ts";
import { projectFilter } from "./operations.ts";

export const LESSON_ORDERS = ["support", "recent", "used", "key"] as const;
export type LessonOrder = (typeof LESSON_ORDERS)[number];

const MAX_WORDS = 16;
const MIN_ID_PREFIX_LENGTH = 4;

export interface LessonSearch extends Required<PageOptions> {
  /** Words, or parts of words, that must all appear. Or the start of an id. */
  text?: string;
  project?: string;
  kind?: Kind;
  status?: Status;
  stage?: Stage;
  pinned?: boolean;
  order?: LessonOrder;
}

const COMPARE: Record<LessonOrder, (a: LessonCard, b: LessonCard) => number> = {
  support: (a, b) => b.tasks - a.tasks,
  recent: (a, b) => b.at - a.at || b.revision - a.revision,
  used: (a, b) => b.uses - a.uses || b.tasks - a.tasks,
  key: () => 0,
};

/** Sorting is most of a search's work, so each order is kept until a lesson changes. */
const sortCache = new WeakMap<object, { revision: number; orders: Map<LessonOrder, LessonCard[]> }>();

async function cardsInOrder(context: Context, order: LessonOrder): Promise<LessonCard[]> {
  const { cards, revision } = await loadCatalogue(context);
  const known = sortCache.get(cards);
  const orders = known?.revision === revision ? known.orders : new Map<LessonOrder, LessonCard[]>();
  sortCache.set(cards, { revision, orders });
  let inOrder = orders.get(order);
  if (!inOrder) {
    // Start from the previous order: V8 sorts a nearly sorted list quickly.
    const before = known?.orders.get(order) ?? [];
    const since = before.length > 0 ? (known?.revision ?? 0) : 0;
    inOrder = [
      ...before.filter((card) => cards.get(card.id) === card),
      ...[...cards.values()].filter((card) => card.revision > since),
    ].sort((a, b) => COMPARE[order](a, b) || compareText(a.key, b.key) || compareText(a.id, b.id));
    orders.set(order, inOrder);
  }
  return inOrder;
}

export const splitSearchWords = (text: string): string[] =>
  text.toLowerCase().split(/\s+/).filter(Boolean).slice(0, MAX_WORDS);

/** The cards that hold every word, those that have them in the title first. */
function filterByText(cards: LessonCard[], text: string): LessonCard[] {
  const words = splitSearchWords(text);
  if (words.length === 0) return cards;
  const id = text.trim();
  const [inTitle, elsewhere]: [LessonCard[], LessonCard[]] = [[], []];
  for (const card of cards) {
    if (id.length >= MIN_ID_PREFIX_LENGTH && card.id.startsWith(id)) inTitle.push(card);
    else if (words.every((word) => card.text.includes(word)))
      (words.every((word) => card.text.indexOf(word) < card.titleLength) ? inTitle : elsewhere).push(card);
  }
  return inTitle.concat(elsewhere);
}

/** One page of the lessons that match, of any status, and how many do. */
export async function searchLessons(
  context: Context,
  search: LessonSearch,
): Promise<{ items: Lesson[]; total: number }> {
  const { text = "", kind, status, stage, pinned, order = "support", offset, limit } = search;
  const holds = await createProjectFilter(context, search.project);
  const cards = await cardsInOrder(context, order);
  const twins = new Set(
    await findUnlistedTwins(context.namespace, await projectFilter(context, search.project)),
  );
  const filtered = cards.filter(
    (card) =>
      holds(card) &&
      !twins.has(card.id) &&
      (kind ?? card.kind) === card.kind &&
      (status ?? card.status) === card.status &&
      (stage ?? card.stage) === card.stage &&
      (pinned ?? card.pinned) === card.pinned,
  );
  const found = filterByText(filtered, text);
  const ids = found.slice(offset, offset + limit).map(({ id }) => id);
  const lessons = await readLessonsById(context, ids);
  return { items: ids.flatMap((id) => lessons.get(id) ?? []), total: found.length };
}
