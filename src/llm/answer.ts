import { z } from "zod";
import { tryJson } from "../model/json.ts";
import type { LlmAnswer } from "./port.ts";

export type Reading<T> = { value: T } | { problem: string };

/** The JSON Schema of what a model is to write, in the subset that every provider enforces. */
export function schemaOf(shape: z.ZodType): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(shape);
  return schema;
}

/** `given` as `shape` has it, or the first way in which it differs. */
export function readShape<T>(shape: z.ZodType<T>, given: unknown): Reading<T> {
  const { success, data, error } = shape.safeParse(given);
  if (success) return { value: data };
  const [issue] = error.issues;
  return { problem: `does not fit the schema (${issue?.path.join(".") || "the whole"}: ${issue?.message})` };
}

/**
 * The one JSON object in an answer, whatever thinking, prose or fence is around it. An answer with two is refused,
 * since one of them may be quoted from the transcript.
 */
export function readAnswer<T>(shape: z.ZodType<T>, { text, stopped }: LlmAnswer): Reading<T> {
  if (stopped === "refused") return { problem: "is a refusal" };
  if (stopped === "truncated") return { problem: "was cut off (llm.answerTokens)" };
  const thought = text.trimStart().startsWith("{") ? -1 : text.indexOf("</think>");
  const said = text.slice(thought + 1);
  const json = tryJson(said.slice(said.indexOf("{"), said.lastIndexOf("}") + 1));
  return json === undefined ? { problem: "is not one JSON object" } : readShape(shape, json);
}
