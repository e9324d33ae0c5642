import type { Warning } from "./warning.ts";

/** The point in a run at which guidance was asked for. */
export type Moment = "brief" | "task" | "call" | "error";

/** The record that a lesson was shown to a run, or withheld from it. */
export interface Exposure {
  /** The recall that it was part of. */
  guidance: string;
  lesson: string;
  version: number;
  moment: Moment;
  /** How many steps the run had taken. */
  step: number;
  /** The id of the call that was about to run or had just failed, where `step` is not certain. */
  call?: string;
  /** Set when it was shown before a call. */
  warning?: Warning;
  /** The chance that it would be withheld: 0 when it took no part in the holdout. */
  holdout: number;
  withheld: boolean;
  at: number;
}
