import type { Exposure } from "./exposure.ts";
import type { Failure } from "./failure.ts";
import type { Run } from "./run.ts";
import type { Verdict } from "./verdict.ts";

/** A run with all that the bank knows of it. */
export interface JudgedRun {
  run: Run;
  /** For each step, the error that it met. */
  failures: (Failure | undefined)[];
  verdict: Verdict;
  exposures: Exposure[];
  /** Set when recall was consulted as the run went on, even if it had nothing to say. */
  guided?: true;
}
