import type { Context } from "../context.ts";
import type { Exposure, Moment } from "../model/exposure.ts";
import type { Guidance, Question, RunMemory } from "../model/guidance.ts";
import { termsOf } from "../model/terms.ts";
import { fitLesson, triggersFor } from "../model/triggers.ts";
import { RECALL_SETTINGS } from "../settings/recall.ts";
import { currentProject } from "../store/projects.ts";
import { renderLessons } from "./render.ts";
import { textFit } from "./text-fit.ts";

/** Answers a question with the lessons that fit it, or with none. It only reads: the caller records the exposures. */
export async function recall(
  context: Context,
  question: Question,
  run?: RunMemory,
): Promise<{ guidance: Guidance; exposures: Exposure[] }> {
  const { namespace } = context;
  const { task, error, tool, command } = question;
  const project = await currentProject(context, question.project);
  const projects = [project, null];
  const moment: Moment = error !== undefined ? "error" : task !== undefined ? "task" : "call";
  const situation = { error, project, call: tool === undefined ? undefined : { tool, input: command } };
  const triggers = triggersFor(situation);
  const exact = await namespace.lessons({ triggers, projects, statuses: ["active"] });
  const terms = termsOf(error ?? task ?? "").slice(0, 100);
  const matches = await namespace.searchLessons({
    terms,
    projects,
    writtenOnly: moment === "error",
    limit: 24,
  });
  const [best] = [
    ...exact.flatMap((lesson) => fitLesson(lesson, situation) ?? []),
    ...matches.found.map((lesson) => ({ lesson, fit: 0.6 * textFit(terms, lesson, matches) + 0.2 })),
  ]
    .filter(({ lesson }) => !run?.shown.some((shown) => shown.lesson === lesson.id))
    .filter(({ fit }) => fit >= RECALL_SETTINGS["recall.threshold"].default)
    .sort((a, b) => b.fit - a.fit);
  const budget = question.budget ?? RECALL_SETTINGS["recall.budget"].default;
  const { text, lessons } = renderLessons(best ? [best.lesson] : [], { budget });
  const at = context.now();
  const id = `${at.toString(36)}${Math.random().toString(36).slice(2, 12)}`;
  return {
    guidance: { id, text, lessons, path: text ? "direct" : "none", confidence: text ? (best?.fit ?? 0) : 0 },
    exposures: lessons.map(({ id: lesson, version }) => ({
      ...{ guidance: id, lesson, version, moment, at },
      ...{ step: run?.steps ?? 0, holdout: 0, withheld: false },
    })),
  };
}
