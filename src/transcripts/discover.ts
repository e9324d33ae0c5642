import { closeSync, existsSync, openSync, readdirSync, readSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { compareText } from "../analysis/text/format.ts";
import { globMatcher } from "../analysis/text/glob.ts";
import { tryParseJson } from "../analysis/text/json.ts";
import type { Environment } from "../settings/folders.ts";
import { AGENTS } from "./agents/index.ts";
import { asString } from "./builder/fields.ts";
import { describeReadError } from "./io/bytes.ts";

export interface FileListing {
  files: string[];
  skipped: { path: string; reason: string }[];
}

const RUN_FILE = /\.(?:json|jsonl|ndjson|traj|otlp|binpb)(?:\.gz|\.zstd?)?$/i;
/** OpenCode's databases, and Cursor's older transcripts. */
const OTHER_RUN_FILE = /[/\\](?:opencode[\w-]{0,40}\.db|agent-transcripts[/\\].{1,200}\.txt)$/;
/** JSON that sits beside runs: settings, indexes, macOS's resource forks, and Claude Code's own summaries. */
const OTHER_JSON =
  /^(?:\._|agent-acompact-|(?:package(?:-lock)?|tsconfig|sessions-index|settings(?:\.local)?|outcomes)\.json)|\.meta\.json$/;
const OTHER_FOLDERS = new Set([".git", "node_modules", ".venv", "__pycache__", "__MACOSX", "tool-results"]);

/**
 * Lists the files to read under `paths`, each once. A file that is named is always listed; in a folder, only
 * files that may hold runs are. A folder's files come before its subfolders, so a conversation precedes its
 * subagents.
 */
export function listRunFiles(paths: string[]): FileListing {
  const listing: FileListing = { files: [], skipped: [] };
  const visited = new Set<string>();

  function visit(path: string, isNamed: boolean): void {
    try {
      const stats = statSync(path);
      if (!stats.isFile() && !stats.isDirectory()) {
        // A pipe, such as the shell's <(…), is read when asked for. In a folder it could block for ever.
        if (isNamed) listing.files.push(path);
        return;
      }
      const real = realpathSync.native(path);
      if (visited.has(real)) return;
      visited.add(real);
      if (stats.isFile()) listing.files.push(path);
      else for (const child of listChildren(path)) visit(child, false);
    } catch (error) {
      listing.skipped.push({ path, reason: describeReadError(error) });
    }
  }

  for (const path of new Set(paths)) {
    if (path === "-") listing.files.push(path);
    else visit(path, true);
  }
  return listing;
}

function listChildren(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => compareText(a.name, b.name));
  const files: string[] = [];
  const folders: string[] = [];
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const isFolder =
      entry.isDirectory() ||
      (entry.isSymbolicLink() && existsSync(`${path}/`) && statSync(path).isDirectory());
    if (isFolder && !OTHER_FOLDERS.has(entry.name)) folders.push(path);
    else if (
      !isFolder &&
      (RUN_FILE.test(entry.name) || OTHER_RUN_FILE.test(resolve(path))) &&
      !OTHER_JSON.test(entry.name)
    )
      files.push(path);
  }
  return [...files, ...folders];
}

/** The paths below `folder` that fit a pattern's segments. One that cannot be listed is kept, and so is reported. */
function expandPattern(folder: string, [segment, ...rest]: string[]): string[] {
  if (segment === undefined) return [folder];
  const fits = globMatcher(segment);
  try {
    return readdirSync(folder)
      .filter((name) => fits(name) && !name.startsWith("._"))
      .sort(compareText)
      .flatMap((name) => expandPattern(join(folder, name), rest));
  } catch {
    return existsSync(`${folder}/`) ? [folder] : [];
  }
}

/** Each folder in which one of this user's coding agents has conversations, with their files or folders. */
function findHistories(env: Environment): { folder: string; paths: string[] }[] {
  return Object.values(AGENTS).flatMap(({ history, userFolder }) =>
    (history?.folders(userFolder(env), env) ?? []).filter(existsSync).flatMap((folder) => {
      const patterns = statSync(folder).isDirectory() ? history?.patterns : undefined;
      const paths = patterns?.flatMap((pattern) => expandPattern(folder, pattern.split("/"))) ?? [folder];
      return paths.length > 0 ? { folder, paths } : [];
    }),
  );
}

/** The folders to name to the user. */
export const historyFolders = (env: Environment): string[] => findHistories(env).map(({ folder }) => folder);

/** What `learn` reads when it is given no path. */
export const historyPaths = (env: Environment): string[] => findHistories(env).flatMap(({ paths }) => paths);

/** Most transcripts name their working folder in their first few records. */
const MAX_HEAD_BYTES = 65_536;

function readStatedFolder(path: string, head: Buffer): string | undefined {
  const file = openSync(path, "r");
  try {
    const text = head.toString("utf8", 0, readSync(file, head));
    // A database's first pages are no guide to the conversations in it.
    const stated = text.startsWith("{") ? /"cwd": ?("[^"]{1,1000}")/.exec(text)?.[1] : undefined;
    return asString(tryParseJson(stated ?? ""));
  } finally {
    closeSync(file);
  }
}

/** The folders in which the conversations of this user's agents began. */
export async function listWorkingFolders(env: Environment): Promise<string[]> {
  const head = Buffer.alloc(MAX_HEAD_BYTES);
  const folders = new Set<string>();
  for (const path of listRunFiles(historyPaths(env)).files) {
    const stated = readStatedFolder(path, head);
    if (stated) folders.add(stated);
    else
      for await (const result of (await import("./read.ts")).readRuns(path))
        if (result.type === "run" && result.run.context?.cwd) folders.add(result.run.context.cwd);
  }
  return [...folders];
}
