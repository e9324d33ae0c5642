import { z } from "zod";
import { SCOPES } from "../../../bank/access/grant.ts";
import { factsAfter, receiveFacts } from "../../../bank/exchange.ts";
import { ACCESS_PATH, FACTS_PATH, MOST_FACTS } from "../../../bank/remote/protocol.ts";
import type { Stats } from "../../../bank/stats.ts";
import type { Tuning } from "../../../bank/tune.ts";
import type { Fact } from "../../../model/fact.ts";
import { VERSION } from "../../../version.ts";
import { name, nothing, operation, project, whole } from "../route.ts";
import { lesson, numbers, opaque } from "../schemas.ts";

const text = z.string();
const texts = z.array(text);
const FACT = "A fact, as a line of an exported bank has it";
const finding = z.object({
  ...{ project: text, tool: text, message: text, class: text, fix: lesson.optional() },
  ...numbers("runs", "tasks", "wastedSteps"),
});

export const REPORTS = [
  operation({
    ...{ name: "stats", at: "GET /v1/stats", scope: "read" },
    about: "What the bank holds, and what it has saved",
    input: nothing,
    output: z.object({
      ...numbers("runs", "lessons", "projects", "steps", "errors", "repeatsAvoided"),
      verdicts: z.object(numbers("success", "failure", "unknown")),
      failures: z.array(z.object({ tool: text, class: text, count: z.number() })),
      lessonsByKind: z.record(text, z.number()),
      lessonsByStatus: z.record(text, z.number()),
      heals: z.object({ ...numbers("failures", "healed"), rate: z.number().nullable() }),
      warnings: z.object(numbers("given", "heeded", "ignored", "wrong")),
      spending: opaque<Stats["spending"]>("The tokens that a language model was asked for"),
    }),
    call: ({ bank }) => bank.stats(),
  }),
  operation({
    ...{ name: "findings", at: "GET /v1/findings", scope: "read" },
    about: "The costliest recurring mistakes with their fixes, and what keeps working",
    input: z.object({ project, limit: whole.max(100).optional() }),
    output: z.object({ mistakes: z.array(finding), awaited: z.array(finding), habits: z.array(lesson) }),
    call: ({ bank }, options) => bank.findings(options),
  }),
  operation({
    ...{ name: "health", at: "GET /v1/health", scope: "read" },
    about: "What is wrong with the library, and the command that mends each thing",
    input: z.object({ project }),
    output: z.object({
      ...numbers("runs", "lessons"),
      checks: z.array(
        z.object({
          ...{ check: text, count: z.number() },
          cases: z.array(z.object({ id: text, title: text, detail: text, mend: text })),
        }),
      ),
    }),
    call: ({ bank }, options) => bank.library.health(options),
  }),
  operation({
    ...{ name: "tune", at: "GET /v1/tuning", scope: "admin" },
    about: "Recall's thresholds, fitted to this bank's history. It changes no setting",
    input: z.object({ project }),
    output: opaque<Tuning>("The current and the fitted thresholds, and how each does"),
    call: ({ bank }, query) => bank.tune(query),
  }),
];

export const UPKEEP = [
  operation({
    ...{ name: "listProjects", at: "GET /v1/projects", scope: "read" },
    about: "Every project, those with the most runs first",
    input: nothing,
    output: z.object({
      items: z.array(
        z.object({ name: text, ...numbers("runs", "lessons"), excluded: z.boolean(), aliases: texts }),
      ),
    }),
    call: async ({ bank }) => ({ items: await bank.projects.list() }),
  }),
  operation({
    ...{ name: "mergeProject", at: "POST /v1/projects/{name}/merge", scope: "admin" },
    about: "Make two projects one",
    input: z.object({ name, into: name }),
    output: z.object({ from: text, into: text }),
    call: ({ bank }, { name, into }) => bank.projects.merge(name, into),
  }),
  operation({
    ...{ name: "excludeProject", at: "POST /v1/projects/{name}/exclude", scope: "admin" },
    about: "Keep a project's runs out of the bank. With `forget`, erase those that it holds",
    input: z.object({ name, forget: z.boolean().optional() }),
    output: z.object({ project: text, runs: z.number(), forgotten: z.boolean() }),
    call: ({ bank }, { name, forget }) => bank.projects.exclude(name, { forget }),
  }),
  operation({
    ...{ name: "includeProject", at: "POST /v1/projects/{name}/include", scope: "admin" },
    about: "Record an excluded project's runs again",
    input: z.object({ name }),
    output: z.object({ project: text }),
    call: ({ bank }, { name }) => bank.projects.include(name),
  }),
  operation({
    ...{ name: "listContributors", at: "GET /v1/contributors", scope: "admin" },
    about: "Who gave what",
    input: nothing,
    output: z.object({
      items: z.array(z.object({ name: text, ...numbers("runs", "lessons", "facts", "lastAt") })),
    }),
    call: async ({ bank }) => ({ items: await bank.contributors.list() }),
  }),
  operation({
    ...{ name: "withdrawContributor", at: "DELETE /v1/contributors/{name}", scope: "admin" },
    about: "Erase all that one contributor gave",
    input: z.object({ name }),
    output: z.object({ contributor: text, facts: z.number(), retracted: texts }),
    call: ({ bank }, { name }) => bank.contributors.withdraw(name),
  }),
];

export const REPLICATION = [
  operation({
    ...{ name: "access", at: `GET ${ACCESS_PATH}`, scope: "read" },
    about: "What this token may do, and where",
    input: nothing,
    output: z.object({ scope: z.enum(SCOPES), contributor: text.optional(), namespace: text, version: text }),
    call: async ({ grant, context }) => ({ ...grant, namespace: context.namespace.name, version: VERSION }),
  }),
  operation({
    ...{ name: "readFacts", at: `GET ${FACTS_PATH}`, scope: "read" },
    about: "The namespace's facts, in the order in which they came",
    input: z.object({ cursor: text.default(""), limit: whole.min(1).max(MOST_FACTS).default(MOST_FACTS) }),
    output: z.object({ facts: z.array(opaque<Fact>(FACT)), cursor: text, more: z.boolean() }),
    call: ({ context }, { cursor, limit }) => factsAfter(context, cursor, limit),
  }),
  operation({
    ...{ name: "addFacts", at: `POST ${FACTS_PATH}`, scope: "write", repeatable: true },
    about: "Add another bank's facts. Those that are held already change nothing",
    input: z.object({ facts: z.array(z.looseObject({ id: name }).describe(FACT)).max(MOST_FACTS) }),
    output: z.object({ added: z.number(), refused: z.array(z.object({ id: text, reason: text })) }),
    call: ({ context, grant }, { facts }) => receiveFacts(context, facts, grant),
  }),
];
