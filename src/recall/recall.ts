import type { Context } from "../context.ts";
import { hasLlm } from "../llm/open.ts";
import type { Exposure } from "../model/exposure.ts";
import type { Explanation, Guidance, Question, RunMemory } from "../model/guidance.ts";
import type { Lesson } from "../model/lesson.ts";
import { currentProject } from "../store/projects.ts";
import { checkQuestion, readQuestion } from "./asked.ts";
import { findMatches } from "./candidates.ts";
import { type Choice, choose } from "./choose.ts";
import { cachedConsensus } from "./consensus-cache.ts";
import { inForce, withWarnings } from "./in-force.ts";
import { type Rendering, renderLessons } from "./render.ts";

/** Answers a question with the lessons that fit it, or with none. It only reads: the caller records the exposures. */
export async function recall(
  context: Context,
  question: Question,
  run?: RunMemory,
): Promise<{ guidance: Guidance; exposures: Exposure[] }> {
  checkQuestion(question);
  const { settings } = context;
  const now = context.now();
  const asked = readQuestion(question, await currentProject(context, question.project));
  const consensus = await cachedConsensus(context);
  const matches = await inForce(context, asked, await findMatches(context, asked));
  const choice = choose(matches, asked, { settings, now, run, consensus });

  const budget = question.budget ?? settings["recall.budget"];
  const { text, lessons } = renderLessons(choice.lessons, { budget, dissent: choice.dissent });

  const guidance: Guidance = {
    id: guidanceId(now),
    text: (await synthesised(context, lessons, { budget, dissent: choice.dissent })) ?? text,
    lessons,
    path: lessons.length > 0 ? choice.decision.path : "none",
    confidence: lessons.length > 0 ? choice.confidence : 0,
    ...(lessons.some(({ id }) => id === choice.dissent) && { dissent: choice.dissent }),
    ...(question.explain && { explanation: explain(choice, lessons, budget) }),
  };
  const exposures = lessons.map(({ id, version }) => ({
    ...{ guidance: guidance.id, lesson: id, version, moment: asked.moment },
    ...{ step: run?.steps ?? 0, holdout: 0, withheld: false, at: now },
  }));
  return { guidance, exposures: withWarnings(context, asked, lessons, exposures) };
}

/** Several lessons as one note, when a model is set to merge them and does so in time. */
async function synthesised(
  context: Context,
  lessons: Lesson[],
  rendering: Rendering,
): Promise<string | undefined> {
  if (lessons.length < 2 || !hasLlm(context) || !context.settings["llm.synthesis"]) return undefined;
  return (await import("./synthesis.ts")).synthesise(context, lessons, rendering);
}

/** Unique, but no secret: loading node:crypto would cost a hook milliseconds. */
export function guidanceId(now: number): string {
  return `${Math.floor(now).toString(36)}${Math.random().toString(36).slice(2, 12)}`;
}

function explain(
  { decision: { path: _, ...gate }, weighed }: Choice,
  shown: Lesson[],
  budget: number,
): Explanation {
  const candidates = weighed.map(({ lesson, fits, parts, salience, dropped }) => ({
    ...{ id: lesson.id, title: lesson.title, fits, parts, salience },
    ...(!shown.includes(lesson) && {
      dropped: dropped ?? `the budget of ${budget} tokens has no room for it`,
    }),
  }));
  return { gate, candidates };
}
