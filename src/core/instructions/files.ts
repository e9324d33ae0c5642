// Finds the files that a coding agent loads as instructions, as that agent does.
import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { proseLines } from "../../analysis/text/markdown-sentences.ts";
import { type Environment, homeFolder } from "../../settings/folders.ts";
import { findRepository, foldersDownTo } from "../../settings/repository.ts";
import type { AgentDescriptor } from "../../transcripts/agents/descriptor.ts";

export interface InstructionFile {
  /** With links resolved. */
  path: string;
  text: string;
  changedAt: number;
}

/** Agents themselves stop reading such a file long before this. */
const MAX_FILE_BYTES = 512 * 1024;
/** Bounds a hook's time. */
const MAX_FILES = 100;
/** Claude Code's own limit. */
const MAX_IMPORT_DEPTH = 5;
const MAX_FOLDER_DEPTH = 4;

/** A path that is missing, forbidden or a loop of links holds no instructions, for the agent either. */
function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Error && "code" in error) return undefined;
    throw error;
  }
}

export const resolveLinks = (path: string): string | undefined => unlessUnreadable(() => realpathSync(path));
export const isWithin = (folder: string, path: string): boolean => path.startsWith(join(folder, sep));

function readFile(path: string): InstructionFile | undefined {
  return unlessUnreadable(() => {
    const file = statSync(path);
    if (!file.isFile() || file.size > MAX_FILE_BYTES) return undefined;
    const bytes = readFileSync(path);
    const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8");
    return { path, text: text.replace(/^\ufeff/, ""), changedAt: file.mtimeMs };
  });
}

function listRuleFiles(folder: string, depth = 0): string[] {
  const names = depth < MAX_FOLDER_DEPTH ? unlessUnreadable(() => readdirSync(folder)) : undefined;
  return (names ?? [])
    .sort()
    .slice(0, MAX_FILES)
    .flatMap((name) =>
      /\.mdc?$/.test(name) ? join(folder, name) : listRuleFiles(join(folder, name), depth + 1),
    );
}

/** A rule file may be loaded only for some paths, or only when the agent asks for it. */
function isAlwaysLoaded({ path, text }: InstructionFile): boolean {
  const front = text.startsWith("---") ? text.slice(0, Math.max(0, text.indexOf("\n---"))) : "";
  return path.endsWith(".mdc") ? /^alwaysApply: {0,9}true/m.test(front) : !/^paths:/m.test(front);
}

function listImports({ path, text }: InstructionFile, env: Environment): string[] {
  const words = proseLines(text).flatMap((line) =>
    line.includes("@") ? line.split("`").flatMap((part, at) => (at % 2 === 0 ? part.split(/\s/) : [])) : [],
  );
  return words
    .filter((word) => word.startsWith("@"))
    .map((word) => word.slice(1).replace(/[.,;:)]$/, ""))
    .map((name) =>
      name.startsWith("~/") ? join(homeFolder(env), name.slice(2)) : resolve(dirname(path), name),
    );
}

/**
 * The files that an agent has loaded when it starts in `cwd`. Given `env`, they include the user's own. A repository
 * is someone else's text, so its links and imports are followed only within it and the agent's own folder.
 */
export function readInstructionFiles(
  agent: AgentDescriptor,
  cwd: string,
  env?: Environment,
): InstructionFile[] {
  const start = resolveLinks(cwd) ?? cwd;
  const folders = foldersDownTo(findRepository(start)?.root ?? start, start);
  const userFolder = env && resolveLinks(agent.userFolder(env));
  const files = new Map<string, InstructionFile>();

  const load = (name: string, bounds: string[] | undefined, depth = 0) => {
    const path = resolveLinks(name);
    if (path === undefined || files.has(path) || files.size >= MAX_FILES) return;
    const file = bounds?.some((folder) => isWithin(folder, path)) === false ? undefined : readFile(path);
    if (!file || !isAlwaysLoaded(file)) return;
    files.set(path, file);
    if (agent.importsInstructions && depth < MAX_IMPORT_DEPTH)
      for (const next of listImports(file, env ?? {})) load(next, bounds, depth + 1);
  };
  const loadFolder = (folder: string, names: string[], bounds?: string[]) => {
    const { instructionOverride: override } = agent;
    for (const name of override && resolveLinks(join(folder, override)) ? [override] : names)
      for (const path of name.endsWith("/") ? listRuleFiles(join(folder, name)) : [join(folder, name)])
        load(path, bounds);
  };

  const bounds = [folders[0] ?? cwd, ...(userFolder ? [userFolder] : [])];
  for (const folder of folders) loadFolder(folder, agent.instructionFiles, bounds);
  const { instructionFallback: fallback } = agent;
  if (fallback && files.size === 0) for (const folder of folders) load(join(folder, fallback), bounds);
  if (userFolder) loadFolder(userFolder, agent.userInstructionFiles ?? []);
  return [...files.values()];
}
