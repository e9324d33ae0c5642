import type { Context } from "../context.ts";
import { meaningOf } from "../embed/index.ts";
import type { Lesson } from "../model/lesson.ts";
import { dot } from "../model/vector.ts";
import type { Asked } from "./asked.ts";

/** How many lessons the vector index hands over. */
const VECTOR_CANDIDATES = 12;
export const V = { low: 0.2, high: 1, task: 0.9, mined: 0.7 };

export interface ByMeaning {
  /** The near lessons that were not `known`. */
  lessons: Lesson[];
  /** A lesson that has no vector yet, while the bank re-embeds, is absent. */
  fits: Map<string, { fit: number; vector?: Float32Array }>;
}

/** The lessons nearest the question in meaning, and how well they and the `known` ones fit. */
export async function byMeaning(
  context: Context,
  asked: Asked,
  known: Map<string, Lesson>,
): Promise<ByMeaning | undefined> {
  const meaning = await meaningOf(context);
  const [question] = (await meaning?.embed([context.redact(asked.text)])) ?? [];
  if (!meaning || !question) return undefined;

  const projects = [asked.project, null];
  const nearest = await meaning.nearest(question, { projects, limit: VECTOR_CANDIDATES });
  const ids = nearest.map(({ id }) => id).filter((id) => !known.has(id));
  const lessons = await context.namespace.lessons({ ids, projects, statuses: ["active"] });
  const vectors = await meaning.vectorsOf([...known.keys(), ...ids]);

  const { unrelated, related } = meaning.calibration;
  const fits: ByMeaning["fits"] = new Map();
  for (const lesson of [...known.values(), ...lessons]) {
    const [own, ...tasks] = vectors.get(lesson.id) ?? [];
    if (!own) continue;
    const mined = lesson.source === "mined";
    const taught = mined || !asked.byTasks ? [] : tasks.map((task) => dot(question, task) * V.task);
    const scaled = (Math.max(dot(question, own), ...taught) - unrelated) / (related - unrelated);
    const fit = Math.min(1, Math.max(0, (scaled - V.low) / (V.high - V.low)));
    fits.set(lesson.id, { fit: mined ? fit * V.mined : fit, vector: own });
  }
  return { lessons, fits };
}
