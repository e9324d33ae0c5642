// What the dashboard needs to browse and to review, beyond the rest of the API.

import { z } from "zod";
import { LESSON_ORDERS, searchLessons } from "../../../core/lessons/search.ts";
import { listLessonRuns } from "../../../features/reports/browse/lesson-runs.ts";
import { buildReviewQueue, REVIEW_CONCERNS } from "../../../features/reports/browse/review.ts";
import { searchRuns } from "../../../features/reports/browse/search.ts";
import { buildTimeline, type Timeline, withCommand } from "../../../features/reports/browse/timeline.ts";
import { LIST_LESSONS_INPUT, STEP_INPUT } from "../../../model/schemas/inputs.ts";
import {
  apiName,
  apiPage,
  apiProject,
  defineOperation,
  pagingFields,
  queryInput,
  readApiPage,
} from "../route.ts";
import {
  apiLesson,
  apiResult,
  apiRunSummary,
  apiStep,
  apiVerdict,
  numberFields,
  opaqueObject,
} from "../schemas.ts";

const text = z.string();
const byId = z.object({ id: apiName });
const words = text.max(1000).optional();

const moment = z.enum(["brief", "task", "call", "error", "stop"]);
const exposures = z.array(
  z.object({
    lesson: text,
    title: text.optional(),
    version: z.int(),
    withheld: z.boolean(),
    moment,
  }),
);
const timelineStep = z
  .object({
    tool: text,
    call: text,
    error: text,
    expected: z.boolean(),
    given: exposures,
    feedback: text,
    skipped: z.enum(STEP_INPUT.skipped.choices),
    ...numberFields("durationMs", "recoveredAt", "recovers"),
  })
  .partial()
  .required({ tool: true, call: true });

export const BROWSE_ROUTES = [
  defineOperation({
    name: "searchLessons",
    at: "GET /v1/search/lessons",
    scope: "read",
    summary: "Lessons of any status that contain some words, with their total",
    input: z.object({
      ...queryInput(LIST_LESSONS_INPUT).pick({ kind: true, status: true, stage: true }).shape,
      text: words,
      pinned: z.stringbool().optional(),
      order: z.enum(LESSON_ORDERS).optional(),
      project: apiProject,
      ...pagingFields,
    }),
    output: z.object({ items: z.array(apiLesson), total: z.int() }),
    call: ({ context }, search) => searchLessons(context, search),
  }),
  defineOperation({
    name: "searchRuns",
    at: "GET /v1/search/runs",
    scope: "read",
    summary: "Runs whose task or id contains each of some words, the newest first. Long tasks are cut short",
    input: z.object({ text: words, project: apiProject, result: apiResult.optional(), ...pagingFields }),
    output: apiPage(apiRunSummary),
    call: ({ context }, search) => readApiPage(search, (page) => searchRuns(context, { ...search, ...page })),
  }),
  defineOperation({
    name: "lessonRuns",
    at: "GET /v1/lessons/{id}/runs",
    scope: "read",
    summary: "The runs that taught a lesson, and the latest that were shown it or from which it was withheld",
    input: byId,
    output: z.object({
      exposures: z.array(
        z.object({
          run: text,
          moment,
          withheld: z.boolean(),
          result: apiResult,
          ...numberFields("at", "version"),
          followed: z.boolean().optional(),
          recurred: z.boolean().optional(),
        }),
      ),
      runs: z.array(apiRunSummary),
    }),
    call: ({ context }, { id }) => listLessonRuns(context, id),
  }),
  defineOperation({
    name: "reviewQueue",
    at: "GET /v1/review",
    scope: "read",
    summary: "The lessons that need a person: proposed, contradicted, repeated or faded",
    input: z.object({ project: apiProject, concern: z.enum(REVIEW_CONCERNS).optional(), ...pagingFields }),
    output: z.object({
      items: z.array(
        z.object({
          concern: z.enum(REVIEW_CONCERNS),
          reason: text,
          lesson: apiLesson,
          other: apiLesson.optional(),
        }),
      ),
      counts: z.object(numberFields(...REVIEW_CONCERNS)),
    }),
    call: ({ context }, query) => buildReviewQueue(context, query),
  }),
  defineOperation({
    name: "runTimeline",
    at: "GET /v1/runs/{id}/timeline",
    scope: "read",
    summary: "A run with one line for each step, marked with errors, recoveries and guidance",
    input: byId,
    output: z.object({
      run: opaqueObject<Timeline["run"]>("A run without its steps"),
      verdict: apiVerdict,
      corrected: z.boolean(),
      marks: z.array(timelineStep),
      opening: exposures,
      request: z.int().optional().describe("The index of the message that the task was taken from"),
      previous: text.optional().describe("The run before it in its conversation"),
      next: text.optional(),
    }),
    call: ({ context }, { id }) => buildTimeline(context, id),
  }),
  defineOperation({
    name: "listSteps",
    at: "GET /v1/runs/{id}/steps",
    scope: "read",
    summary: "A page of a run's steps, in full",
    input: byId.extend(pagingFields),
    output: apiPage(
      z.intersection(
        apiStep,
        z.object({ command: text.optional().describe("Its command line, if it has one") }),
      ),
    ),
    async call({ bank }, { id, ...page }) {
      const { steps } = (await bank.runs.get(id)).run;
      return readApiPage(page, async ({ offset, limit }) =>
        steps.slice(offset, offset + limit).map(withCommand),
      );
    },
  }),
];
