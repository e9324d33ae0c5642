import { triggersOfCheck } from "../../analysis/checks/triggers.ts";
import { BRIEF_PARTS, belongsInBrief, briefSortKey } from "../../analysis/lessons/brief.ts";
import { isPrivate } from "../../analysis/lessons/ownership.ts";
import { isAwaitingReview, reviewRank } from "../../analysis/lessons/stage.ts";
import { allTriggers } from "../../analysis/lessons/triggers.ts";
import type { Kind, Lesson, Status } from "../../model/lesson.ts";
import { decodePayload } from "../payload.ts";
import type { LessonFilter, LessonProjection, Writer } from "../port.ts";
import { buildSelect, oneOf, type SqlCondition, startsWith, unindexedIf } from "./clauses.ts";
import { partitionName } from "./postings.ts";
import { indexLessons } from "./search.ts";
import type { InsertTarget, TableScope } from "./sql.ts";
import { toWellFormed } from "./text.ts";

const UPDATED_COLUMNS = ["revision", "key", "project", "kind", "status", "stage", "waiting", "lesson"];
const LESSONS: InsertTarget = {
  table: "lessons",
  columns: ["number", "namespace", "id", ...UPDATED_COLUMNS],
  tail: `ON CONFLICT (number) DO UPDATE SET ${UPDATED_COLUMNS.map((name) => `${name} = excluded.${name}`)} RETURNING number, id`,
};
const LINKS: InsertTarget = {
  table: "lesson_links",
  columns: ["namespace", "link", "lesson"],
  tail: "ON CONFLICT DO NOTHING",
};

const triggerLink = (trigger: string): string => `trigger:${trigger}`;
const runLink = (run: string): string => `run:${run}`;
const formerLink = (id: string): string => `former:${id}`;
const PRIVATE_LINK = "private";
const ownerLink = (owner: string): string => `owner:${owner}`;
/** Each person's private lessons are ranked apart, so that they take no place in another's brief. */
const briefLink = (project: string | null, owner: string | undefined, order: string): string =>
  `brief:${owner === undefined ? partitionName(project) : partitionName(project, owner)}/${order}`;

function ownLinks(lesson: Lesson): string[] {
  const owner = isPrivate(lesson) ? lesson.owner : undefined;
  return [
    ...allTriggers(lesson).map(triggerLink),
    ...(lesson.check ? triggersOfCheck(lesson.check) : []).map(triggerLink),
    ...(belongsInBrief(lesson) ? [briefLink(lesson.project, owner, briefSortKey(lesson))] : []),
    ...(owner === undefined ? [] : [PRIVATE_LINK, ownerLink(owner)]),
    ...(lesson.formerIds ?? []).map(formerLink),
  ];
}

function visibleTo(namespace: string, owners: string[]): SqlCondition {
  const hasLink =
    "EXISTS (SELECT 1 FROM lesson_links WHERE namespace = ? AND link IN ? AND lesson_links.lesson = lessons.number)";
  return [`(NOT ${hasLink} OR ${hasLink})`, namespace, [PRIVATE_LINK], namespace, owners.map(ownerLink)];
}

/** Each part's links sort by rank, so only the first few are read. */
function topOfBrief(
  namespace: string,
  { projects = [], owners = [] }: LessonFilter,
  limit: number,
): SqlCondition {
  const starts = projects.flatMap((project) =>
    [undefined, ...owners].flatMap((owner) =>
      BRIEF_PARTS.map((_, part) => briefLink(project, owner, `${part}`)),
    ),
  );
  const first = `SELECT lesson FROM (
    SELECT lesson FROM lesson_links WHERE namespace = ? AND link > ? AND link < ? ORDER BY link LIMIT ?) AS part`;
  if (starts.length === 0) return ["FALSE"];
  return [
    `number IN (${starts.map(() => first).join(" UNION ALL ")})`,
    ...starts.flatMap((start) => [namespace, start, `${start}~`, limit]),
  ];
}

/** Longer patterns narrow little more, and PostgreSQL keeps only the start of a very long key. */
const MAX_PATTERN_LENGTH = 100;

/** LIKE's special characters become its one-character wildcard, so that nothing needs escaping. */
function likePattern(parts: string[]): string {
  const pattern = parts.map((part) => part.replace(/[%_\\]/g, "_")).join("%");
  return `%${[...pattern].slice(0, MAX_PATTERN_LENGTH).join("")}%`;
}

/** A page is found by walking the index of keys, which is quicker than sorting a large project. */
const isPaged = ({ limit }: LessonFilter) => limit !== undefined;

function buildConditions(namespace: string, filter: LessonFilter): SqlCondition[] {
  const linked = (links: string[] | undefined): SqlCondition =>
    links && [
      "number IN (SELECT lesson FROM lesson_links WHERE namespace = ? AND link IN ?)",
      namespace,
      links,
    ];
  const byLink =
    filter.triggers ||
    filter.formerIds ||
    filter.formerIdPrefix ||
    filter.cites !== undefined ||
    filter.briefed !== undefined;
  const project = unindexedIf(
    byLink || filter.ids || filter.idPrefix !== undefined || isPaged(filter),
    "project",
  );
  const { projects } = filter;
  return [
    // A link is of one namespace already.
    !byLink && ["namespace = ?", namespace],
    ["kind IS NOT NULL"],
    oneOf("id", filter.ids),
    !!filter.exceptIds?.length && ["NOT (id IN ?)", filter.exceptIds],
    startsWith("id", filter.idPrefix),
    startsWith("key", filter.keyPrefix),
    projects && [
      `(${project} IN ?${projects.includes(null) ? ` OR ${project} IS NULL` : ""})`,
      projects.filter((name) => name !== null),
    ],
    oneOf("kind", filter.kinds),
    oneOf("status", filter.statuses),
    oneOf("stage", filter.stages),
    filter.waiting && ["waiting IS NOT NULL"],
    filter.keyParts && ["key LIKE ?", likePattern(filter.keyParts)],
    linked(filter.triggers?.map(triggerLink)),
    linked(filter.cites === undefined ? undefined : [filter.cites].flat().map(runLink)),
    filter.briefed !== undefined && topOfBrief(namespace, filter, filter.briefed),
    linked(filter.formerIds?.map(formerLink)),
    !!filter.formerIdPrefix && [
      "number IN (SELECT lesson FROM lesson_links WHERE namespace = ? AND link >= ? AND link < ?)",
      namespace,
      formerLink(filter.formerIdPrefix),
      `${formerLink(filter.formerIdPrefix)}~`,
    ],
    filter.owners && visibleTo(namespace, filter.owners),
  ];
}

interface LessonRow {
  number: number;
  id: string;
  lesson: string | null;
}

interface ChangedLesson {
  id: string;
  projection?: LessonProjection;
  text: string | null;
  old?: LessonRow;
}

async function findChanged(
  { db, namespace }: TableScope,
  lessons: Map<string, LessonProjection | undefined>,
) {
  const sql = "SELECT number, id, lesson FROM lessons WHERE namespace = ? AND id IN ?";
  const rows = await db.all<LessonRow>(sql, namespace, [...lessons.keys()]);
  const held = new Map(rows.map((row) => [row.id, row]));
  return Array.from(lessons, ([id, projection]): ChangedLesson => {
    const text = projection ? JSON.stringify(projection.lesson) : null;
    return { id: toWellFormed(id), projection, text, old: held.get(toWellFormed(id)) };
  }).filter(({ old, text }) => (old?.lesson ?? null) !== text);
}

/** Writes the lessons' rows, links and terms. */
async function writeLessons(
  scope: TableScope,
  lessons: ChangedLesson[],
  firstRevision: number,
): Promise<void> {
  const { db, namespace } = scope;
  const rows = lessons.map(({ id, projection, text, old }, at) => {
    const { key = null, project = null, kind = null, status = null, stage = null } = projection?.lesson ?? {};
    const waiting = projection && isAwaitingReview(projection.lesson) ? reviewRank(projection.lesson) : null;
    const listed = [key, project, kind, status, stage, waiting];
    return [old?.number ?? null, namespace, id, firstRevision + at, ...listed, text];
  });
  const written = await db.insert<Omit<LessonRow, "lesson">>(LESSONS, rows);
  const numbers = new Map(written.map(({ id, number }) => [id, number]));

  const replaced = lessons.flatMap(({ old }) => old?.number ?? []);
  if (replaced.length > 0) await db.run("DELETE FROM lesson_links WHERE lesson IN ?", replaced);
  const links = lessons.flatMap(({ id, projection }) =>
    (projection ? [...ownLinks(projection.lesson), ...projection.cites.map(runLink)] : []).map((link) => [
      namespace,
      link,
      numbers.get(id) as number,
    ]),
  );
  await db.insert(LINKS, links);
  await indexLessons(
    scope,
    lessons.map(({ id, projection, old }) => ({
      rowid: numbers.get(id) as number,
      before: old?.lesson ? decodePayload(old.lesson) : undefined,
      after: projection?.lesson,
    })),
  );
}

export function lessonStorage(scope: TableScope) {
  const { db, namespace } = scope;

  async function lessonRevision(): Promise<number> {
    const sql = "SELECT max(revision) FROM lessons WHERE namespace = ?";
    return (await db.column<number | null>(sql, namespace))[0] ?? 0;
  }

  return {
    lessonRevision,

    async lessons(filter = {}) {
      const narrow = filter.ids || filter.idPrefix !== undefined || (filter.projects && !isPaged(filter));
      const order = `${filter.waiting ? "waiting DESC, " : ""}${unindexedIf(narrow, "key")}, id`;
      const query = buildSelect(
        "SELECT lesson FROM lessons",
        buildConditions(namespace, filter),
        order,
        filter,
      );
      return (await db.column<string>(...query)).map((lesson) => decodePayload(lesson));
    },

    lessonIds: async () =>
      db.column<string>("SELECT id FROM lessons WHERE namespace = ? AND kind IS NOT NULL", namespace),

    async countLessons() {
      const rows = await db.all<{ project: string | null; kind: Kind; status: Status; count: number }>(
        `SELECT project, kind, status, count(*) AS count FROM lessons
         WHERE namespace = ? AND kind IS NOT NULL GROUP BY project, kind, status`,
        namespace,
      );
      return rows.map((row) => ({ ...row }));
    },

    async lessonChanges(after, limit) {
      const rows = await db.all<{ revision: number; id: string; lesson: string | null }>(
        "SELECT revision, id, lesson FROM lessons WHERE namespace = ? AND revision > ? ORDER BY revision LIMIT ?",
        namespace,
        after,
        limit,
      );
      return rows.map(({ revision, id, lesson }) => ({
        revision,
        id,
        ...(lesson && { lesson: decodePayload<Lesson>(lesson) }),
      }));
    },

    async putLessons(lessons) {
      const changed = await findChanged(scope, lessons);
      if (changed.length > 0) await writeLessons(scope, changed, (await lessonRevision()) + 1);
      const report = { added: [] as string[], updated: [] as string[], removed: [] as string[] };
      for (const { id, projection, old } of changed) {
        if (!projection) report.removed.push(id);
        else report[old?.lesson ? "updated" : "added"].push(id);
      }
      return report;
    },
  } satisfies Partial<Writer>;
}
