import type { Kind, Lesson, Status } from "../../model/lesson.ts";
import type { LessonFilter, LessonProjection, Writer } from "../port.ts";
import { type Condition, IN_LIST, oneOf, select, startsWith } from "./clauses.ts";
import type { Scope } from "./connection.ts";
import { type Change, indexLessons } from "./search.ts";

const triggerLink = (trigger: string): string => `trigger:${trigger}`;
const runLink = (run: string): string => `run:${run}`;

function conditionsOf(namespace: string, filter: LessonFilter): Condition[] {
  const linked = (links: string[] | undefined): Condition =>
    links && [
      `number IN (SELECT lesson FROM lesson_links WHERE namespace = ? AND link ${IN_LIST})`,
      namespace,
      JSON.stringify(links),
    ];
  // A leading plus keeps the planner off a column's index, when another filter is far more selective.
  const byLink = filter.triggers || filter.cites !== undefined ? "+" : "";
  const byId = filter.ids || filter.idPrefix !== undefined ? "+" : "";
  const { projects } = filter;
  return [
    [`${byLink}namespace = ? AND lesson IS NOT NULL`, namespace],
    oneOf("id", filter.ids),
    startsWith("id", filter.idPrefix),
    startsWith("key", filter.keyPrefix),
    projects && [
      `(${byId}project ${IN_LIST}${projects.includes(null) ? ` OR ${byId}project IS NULL` : ""})`,
      JSON.stringify(projects),
    ],
    oneOf("kind", filter.kinds),
    oneOf("status", filter.statuses),
    linked(filter.triggers?.map(triggerLink)),
    linked(filter.cites === undefined ? undefined : [runLink(filter.cites)]),
  ];
}

/** Writes one lesson's row and links. Returns nothing when the lesson is as it was. */
function put(
  { db, namespace }: Scope,
  id: string,
  projection: LessonProjection | undefined,
  revision: number,
): Change<Lesson> | undefined {
  const after = projection?.lesson;
  const text = after ? JSON.stringify(after) : null;
  const old = db.get<{ lesson: string | null }>(
    "SELECT lesson FROM lessons WHERE namespace = ? AND id = ?",
    ...[namespace, id],
  );
  if ((old?.lesson ?? null) === text) return undefined;

  const [rowid = 0] = db.column<number>(
    `INSERT INTO lessons VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
     ON CONFLICT DO UPDATE SET revision = ?3, key = ?4, project = ?5, kind = ?6, status = ?7, lesson = ?8
     RETURNING number`,
    ...[namespace, id, revision],
    ...[after?.key, after?.project, after?.kind, after?.status].map((value) => value ?? null),
    text,
  );
  if (old) db.run("DELETE FROM lesson_links WHERE lesson = ?", rowid);
  for (const link of [
    ...(after?.triggers ?? []).map(triggerLink),
    ...(projection?.cites ?? []).map(runLink),
  ]) {
    db.run("INSERT OR IGNORE INTO lesson_links VALUES (?, ?, ?)", namespace, link, rowid);
  }
  return { rowid, before: old?.lesson ? JSON.parse(old.lesson) : undefined, after };
}

export function lessonTable(scope: Scope) {
  const { db, namespace } = scope;
  const latestRevision = (): number =>
    db.column<number | null>("SELECT max(revision) FROM lessons WHERE namespace = ?", namespace)[0] ?? 0;

  return {
    async lessons(filter = {}) {
      const narrow = filter.ids || filter.idPrefix !== undefined || filter.projects;
      const order = `${narrow ? "+" : ""}key, id`;
      const query = select("SELECT lesson FROM lessons", conditionsOf(namespace, filter), order, filter);
      return db.column<string>(...query).map((lesson) => JSON.parse(lesson));
    },

    async countLessons() {
      const rows = db.all<{ project: string | null; kind: Kind; status: Status; count: number }>(
        `SELECT project, kind, status, count(*) AS count FROM lessons
         WHERE namespace = ? AND kind IS NOT NULL GROUP BY project, kind, status`,
        namespace,
      );
      return rows.map((row) => ({ ...row }));
    },

    async lessonRevision() {
      return latestRevision();
    },

    async lessonChanges(after, limit) {
      const rows = db.all<{ revision: number; id: string; lesson: string | null }>(
        "SELECT revision, id, lesson FROM lessons WHERE namespace = ? AND revision > ? ORDER BY revision LIMIT ?",
        ...[namespace, after, limit],
      );
      return rows.map(({ revision, id, lesson }) => ({
        revision,
        id,
        ...(lesson && { lesson: JSON.parse(lesson) }),
      }));
    },

    async putLessons(lessons) {
      const first = latestRevision() + 1;
      const changes: Change<Lesson>[] = [];
      const report = { added: [] as string[], updated: [] as string[], removed: [] as string[] };
      for (const [id, projection] of lessons) {
        const change = put(scope, id, projection, first + changes.length);
        if (!change) continue;
        changes.push(change);
        if (!change.after) report.removed.push(id);
        else report[change.before ? "updated" : "added"].push(id);
      }
      indexLessons(scope, changes);
      return report;
    },
  } satisfies Partial<Writer>;
}
