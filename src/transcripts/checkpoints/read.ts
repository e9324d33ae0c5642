import { basename } from "node:path";
import type { Environment } from "../../settings/folders.ts";
import type { ReadResult } from "../builder/format.ts";
import { type JsonRecord, parseJsonRecords, readJsonRecords } from "../io/json-records.ts";
import { readTranscriptRecords } from "../read.ts";
import { readBlob } from "./branch.ts";
import type { CheckpointCopy } from "./layout.ts";

/** A conversation to read, and where its runs belong. */
export interface PlacedCopy extends CheckpointCopy {
  /** The repository, or else the folder, that keeps it. */
  keptIn: string;
  project: string;
}

/** Once all is read, `onEnd` gets its files on disk. Like any file, a bad one yields a reason and never throws. */
export async function* readCheckpointRuns(
  { parts, session, writtenAt, subagent, keptIn, project }: PlacedCopy,
  env: Environment,
  onEnd: (files: string[]) => void,
): AsyncGenerator<ReadResult> {
  // A part holds whole lines or, of a transcript that is one document, a document with some of its messages.
  async function* records(): AsyncGenerator<JsonRecord> {
    for (const { path, blob } of parts)
      yield* blob ? parseJsonRecords(readBlob({ folder: keptIn, env }, blob)) : readJsonRecords(path);
    onEnd(parts.flatMap(({ path, blob }) => (blob ? [] : path)));
  }
  // Some agents give a conversation's id only in the name of its file.
  const name = `${basename(subagent ?? session ?? "full")}.jsonl`;
  for await (const result of readTranscriptRecords(name, records())) {
    if (result.type === "run") {
      const { run } = result;
      run.project = project;
      run.startedAt ??= writtenAt;
      run.context = { ...run.context, ...(subagent && { subagent: true }), checkpointsOf: keptIn };
    }
    yield result;
  }
}
