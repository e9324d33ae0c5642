// Triggers for an edit. A call's path is usually absolute, and in any worktree, so paths are compared by their ends.

import type { Call } from "../../model/call.ts";
import { filesEditedByHand, projectFiles } from "../calls/edited-files.ts";
import { isProseFile } from "../text/paths.ts";
import { workKey } from "./work.ts";

/**
 * Due before the agent says that it is done. A stop takes no context without being held up, so the lesson is told at
 * an edit, when there is first something to finish.
 */
export const DONE_TRIGGER = "done";

const MAX_SEGMENTS = 3;
const MAX_FILES = 20;
const TEST_FILE = /(?:^|[_.-])(?:tests?|spec|e2e)[_.-]|Tests?\.\w{1,5}$/;
const TEST_FOLDER = /^(?:tests?|__tests__|e2e)$/;

const segmentsOf = (path: string) => path.split(/[/\\]/).filter((segment) => segment && segment !== ".");
const editKey = (pattern: string) => `edit:${pattern}`;

/**
 * The trigger for an edit of a file (`a/b.ts`), of any file in a folder (`a/b/`), or of any with an ending (`*.sql`).
 * A bare name is the file at the top of the repository, and one after `**` is that name in any folder.
 */
export function editTrigger(path: string): string {
  const segments = segmentsOf(path);
  const name = segments.at(-1) ?? "";
  const wildcard = segments.findIndex((segment) => /[*<{]/.test(segment));
  const fixed = wildcard < 0 ? segments : segments.slice(0, wildcard);
  if (fixed.length === 0)
    return editKey(name.includes("*") ? `*${name.slice(name.lastIndexOf("."))}` : `**/${name}`);
  const isFolder = fixed.length < segments.length || /[/\\]$/.test(path);
  return editKey(fixed.slice(-MAX_SEGMENTS).join("/") + (isFolder ? "/" : ""));
}

function keysOfFile(path: string, root: string[]): string[] {
  const all = segmentsOf(path);
  const isInRoot = root.length > 0 && root.every((segment, index) => all[index] === segment);
  const segments = isInRoot ? all.slice(root.length) : all;
  const [name = "", folders] = [segments.at(-1), segments.slice(0, -1)];
  const endings = (some: string[]) =>
    some.slice(-MAX_SEGMENTS).map((_, index) => some.slice(-1 - index).join("/"));
  const isPlaced = isInRoot || !/^(?:[/\\~]|[A-Za-z]:)/.test(path);
  // Outside the root it may be in another worktree, or be a scratch file.
  if (!isInRoot && projectFiles([path]).length === 0) return [];
  const patterns = [
    ...endings(segments).slice(isPlaced && folders.length > 0 ? 1 : 0),
    `**/${name}`,
    ...(name.includes(".") ? [`*${name.slice(name.lastIndexOf("."))}`] : []),
    ...folders.flatMap((_, end) => endings(folders.slice(0, end + 1)).map((folder) => `${folder}/`)),
  ];
  const isTest =
    TEST_FILE.test(name) || folders.slice(-MAX_SEGMENTS).some((folder) => TEST_FOLDER.test(folder));
  const ofCode = isTest ? workKey("write-tests") : DONE_TRIGGER;
  // What is due before work is done is about code.
  return [...patterns.map(editKey), ...(isProseFile(name) ? [] : [ofCode])];
}

/** The keys of the files that a call would change. `root` is the folder that the agent works in, if it is known. */
export function editKeysOfCall({ tool, input }: Call, root = ""): string[] {
  const files = filesEditedByHand({ tool, input }).slice(0, MAX_FILES);
  if (files.length === 0) return files;
  return [...new Set(files.flatMap((path) => keysOfFile(path, segmentsOf(root))))];
}
