// Gemini CLI and Cursor name a conversation's folder only by a hash or a slug of its path.
import { readFileSync, statSync } from "node:fs";
import { ancestry } from "../../analysis/text/paths.ts";

const ABSOLUTE_PATH = /(?<![\w./\\:-])(?:[A-Za-z]:[\\/]|\/)[^\s"'`<>|;,()[\]]{1,300}/g;
const WHOLE_PATH = /^(?:[A-Za-z]:[\\/]|\/)[^\n]{1,300}$/;
/** A conversation that has shown this many folders, and not its own, will not. */
const MAX_CANDIDATES = 5000;
const MAX_DEPTH = 10;
const MAX_SEARCHED_LENGTH = 4000;
const MAX_MARKER_BYTES = 1_000_000;

function* pathsIn(value: unknown, depth: number): Generator<string> {
  if (typeof value === "string") {
    // Only a path that stands alone can be told to hold spaces.
    if (WHOLE_PATH.test(value)) yield value;
    yield* value.slice(0, MAX_SEARCHED_LENGTH).match(ABSOLUTE_PATH) ?? [];
  } else if (typeof value === "object" && value !== null && depth < MAX_DEPTH)
    for (const inner of Object.values(value)) yield* pathsIn(inner, depth + 1);
}

/** The first folder that `fits`, among the absolute paths in `records` and the folders above them. */
export function findMentionedFolder(records: unknown, fits: (folder: string) => boolean): string | undefined {
  const tried = new Set<string>();
  for (const path of pathsIn(records, 0)) {
    for (const folder of ancestry(path).reverse()) {
      if (tried.has(folder)) continue;
      if (fits(folder)) return folder;
      if (tried.add(folder).size >= MAX_CANDIDATES) return undefined;
    }
  }
  return undefined;
}

/** The text of a small file that an agent keeps beside its history. It is "" when that cannot be read. */
export function readMarkerFile(path: string): string {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= MAX_MARKER_BYTES ? readFileSync(path, "utf8").trim() : "";
  } catch {
    // Most versions write none, and the folder is then found in other ways.
    return "";
  }
}
