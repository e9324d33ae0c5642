import type { Context } from "../context.ts";
import type { Fits } from "../model/guidance.ts";
import type { Lesson } from "../model/lesson.ts";
import { fitLesson, triggersFor } from "../model/triggers.ts";
import type { Asked } from "./asked.ts";
import { textFit } from "./text-fit.ts";
import { wordingOf } from "./wording.ts";

/** How many lessons text search hands over. Each is read and measured, so this bounds a recall's time. */
const TEXT_CANDIDATES = 24;
/** How far words and vectors are each trusted when both speak. Chosen on the tuning part of bench/recall-quality.ts. */
const TRUST = { text: 0.9, vector: 0.45 };
/** Words and vectors guess where a signature knows, so at an error or a call they rank behind it. */
const BEST_GUESS = 0.85;

/** A lesson that may answer the question. */
export interface Match {
  lesson: Lesson;
  fits: Fits;
  /** The fusion of `fits`, from 0 to 1. */
  fit: number;
  vector?: Float32Array;
}

export function fuse({ signature, text = 0, vector }: Fits, { moment }: Pick<Asked, "moment">): number {
  // Two witnesses: either may be enough, and they are surer together.
  const guess =
    vector === undefined ? text : Math.max(vector, 1 - (1 - TRUST.text * text) * (1 - TRUST.vector * vector));
  return Math.max(signature ?? 0, moment === "task" ? guess : Math.min(guess, BEST_GUESS));
}

/**
 * Whether a lesson may be found by resemblance. A mined lesson knows its errors and calls exactly, so a
 * question that only resembles them is another one. Most calls need no warning, so few lessons may give one.
 */
function mayResemble({ moment, stakes }: Asked, { source, kind }: Lesson): boolean {
  if (moment === "task") return true;
  return source !== "mined" && (moment === "error" || kind === "guardrail" || stakes > 0);
}

/** The lessons of the project, and of all projects, that the question's signature, words or meaning find. */
export async function findMatches(context: Context, asked: Asked): Promise<Match[]> {
  const { namespace } = context;
  const projects = [asked.project, null];
  const found = new Map<string, Omit<Match, "fit">>();

  const triggers = triggersFor(asked);
  const triggered =
    triggers.length > 0 ? await namespace.lessons({ triggers, projects, statuses: ["active"] }) : [];
  for (const { lesson, fit } of triggered.flatMap((lesson) => fitLesson(lesson, asked) ?? [])) {
    found.set(lesson.id, { lesson, fits: { signature: fit } });
  }
  const answered = found.size > 0 && asked.moment !== "task";

  const wording = wordingOf(asked.text);
  const search = { terms: [...wording.keys()], projects, writtenOnly: asked.moment !== "task" };
  const matches = await namespace.searchLessons({ ...search, limit: TEXT_CANDIDATES });
  const resembling = new Map(matches.found.map((lesson) => [lesson.id, lesson]));
  // Loading a model takes far longer than the rest of a recall, so only a question that needs it pays.
  const embeds = context.embedder !== undefined || context.settings.embedder !== "none";
  const needsMeaning = embeds && !answered && asked.moment !== "call" && asked.text.trim() !== "";
  const near = needsMeaning
    ? await (await import("./vector-fit.ts")).byMeaning(context, asked, resembling)
    : undefined;

  let fitOf: ReturnType<typeof textFit> | undefined;
  for (const lesson of [...resembling.values(), ...(near?.lessons ?? [])]) {
    if (!mayResemble(asked, lesson)) continue;
    fitOf ??= textFit(asked, wording, matches);
    const exact = found.get(lesson.id);
    const { fit, vector } = near?.fits.get(lesson.id) ?? {};
    const fits = { ...exact?.fits, text: fitOf(lesson), ...(fit !== undefined && { vector: fit }) };
    found.set(lesson.id, { lesson: exact?.lesson ?? lesson, fits, vector });
  }
  return [...found.values()].map((match) => ({ ...match, fit: fuse(match.fits, asked) }));
}
