import type { Exposure } from "../../model/exposure.ts";
import type { Step } from "../../model/run.ts";

/** The conversation that an event belongs to. */
export interface Speaker {
  agent: string;
  session: string;
  /** A subagent shares its parent's session, but has runs and a context of its own. */
  subagent?: string;
  cwd: string;
  /** Set when an option or a variable named the project. */
  project?: string;
  model?: string;
  /** The agent's own record of the conversation. */
  transcript?: string;
}

/** What waits in the queue. Its text is already redacted. */
export type Entry =
  | { kind: "prompt"; text: string }
  | { kind: "step"; step: Step }
  | { kind: "failure"; step: Step; signature: string }
  /** `turnedBack` is a hash of the call that the guard stopped. */
  | { kind: "shown"; exposures: Exposure[]; project: string; turnedBack?: number }
  /** The end of a turn, and of the whole conversation. */
  | { kind: "end" | "close"; answer?: string };

export type Queued = Entry & { speaker: Speaker; at: number };
