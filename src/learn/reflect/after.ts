import type { Context } from "../../context.ts";
import { hasLlm } from "../../llm/open.ts";
import { BankError } from "../../model/error.ts";
import { counted } from "../../model/text.ts";
import type { Learned } from "../intake.ts";
import type { Reflection, ReflectOptions } from "./reflect.ts";

/** Why runs still wait, as a warning. Nothing when no fault or budget is to blame. */
export function whyWaiting({ stopped, failures, runs }: Reflection): string | undefined {
  const reason = stopped?.message ?? failures[0]?.reason;
  return reason && `${reason} Still queued: ${counted(runs.waiting, "run")}.`;
}

/** Reflects on runs that were just recorded, if a model is set. Its faults are warnings: the runs are safe, and wait. */
export async function reflectAfter(
  context: Context,
  options: ReflectOptions,
): Promise<Reflection | undefined> {
  if (!hasLlm(context) || options.runs?.length === 0) return undefined;
  try {
    const reflection = await (await import("./reflect.ts")).reflect(context, options);
    const warning = whyWaiting(reflection);
    if (warning) context.warn(warning);
    return reflection;
  } catch (error) {
    if (!(error instanceof BankError) || error.code !== "invalid_setting") throw error;
    context.warn(`${error.message} The runs are kept, and wait for \`reasoningbank reflect\`.`);
    return undefined;
  }
}

/** What learning did, with what the model then made of its runs. */
export async function withReflection<T extends Learned>(
  context: Context,
  learned: T,
  options: ReflectOptions,
): Promise<T> {
  const reflection = await reflectAfter(context, options);
  if (!reflection) return learned;
  const added = new Set(reflection.lessons.filter(({ change }) => change === "added").map(({ id }) => id))
    .size;
  const updated = new Set(reflection.lessons.map(({ id }) => id)).size - added;
  return {
    ...learned,
    lessons: { added: learned.lessons.added + added, updated: learned.lessons.updated + updated },
    reflection,
  };
}
