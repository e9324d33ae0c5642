import { join } from "node:path";
import type { RecordedRun } from "../../src/model/run.ts";
import { readRuns } from "../../src/transcripts/read.ts";
import { scratch } from "../support/scratch.ts";

export function lines(...records: unknown[]): string {
  return records
    .flat()
    .map((record) => `${JSON.stringify(record)}\n`)
    .join("");
}

export function fileOf(content: string | Uint8Array): string {
  return join(scratch({ file: content }), "file");
}

export async function readPath(path: string) {
  const found = { runs: [] as RecordedRun[], warnings: [] as string[], skipped: [] as string[] };
  for await (const reading of readRuns(path)) {
    if (reading.type === "run") found.runs.push(reading.run);
    else found[reading.type === "warning" ? "warnings" : "skipped"].push(reading.reason);
  }
  return found;
}

export function read(content: string | Uint8Array) {
  return readPath(fileOf(content));
}

export async function runsOf(...records: unknown[]): Promise<RecordedRun[]> {
  return (await read(lines(...records))).runs;
}

/** What others than the run's own agent said, as `kind: text`. */
export const saidIn = (runs: RecordedRun[]): string[] =>
  runs
    .flatMap(({ messages = [] }) => messages)
    .filter(({ kind }) => kind !== "reply")
    .map(({ kind, text, takenBack }) => `${takenBack ? "(taken back) " : ""}${kind}: ${text}`.trim());
