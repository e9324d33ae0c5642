import type { Advice, Evidence, Source } from "./lesson.ts";

/** What a person, an agent or a model wrote about a lesson. */
export interface Revision {
  /** A new version. Without it, the revision only adds evidence. */
  advice?: Advice;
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
