// One run can be read under several ids. Hooks do not know the id that a transcript gives it, and a run that is named
// after its first call had another name before it made one. Anchors lead from each reading to the stored run.
import { MAX_OPENING_CALLS, MIN_UNIQUE_ID_LENGTH } from "../../analysis/runs/identity.ts";
import { requestOf } from "../../analysis/runs/user-words.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Run } from "../../model/run.ts";
import type { Writer } from "../../store/port.ts";
import { readRunFacts } from "../facts/copies.ts";

const ANCHORS = "anchors";
/** A hook and a transcript stamp one prompt within this time of each other. */
export const MAX_PROMPT_SKEW_MS = 60_000;
/** Of the runs with one task in one conversation, this many can wait for their transcript. */
const MAX_WAITING_RUNS = 16;

interface Anchor {
  run: string;
  live: boolean;
}

/** A run that hooks recorded, and that no transcript has been matched with. */
interface WaitingRun {
  run: string;
  /** Only for a run with calls, which must agree in time too. */
  at?: number;
}

const isKnown = async (writer: Writer, id: string) => (await readRunFacts(writer, id)).length > 0;

/** The run that the other of hooks and transcript stored with one of these calls. */
async function findByCalls(writer: Writer, keys: string[], live: boolean): Promise<string | undefined> {
  const anchors = await writer.records<Anchor>(ANCHORS, keys);
  return [...anchors.values()].find((anchor) => anchor.live !== live)?.run;
}

async function readAnchor<T>(writer: Writer, key: string): Promise<T | undefined> {
  return (await writer.records<T>(ANCHORS, [key])).get(key);
}

async function addAnchors(writer: Writer, keys: string[], anchor: Anchor): Promise<void> {
  const known = await writer.records<Anchor>(ANCHORS, keys);
  const added = keys.filter((key) => !known.has(key));
  if (added.length > 0) await writer.putRecords(ANCHORS, new Map(added.map((key) => [key, anchor])));
}

async function anchorLiveRun(writer: Writer, run: Run, callKeys: string[], taskKey: string): Promise<string> {
  const counterpart = await findByCalls(writer, callKeys, true);
  if (counterpart) return counterpart;
  await addAnchors(writer, callKeys, { run: run.id, live: true });
  if (await isKnown(writer, run.id)) return run.id;
  const waiting = (await readAnchor<WaitingRun[]>(writer, taskKey)) ?? [];
  const added = { run: run.id, at: run.steps.length > 0 ? run.startedAt : undefined };
  await writer.putRecords(ANCHORS, new Map([[taskKey, [...waiting, added].slice(-MAX_WAITING_RUNS)]]));
  return run.id;
}

/** The run that was stored for the same request, with calls or without. */
async function findByRequest(writer: Writer, run: Run, request: string): Promise<string | undefined> {
  if (await isKnown(writer, run.id)) return run.id;
  const anchor = await readAnchor<Anchor>(writer, digest("request", request));
  return anchor?.run ?? (request !== run.id && (await isKnown(writer, request)) ? request : undefined);
}

/** The id under which `run` is stored, or is to be. `live` says that hooks saw it, and no transcript was read. */
export async function anchoredId(writer: Writer, run: Run, live: boolean): Promise<string> {
  const { session, steps, task, startedAt = 0 } = run;
  if (session === undefined) return run.id;
  const callKeys = steps.slice(0, MAX_OPENING_CALLS).flatMap(({ id }) => (id ? [digest(session, id)] : []));
  // A short answer to the agent's question may yet be added to the task.
  const taskKey = digest(session, "task", task.split("\n\n", 1)[0] ?? "");
  if (live) return anchorLiveRun(writer, run, callKeys, taskKey);

  const given = requestOf(run)?.id ?? "";
  const request = given.length >= MIN_UNIQUE_ID_LENGTH ? given : digest(session, run.id);
  const known = (await findByCalls(writer, callKeys, false)) ?? (await findByRequest(writer, run, request));
  const waiting = (await readAnchor<WaitingRun[]>(writer, taskKey)) ?? [];
  // Some transcripts say when nothing was said.
  const isUndated = run.messages?.every(({ at }) => at === undefined) ?? false;
  const isNear = ({ at = startedAt }: WaitingRun) =>
    isUndated || Math.abs(at - startedAt) <= MAX_PROMPT_SKEW_MS;
  const matched = waiting.find((one) => (known === undefined ? isNear(one) : one.run === known));
  if (matched) {
    const rest = waiting.filter((one) => one !== matched);
    await writer.putRecords(ANCHORS, new Map([[taskKey, rest.length > 0 ? rest : undefined]]));
  }
  const id = known ?? matched?.run ?? run.id;
  const isRenamed = id !== run.id || (request === given && id !== given);
  const keys = isRenamed ? [...callKeys, digest("request", request)] : callKeys;
  await addAnchors(writer, keys, { run: id, live: false });
  return id;
}
