import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { tryParseJson } from "../../analysis/text/json.ts";
import { ancestry } from "../../analysis/text/paths.ts";
import { asFields, asString } from "../builder/fields.ts";
import { findMentionedFolder, readMarkerFile } from "../builder/hidden-folder.ts";

/** Cursor turns all but letters and digits into hyphens. Its versions differ on case, and on hyphens in a row. */
const slugOf = (path: string) => (path.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-");

/** The folder in Cursor's `projects` that holds a transcript, unless the file was copied elsewhere. */
export function storeOf(transcript: string): string | undefined {
  const folders = ancestry(resolve(transcript)).slice(1, 4);
  const transcripts = folders.find((folder) => basename(folder) === "agent-transcripts");
  return transcripts && dirname(transcripts);
}

export const trustMarkerOf = (store: string) => join(store, ".workspace-trusted");

function listNames(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // A file, or a folder that may not be listed, is not on the way.
    return [];
  }
}

/** The folders below `parent` whose path from there has this slug. */
function* findOnDisk(parent: string, slug: string): Generator<string> {
  for (const name of listNames(parent)) {
    const [path, start] = [join(parent, name), slugOf(name)];
    if (start === slug && existsSync(`${path}/`)) yield path;
    else if (start && slug.startsWith(`${start}-`)) yield* findOnDisk(path, slug.slice(start.length + 1));
  }
}

/**
 * The workspace that `store`, a folder in Cursor's `projects`, is named after. If nothing shows it, or several folders
 * have that name, `store` stands in, so that the runs join no other project.
 */
export function findCursorFolder(store: string, records: unknown): string {
  const trusted = asFields(tryParseJson(readMarkerFile(trustMarkerOf(store))));
  const slug = slugOf(basename(store));
  const known =
    asString(trusted.workspacePath) ?? findMentionedFolder(records, (folder) => slugOf(folder) === slug);
  if (known) return known;
  const [only, other] =
    process.platform === "win32" ? findOnDisk(`${slug[0]}:\\`, slug.slice(2)) : findOnDisk("/", slug);
  return only && !other ? only : store;
}
