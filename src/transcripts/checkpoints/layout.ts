// Entire (github.com/entireio/cli) keeps a checkpoint for each commit, with every conversation behind it so far:
//   ab/c123def456/0/metadata.json            one folder for each conversation; older versions have none
//   ab/c123def456/0/full.jsonl               the agent's own transcript; past 50 MB, also full.jsonl.001 and so on
//   ab/c123def456/tasks/CALL/agent-ID.jsonl  a subagent's
import { sum } from "../../analysis/numbers.ts";
import { compareText } from "../../analysis/text/format.ts";
import { parseTimestamp } from "../../model/time.ts";
import { asString, type Fields } from "../builder/fields.ts";

export const CHECKPOINTS_BRANCH = "entire/checkpoints/v1";
export const METADATA_FILE = "metadata.json";
/** One that lists thousands of changed files is still far smaller. */
export const MAX_METADATA_BYTES = 2 ** 22;

/** A file of a checkpoint, on disk or, with `blob`, in git. */
export interface CheckpointFile {
  path: string;
  size: number;
  blob?: string;
}

/** One copy of a conversation. */
export interface CheckpointCopy {
  /** The path of its first part. */
  path: string;
  parts: CheckpointFile[];
  session?: string;
  writtenAt?: number;
  /** For a subagent, the call that started it and its own id. */
  subagent?: string;
}

const TRANSCRIPT = /[/\\](?:full\.(?:jsonl|log)|(tasks[/\\][\w.-]{1,200}[/\\]agent-[\w-]{1,200})\.jsonl)$/;
const PART_NUMBER = /\.\d{3}$/;
/** Older versions put the date before the agent's id for a conversation. */
const DATE_PREFIX = /^\d{4}-\d\d-\d\d-(?=[0-9a-f]{8}-)/;

export const isTranscriptPart = (path: string): boolean => TRANSCRIPT.test(path.replace(PART_NUMBER, ""));

export const sizeOfCopy = ({ parts }: CheckpointCopy): number => sum(parts.map(({ size }) => size));

/** Joins the parts of each transcript. `metadataAt` gives the fields of the metadata file at a path, if any. */
export function listCopies(files: CheckpointFile[], metadataAt: (path: string) => Fields): CheckpointCopy[] {
  const copies = new Map<string, CheckpointCopy>();
  for (const file of files.toSorted((a, b) => compareText(a.path, b.path))) {
    const path = file.path.replace(PART_NUMBER, "");
    const found = TRANSCRIPT.exec(path);
    if (!found) continue;
    if (!copies.has(path)) {
      const subagent = found[1]?.replaceAll("\\", "/");
      const metadata = subagent ? {} : metadataAt(path.slice(0, found.index + 1) + METADATA_FILE);
      const session = asString(metadata.session_id)?.replace(DATE_PREFIX, "");
      copies.set(path, {
        path,
        parts: [],
        session,
        writtenAt: parseTimestamp(metadata.created_at),
        subagent,
      });
    }
    copies.get(path)?.parts.push(file);
  }
  return [...copies.values()];
}

const byTime = (a: CheckpointCopy, b: CheckpointCopy) => (a.writtenAt ?? 0) - (b.writtenAt ?? 0);
const bySize = (a: CheckpointCopy, b: CheckpointCopy) => sizeOfCopy(a) - sizeOfCopy(b);

/**
 * Each conversation's largest copy, oldest conversation first. A later copy that is smaller may still go further,
 * as when an agent rewrote its transcript or images were left out, so the latest is then taken too.
 */
export function chooseFullest<Copy extends CheckpointCopy>(copies: Copy[]): Copy[] {
  const conversations = new Map<string, { largest: Copy; latest: Copy }>();
  for (const copy of copies) {
    const key =
      copy.subagent ??
      (copy.session ||
        copy.path
          .split(/[/\\:]/)
          .slice(-3)
          .join("/"));
    const chosen = conversations.get(key) ?? { largest: copy, latest: copy };
    if ((bySize(copy, chosen.largest) || byTime(copy, chosen.largest)) > 0) chosen.largest = copy;
    if ((byTime(copy, chosen.latest) || bySize(copy, chosen.latest)) > 0) chosen.latest = copy;
    conversations.set(key, chosen);
  }
  return [...conversations.values()]
    .sort((a, b) => Number(!!a.largest.subagent) - Number(!!b.largest.subagent) || byTime(a.latest, b.latest))
    .flatMap(({ largest, latest }) => (largest === latest ? [largest] : [latest, largest]));
}
