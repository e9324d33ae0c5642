import type { Exposure } from "./exposure.ts";
import type { Json } from "./json.ts";
import type { Evidence } from "./lesson.ts";
import type { Ownership } from "./owner.ts";
import type { Review, Revision, Vote } from "./revision.ts";
import type { Run, Step } from "./run.ts";
import type { Verdict } from "./verdict.ts";

/** Where a text lies in a run, such as `["reaction"]` or `["steps", STEP, "input", "prompt"]`. */
export type TextPath = string[];

/** A run's metadata and some of its steps. A run that grows adds a part with only what is new. */
export interface RunPart {
  /** Absent when the part only adds steps. */
  head?: Omit<Run, "steps">;
  /** The index of the first of `steps`. */
  from: number;
  steps: Step[];
  /** Whether stored steps after these are dropped. */
  truncates?: boolean;
  /** Whether peers are sent it at once, without waiting for a batch to fill. */
  urgent?: boolean;
  /** Who recorded it, in a database that several people open with no token. */
  user?: string;
  /** Copies of a forgotten run's text, which are erased from every part of this run, past and future. */
  erased?: TextPath[];
}

/** How a folder or a remote was seen to be part of a project. */
export interface Sighting {
  /**
   * `disk`: the folder was there. `plain`: it was there, in no repository. `transcript`: a run showed it.
   * `worktree`: it is a worktree of that folder. `layout`: its path suggests that it is. `move`: the remote was renamed.
   * `refiled`: a run that was stored in that project no longer shows it.
   */
  by: "disk" | "plain" | "transcript" | "worktree" | "layout" | "move" | "refiled";
  /** A digest of the branch that it was on, and how many telling words that has. */
  branch?: [digest: string, words: number];
  /** Tells the clone from a later one in the same folder. */
  clone?: string;
}

/** What was decided about a project. A folder is remembered as a project that is merged into its repository. */
export type ProjectChange = { into: string; remembered?: boolean; seen?: Sighting } | { excluded: boolean };

/** The payload of each kind of fact. */
export interface FactPayloads {
  run: RunPart;
  /** One with `undoes` judges nothing: it cancels the verdict with that id. */
  verdict: Verdict & { undoes?: string };
  exposure: Exposure[];
  revision: Revision;
  evidence: Evidence[];
  /** `alongWith` lists the other facts of the same decision. */
  review: Review & Ownership & { alongWith?: [subject: Subject, id: string][] };
  feedback: Vote;
  project: ProjectChange;
  /**
   * A value kept under a key. The newest replaces the others, and one with no value deletes them. With `purges`,
   * each bank also removes their bytes from its file.
   */
  entry: { value?: Json; purges?: boolean };
  /**
   * A tombstone: it erases every payload about its subject, and refuses any that comes later. A run's `marks` are
   * digests that recognise it in a fork of its conversation. Its `edits` are the ids of its author's versions of
   * mined lessons, which go with it when its whole project is forgotten.
   */
  forget: { marks?: string[]; edits?: string[] };
}

export type FactKind = keyof FactPayloads;

/** What a fact is about. An entry's name is its collection, a slash, and its key. */
export type SubjectType = "run" | "lesson" | "project" | "entry";
export type Subject = `${SubjectType}:${string}`;

/** The part of a fact that never changes. Merging two banks is a union of these. */
export interface FactEnvelope {
  id: string;
  subject: Subject;
  /** The project that the fact belongs to, so that a user can choose which ones leave the machine. */
  project?: string;
  /** Who contributed it to a shared bank: the name of a token or a peer. Absent for the bank's own user. */
  contributor?: string;
  /** The bank that wrote it first. `seq` is its position among that bank's facts. */
  origin: string;
  seq: number;
  /** A logical clock: larger than that of every fact which its origin held, and never less than `at`. */
  clock: number;
  at: number;
}

/** Something that happened. An erased fact has no payload. */
export type Fact<K extends FactKind = FactKind> = {
  [Kind in K]: FactEnvelope & { kind: Kind; payload?: FactPayloads[Kind] };
}[K];

/** A fact before the store has given it an origin, a sequence number and a clock. */
export type FactDraft = {
  [Kind in FactKind]: Pick<FactEnvelope, "id" | "subject" | "project" | "contributor"> & {
    kind: Kind;
    payload: FactPayloads[Kind];
  };
}[FactKind];

/** A fact whose payload has not been erased. */
export type IntactFact<K extends FactKind> = FactEnvelope & { kind: K; payload: FactPayloads[K] };
