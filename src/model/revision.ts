import type { Advice, Evidence, Source } from "./lesson.ts";

/** A version of a lesson that a person, an agent or a model wrote. */
export interface Revision {
  advice: Advice;
  /** Whether the lesson began as a mined one, which is then its first version. */
  amendsMined?: boolean;
  source: Source;
  /** What changed, and why. */
  changes?: string;
  /** A revision that cites runs is erased once all of them are forgotten. */
  evidence?: Evidence[];
  contradicts?: string[];
  /** Whether the lesson waits for a person to accept it. */
  proposed?: boolean;
}

/** What a person decided about a lesson. */
export type Review =
  | { action: "accept" | "restore" | "pin" | "unpin" | "share" | "unshare" }
  | { action: "reject" | "retire"; reason?: string }
  | { action: "supersede"; by: string }
  | { action: "rollback"; version: number };
