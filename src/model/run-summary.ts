import type { Verdict } from "./verdict.ts";

/** A run without its steps, as lists show it. */
export interface RunSummary {
  id: string;
  task: string;
  taskId: string;
  project: string;
  agent?: string;
  session?: string;
  branch?: string;
  startedAt?: number;
  /** Who gave it to a shared bank. */
  contributor?: string;
  verdict: Verdict;
  steps: number;
  errors: number;
}
