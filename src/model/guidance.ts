import type { Exposure, Moment } from "./exposure.ts";
import type { Json } from "./json.ts";
import type { Lesson } from "./lesson.ts";

/** What recall is asked about: a task, an error, or a call that is about to be made. */
export interface Question {
  /** What the agent has been asked to do. */
  task?: string;
  /** The output of a call that failed. */
  error?: string;
  /** The tool that failed, or that is about to be called. Default with `command`: the shell. */
  tool?: string;
  /** The call's command line or arguments. */
  command?: Json;
  /** Default: the bank's project. */
  project?: string;
  /** The most tokens that the guidance may take. Default: the setting `recall.budget`. */
  budget?: number;
  /** What a mistake would cost, from 0 to 1. Default: 1 ahead of a destructive command, and otherwise 0. */
  stakes?: number;
  /** Adds an `explanation` to the guidance. */
  explain?: boolean;
}

/** How recall answered: with nothing, with one clear lesson, or with a consensus of several. */
export type RecallPath = "none" | "direct" | "consensus";

/** What one recall returns: a few lessons, or nothing. */
export interface Guidance {
  /** Unique to this recall. Its exposures refer to it. */
  id: string;
  /** What an agent is shown. Empty when there are no lessons. */
  text: string;
  /** The lessons in `text`, the best first. */
  lessons: Lesson[];
  path: RecallPath;
  /** From 0 to 1. It is 0 when there are no lessons. */
  confidence: number;
  /** The id of the lesson, among `lessons`, that disagrees with the others. */
  dissent?: string;
  /** Present when the question set `explain`. */
  explanation?: Explanation;
}

/** How well a lesson matches by each search method, from 0 to 1. */
export interface FitScores {
  signature?: number;
  text?: number;
  vector?: number;
  /** Set when the task is about the lesson's domain. */
  domain?: number;
}

/** The parts of a lesson's salience, each from 0 to 1. */
export interface SalienceParts {
  /** How well it fits the question. */
  meaning: number;
  /** How often it helped. */
  record: number;
  recency: number;
  /** 1 for a lesson of this project, and less for one that holds everywhere. */
  domain: number;
  /** For a fix or a guardrail, how near the run is to a failure. */
  avoidance: number;
}

/** What most of a swarm's agents make of a lesson. */
export type SwarmVerdict = "agreed" | "rejected";

/** What the gate decides from, each from 0 to 1. */
export interface GateSignals {
  novelty: number;
  uncertainty: number;
  stakes: number;
  failureProximity: number;
}

/** A lesson's position among those that took part in a consensus. */
export interface ConsensusPosition {
  /** Lessons that agree share a number. The leading cluster has 0. */
  cluster: number;
  /** Its share of the votes, from 0 to 1. */
  vote: number;
  /** Its similarity to the leading cluster's centre, from 0 to 1. */
  nearness: number;
}

/** A lesson that fits a question, but that recall may not give. */
export interface UnavailableLesson {
  /** `withheld`: to measure its effect. `proposed`: it waits for review. `elsewhere`: it is another project's. */
  reason: "withheld" | "retired" | "rejected" | "proposed" | "elsewhere";
  /** The reason in words, with the command that helps. It holds none of the lesson's advice. */
  note: string;
  /** Absent, like the title, within the run from which the lesson is withheld. */
  id?: string;
  title?: string;
  /** For one that is `elsewhere`: the project in which it is given. */
  project?: string;
}

/** Why a recall answered as it did. */
export interface Explanation {
  /** The signals from which the path was chosen, and the reasons in words. */
  gate: GateSignals & { reasons: string[] };
  /** Every lesson that was found, the most salient first. */
  candidates: {
    id: string;
    title: string;
    fits: FitScores;
    parts: SalienceParts;
    salience: number;
    /** Set when the agents of a swarm agree on it, or reject it. That has raised or lowered its salience. */
    swarm?: SwarmVerdict;
    /** Absent when it was not active. */
    place?: ConsensusPosition;
    /** Why it was not shown. Absent when it was. */
    dropped?: string;
  }[];
  /** The lessons that fit, but may not be given. */
  unavailable: UnavailableLesson[];
}

/** Which lessons a conversation was shown, and which were withheld from it. */
export interface HoldoutArms {
  conversation: string;
  given: Pick<Exposure, "lesson" | "withheld">[];
}

/** Recall's state for a run in progress. It is plain JSON, and stays small. */
export interface RunRecallState {
  id: string;
  /** How many steps the run has taken. */
  steps: number;
  /** The lessons that it was given, withheld ones included. */
  shown: { lesson: string; step: number; moment: Moment }[];
  /** The latest errors that it met, each with the number of steps taken by then. */
  errors: { signature: string; step: number }[];
  /** Set when the run takes part in the holdout. */
  arms?: HoldoutArms;
}
