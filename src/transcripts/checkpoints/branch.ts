// Reads the checkpoints branch from git's objects. Nothing is checked out, written or fetched.
import { spawn, spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { tryParseJson } from "../../analysis/text/json.ts";
import { BankError, errorMessage } from "../../model/error.ts";
import { MEGABYTE } from "../../model/limits.ts";
import { oneLine } from "../../model/text.ts";
import type { Environment } from "../../settings/folders.ts";
import { asFields, type Fields } from "../builder/fields.ts";
import {
  CHECKPOINTS_BRANCH,
  type CheckpointCopy,
  type CheckpointFile,
  isTranscriptPart,
  listCopies,
  MAX_METADATA_BYTES,
  METADATA_FILE,
} from "./layout.ts";

/** The top folder of a repository, and the environment in which git runs there. */
export interface GitPlace {
  folder: string;
  env: Environment;
}

/** The list of a million files. */
const MAX_OUTPUT_BYTES = 128 * MEGABYTE;
const METADATA_BATCH_BYTES = 8 * MEGABYTE;
/** A regular file with a plain name, as `git ls-tree` lists it. */
const TREE_ENTRY = /^100\d{3} blob (\w{40,64})\t([\w./-]{1,500})$/;

function gitOptions({ folder, env }: GitPlace) {
  // A git hook's environment names the hook's repository, which may not be this one.
  const own = { GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_CEILING_DIRECTORIES: dirname(folder) };
  // A partial clone would fetch what it lacks. Older versions of git know only the second variable.
  const offline = { GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none" };
  return { cwd: folder, env: { ...env, ...own, ...offline, LC_ALL: "C" }, windowsHide: true };
}

const PARTIAL_CLONE =
  "this partial clone lacks its files; to get them, run `git fetch --refetch --no-filter`";

const gitFailure = (reason: string) =>
  new BankError(
    "unreadable_file",
    reason.includes("promisor") ? PARTIAL_CLONE : `git failed (${oneLine(reason)})`,
  );

function git(place: GitPlace, args: string[], lines: string[] = []): Buffer {
  const input = lines.map((line) => `${line}\n`).join("");
  const result = spawnSync("git", args, { ...gitOptions(place), input, maxBuffer: MAX_OUTPUT_BYTES });
  if (result.status !== 0) throw gitFailure(result.stderr?.toString() || errorMessage(result.error));
  return result.stdout;
}

const linesOf = (output: Buffer, separator = "\n") => output.toString().split(separator).filter(Boolean);

export interface CheckpointRef {
  name: string;
  commit: string;
  isLocal: boolean;
}

/** The branch's own tip, and those fetched from remotes where they differ. */
export function listCheckpointRefs(place: GitPlace): CheckpointRef[] {
  const patterns = ["heads", "remotes/*"].map((prefix) => `refs/${prefix}/${CHECKPOINTS_BRANCH}`);
  const refs = new Map<string, CheckpointRef>();
  try {
    const output = git(place, ["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", ...patterns]);
    for (const [commit = "", name = ""] of linesOf(output).map((line) => line.split(" ")))
      if (!refs.has(commit)) refs.set(commit, { name, commit, isLocal: name === CHECKPOINTS_BRANCH });
  } catch (error) {
    if (!errorMessage(error).includes("not a git repository")) throw error;
  }
  return [...refs.values()];
}

/** The address of the remote of a repository that has no working tree. */
export function readOrigin(place: GitPlace): string {
  return git(place, ["config", "--default=", "--get", "remote.origin.url"]).toString().trim();
}

/** Only the fields that tell a conversation and its time are kept. */
function readMetadata(place: GitPlace, files: CheckpointFile[]): Map<string, Fields> {
  const metadata = new Map<string, Fields>();
  const waiting = files.filter(({ size }) => size <= MAX_METADATA_BYTES);
  while (waiting.length > 0) {
    let bytes = 0;
    const end = waiting.findIndex(({ size }) => {
      bytes += size;
      return bytes > METADATA_BATCH_BYTES;
    });
    const batch = waiting.splice(0, end < 0 ? waiting.length : end);
    const blobs = batch.map(({ blob = "" }) => blob);
    // Each object comes as a line that describes it, its content and a line end.
    const output = git(place, ["cat-file", "--batch", "--buffer"], blobs);
    let at = 0;
    for (const { path, size } of batch) {
      const start = output.indexOf("\n", at) + 1;
      const { session_id, created_at } = asFields(tryParseJson(output.toString("utf8", start, start + size)));
      metadata.set(path, { session_id, created_at });
      at = start + size + 1;
    }
  }
  return metadata;
}

/** Every copy of a conversation at a commit. */
export function listBranchCopies(place: GitPlace, { name, commit }: CheckpointRef): CheckpointCopy[] {
  const listed = linesOf(git(place, ["ls-tree", "-r", "-z", "--full-tree", commit]), "\0").flatMap(
    (entry) => {
      const [, blob, path = ""] = TREE_ENTRY.exec(entry) ?? [];
      const isWanted = isTranscriptPart(path) || path.endsWith(`/${METADATA_FILE}`);
      return blob && isWanted ? [{ blob, path: `${place.folder}#${name}:${path}` }] : [];
    },
  );
  const blobs = listed.map(({ blob }) => blob);
  const sizes = linesOf(git(place, ["cat-file", "--batch-check=%(objectsize)", "--buffer"], blobs));
  const files = listed.map((file, index) => ({ ...file, size: Number(sizes[index]) }));
  if (files.some(({ size }) => Number.isNaN(size))) throw new BankError("unreadable_file", PARTIAL_CLONE);
  const metadata = readMetadata(
    place,
    files.filter(({ path }) => path.endsWith(METADATA_FILE)),
  );
  return listCopies(files, (path) => metadata.get(path) ?? {});
}

/** The text of a blob, piece by piece. */
export async function* readBlob(place: GitPlace, blob: string): AsyncGenerator<string> {
  const child = spawn("git", ["cat-file", "blob", blob], {
    ...gitOptions(place),
    stdio: ["ignore", "pipe", "pipe"],
  });
  let reason = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    reason += text;
  });
  child.on("error", (error) => {
    reason += error.message;
  });
  const status = new Promise((resolve) => child.on("close", resolve));
  try {
    yield* child.stdout.setEncoding("utf8");
    if ((await status) !== 0) throw gitFailure(reason);
  } finally {
    child.kill();
  }
}
