import type { RecordedRun } from "../../model/run.ts";

/** One result of reading a file: a run, or a report of what could not be read. */
export type ReadResult =
  | { type: "run"; run: RecordedRun }
  /** Part of the file was left out, and the rest was read. */
  | { type: "warning"; reason: string }
  /** The file gave no run. */
  | { type: "skipped"; reason: string };

/** Turns the records of one file into runs. */
export interface RecordReader {
  read(record: Record<string, unknown>): Iterable<ReadResult> | Promise<Iterable<ReadResult>>;
  /** Whether a record that no format recognises belongs to this file, as a new kind of bookkeeping does. */
  accepts?(record: Record<string, unknown>): boolean;
  /** Finishes the runs that were incomplete when the file ended. */
  end?(): Iterable<ReadResult>;
}

/** A file format that holds runs. read.ts gives each JSON record to the first format that recognises it. */
export interface TranscriptFormat {
  /** The reason to report when a file in this format holds no run. */
  emptyReason: string;
  recognises(record: Record<string, unknown>): boolean;
  open(path: string): RecordReader;
  /**
   * The other files and folders on which the runs of a file depend, whether or not they exist. `learn` passes over a
   * file while it and these are unchanged. Without this method, the file is read every time.
   */
  companions?(path: string): string[];
}
