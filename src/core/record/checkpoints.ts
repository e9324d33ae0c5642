// Which of a team's checkpoints `learn` reads, and the project that they belong to. Whoever can push to their branch
// can write anything in them, so nothing in a transcript decides its project, and a clone's are not read unasked.
import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { quoteShellWord } from "../../analysis/calls/shell-call.ts";
import { digest } from "../../analysis/text/digest.ts";
import { ancestry } from "../../analysis/text/paths.ts";
import { projectFromRemote } from "../../analysis/text/project-name.ts";
import { BankError } from "../../model/error.ts";
import { findRepository } from "../../settings/repository.ts";
import {
  type CheckpointRef,
  listBranchCopies,
  listCheckpointRefs,
  readOrigin,
} from "../../transcripts/checkpoints/branch.ts";
import { findCheckpointFolders, listFolderCopies } from "../../transcripts/checkpoints/folder.ts";
import {
  CHECKPOINTS_BRANCH,
  type CheckpointCopy,
  chooseFullest,
} from "../../transcripts/checkpoints/layout.ts";
import type { PlacedCopy } from "../../transcripts/checkpoints/read.ts";
import type { FileListing } from "../../transcripts/discover.ts";
import { describeReadError } from "../../transcripts/io/bytes.ts";
import type { Context } from "../context.ts";
import { followMerges } from "../projects.ts";
import { inspectExistingFolder } from "./inspect-folder.ts";

/** The project into which each repository's checkpoints were last learned. */
const CHECKPOINT_PROJECTS = "checkpoint-projects";

/** A repository, or a folder outside any, that keeps checkpoints. */
export interface CheckpointSource {
  path: string;
  project: string;
  conversations: number;
}

export interface CheckpointListing extends FileListing {
  /** The conversations among `files`, by path. */
  checkpoints: Map<string, PlacedCopy>;
  sources: CheckpointSource[];
}

const hasWorkingTree = (folder: string) => existsSync(join(folder, ".git"));
const isBare = (folder: string) =>
  ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));

/** The main folder of the repository that holds a folder. */
function mainFolderOf(folder: string): string | undefined {
  const { main, root } = findRepository(folder) ?? {};
  return main && hasWorkingTree(main) ? main : root;
}

/** Another clone may later be in the same folder. */
const keyOf = (folder: string) => digest(folder, findRepository(folder)?.project ?? "");

async function readLearnedProject({ namespace }: Context, folder: string): Promise<string | undefined> {
  const key = keyOf(folder);
  return (await namespace.records<string>(CHECKPOINT_PROJECTS, [key])).get(key);
}

async function findProject(context: Context, folder: string): Promise<string> {
  const { env, namespace } = context;
  const learned = await readLearnedProject(context, folder);
  if (learned !== undefined) return learned;
  const own = isBare(folder)
    ? projectFromRemote(readOrigin({ folder, env })) || folder
    : (findRepository(folder)?.project ?? folder);
  const named = inspectExistingFolder(env, folder).project ?? own;
  if (named === own) return own;
  // A stranger's settings file could name any of the user's projects.
  const { project } = await followMerges(namespace, named);
  const isTaken = (await namespace.runs({ project, limit: 1 })).length > 0;
  if (!isTaken || (await followMerges(namespace, folder)).project === project) return named;
  throw new BankError(
    "conflict",
    `its settings name the project "${named}", which has runs from elsewhere; if it is that project, say so with --project`,
  );
}

type Copies = Map<string, CheckpointCopy[]>;

function addCopies(found: Copies, keptIn: string, copies: CheckpointCopy[]): void {
  if (copies.length > 0) found.set(keptIn, (found.get(keptIn) ?? []).concat(copies));
}

const faultIn = (folder: string, error: unknown) => ({
  path: `${folder}#${CHECKPOINTS_BRANCH}`,
  reason: describeReadError(error),
});

/** The refs of the working repository's branch, if the user has that branch or has named the repository before. */
async function listTrustedRefs(context: Context, folder: string): Promise<CheckpointRef[]> {
  let refs: CheckpointRef[];
  try {
    refs = listCheckpointRefs({ folder, env: context.env });
  } catch {
    // The repository was not asked for, and nothing says that it has the branch.
    return [];
  }
  const [first] = refs;
  if (!first || refs.some(({ isLocal }) => isLocal) || (await readLearnedProject(context, folder)))
    return refs;
  const path = folder === context.cwd ? "." : quoteShellWord(folder);
  context.warn(
    `This repository keeps its team's conversations on ${first.name}. If you trust those who can push to it, run \`reasoningbank learn ${path}\`.`,
  );
  return [];
}

/** Lists the branch of each repository among `paths`, or of the working one. Returns the paths that have none. */
async function listBranches(
  context: Context,
  paths: string[],
  found: Copies,
  skipped: FileListing["skipped"],
) {
  const others = new Set(paths);
  for (const path of paths.length > 0 ? paths : [undefined]) {
    const isRepository = path === undefined || hasWorkingTree(path);
    const folder = isRepository ? mainFolderOf(path ?? context.cwd) : isBare(path) && realpathSync(path);
    if (!folder) continue;
    const place = { folder, env: context.env };
    try {
      const refs = path === undefined ? await listTrustedRefs(context, folder) : listCheckpointRefs(place);
      if (path !== undefined && refs.length > 0) others.delete(path);
      for (const ref of refs) addCopies(found, folder, listBranchCopies(place, ref));
    } catch (error) {
      skipped.push(faultIn(folder, error));
    }
  }
  return [...others];
}

/** Lists the checked-out copies of a branch among `files`. Returns the files that are in none, or were named. */
function listCheckouts(files: string[], named: Set<string>, found: Copies, skipped: FileListing["skipped"]) {
  const folders = findCheckpointFolders(files.filter((path) => !named.has(path)));
  if (folders.size === 0) return files;
  const keepers = new Map(
    [...new Set(folders.values())].map((top) => [top, mainFolderOf(top) ?? realpathSync(top)]),
  );
  for (const [folder, top] of folders) {
    try {
      addCopies(found, keepers.get(top) ?? top, listFolderCopies(folder));
    } catch (error) {
      skipped.push({ path: folder, reason: describeReadError(error) });
    }
  }
  return files.filter((path) => {
    const around = named.has(path) ? [] : ancestry(resolve(path));
    if (!around.some((one) => keepers.has(one))) return true;
    if (!around.some((one) => folders.has(one)))
      skipped.push({ path, reason: "it lies among a team's checkpoints; if it is your own, name it" });
    return false;
  });
}

/**
 * Lists what `paths` hold, where `list` gives the run files of those that are no repository with checkpoints. The
 * other files of such a repository are not read, since they too are others' words. Checkpoints come last, so that
 * the user's own copy of a conversation is read first.
 */
export async function listWithCheckpoints(
  context: Context,
  paths: string[],
  list: (paths: string[]) => FileListing,
): Promise<CheckpointListing> {
  const found: Copies = new Map();
  const skipped: FileListing["skipped"] = [];
  const listing = list(await listBranches(context, paths, found, skipped));
  const files =
    paths.length > 0 ? listCheckouts(listing.files, new Set(paths), found, skipped) : listing.files;

  const checkpoints = new Map<string, PlacedCopy>();
  const sources: CheckpointSource[] = [];
  for (const [keptIn, copies] of found) {
    try {
      const isGiven = context.projectGiven && paths.length > 0;
      const project = isGiven ? context.project : await findProject(context, keptIn);
      const chosen = chooseFullest(copies);
      for (const copy of chosen) checkpoints.set(copy.path, { ...copy, keptIn, project });
      const sessions = chosen.flatMap(({ subagent, session, path }) => (subagent ? [] : (session ?? path)));
      sources.push({ path: keptIn, project, conversations: new Set(sessions).size });
    } catch (error) {
      skipped.push(faultIn(keptIn, error));
    }
  }
  return {
    files: [...files, ...checkpoints.keys()],
    skipped: [...skipped, ...listing.skipped],
    checkpoints,
    sources,
  };
}

/** Remembers the project of each source that gave runs, so that a later `learn` in it keeps it current. */
export async function rememberCheckpointSources(
  context: Context,
  sources: CheckpointSource[],
): Promise<void> {
  const changed = new Map<string, string>();
  for (const { path, project } of sources) {
    const { project: stored } = await followMerges(context.namespace, project);
    const hasRuns = (await context.namespace.runs({ project: stored, limit: 1 })).length > 0;
    if (hasRuns && project !== (await readLearnedProject(context, path))) changed.set(keyOf(path), project);
  }
  if (changed.size > 0)
    await context.namespace.write((writer) => writer.putRecords(CHECKPOINT_PROJECTS, changed));
}
