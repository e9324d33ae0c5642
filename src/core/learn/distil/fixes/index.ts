// Mines fixes. A fix needs proof: the call that failed, or its equal, passes, and the change is what lay between.
// To observe a run: `steps.ts` parses it, `episodes.ts` finds its errors, `recovery.ts` follows each to its end
// with `shell-reader.ts` or `tool-reader.ts`, and `observe.ts` files the episodes.
// To distil a topic: `topic.ts` sorts the episodes into errors, `remedies.ts` decides which changes are fixes,
// `predictors.ts` finds the calls that will fail, and `lessons.ts` builds the lessons in the words of `wording.ts`.

import type { Candidate } from "../../../../model/lesson.ts";
import type { BackgroundCounts, Distiller } from "../distiller.ts";
import { buildErrorGuardrail, buildFixLesson } from "./lessons.ts";
import { collectFixFeatures, type FixObservation, fixFeature, observeFixes } from "./observe.ts";
import { findFailurePredictors, predictorForms } from "./predictors.ts";
import { hasLongHistory, listRemedies, selectRemedies } from "./remedies.ts";
import { buildErrorTopics, countCaseTasks, type ErrorCase, type ErrorTopic } from "./topic.ts";

/** A topic holds several errors, so its sample is larger than that of others. */
const SAMPLE_EDGE = 128;

function featuresNeeded(topic: ErrorTopic): string[] {
  const project = topic.project ?? "";
  const remedies = listRemedies(topic);
  if (remedies.length === 0 && countCaseTasks(topic.cases) < 2) return [];
  const repeated = remedies.filter(({ worked }) => countCaseTasks(worked) > 1);
  return [
    fixFeature.runs(project),
    ...repeated.flatMap(({ change }) => [fixFeature.recovered, fixFeature.after(change)]),
    ...predictorForms(topic).flatMap((form) => [
      fixFeature.ran(project, form),
      fixFeature.failed(project, form, topic.signature),
    ]),
  ];
}

/** Templates come first, and an episode that one has explained makes no second lesson under its own name. */
function distilErrors(topics: ErrorTopic[], background: BackgroundCounts): Candidate[] {
  const explained = new Set<string>();
  const placeOf = ({ run, episode }: ErrorCase) => `${run}\n${episode.step}`;
  const isNew = (cases: ErrorCase[]) =>
    cases.filter((one) => explained.has(placeOf(one))).length * 2 < cases.length;
  const lessons = topics.flatMap((topic) => {
    const predictors = findFailurePredictors(topic, background);
    const remedies = selectRemedies(topic, background);
    const isSelective = topic.project === null || hasLongHistory(topic, background);
    const fixes = remedies
      .filter(({ worked }) => isNew(worked))
      .flatMap((remedy) => {
        const lesson = buildFixLesson(remedy, topic, predictors, isSelective);
        for (const one of lesson ? remedy.worked : []) explained.add(placeOf(one));
        return lesson ?? [];
      });
    // A way round a refusal waits for a person, but the refusal itself can be told beforehand.
    const hasAdvice =
      fixes.some(({ inactive }) => !inactive) ||
      (fixes.length === 0 && topic.cases.some((one) => explained.has(placeOf(one))));
    return hasAdvice ? fixes : fixes.concat(buildErrorGuardrail(topic, predictors, isSelective) ?? []);
  });
  // What was decided about one lesson must not reach another that still stands.
  const ids = new Set(lessons.map(({ id }) => id));
  return lessons.map(({ formerIds = [], ...lesson }) => {
    const former = formerIds.filter((id) => !ids.has(id));
    return { ...lesson, ...(former.length > 0 && { formerIds: former }) };
  });
}

/** Mines fixes within each project, or with `shared`, those that have worked in several. */
function fixDistiller(name: string, shared: boolean): Distiller<FixObservation> {
  return {
    name,
    spansProjects: shared,
    sampleEdge: SAMPLE_EDGE,
    observe: (judged) => observeFixes(judged, shared ? null : judged.run.project),
    ...(!shared && { features: collectFixFeatures }),
    needs: (observations) => buildErrorTopics(observations, shared).flatMap(featuresNeeded),
    distil: (observations, background) => distilErrors(buildErrorTopics(observations, shared), background),
  };
}

export const projectFixDistiller = fixDistiller("fixes", false);
export const sharedFixDistiller = fixDistiller("shared-fixes", true);
