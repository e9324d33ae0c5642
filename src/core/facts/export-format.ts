// An exported bank: a header line, then one fact a line with its namespace. The header's `counted` promises that
// the last line has a `total` of facts, so that a cut file shows. Both are extra fields, and not a closing line,
// because earlier releases would report such a line as damaged.

import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { tryParseJson } from "../../analysis/text/json.ts";
import { BankError } from "../../model/error.ts";
import type { Fact, FactKind } from "../../model/fact.ts";
import { isObject } from "../../model/json.ts";
import { KINDS, SOURCES } from "../../model/lesson.ts";
import { QUOTED_FIELDS } from "../../model/revision.ts";
import { adviceSchema, draftSchema, evidenceSchema, formatFirstIssue } from "../../model/schemas/lesson.ts";
import { MAX_TIMESTAMP } from "../../model/time.ts";
import { JUDGES } from "../../model/verdict.ts";
import { parseRunPart } from "../../transcripts/native.ts";

const FORMAT = "reasoningbank-export";
const FORMAT_VERSION = 1;
export const EXPORT_HEADER = { format: FORMAT, version: FORMAT_VERSION, counted: true };

const count = z.int().min(0);
const evidence = z.array(evidenceSchema.extend({ stance: z.enum(["supports", "contradicts"]) }));
const reviewAction = z.union([
  z.object({ action: z.literal("supersede"), by: z.string() }),
  z.object({ action: z.literal("rollback"), version: count }),
  z.object({
    action: z.string().regex(/^(?!supersede$|rollback$)/),
    reason: z.string().optional(),
    user: z.string().optional(),
    seen: z.array(z.string()).optional(),
  }),
]);

const review = reviewAction.and(
  z.object({ alongWith: z.array(z.tuple([z.string(), z.string()])).optional() }),
);

/** What the projections rely on. Other fields pass through, so that nothing is lost. */
const PAYLOADS: Record<FactKind, z.ZodType> = {
  run: z.looseObject({
    head: z
      .looseObject({
        id: z.string(),
        task: z.string(),
        taskId: z.string(),
        project: z.string(),
        startedAt: z.number().optional(),
      })
      .optional(),
    from: count,
    erased: z.array(z.array(z.string())).optional(),
    steps: z.array(
      z.looseObject({ tool: z.string(), output: z.string().optional(), error: z.string().optional() }),
    ),
  }),
  verdict: z.looseObject({
    result: z.enum(["success", "failure", "unknown"]),
    score: z.number(),
    reasons: z.array(z.string()),
    judge: z.enum(JUDGES),
  }),
  exposure: z.array(
    z.looseObject({
      lesson: z.string(),
      version: count,
      step: count,
      withheld: z.boolean(),
      holdout: z.number().min(0).lt(1).optional(),
      kind: z.enum(KINDS).optional(),
      aim: z
        .looseObject({
          errors: z.array(z.number()),
          change: z.tuple([z.string(), z.number(), z.number()]).optional(),
          routine: z.tuple([z.number(), z.number()]).optional(),
        })
        .optional(),
      chosen: z
        .looseObject({ path: z.string(), question: z.number(), salience: z.number(), agreement: z.number() })
        .optional(),
    }),
  ),
  revision: draftSchema.pick({ changes: true, contradicts: true, version: true, inherited: true }).extend({
    advice: adviceSchema,
    source: z.enum(SOURCES),
    evidence: evidence.optional(),
    reports: z.array(z.string()).optional(),
    cleared: z.array(z.enum(QUOTED_FIELDS)).optional(),
  }),
  evidence,
  review,
  feedback: z.looseObject({ helpful: z.boolean() }),
  project: z.union([z.looseObject({ into: z.string() }), z.looseObject({ excluded: z.boolean() })]),
  entry: z.looseObject({}),
  forget: z.looseObject({ marks: z.array(z.string()).optional(), edits: z.array(z.string()).optional() }),
};

const lineSchema = z.object({
  namespace: z.string().min(1),
  id: z.string().min(1),
  kind: z.enum(Object.keys(PAYLOADS) as FactKind[]),
  subject: z.string().regex(/^(run|lesson|project|entry):/),
  project: z.string().optional(),
  contributor: z.string().optional(),
  origin: z.string(),
  seq: count,
  clock: count.max(8.64e15),
  at: z.number().min(-MAX_TIMESTAMP).max(MAX_TIMESTAMP),
  payload: z.unknown().optional(),
});

export function isExportHeader(line: string): boolean {
  const header = tryParseJson(line);
  return isObject(header) && header.format === FORMAT;
}

/** Throws unless the line is a header that this release reads. Returns whether the file states its total. */
export function checkExportHeader(path: string, line: string): boolean {
  if (!isExportHeader(line)) {
    throw new BankError(
      "unreadable_file",
      `${path} is not an exported bank: ${line === "" ? "it is empty" : "its first line is not the header that `export` writes"}. For transcripts use \`reasoningbank learn\`, and for lessons \`reasoningbank lessons add\`.`,
    );
  }
  const { version, counted } = JSON.parse(line);
  if (Number(version) !== FORMAT_VERSION) {
    throw new BankError(
      "bank_too_new",
      `${path} was exported by a newer release. Upgrade reasoningbank to import it.`,
    );
  }
  return counted === true;
}

/** Follows the lines of an export, or of several that were joined, to tell whether any are missing. */
export class ExportCounter {
  /** The lines since the last header, and the total that one of them stated. */
  #part: { counted: boolean; lines: number; total?: number } | undefined;
  #fault: string | undefined;

  /** Takes the next line. Returns whether it should hold a fact. */
  add(name: string, line: string, ended: boolean): boolean {
    const value = tryParseJson(line);
    const fields = isObject(value) ? value : {};
    if (!this.#part || fields.format === FORMAT) {
      this.#fault = this.fault();
      this.#part = { counted: checkExportHeader(name, line), lines: 0 };
    } else this.#part.lines++;
    if (typeof fields.total === "number") this.#part.total = fields.total;
    if (!ended && value === undefined && this.#part.total === undefined)
      this.#fault ??= "it is cut off in the middle of a line";
    return this.#part.lines > 0;
  }

  get hasHeader(): boolean {
    return this.#part !== undefined;
  }

  /** Why the lines so far are not a whole export. */
  fault(): string | undefined {
    if (this.#fault || !this.#part?.counted) return this.#fault;
    const { lines, total } = this.#part;
    if (total === undefined) return "it is cut off, or its last line is damaged";
    return lines < total ? `it has only ${lines} of the ${total} facts that were exported` : undefined;
  }
}

/**
 * Overwrites `sent` with the parsed values. The run parser accepts a null, or a string for a list, but the
 * projections do not.
 */
function conform(sent: object, read: object): void {
  for (const [name, value] of Object.entries(sent)) {
    if (name === "input" || name === "state") continue;
    const parsedValue: unknown = Object.hasOwn(read, name) ? Reflect.get(read, name) : (value ?? undefined);
    if (parsedValue === undefined) Reflect.deleteProperty(sent, name);
    else if (!isDeepStrictEqual(parsedValue, value)) Reflect.set(sent, name, parsedValue);
  }
}

/** Parses one exported fact, applying `redact` to every string. Throws when the line is not a valid fact. */
export function parseFactLine(
  line: string,
  redact: (text: string) => string,
): { namespace: string; fact: Fact } {
  const value: unknown = JSON.parse(line, (_, field) => (typeof field === "string" ? redact(field) : field));
  const parsed = lineSchema.safeParse(value);
  if (!parsed.success) throw new Error(formatFirstIssue(parsed.error));
  const { namespace, ...fields } = parsed.data;
  const error =
    fields.payload === undefined ? undefined : PAYLOADS[fields.kind].safeParse(fields.payload).error;
  if (error) throw new Error(`payload.${formatFirstIssue(error)}`);
  const fact = fields as Fact;
  if (fact.kind === "run" && fact.payload) {
    const { head, steps } = fact.payload;
    if (head && `run:${head.id}` !== fact.subject) throw new Error("the run's id is not its subject");
    const read = parseRunPart({ task: "steps", ...head, steps });
    if (head) conform(head, read);
    for (const [index, step] of steps.entries()) conform(step, read.steps[index] ?? {});
  }
  return { namespace, fact };
}
