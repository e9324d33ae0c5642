import { z } from "zod";
import type { AccessScope } from "../../../features/sync/access/grant.ts";
import { SOURCES } from "../../../model/lesson.ts";
import { FEEDBACK_INPUT, LIST_LESSONS_INPUT, REVIEW_INPUT } from "../../../model/schemas/inputs.ts";
import {
  apiName,
  apiPage,
  apiProject,
  bodyInput,
  defineOperation,
  pagingFields,
  queryInput,
  readApiPage,
} from "../route.ts";
import {
  adviceFields,
  apiDecision,
  apiLesson,
  apiLessonDraft,
  apiLessonEdit,
  apiRuleSources,
  apiSeenLesson,
  numberFields,
} from "../schemas.ts";

const text = z.string();
const byId = z.object({ id: apiName.describe("A lesson's id, the start of one, or its key") });
const decision = apiDecision.optional();
const decided = byId.extend({ seen: apiSeenLesson, decision });
const source = z
  .enum(["person", "agent"])
  .default("agent")
  .describe("A person's lessons need no review, so only an admin may say `person`");

const REVIEWS = [
  ["accept", "admin", "Let a proposed lesson be recalled, or activate a pending version"],
  ["reject", "write", "Reject a lesson. Rejecting a pending version needs an admin"],
  ["retire", "write", "Stop a lesson from being recalled"],
  ["restore", "write", "Undo a retirement, a rejection or a merge. Undoing someone else's needs an admin"],
  ["pin", "admin", "Keep a lesson from fading, and from being changed by evidence"],
  ["unpin", "admin", "Undo pin"],
  ["enforce", "write", "Agree that your own agents are turned back once when they break a rule's check"],
  ["unenforce", "write", "Switch a rule's check off for yourself"],
  ["unshare", "write", "Undo share. Any lesson but your own rule needs an admin"],
] as const satisfies [string, AccessScope, string][];

export const LESSON_ROUTES = [
  defineOperation({
    name: "listLessons",
    at: "GET /v1/lessons",
    scope: "read",
    summary: "Lessons in key order",
    input: queryInput(LIST_LESSONS_INPUT).extend(pagingFields),
    output: apiPage(apiLesson),
    call: ({ bank }, query) => readApiPage(query, (page) => bank.lessons.list({ ...query, ...page })),
  }),
  defineOperation({
    name: "waitingLessons",
    at: "GET /v1/waiting",
    scope: "read",
    summary: "The lessons that wait for review, the best first",
    input: z.object({ project: apiProject, ...pagingFields }),
    output: apiPage(apiLesson),
    call: ({ bank }, query) => readApiPage(query, (page) => bank.lessons.waiting({ ...query, ...page })),
  }),
  defineOperation({
    name: "addLessons",
    at: "POST /v1/lessons",
    scope: "write",
    repeatable: true,
    summary: "Add lessons, or none if one is invalid. The same one again changes nothing",
    input: z.object({ lessons: z.array(apiLessonDraft), source, decision }),
    output: z.object({ ...numberFields("added", "updated", "unchanged"), ids: z.array(text) }),
    call: ({ bank }, { lessons, ...options }) => bank.lessons.add(lessons, options),
  }),
  defineOperation({
    name: "getLesson",
    at: "GET /v1/lessons/{id}",
    scope: "read",
    summary: "One lesson",
    input: byId,
    output: apiLesson,
    call: ({ bank }, { id }) => bank.lessons.get(id),
  }),
  defineOperation({
    name: "editLesson",
    at: "PATCH /v1/lessons/{id}",
    scope: "write",
    summary: "Write a new version, with the given fields changed",
    input: decided.extend({ fields: apiLessonEdit, source }),
    output: apiLesson,
    call: ({ bank }, { id, fields, ...options }) => bank.lessons.edit(id, fields, options),
  }),
  defineOperation({
    name: "lessonHistory",
    at: "GET /v1/lessons/{id}/history",
    scope: "read",
    summary: "A lesson's versions, oldest first, each with its record",
    input: byId,
    output: z.object({
      items: z.array(
        z.object({
          ...adviceFields,
          ...numberFields("version", "uses"),
          source: z.enum(SOURCES),
          changed: z.array(text),
          mature: z.boolean(),
          inUse: z.boolean(),
          recommended: z.boolean(),
          ...z.object({ changes: text, waiting: text, ...numberFields("at", "successRate") }).partial().shape,
        }),
      ),
    }),
    call: async ({ bank }, { id }) => ({ items: await bank.lessons.history(id) }),
  }),
  defineOperation({
    name: "lessonSources",
    at: "GET /v1/lessons/{id}/sources",
    scope: "read",
    summary: "The dated messages behind a rule, and the rules before and after it",
    input: byId,
    output: apiRuleSources,
    call: ({ bank }, { id }) => bank.lessons.sources(id),
  }),
  defineOperation({
    name: "lessonMarkdown",
    at: "GET /v1/lessons/{id}/markdown",
    scope: "read",
    summary: "One lesson as the Markdown that `publish` writes",
    input: byId,
    output: z.object({ markdown: text }),
    call: async ({ bank }, { id }) => ({ markdown: await bank.library.markdown(id) }),
  }),
  defineOperation({
    name: "giveFeedback",
    at: "POST /v1/lessons/{id}/feedback",
    scope: "write",
    summary: "Say whether a lesson helped",
    input: byId.extend(bodyInput(FEEDBACK_INPUT).shape),
    output: apiLesson,
    call: ({ bank }, { id, ...vote }) => bank.lessons.feedback(id, vote),
  }),
  ...REVIEWS.map(([action, scope, summary]) =>
    defineOperation({
      name: `${action}Lesson`,
      at: `POST /v1/lessons/{id}/${action}`,
      scope,
      summary,
      input: decided.extend(bodyInput(REVIEW_INPUT).shape),
      output: apiLesson,
      call: ({ bank }, { id, reason, ...options }) =>
        action === "reject" || action === "retire"
          ? bank.lessons[action](id, reason, options)
          : bank.lessons[action](id, options),
    }),
  ),
  defineOperation({
    name: "shareLesson",
    at: "POST /v1/lessons/{id}/share",
    scope: "write",
    summary:
      "Make a lesson apply in every project, and give a rule to the team. Any lesson but your own rule needs an admin",
    input: decided.extend({ inProject: z.boolean().optional().describe("Keep a rule to its project") }),
    output: apiLesson,
    call: ({ bank }, { id, ...options }) => bank.lessons.share(id, options),
  }),
  defineOperation({
    name: "rollBackLesson",
    at: "POST /v1/lessons/{id}/rollback",
    scope: "admin",
    summary: "Activate an earlier version",
    input: decided.extend({ version: z.int().min(1).optional() }),
    output: apiLesson,
    call: ({ bank }, { id, version, ...options }) => bank.lessons.rollback(id, version, options),
  }),
  defineOperation({
    name: "mergeLesson",
    at: "POST /v1/lessons/{id}/merge",
    scope: "write",
    summary: "Supersede a lesson by another, which gains its evidence and is returned",
    input: decided.extend({ into: apiName, seenInto: apiSeenLesson }),
    output: apiLesson,
    call: ({ bank }, { id, into, ...options }) => bank.lessons.merge(id, into, options),
  }),
  defineOperation({
    name: "undoReview",
    at: "POST /v1/lessons/{id}/undo",
    scope: "write",
    summary: "Undo a decision of the caller's whole: the named one, or else the latest that is not an edit",
    input: byId.extend({ decision }),
    output: apiLesson.nullable().describe("Null when the lesson went with the decision"),
    call: async ({ bank }, { id, ...options }) => (await bank.lessons.undo(id, options)) ?? null,
  }),
];
