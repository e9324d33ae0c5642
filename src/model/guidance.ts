import type { Json } from "./json.ts";
import type { Lesson } from "./lesson.ts";

/** What recall is asked about: a task, an error, or a call that is about to be made. */
export interface Question {
  task?: string;
  error?: string;
  tool?: string;
  /** The call's command line or arguments. */
  command?: Json;
  /** Default: the bank's project. */
  project?: string;
}

/** What one recall returns: a few lessons, or nothing. */
export interface Guidance {
  id: string;
  /** What an agent is shown. Empty when there are no lessons. */
  text: string;
  lessons: Lesson[];
  path: "none" | "direct" | "consensus";
  /** From 0 to 1. */
  confidence: number;
}
