import { z } from "zod";
import { BankError, errorMessage } from "../error.ts";
import { isObject } from "../json.ts";
import { STAGES } from "../lesson.ts";
import type { LessonDraft, Vote } from "../revision.ts";
import { WEEKDAYS } from "../routine.ts";
import { clip, oneLine } from "../text.ts";
import { checkSchema } from "./check.ts";
import { featuresSchema } from "./features.ts";
import { FEEDBACK_INPUT, LESSON_INPUT } from "./inputs.ts";
import { buildFieldSchema, buildShape, EXACT_TYPES } from "./shape.ts";
import { parseTree } from "./tree.ts";

/** Far above what anyone would show to an agent. */
const MAX_TEXT_LENGTH = 100_000;
const MAX_NAME_LENGTH = 1000;
const MAX_LIST_LENGTH = 1000;
const MAX_EXTRA_DEPTH = 8;

const text = z.string().max(MAX_TEXT_LENGTH);
const name = z.string().max(MAX_NAME_LENGTH);
const nonBlank = (schema: z.ZodString) => schema.regex(/\S/, "it is empty");
const list = <T extends z.ZodType>(item: T) => z.array(item).max(MAX_LIST_LENGTH).optional();
const fraction = EXACT_TYPES.fraction.optional();

/** The types with the limits of a stored lesson. */
const LIMITED_TYPES = { ...EXACT_TYPES, text, name, names: z.array(name).max(MAX_LIST_LENGTH) };
const field = <Name extends keyof typeof LESSON_INPUT>(key: Name) =>
  buildFieldSchema(LESSON_INPUT[key], LIMITED_TYPES);

export const evidenceSchema = z.object({
  stance: z.enum(["supports", "contradicts"]).default("supports"),
  run: name.optional(),
  steps: z.array(z.int().min(0)).optional(),
  message: z.int().min(0).optional(),
  at: z.number().optional(),
  commit: name.optional(),
  person: name.optional(),
  context: name.optional(),
});

const pattern = z.object({
  domain: text.optional(),
  problem: text.optional(),
  context: text.optional(),
  approach: text.optional(),
  architecture: text.optional(),
  library: text.optional(),
  implementation: list(text),
  snippets: list(z.object({ title: name.optional(), language: name.optional(), code: text })),
  consequences: list(text),
  lessonsLearned: list(text),
  antiPatterns: list(text),
  related: list(name),
});

/** An object that keeps unknown fields, which a later release may add. */
const extensible = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.object(shape).catchall(z.unknown().refine((value) => isShallow(value), "it is nested too deeply"));

function isShallow(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return true;
  return depth < MAX_EXTRA_DEPTH && Object.values(value).every((item) => isShallow(item, depth + 1));
}

const routine = extensible({
  purpose: name,
  calls: z.array(text).max(MAX_LIST_LENGTH),
  conditions: extensible({
    timeWindow: z
      .string()
      .regex(/^\d\d?:\d\d-\d\d?:\d\d$/, "expected a window such as 09:00-11:00")
      .optional(),
    weekdays: list(z.enum(WEEKDAYS)),
    timeZone: name.refine(isTimeZone, "expected a time zone such as Europe/Dublin").optional(),
    branch: name.optional(),
    folder: name.optional(),
    fileType: name.optional(),
  }).optional(),
  frequency: z.number().min(0).optional(),
});

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const fix = extensible({
  signature: text,
  tool: name,
  class: name,
  mode: z.enum(["auto", "manual", "workaround"]),
  change: z.tuple([name, text, text]).optional(),
  nameWords: list(name),
  fails: text.optional(),
  works: text.optional(),
});

const tree = z.unknown().transform((value, context) => {
  try {
    return parseTree(value);
  } catch (error) {
    context.addIssue(errorMessage(error).replace(/\.$/, ""));
    return z.NEVER;
  }
});

const statePattern = z.object({
  of: z.enum(["step", "run"]),
  features: featuresSchema,
  action: name,
  count: z.int().min(1),
  value: z.number(),
  spread: z.number().min(0),
  weight: z.number().min(0).max(1),
  sample: z.object({ runs: z.int().min(1), from: z.number(), until: z.number() }).optional(),
});

const amount = z.number().min(0).optional();
const claim = z.object({
  successRate: fraction,
  uses: amount,
  lastSeen: name.optional(),
  confidence: fraction,
  versions: list(
    z.object({ version: name, successRate: fraction, meanDurationMs: amount, changes: text.optional() }),
  ),
});

/** What a version of a lesson says, in an exported bank and in a draft alike. */
export const adviceSchema = z.object({
  key: nonBlank(field("key")),
  kind: field("kind"),
  title: nonBlank(field("title")),
  when: field("when"),
  content: nonBlank(field("content")),
  exceptions: list(text),
  example: field("example").optional(),
  project: name.min(1).nullable(),
  error: z.array(field("error")).max(MAX_LIST_LENGTH).optional(),
  triggers: list(text),
  tasks: list(text),
  tags: field("tags").optional(),
  check: checkSchema.optional(),
  fix: fix.optional(),
  routine: routine.optional(),
  pattern: pattern.optional(),
  tree: tree.optional(),
  statePattern: statePattern.optional(),
  claimed: claim.optional(),
});

export const draftSchema = adviceSchema.partial({ key: true, kind: true, when: true, project: true }).extend({
  id: z
    .string()
    .regex(/^[\w-]{1,80}$/, "expected letters, digits and dashes")
    .optional(),
  version: z.int().min(1).max(1e6).optional(),
  checksum: name.optional(),
  inherited: z.object({ stage: z.enum(STAGES), tasks: z.int().min(0) }).optional(),
  error: z.union([field("error"), z.array(field("error")).max(MAX_LIST_LENGTH)]).optional(),
  changes: field("changes").optional(),
  evidence: z.array(evidenceSchema).optional(),
  contradicts: list(name),
  proposed: z.boolean().optional(),
});

export const editSchema = draftSchema
  .omit({ id: true, version: true, checksum: true, inherited: true })
  .partial();
const strictEditSchema = editSchema.strict();
const voteSchema = z.object(buildShape(FEEDBACK_INPUT, LIMITED_TYPES));

/** The first validation issue, with the path of its field. */
export function formatFirstIssue({ issues: [issue] }: z.ZodError): string {
  const path = z.core.toDotPath(issue?.path ?? []);
  const problem = issue?.message.replace(
    /^Invalid input: expected \w+, received undefined$/,
    "it is missing",
  );
  return path === "" ? `${problem}` : `${path}: ${problem}`;
}

function parse<T>(schema: z.ZodType, value: unknown, what: () => string): T {
  const parsed = schema.safeParse(value);
  if (!parsed.success)
    throw new BankError("invalid_input", `${what()} is not valid (${formatFirstIssue(parsed.error)}).`);
  return parsed.data as T;
}

export function parseDraft(value: unknown, label = "The lesson"): LessonDraft {
  return parse(draftSchema, value, () =>
    isObject(value) && typeof value.title === "string"
      ? `${label}, "${clip(oneLine(value.title), 60)}",`
      : label,
  );
}

export function parseDrafts(drafts: unknown): LessonDraft[] {
  if (typeof drafts !== "object" || drafts === null || !(Symbol.iterator in drafts))
    return [parseDraft(drafts)];
  return Array.from(drafts as Iterable<unknown>, (draft, index) => parseDraft(draft, `Lesson ${index + 1}`));
}

export function parseEdit(changes: unknown): Partial<LessonDraft> {
  return parse(strictEditSchema, changes, () => "The edit");
}

export function parseVote(vote: unknown): Vote {
  return parse(voteSchema, vote, () => "The feedback");
}
