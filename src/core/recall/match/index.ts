import { changeKey } from "../../../analysis/calls/changes.ts";
import type { CheckResult } from "../../../analysis/checks/evaluate.ts";
import { isPatternFix, supplants } from "../../../analysis/lessons/pattern-fix.ts";
import {
  callTrigger,
  isDeliveredByTrigger,
  lookupTriggers,
  matchByTrigger,
  type TriggerMatch,
} from "../../../analysis/lessons/triggers.ts";
import { positionWeightedVector } from "../../../analysis/text/similarity.ts";
import type { FitScores, SwarmVerdict } from "../../../model/guidance.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Context } from "../../context.ts";
import type { ParsedQuestion } from "../question.ts";
import { matchByDomain } from "./domain-fit.ts";
import { filterDue } from "./due.ts";
import { createTextScorer, isAboutOtherSubject, isForOtherError } from "./text-fit.ts";

/** How many lessons text search returns. Each is loaded and scored, so this bounds a recall's time. */
const MAX_WRITTEN_BY_TEXT = 12;
const MAX_MINED_BY_TEXT = 6;
/**
 * The weights of the text and vector scores when both exist. Chosen on the tuning part of
 * bench/recall-quality.ts.
 */
const TRUST = { text: 0.9, vector: 0.45 };
/** At an error or a call, text and vector matches rank below an exact signature match. */
const MAX_INEXACT_FIT = 0.85;
/**
 * A lesson with triggers is found without them only by a question that is about it or, if a person chose the words of
 * its condition, that meets all of that.
 */
const MIN_FIT_WITHOUT_TRIGGER = { person: 0.55, other: 0.75 };
/** The fit of a lesson that shares only its domain with a task: enough to be told, and less than a close match. */
const DOMAIN_FIT = 0.45;

/** A lesson that may answer the question. */
export interface LessonMatch {
  lesson: Lesson;
  fits: FitScores;
  /** The fusion of `fits`, from 0 to 1. */
  fit: number;
  vector?: Float32Array;
  /** Whether one of its triggers makes it due, whatever else fits. */
  isDue?: boolean;
  /** For a rule that is due by its check: what that made of the call. */
  checked?: CheckResult;
  swarm?: SwarmVerdict;
}

function fuse(
  { signature, text = 0, vector, domain = 0 }: FitScores,
  { moment }: Pick<ParsedQuestion, "moment">,
): number {
  // Noisy-or: either score may be enough, and together they are higher.
  const guess =
    vector === undefined ? text : Math.max(vector, 1 - (1 - TRUST.text * text) * (1 - TRUST.vector * vector));
  return Math.max(
    signature ?? 0,
    moment === "task" ? guess + domain * (1 - guess) : Math.min(guess, MAX_INEXACT_FIT),
  );
}

/**
 * Whether a lesson may match by text or vector. A mined lesson lists its errors and calls exactly, so a
 * merely similar one is a different case. Most calls need no warning, so few lessons may give one.
 */
function allowsInexactMatch(question: ParsedQuestion, lesson: Lesson): boolean {
  const [{ moment, stakes }, { source, kind }] = [question, lesson];
  if (moment === "task") return true;
  if (isPatternFix(lesson)) return matchByTrigger(lesson, question) !== undefined;
  // A model's lesson that lists its calls shares words with every other tool of the same service.
  const listsCalls = lesson.triggers?.some((one) => one.startsWith(callTrigger("")));
  if (moment === "call" && listsCalls && (source === "llm" || source === "agent")) return false;
  return source !== "mined" && (moment === "error" || kind === "guardrail" || stakes() > 0);
}

type ExactMatch = TriggerMatch & Pick<LessonMatch, "isDue">;

async function byTrigger({ namespace }: Context, question: ParsedQuestion): Promise<ExactMatch[]> {
  const triggers = lookupTriggers(question);
  if (triggers.length === 0) return [];
  const lessons = await namespace.lessons({
    triggers,
    projects: [question.project, null],
    statuses: ["active", "retired", "rejected"],
  });
  const isError = question.moment === "error";
  const due = isError ? [] : await filterDue(namespace, question.project, triggers, lessons);
  const matches = lessons
    .filter((lesson) => isError || !isDeliveredByTrigger(lesson))
    .flatMap((lesson) => matchByTrigger(lesson, question) ?? []);
  return [
    ...due.map((lesson) => ({ lesson, fit: 1, isDue: true })),
    ...matches.filter(
      (match) => match.lesson.status === "active" && !matches.some((other) => replaces(other, match)),
    ),
  ];
}

/**
 * One fix may be mined for a project and for all, or for a name and as a template. It is given once, and not at all
 * when one of its forms was retired or rejected, unless a person has vouched for the other.
 */
function replaces(other: TriggerMatch, { lesson, fit }: TriggerMatch): boolean {
  const [change, otherChange] = [lesson.fix?.change, other.lesson.fix?.change];
  if (supplants(other.lesson, lesson)) return true;
  if (!change || !otherChange || changeKey(change) !== changeKey(otherChange)) return false;
  if (lesson.source !== "mined" || lesson.approvedAt !== undefined || lesson.pinned) return false;
  return other.lesson.status !== "active" || other.fit > fit;
}

async function byText({ namespace }: Context, question: ParsedQuestion, mined: boolean) {
  const vector = positionWeightedVector(question.text);
  const terms = [...vector].sort((a, b) => b[1] - a[1]).map(([term]) => term);
  const search = { terms, projects: [question.project, null], mined };
  const matches = await namespace.searchLessons({
    ...search,
    limit: mined ? MAX_MINED_BY_TEXT : MAX_WRITTEN_BY_TEXT,
  });
  return {
    lessons: matches.found,
    documents: matches.documents,
    fitOf: createTextScorer(question, vector, matches),
  };
}

let vectorFit: Promise<typeof import("./vector-fit.ts")> | undefined;

/** Cached, because under a module loader even a repeated import takes a millisecond. */
function loadVectorFit() {
  vectorFit ??= import("./vector-fit.ts");
  return vectorFit;
}

/** Loading a model takes far longer than the rest of a recall, so only a question that needs it pays. */
function needsVectorSearch(
  { embedder, settings }: Context,
  { moment, text }: ParsedQuestion,
  exact: TriggerMatch[],
): boolean {
  if ((!embedder && settings.embedder === "none") || text.trim() === "") return false;
  return moment === "task" || (moment === "error" && exact.length === 0);
}

/** Finds the project's and the global lessons that match by signature, text or vector. */
export async function findMatches(context: Context, question: ParsedQuestion): Promise<LessonMatch[]> {
  const exact = await byTrigger(context, question);
  const written = await byText(context, question, false);
  const mined = question.moment === "task" ? await byText(context, question, true) : undefined;
  const inDomain = await matchByDomain(context, question, written.lessons);
  const byWords = [...written.lessons, ...inDomain, ...(mined?.lessons ?? [])];
  const near = needsVectorSearch(context, question, exact)
    ? await (await loadVectorFit()).matchByVector(
        context,
        question,
        byWords,
        written.documents + (mined?.documents ?? 0),
      )
    : undefined;

  const found = new Map<string, Omit<LessonMatch, "fit">>();
  for (const lesson of [...byWords, ...(near?.lessons ?? [])].filter(
    (lesson) =>
      allowsInexactMatch(question, lesson) && !exact.some((other) => supplants(other.lesson, lesson)),
  )) {
    const text = (lesson.source === "mined" ? mined : written)?.fitOf(lesson);
    const vectorMatch = near?.fits.get(lesson.id);
    found.set(lesson.id, {
      lesson,
      fits: {
        text,
        ...(vectorMatch && { vector: vectorMatch.fit }),
        ...(inDomain.includes(lesson) && { domain: DOMAIN_FIT }),
      },
      vector: vectorMatch?.vector,
    });
  }
  for (const { lesson, fit, isDue } of exact) {
    const guessed = found.get(lesson.id);
    found.set(lesson.id, { ...guessed, lesson, isDue, fits: { signature: fit, ...guessed?.fits } });
  }
  // Parsing a lesson's text as an error takes milliseconds in a new process, so do it only for lessons that
  // fit.
  const isAboutAnother = ({ lesson, fits, fit }: LessonMatch) =>
    fits.signature === undefined &&
    fit >= context.settings["recall.threshold"] &&
    (isAboutOtherSubject(question, lesson) || isForOtherError(question, lesson));
  const isLoose = ({ lesson, fits, fit }: LessonMatch) =>
    fits.signature === undefined &&
    fit < MIN_FIT_WITHOUT_TRIGGER[lesson.source === "person" ? "person" : "other"] &&
    isDeliveredByTrigger(lesson);
  return [...found.values()]
    .map((match) => ({ ...match, fit: fuse(match.fits, question) }))
    .filter((match) => !isLoose(match) && !isAboutAnother(match));
}
