// How to write a distiller:
// 1. In a file of its own, export a `Distiller<Data>`. `rules/refusals.ts` is a short example, and
//    `evidence.ts` has what most need to cite runs and count support.
// 2. Add it to the list in `distillers.ts`.
// 3. Raise `RULES_VERSION` in `../rules-version.ts`, so that existing banks learn again.
// `index.ts` then runs it. No other file needs to know of it. Its candidates pass through `privacy/`, which
// reads the `task` of a note as its quotation of the request, and adds an `origin` to each.

import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Candidate } from "../../../model/lesson.ts";
import type { Observation } from "../../../model/observation.ts";

/** What one run adds to one topic. `data` is an object, and is stored as JSON. */
export interface TopicNote<Data> {
  /** Any text that names what is compared across runs: a project and an error's signature, say. */
  topic: string;
  data: Data;
}

/** The number of runs in the bank that have a feature, rounded down by `roughCount`. */
export type BackgroundCounts = (feature: string) => number;

/**
 * Proposes lessons in two pure stages. `observe` reads one run; `distil` compares what the runs noted under
 * one topic. Only the topics that a run touches are distilled again, from a bounded sample, so a run costs
 * the same in a bank of any size, and the order of learning never matters.
 */
export interface Distiller<Data = unknown> {
  /** The prefix of its stored topics and features. Unique, and without a `/`. */
  name: string;
  /** Replaces `DEFAULT_SAMPLE_EDGE`, for a distiller whose statistics need more runs. */
  sampleEdge?: number;
  /** Whether it also observes turns that made no call. */
  readsTalk?: boolean;
  /** Whether its lessons hold in every project. It does not observe runs from a repository's checkpoints. */
  spansProjects?: boolean;
  /** For a distiller of the runs that the bank itself records. No other distiller observes that agent's runs. */
  agent?: string;
  /** Returns at most one note for each topic. */
  observe(judged: JudgedRun): TopicNote<Data>[];
  /** The features of a run whose frequency in the whole bank matters to `distil`. */
  features?(judged: JudgedRun): Iterable<string>;
  /** The features that `distil` will ask `background` for. It runs again when their rounded counts change. */
  needs?(observations: Observation<Data>[]): Iterable<string>;
  /** Observations come oldest first. A candidate's id must belong to this topic alone. */
  distil(observations: Observation<Data>[], background: BackgroundCounts): Candidate[];
}

/** A topic is distilled from this many of its oldest observations, and as many of its newest. */
export const DEFAULT_SAMPLE_EDGE = 64;

/**
 * `count` with only its three leading bits. A count then changes a logarithmic number of times, which bounds
 * how often the topics that need it are distilled again, at an error of under 20%.
 */
export function roughCount(count: number): number {
  const dropped = Math.max(0, 29 - Math.clz32(count));
  return (count >>> dropped) << dropped;
}
