import { z } from "zod";
import { MAX_SERVED_FINDINGS } from "../../../core/lessons/findings.ts";
import type { Stats } from "../../../features/reports/stats.ts";
import type { Tuning } from "../../../features/reports/tune.ts";
import { EXCLUDE_PROJECT_INPUT } from "../../../model/schemas/inputs.ts";
import { apiCount, apiName, apiProject, bodyInput, defineOperation, emptyObject } from "../route.ts";
import { apiLesson, apiRuleRepeats, numberFields, opaqueObject } from "../schemas.ts";

const text = z.string();
const texts = z.array(text);
const finding = z.object({
  project: text,
  projects: texts,
  run: text,
  tool: text,
  message: text,
  class: text,
  fix: apiLesson.optional(),
  ...numberFields("step", "runs", "tasks", "wastedSteps"),
});

export const REPORT_ROUTES = [
  defineOperation({
    name: "stats",
    at: "GET /v1/stats",
    scope: "read",
    summary: "What the bank holds, and what it has saved",
    input: emptyObject,
    output: z.object({
      ...numberFields("runs", "lessons", "projects", "steps", "errors", "repeatsAvoided"),
      verdicts: z.object(numberFields("success", "failure", "unknown")),
      failures: z.array(z.object({ tool: text, class: text, count: z.number() })),
      lessonsByKind: z.record(text, z.number()),
      lessonsByStatus: z.record(text, z.number()),
      rules: z.array(apiRuleRepeats),
      heals: z.object({ ...numberFields("failures", "healed"), rate: z.number().nullable() }),
      warnings: z.object(numberFields("given", "heeded", "ignored", "wrong")),
      metrics: opaqueObject<Stats["metrics"]>("How much is captured, reused and maintained"),
      spending: opaqueObject<Stats["spending"]>("The tokens spent on a language model"),
    }),
    call: ({ bank }) => bank.stats(),
  }),
  defineOperation({
    name: "findings",
    at: "GET /v1/findings",
    scope: "read",
    summary: "The user's rules, the costliest recurring mistakes with their fixes, and what keeps working",
    input: z.object({ project: apiProject, limit: apiCount.max(MAX_SERVED_FINDINGS).optional() }),
    output: z.object({
      rules: z.array(z.object({ rule: apiLesson })),
      mistakes: z.array(finding),
      moreMistakes: z.int(),
      awaited: z.array(finding),
      habits: z.array(apiLesson),
    }),
    call: ({ bank }, options) => bank.findings(options),
  }),
  defineOperation({
    name: "health",
    at: "GET /v1/health",
    scope: "read",
    summary: "What is wrong with the library, and the command that fixes each problem",
    // Bounded, because comparing lessons in pairs blocks the event loop.
    input: z.object({ project: apiProject, limit: apiCount.min(1).max(10_000).default(2000) }),
    output: z.object({
      ...numberFields("runs", "lessons"),
      partial: z.boolean().optional().describe("Set when there are more lessons or runs than `limit`"),
      checks: z.array(
        z.object({
          check: text,
          count: z.number(),
          cases: z.array(z.object({ id: text, title: text, detail: text, mend: text })),
        }),
      ),
    }),
    call: ({ bank }, options) => bank.library.health(options),
  }),
  defineOperation({
    name: "tune",
    at: "GET /v1/tuning",
    scope: "admin",
    summary: "Recall's thresholds, fitted to this bank's history. It changes no setting",
    input: z.object({ project: apiProject }),
    output: opaqueObject<Tuning>("The current and the fitted thresholds, and how each does"),
    call: ({ bank }, query) => bank.tune(query),
  }),
];

export const MAINTENANCE_ROUTES = [
  defineOperation({
    name: "rebuild",
    at: "POST /v1/rebuild",
    scope: "admin",
    repeatable: true,
    summary: "Rebuild every projection from the facts",
    input: emptyObject,
    output: emptyObject,
    call: ({ bank }) => bank.rebuild().then(() => ({})),
  }),
  defineOperation({
    name: "listProjects",
    at: "GET /v1/projects",
    scope: "read",
    summary: "Every project, those with the most runs first",
    input: emptyObject,
    output: z.object({
      items: z.array(
        z.object({ name: text, ...numberFields("runs", "lessons"), excluded: z.boolean(), aliases: texts }),
      ),
    }),
    call: async ({ bank }) => ({ items: await bank.projects.list() }),
  }),
  defineOperation({
    name: "mergeProject",
    at: "POST /v1/projects/{name}/merge",
    scope: "admin",
    summary: "Merge two projects",
    input: z.object({ name: apiName, into: apiName }),
    output: z.object({ from: text, into: text }),
    call: ({ bank }, { name, into }) => bank.projects.merge(name, into),
  }),
  defineOperation({
    name: "excludeProject",
    at: "POST /v1/projects/{name}/exclude",
    scope: "admin",
    summary: "Keep a project's runs out of the bank. With `forget`, erase those that it holds",
    input: bodyInput(EXCLUDE_PROJECT_INPUT),
    output: z.object({ project: text, runs: z.number(), forgotten: z.boolean() }),
    call: ({ bank }, { name, forget }) => bank.projects.exclude(name, { forget }),
  }),
  defineOperation({
    name: "includeProject",
    at: "POST /v1/projects/{name}/include",
    scope: "admin",
    summary: "Record an excluded project's runs again",
    input: z.object({ name: apiName }),
    output: z.object({ project: text }),
    call: ({ bank }, { name }) => bank.projects.include(name),
  }),
  defineOperation({
    name: "listContributors",
    at: "GET /v1/contributors",
    scope: "admin",
    summary: "Each contributor's runs, lessons and facts",
    input: emptyObject,
    output: z.object({
      items: z.array(z.object({ name: text, ...numberFields("runs", "lessons", "facts", "lastAt") })),
    }),
    call: async ({ bank }) => ({ items: await bank.contributors.list() }),
  }),
  defineOperation({
    name: "withdrawContributor",
    at: "DELETE /v1/contributors/{name}",
    scope: "admin",
    summary: "Erase everything from one contributor",
    input: z.object({ name: apiName }),
    output: z.object({ contributor: text, facts: z.number(), retracted: texts }),
    call: ({ bank }, { name }) => bank.contributors.withdraw(name),
  }),
];
