import type { RecordedRun } from "../model/run.ts";

/** What comes of reading a file: its runs, one at a time, and word of what could not be read. */
export type Reading =
  | { type: "run"; run: RecordedRun }
  /** Part of the file was left out, and the rest was read. */
  | { type: "warning"; reason: string }
  /** The file gave no run. */
  | { type: "skipped"; reason: string };
