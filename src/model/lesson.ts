import type { Check, CheckDecision } from "./check.ts";
import type { Fix } from "./fix.ts";
import type { Ownership } from "./owner.ts";
import type { Pattern, PatternExperience } from "./pattern.ts";
import type { Routine } from "./routine.ts";
import type { StatePattern } from "./state.ts";
import type { DecisionTree } from "./tree.ts";

export const KINDS = ["rule", "fix", "guardrail", "strategy", "routine", "pattern", "decision"] as const;
/**
 * What a lesson is: a `rule` that the user wants every agent to keep, a `fix` for an error, a `guardrail` against a
 * mistake, a `strategy` for a kind of task, a `routine` that keeps working, a curated `pattern`, or a `decision`
 * between options.
 */
export type Kind = (typeof KINDS)[number];

/** Only `active` lessons are recalled. */
export const STATUSES = ["active", "proposed", "superseded", "retired", "rejected"] as const;
/** Whether a lesson is recalled. A `proposed` one waits for a person to accept it. */
export type Status = (typeof STATUSES)[number];

export const STAGES = ["discovery", "validation", "generalization", "standard"] as const;
/**
 * How well a lesson is established: `validation` after 3 tasks, `generalization` after 5 contexts, and
 * `standard` once the runs to which it applies mostly follow it.
 */
export type Stage = (typeof STAGES)[number];

/** Who wrote a lesson's text. */
export const SOURCES = ["mined", "person", "agent", "llm", "git", "import"] as const;
export type Source = (typeof SOURCES)[number];

/** A link from a lesson to the steps, commit or person that supports or contradicts it. */
export interface Evidence {
  stance: "supports" | "contradicts";
  /** The run's id. */
  run?: string;
  /** Indexes into the run's steps, from 0. */
  steps?: number[];
  /** For what a person said: the index into the run's messages, from 0. */
  message?: number;
  /** When that was first said. */
  at?: number;
  /** The commit's hash. */
  commit?: string;
  person?: string;
  /** Where a commit or a person met it, such as a part of a repository. Distinct ones count as contexts. */
  context?: string;
}

/**
 * Statistics that another tool reported for an imported lesson. They are shown, but never counted as
 * evidence.
 */
export interface ClaimedRecord {
  successRate?: number;
  uses?: number;
  /** When its error was last seen, as the source wrote it. */
  lastSeen?: string;
  confidence?: number;
  versions?: { version: string; successRate?: number; meanDurationMs?: number; changes?: string }[];
}

/** What a lesson says. Each version has one. */
export interface Advice {
  /** A path such as `fix/shop/vitest-not-found`. */
  key: string;
  kind: Kind;
  /** The advice in one line. */
  title: string;
  /** When it applies. */
  when: string;
  /** What to do. */
  content: string;
  /** The cases in which it does not hold. */
  exceptions?: string[];
  /** One short real example. */
  example?: string;
  /** Null when the lesson holds in every project. */
  project: string | null;
  /** The errors that it was written for, as they were given. Each has a trigger. */
  error?: string[];
  /** When it is due, as exact lookup keys: for errors, calls, edits and kinds of request. */
  triggers?: string[];
  /** Excerpts of the tasks that taught it, which a new task is also matched against. */
  tasks?: string[];
  tags?: string[];
  /** For a rule, what tells whether it is being kept. */
  check?: Check;
  /** The error and the change, for a lesson that was mined from an error. */
  fix?: Fix;
  /** The calls of a routine, and when they are due. */
  routine?: Routine;
  /** The sections of a curated pattern. */
  pattern?: Pattern;
  /** The tree that `bank.decide` walks. */
  tree?: DecisionTree;
  /** The numeric state that `bank.nearest` searches by. */
  statePattern?: StatePattern;
  claimed?: ClaimedRecord;
}

/** How much evidence a lesson has. Attempts at one task count once. */
export interface Support {
  /** Tasks in which it held. For a rule, the number of times that it was said. */
  tasks: number;
  /** Tasks in which it was tried and did not. */
  against: number;
  /** Distinct contexts (projects, branches, conversations) in which it held. */
  contexts: number;
  /** When it last held, if the runs have times. */
  lastSeenAt?: number;
}

/** A lesson as a distiller proposes it. */
export interface Candidate extends Advice, Ownership {
  /** A digest of its scope, signature and change, so that edits and exposures survive a rebuild. */
  id: string;
  /** The ids that it had before, or would have had on less evidence. What people decided under them still holds. */
  formerIds?: string[];
  /** Set when the evidence itself keeps it from being active. A person's decision overrides it. */
  inactive?: { status: "proposed" | "retired"; reason: string };
  /** For a rule, the run that holds its words. */
  quotedRun?: string;
  /** From 0 to 1. */
  confidence: number;
  support: Support;
  evidence: Evidence[];
  /** The lesson that newer evidence favours over this one. */
  supersededBy?: string;
  /** Lessons whose advice is opposed to this one's. */
  contradicts?: string[];
}

/** How the runs that were shown a lesson went. */
export interface Usage {
  /** Runs that were shown it. */
  uses: number;
  /** Those that succeeded, each weighted by its judge's reliability. */
  successes: number;
  /** Those that failed, weighted in the same way. */
  failures: number;
  /** Runs in which it applied. */
  applied: number;
  /** Those of `applied` that did as it says. */
  followed: number;
  /** Votes given as feedback. */
  helpful: number;
  unhelpful: number;
  meanDurationMs?: number;
  lastUsedAt?: number;
}

export type LessonFlag = "faded" | "contradicted" | "outdated";

/** A lesson's stage and support in the published library that it was imported from. */
export interface InheritedRecord {
  stage: Stage;
  tasks: number;
}

/** One reusable piece of experience. */
export interface Lesson extends Candidate {
  /** Who wrote the version in use. */
  source: Source;
  /** In a shared bank, who wrote it or contributed the runs that it cites. */
  contributors?: string[];
  stage: Stage;
  status: Status;
  /** For a rule, the further triggers that follow from its words. */
  derivedTriggers?: string[];
  /** Why it is not active. */
  statusReason?: string;
  /** The version in use, from 1. */
  version: number;
  /** A newer version that waits for a person to accept it. */
  pendingVersion?: number;
  /** A pinned lesson does not fade, and evidence does not change its version. */
  pinned: boolean;
  /** Who has switched its check on or off for themselves. */
  checkDecisions?: CheckDecision[];
  /** When someone last wrote, accepted or restored it, or voted it helpful. */
  writtenAt?: number;
  /** When a person last accepted or restored it. Only runs since then can retire it. */
  approvedAt?: number;
  /** Computed when the lesson is listed or fetched, because they depend on the time and the working folder. */
  flags?: LessonFlag[];
  inherited?: InheritedRecord;
  /** For a pattern, a tree or a trajectory: the names of the subjects on which any task recalls it. */
  domains?: string[];
  /** For a pattern that has been used. */
  experience?: PatternExperience;
  usage: Usage;
}
