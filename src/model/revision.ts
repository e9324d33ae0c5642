import type { Advice, Evidence, InheritedRecord, Lesson, Source } from "./lesson.ts";
import type { Ownership } from "./owner.ts";

/** A lesson as someone writes it. `title` and `content` are enough. */
export interface LessonDraft extends Partial<Omit<Advice, "title" | "content" | "error">> {
  /** The advice in one line. */
  title: string;
  /** What to do. */
  content: string;
  /** The id of the lesson to add a version to, for when its key may not find it. */
  id?: string;
  /**
   * The version that the draft was copied from. A draft whose text still equals that version changes nothing.
   */
  version?: number;
  /** A digest of its advice as it was published, which tells whether it has been edited since. */
  checksum?: string;
  inherited?: InheritedRecord;
  /** An error's text, or several, on which the lesson is recalled. An edit replaces them, and `[]` leaves none. */
  error?: string | string[];
  /** What changed, and why. */
  changes?: string;
  evidence?: Evidence[];
  /** Ids of lessons whose advice is opposed to this one's. */
  contradicts?: string[];
  /** Whether it waits for a person to accept it. */
  proposed?: boolean;
}

/** A version of a lesson that a person, an agent or a model wrote. */
export interface Revision extends Ownership {
  advice: Advice;
  /** Whether the lesson began as a mined one, which is then its first version. */
  amendsMined?: boolean;
  source: Source;
  /** Its version number in the library that it came from. It is kept unless already taken. */
  version?: number;
  inherited?: InheritedRecord;
  /** True for an edit, as opposed to a file that may be added again. */
  edit?: boolean;
  /** What changed, and why. */
  changes?: string;
  /** A revision that cites runs is erased once all of them are forgotten. */
  evidence?: Evidence[];
  contradicts?: string[];
  /** Whether the lesson waits for a person to accept it. */
  proposed?: boolean;
  /** Set when it was checked against a project's digest. Its `proposed` then overrides that of earlier versions. */
  reflected?: boolean;
  /** The runs whose failures and adaptations this version adds to a pattern. It changes nothing else. */
  reports?: string[];
  /** Why it is proposed. */
  doubt?: string;
  /** What a lesson takes from its runs when a version lacks it, and this one is to be without. */
  cleared?: QuotedField[];
}

export const QUOTED_FIELDS = ["example", "tasks"] as const;
export type QuotedField = (typeof QUOTED_FIELDS)[number];

/** What ties a decision to what its maker saw, and lets them take it back. */
export interface DecisionOptions<Seen = Lesson> {
  /** What was read before deciding. If it has changed since, nothing is written and `conflict` is thrown. */
  seen?: Seen;
  /** A unique name, such as a UUID. A decision is made once under its name, and undone by it. */
  decision?: string;
}

/** What was decided about a lesson: by a person or, with `reflected`, by a model that read the project's digest. */
export type Review = ReviewAction & { reflected?: boolean };

type ReviewAction =
  /**
   * `seen` lists the checksums of the peers' versions that are accepted, because a peer's clock cannot be
   * trusted.
   */
  | { action: "accept"; seen?: string[] }
  /** With `proposed`, the lesson was a mined proposal that nobody had accepted, and is one again. */
  | { action: "restore"; proposed?: boolean }
  | { action: "pin" | "unpin" | "share" | "unshare" }
  /**
   * One person's word on a rule's check, for their own agents. `check` is the checksum of the check that they saw.
   * `user` names them in a database that several people open with no token.
   */
  | { action: "enforce" | "unenforce"; check?: string; user?: string }
  | { action: "reject" | "retire"; reason?: string }
  | { action: "supersede"; by: string }
  | { action: "rollback"; version: number }
  /** Cancels the review, version or evidence with this id, as if it had never been written. */
  | { action: "undo"; fact: string };

/** What a person or an agent says of a lesson after using it. */
export interface Vote {
  helpful: boolean;
  /** Given when the lesson applied to the task: whether the run did as it says. */
  followed?: boolean;
  /** The id of the run that used it. A run has one vote on each lesson: its last. */
  run?: string;
  note?: string;
}
