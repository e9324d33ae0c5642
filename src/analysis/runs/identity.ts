// Whether two records are of one run. An id alone does not say: a source may reuse one, and a fork may change it.
import type { Run, Step } from "../../model/run.ts";
import { digest } from "../text/digest.ts";
import { asText } from "../text/json.ts";
import { requestOf } from "./user-words.ts";

/** Shorter ids, such as `call_1`, are counters that every conversation repeats. */
export const MIN_UNIQUE_ID_LENGTH = 8;
/** Hooks miss a call that was refused or invalid, so one shared call among a run's first few is enough. */
export const MAX_OPENING_CALLS = 4;
/** Where the bank took text out. Two readings of one text may differ from there on. */
const GAP = /\[redacted\]|\[forgotten\]|\n\[… /;

/** Digests that a run shares with its copies in forks of the conversation. They reveal none of its text. */
export function forkMarks({ session, task, steps }: Run): string[] {
  if (session === undefined) return [];
  return steps
    .slice(0, MAX_OPENING_CALLS)
    .flatMap(({ id }) => (id && id.length >= MIN_UNIQUE_ID_LENGTH ? digest(id, task) : []));
}

/** The id of a run whose own id is taken, by a fork or by another run. `mark` tells it from the others. */
export const variantId = (id: string, mark: string): string => variantPrefix(id) + digest(mark).slice(0, 8);
export const variantPrefix = (id: string): string => `${id}~`;

/** The id that a run's source gave it. */
const sourceId = ({ id }: Run) => id.replace(/~[0-9a-f]{8}$/, "");

/** Whether two runs are one request, which a fork or a resumed conversation holds under another id. */
export function isForkCopy(a: Run, b: Run): boolean {
  if (a.task !== b.task || a.fingerprint !== b.fingerprint) return false;
  if (a.session === undefined || b.session === undefined) return false;
  const marks = forkMarks(a);
  return (
    (sourceId(a) === sourceId(b) &&
      [a, b].some((run) => run.id === variantId(sourceId(run), run.session ?? ""))) ||
    forkMarks(b).some((mark) => marks.includes(mark))
  );
}

/** Whether two texts can be readings of one, under other redaction patterns. */
export function isSameText(a: string, b: string): boolean {
  const gaps = [a.search(GAP), b.search(GAP)].filter((index) => index >= 0);
  return gaps.length === 0 ? a === b : a.slice(0, Math.min(...gaps)) === b.slice(0, Math.min(...gaps));
}

const hasResult = ({ output, error, exitCode }: Step) => (output ?? error ?? exitCode) !== undefined;

function isSameStep(stored: Step, read: Step): boolean {
  if (stored.tool !== read.tool) return false;
  if (stored.pruned || read.pruned) return true;
  if (!isSameText(asText(stored.input), asText(read.input))) return false;
  if (!hasResult(stored) || !hasResult(read)) return true;
  const [before, now] = [stored.output ?? "", read.output ?? ""];
  return (
    (stored.exitCode ?? read.exitCode) === (read.exitCode ?? stored.exitCode) &&
    (stored.error === undefined) === (read.error === undefined) &&
    (now.startsWith(before) || before.startsWith(now) || isSameText(before, now))
  );
}

/** Whether `read` is the stored run of its id, as it was or grown, and not another run that was given that id. */
export function isSameRun(stored: Run, read: Run): boolean {
  if (stored.fingerprint && read.fingerprint) return stored.fingerprint === read.fingerprint;
  // Hooks, transcripts and traces word a run differently, and order its calls differently, but agree on their ids.
  const together = stored.session !== undefined && stored.session === read.session;
  const calls = new Map(stored.steps.map(({ id, tool }) => [id, tool]));
  const isShared = ({ id = "", tool }: Step) =>
    id.length >= MIN_UNIQUE_ID_LENGTH
      ? calls.get(id) === tool || (together && calls.has(id))
      : together && calls.get(id) === tool;
  if (read.steps.some(isShared)) return true;
  const request = requestOf(read)?.id ?? "";
  if (request.length >= MIN_UNIQUE_ID_LENGTH && request === requestOf(stored)?.id) return true;
  // The reply to the agent's question is added to the task.
  if (!isSameText(stored.task, read.task) && !read.task.startsWith(`${stored.task}\n\n`)) return false;
  // A conversation that was rewound to its request goes on with other calls.
  if (stored.session !== undefined && stored.startedAt !== undefined && stored.startedAt === read.startedAt)
    return true;
  return stored.steps.every((step, index) => isSameStep(step, read.steps[index] ?? step));
}
