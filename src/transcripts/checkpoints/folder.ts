// Finds checkpoints among the files that were listed in a folder, as in a checked-out copy of their branch.
import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { tryParseJson } from "../../analysis/text/json.ts";
import { ancestry } from "../../analysis/text/paths.ts";
import { asFields, type Fields } from "../builder/fields.ts";
import {
  type CheckpointCopy,
  isTranscriptPart,
  listCopies,
  MAX_METADATA_BYTES,
  METADATA_FILE,
} from "./layout.ts";

/** A checkpoint's id is 12 hexadecimal digits or a ULID, and its first two name a folder. */
const SHARDED_ID = /[/\\](?:[0-9a-f]{2}[/\\][0-9a-f]{10}|[0-9A-Z]{2}[/\\][0-9A-Z]{24})$/;

function readMetadata(path: string): Fields {
  try {
    const stats = lstatSync(path);
    if (!stats.isFile() || stats.size > MAX_METADATA_BYTES) return {};
    return asFields(tryParseJson(readFileSync(path, "utf8")));
  } catch {
    // Without it, each copy of the conversation is read.
    return {};
  }
}

/** The checkpoint that a metadata file or a transcript is the sign of, if any. */
function checkpointShownBy(path: string): string | undefined {
  if (basename(path) !== METADATA_FILE && !isTranscriptPart(path)) return undefined;
  const folder = dirname(path);
  const sharded = ancestry(folder)
    .slice(0, 3)
    .find((one) => SHARDED_ID.test(one));
  if (sharded) return sharded;
  const { checkpoint_id, session_id } = readMetadata(join(folder, METADATA_FILE));
  if (typeof checkpoint_id !== "string" || typeof session_id !== "string") return undefined;
  return /^\d{1,4}$/.test(basename(folder)) ? dirname(folder) : folder;
}

/** Links are not followed: on a branch, one could lead to any of the user's files. */
function listParts(folder: string): { path: string; size: number }[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return listParts(path);
    return entry.isFile() && isTranscriptPart(path) ? [{ path, size: lstatSync(path).size }] : [];
  });
}

/** The folder of each checkpoint that holds any of `files`, with the top of the copy of the branch that it is in. */
export function findCheckpointFolders(files: string[]): Map<string, string> {
  const folders = [...new Set(files.flatMap((path) => checkpointShownBy(resolve(path)) ?? []))];
  return new Map(
    folders.map((folder) => [folder, SHARDED_ID.test(folder) ? dirname(dirname(folder)) : folder]),
  );
}

export const listFolderCopies = (checkpoint: string): CheckpointCopy[] =>
  lstatSync(checkpoint).isDirectory() ? listCopies(listParts(checkpoint), readMetadata) : [];
