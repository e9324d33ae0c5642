// The components of the OpenAPI document. The compiler checks each against the type that it describes.

import { z } from "zod";
import type { RuleSources } from "../../core/lessons/sources.ts";
import type { RunStart } from "../../core/record/active-run.ts";
import type { RuleRepeats } from "../../features/reports/rule-repeats.ts";
import type { Failure } from "../../model/failure.ts";
import type { Guidance } from "../../model/guidance.ts";
import { type Advice, type Lesson, SOURCES, STAGES, STATUSES } from "../../model/lesson.ts";
import type { Message } from "../../model/message.ts";
import type { LessonDraft } from "../../model/revision.ts";
import type { RecordedRun, Step } from "../../model/run.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import {
  LIST_RUNS_INPUT,
  MESSAGE_INPUT,
  OUTCOME_INPUT,
  RUN_END_INPUT,
  RUN_START_INPUT,
  STEP_INPUT,
} from "../../model/schemas/inputs.ts";
import { adviceSchema, draftSchema, editSchema, evidenceSchema } from "../../model/schemas/lesson.ts";
import { buildShape, EXACT_TYPES } from "../../model/schemas/shape.ts";
import { JUDGES, type Verdict } from "../../model/verdict.ts";

const text = z.string();
const texts = z.array(text);
const time = z.number().describe("Milliseconds since the epoch");

/** Fields that are all numbers. */
export function numberFields<Name extends string>(...names: Name[]) {
  return Object.fromEntries(names.map((name) => [name, z.number()])) as Record<Name, z.ZodNumber>;
}

/** An object for which the document has only a description. */
export const opaqueObject = <T>(description: string) => z.custom<T>().meta({ type: "object", description });

/** The schemas that the document lists by name. */
export const COMPONENT_SCHEMAS = new Map<string, z.ZodType>();

function component<T>(id: string, schema: z.ZodType<T>): z.ZodType<T> {
  const described = schema.meta({ id });
  COMPONENT_SCHEMAS.set(id, described);
  return described;
}

/** Documents a value without validating it. The bank validates it, accepts more spellings and gives better errors. */
function checkedByBank<T>(id: string, schema: z.ZodType): z.ZodType<T> {
  component(id, schema);
  return z.custom<T>().meta({ $ref: `#/components/schemas/${id}` });
}

export const apiResult = z.enum(LIST_RUNS_INPUT.result.choices);
export const apiVerdict = component<Verdict>(
  "Verdict",
  z.object({ result: apiResult, score: z.number(), reasons: texts, judge: z.enum(JUDGES) }),
);

export const apiStep = checkedByBank<Step>(
  "Step",
  z.object(buildShape(STEP_INPUT, EXACT_TYPES)) satisfies z.ZodType<Step>,
);

const apiMessage = checkedByBank<Message>("Message", z.object(buildShape(MESSAGE_INPUT, EXACT_TYPES)));

const runStartFields = buildShape(RUN_START_INPUT, EXACT_TYPES);
export const apiRunStart = checkedByBank<RunStart>("RunStart", z.object(runStartFields));
export const apiRun = checkedByBank<RecordedRun>(
  "Run",
  z.object({
    ...runStartFields,
    ...buildShape(RUN_END_INPUT, EXACT_TYPES),
    steps: z.array(apiStep),
    messages: z.array(apiMessage).optional(),
    endedAt: time.optional(),
    outcome: z.object(buildShape(OUTCOME_INPUT, EXACT_TYPES)).optional(),
  }) satisfies z.ZodType<RecordedRun>,
);

export const runSummaryFields = {
  id: text,
  task: text,
  taskId: text,
  project: text,
  verdict: apiVerdict,
  ...numberFields("steps", "errors"),
  ...z.object({ agent: text, session: text, branch: text, startedAt: time, contributor: text }).partial()
    .shape,
};
export const apiRunSummary = component<RunSummary>("RunSummary", z.object(runSummaryFields));

export const apiFailure = component<Failure>(
  "Failure",
  z.object({
    message: text,
    signature: text,
    template: text.optional(),
    subject: text.optional(),
    class: z.custom<Failure["class"]>().meta({ type: "string" }),
    expected: z.boolean(),
  }),
);

export const adviceFields = {
  ...adviceSchema.shape,
  fix: opaqueObject<Advice["fix"]>("The error that it applies to, and the change that fixes it").optional(),
  statePattern: opaqueObject<Advice["statePattern"]>(
    "What an action earned in numeric states like this one",
  ).optional(),
  routine: opaqueObject<Advice["routine"]>("Its calls, and when they are due").optional(),
};

export const apiLesson = component<Lesson>(
  "Lesson",
  z.object({
    id: text,
    ...adviceFields,
    ...numberFields("confidence", "version"),
    pinned: z.boolean(),
    checkDecisions: z.array(z.object({ person: text, enforced: z.boolean() })).optional(),
    source: z.enum(SOURCES),
    stage: z.enum(STAGES),
    status: z.enum(STATUSES),
    support: z.object({ ...numberFields("tasks", "against", "contexts"), lastSeenAt: time.optional() }),
    usage: z.object(
      numberFields("uses", "successes", "failures", "applied", "followed", "helpful", "unhelpful"),
    ),
    evidence: z.array(evidenceSchema),
    ...z
      .object({
        contributors: texts.describe("Who wrote it, or recorded the runs that it cites"),
        owner: text.describe("The person whose rule it is. Until it is shared, only they get it"),
        sharedBy: text.describe("The name under which its owner shares it"),
        derivedTriggers: texts.describe("For a rule, the further triggers that follow from its words"),
        statusReason: text,
        supersededBy: text,
        contradicts: texts,
        pendingVersion: z.int(),
        writtenAt: time,
      })
      .partial().shape,
  }),
);

const relatedRule = z.object({ id: text, title: text, at: time.optional() });

export const apiPastMoment = z.object({
  run: text,
  at: time.optional(),
  step: z.int().optional().describe("An index into the run's steps, from 0"),
  call: text.optional(),
});

export const apiCheckPreview = z.object({
  description: text,
  enforced: z.boolean(),
  ...numberFields("conversations", "turnedBack"),
  examples: z.array(apiPastMoment),
});

export const apiRuleMessage = z.object({
  run: text,
  project: text,
  stance: z.enum(["supports", "contradicts"]),
  at: time.optional(),
  text: text.optional().describe("Only for the person who said it"),
});

export const ruleOutlineFields = {
  instruction: text.optional(),
  triggers: z.array(z.object({ description: text, used: z.boolean().describe("False if it would nag") })),
  supersedes: z.array(relatedRule),
  supersededBy: relatedRule.optional(),
};

export const apiRuleSources = component<RuleSources>(
  "RuleSources",
  z.object({
    ...ruleOutlineFields,
    messages: z.array(apiRuleMessage),
    check: apiCheckPreview
      .optional()
      .describe("The rule's check, and what it would have turned back in your recorded conversations"),
  }),
);

const repeatRate = z.object(numberFields("conversations", "repeated"));

export const apiRuleRepeats = component<RuleRepeats>(
  "RuleRepeats",
  z.object({
    id: text,
    key: text,
    title: text,
    project: text.nullable(),
    toldAt: time.nullable(),
    before: repeatRate.describe(
      "The conversations until an agent was first told the rule, and those that repeated it",
    ),
    after: repeatRate.nullable().describe("The same since then. It is no controlled trial"),
    offeredCheck: adviceSchema.shape.check,
  }),
);

export const apiLessonDraft = checkedByBank<LessonDraft>("LessonDraft", draftSchema);
/** A lesson as the caller read it. Its counts and evidence may be left out. */
export const apiSeenLesson = z
  .looseObject({ id: text, status: z.enum(STATUSES) })
  .describe("The lesson as it was read. If it has changed since, the answer is 409")
  .optional() as z.ZodOptional<z.ZodType<unknown>> as z.ZodOptional<z.ZodType<Lesson>>;
export const apiDecision = text
  .min(1)
  .max(200)
  .describe("A unique name, such as a UUID. A decision is made once under its name, and undone by it");

export const apiLessonEdit = checkedByBank<Partial<LessonDraft>>("LessonEdit", editSchema);

export const apiGuidance = component<Guidance>(
  "Guidance",
  z.object({
    id: text,
    text: text.describe("What an agent is shown. Empty when there are no lessons"),
    lessons: z.array(apiLesson),
    path: z.enum(["none", "direct", "consensus"]),
    confidence: z.number(),
    dissent: text.optional(),
    explanation: opaqueObject<Guidance["explanation"]>(
      "The gate's signals, and why each candidate was shown or dropped",
    ).optional(),
  }),
);

component(
  "Error",
  z.object({ error: z.object({ code: text, message: text.describe("What happened, and what to do") }) }),
);
