import { z } from "zod";
import { startTurn } from "../../../core/record/session.ts";
import { addStep, withActiveRun } from "../../../features/serve/runs.ts";
import type { Exposure } from "../../../model/exposure.ts";
import type { Failure } from "../../../model/failure.ts";
import { MESSAGE_KINDS } from "../../../model/message.ts";
import { withMax } from "../../../model/schemas/fields.ts";
import {
  BUNDLE_INPUT,
  LIST_RUNS_INPUT,
  OUTCOME_INPUT,
  RECALL_INPUT,
  RUN_END_INPUT,
  SIMILAR_RUNS_INPUT,
} from "../../../model/schemas/inputs.ts";
import {
  apiName,
  apiPage,
  bodyInput,
  defineOperation,
  pagingFields,
  queryInput,
  readApiPage,
} from "../route.ts";
import * as schema from "../schemas.ts";

/** The most runs that one request may compare or condense. */
const MAX_RUNS = 100;

const text = z.string();
const byId = z.object({ id: apiName });
const similar = z.array(z.object({ ...schema.runSummaryFields, similarity: z.number() }));

export const RUN_ROUTES = [
  defineOperation({
    name: "learn",
    at: "POST /v1/learn",
    scope: "write",
    repeatable: true,
    summary: "Learn from whole runs. Learning one again changes nothing",
    input: z.object({ runs: z.array(schema.apiRun) }),
    output: z.object({
      runs: z.object(schema.numberFields("added", "updated", "unchanged")),
      leftOut: z.number(),
      droppedSteps: z.number().optional().describe("Dropped from the middle of runs that were too long"),
      lessons: z.object(schema.numberFields("added", "updated")),
    }),
    call: ({ bank }, { runs }) => bank.learn(runs),
  }),
  defineOperation({
    name: "startRun",
    at: "POST /v1/runs",
    scope: "write",
    repeatable: true,
    records: true,
    summary: "Begin a run that is recorded as it happens or, in a session, the next turn of its task",
    input: schema.apiRunStart,
    output: byId,
    call: async ({ context, key }, run) => ({ id: (await startTurn(context, run, key)).id }),
  }),
  defineOperation({
    name: "recallInRun",
    at: "POST /v1/runs/{id}/recall",
    scope: "write",
    summary:
      "Guidance for a run's task, or for an error or a call in it. The lessons are credited when it ends",
    input: bodyInput(RECALL_INPUT).extend(byId.shape),
    output: schema.apiGuidance,
    call: ({ context }, { id, ...question }) => withActiveRun(context, id, (run) => run.recall(question)),
  }),
  defineOperation({
    name: "addStep",
    at: "POST /v1/runs/{id}/steps",
    scope: "write",
    records: true,
    summary: "Record a step, and return its error, if it had one",
    input: byId.extend({ step: schema.apiStep }),
    output: z.object({ failure: schema.apiFailure.optional() }),
    call: ({ context }, { id, step }) => addStep(context, id, step),
  }),
  defineOperation({
    name: "addMessage",
    at: "POST /v1/runs/{id}/messages",
    scope: "write",
    records: true,
    summary: "Record something that was said after the run's steps so far",
    input: byId.extend({ kind: z.enum(Object.values(MESSAGE_KINDS).flat()), text }),
    output: z.object({}),
    async call({ context }, { id, ...message }) {
      await withActiveRun(context, id, (run) => run.message(message));
      return {};
    },
  }),
  defineOperation({
    name: "finishRun",
    at: "POST /v1/runs/{id}/finish",
    scope: "write",
    records: true,
    summary: "End a run, and return its verdict. Its lessons and credit follow in a moment",
    input: byId.extend({
      ...bodyInput(OUTCOME_INPUT).partial().shape,
      ...bodyInput(RUN_END_INPUT).shape,
      wait: z.boolean().optional().describe("Answer only once the run is learned from"),
    }),
    output: schema.apiVerdict,
    call: ({ context }, { id, wait, ...end }) =>
      withActiveRun(context, id, (run) => run.finish(end), { waits: wait }),
  }),
  defineOperation({
    name: "listRuns",
    at: "GET /v1/runs",
    scope: "read",
    summary: "Runs without their steps, newest first",
    input: queryInput(LIST_RUNS_INPUT).extend(pagingFields),
    output: apiPage(schema.apiRunSummary),
    call: ({ bank }, query) => readApiPage(query, (page) => bank.runs.list({ ...query, ...page })),
  }),
  defineOperation({
    name: "getRun",
    at: "GET /v1/runs/{id}",
    scope: "read",
    summary: "One run with its steps, their errors, its verdict and what it was shown",
    input: byId,
    output: z.object({
      run: schema.apiRun,
      failures: z.array(schema.apiFailure.nullable()).describe("One for each step"),
      verdict: schema.apiVerdict,
      exposures: z.array(schema.opaqueObject<Exposure>("A lesson that was shown to the run, or withheld")),
    }),
    async call({ bank }, { id }) {
      const judged = await bank.runs.get(id);
      return { ...judged, failures: judged.failures.map((failure): Failure | null => failure ?? null) };
    },
  }),
  defineOperation({
    name: "stateOutcome",
    at: "PUT /v1/runs/{id}/outcome",
    scope: "write",
    summary: "State how a run went. This overrides any judge",
    input: bodyInput(OUTCOME_INPUT).extend({
      ...byId.shape,
      seen: schema.apiVerdict
        .optional()
        .describe("The verdict as it was read. If another has been stated since, the answer is 409"),
      decision: schema.apiDecision.optional(),
    }),
    output: schema.apiRunSummary,
    call: ({ bank }, { id, seen, decision, ...outcome }) =>
      bank.runs.outcome(id, outcome, { seen, decision }),
  }),
  defineOperation({
    name: "undoOutcome",
    at: "POST /v1/runs/{id}/undo",
    scope: "write",
    summary: "Take back an outcome that the caller stated",
    input: byId.extend({ decision: schema.apiDecision }),
    output: schema.apiRunSummary,
    call: ({ bank }, { id, decision }) => bank.runs.undoOutcome(id, { decision }),
  }),
  defineOperation({
    name: "forgetRun",
    at: "DELETE /v1/runs/{id}",
    scope: "write",
    summary:
      "Erase a run permanently, with the lessons that only it supported. Someone else's run needs an admin",
    input: byId.extend({
      dryRun: z.stringbool().optional().describe("List what would go, and erase nothing"),
    }),
    output: z.object({
      forgotten: z.array(text),
      retracted: z.array(text),
      lessons: z.array(
        z.object({
          id: text,
          title: text,
          personal: z.enum(["written", "edited", "pinned"]).optional(),
          stays: z.boolean().optional(),
        }),
      ),
    }),
    call: ({ bank }, { id, dryRun }) => bank.runs.forget(id, { dryRun }),
  }),
  defineOperation({
    name: "similarRuns",
    at: "POST /v1/similar",
    scope: "read",
    summary: "Past runs like a task, and what set the successes apart",
    input: bodyInput(withMax(SIMILAR_RUNS_INPUT, { limit: MAX_RUNS })),
    output: z.object({
      successes: similar,
      failures: similar,
      unjudged: similar,
      differences: z.array(
        z.object({ what: text, favours: text, ...schema.numberFields("successes", "failures") }),
      ),
    }),
    call: ({ bank }, { task, ...query }) => bank.runs.similar(task, query),
  }),
  defineOperation({
    name: "bundleRuns",
    at: "POST /v1/bundle",
    scope: "read",
    summary: "Runs condensed, for the next run to start from",
    input: bodyInput(withMax(BUNDLE_INPUT, { runs: MAX_RUNS, last: MAX_RUNS })),
    output: z.object({ text, runs: z.array(text), ...schema.numberFields("tokens", "sourceTokens") }),
    call: ({ bank }, options) => bank.library.bundle(options),
  }),
];
