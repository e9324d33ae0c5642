import { eraseInRun } from "../../analysis/runs/erasure.ts";
import { keepHookEdits, withSteps } from "../../analysis/runs/hook-steps.ts";
import { isSameRun, variantId } from "../../analysis/runs/identity.ts";
import { revealsRedacted } from "../../analysis/runs/reveals-redacted.ts";
import { assembleRun, diffRun, isFork } from "../../analysis/runs/run-parts.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Fact, FactDraft, RunPart } from "../../model/fact.ts";
import { isMemoryFileRun } from "../../model/memory-file.ts";
import type { Run } from "../../model/run.ts";
import type { Writer } from "../../store/port.ts";
import { appendFacts } from "../facts/append.ts";
import { type ForgottenRun, isForgottenCopy, readErasedPaths, readRunFacts } from "../facts/copies.ts";
import { comparableWith } from "../privacy/withhold.ts";
import { anchoredId } from "./anchors.ts";
import { isMisfiled, refiledFacts } from "./placement.ts";
import type { PreparedRun } from "./prepare.ts";
import { draftVerdict } from "./verdicts.ts";

/** What recording a run did. One that was forgotten is left out. */
export interface RecordRunResult {
  /** The id under which the bank holds it. */
  id: string;
  result: "added" | "updated" | "unchanged" | "leftOut";
  /** Every fact about it, when it was added or updated. */
  facts?: Fact[];
  /** The run as read, when it was left out for having been forgotten. */
  forgotten?: ForgottenRun;
  /** Whether a person's verdict was kept against the one in an outcomes file. */
  overruled?: boolean;
}

/** Past this many different runs with one id and one task, the next are told apart by their content. */
const MAX_NUMBERED_VARIANTS = 16;

interface StoredRun {
  id: string;
  facts: Fact[];
  stored?: Run;
}

async function readRun(writer: Writer, id: string): Promise<StoredRun> {
  const facts = await readRunFacts(writer, id);
  return { id, facts, stored: assembleRun(facts) };
}

const isForgotten = (facts: Fact[]) => facts.some(({ kind }) => kind === "forget");

/** Finds a run among those that share the id of `first`. A forgotten one cannot be compared, so it may be any. */
async function findVariant(writer: Writer, run: Run, first: StoredRun): Promise<StoredRun> {
  let forgotten = first.stored ? undefined : first;
  const given = [run.fingerprint, run.session].filter((mark) => mark !== undefined);
  const numbered = Array.from({ length: MAX_NUMBERED_VARIANTS }, (_, number) => `${number} ${run.task}`);
  for (const mark of [...given, ...numbered]) {
    const variant = await readRun(writer, variantId(first.id, mark));
    if (variant.stored && isSameRun(variant.stored, run)) return variant;
    if (isForgotten(variant.facts)) forgotten ??= variant;
    if (variant.facts.length === 0 && !given.includes(mark)) return forgotten ?? variant;
  }
  return forgotten ?? readRun(writer, variantId(first.id, JSON.stringify([run.task, run.steps])));
}

/**
 * Finds the stored copy of a run. A fork, or a different run that its source gave the same id, gets an id of
 * its own.
 */
async function findStored(writer: Writer, run: Run, live: boolean): Promise<StoredRun> {
  const first = await readRun(writer, await anchoredId(writer, run, live));
  const { id, stored } = first;
  if (!stored) return isForgotten(first.facts) ? findVariant(writer, run, first) : first;
  if (run.fingerprint && stored.fingerprint && stored.fingerprint !== run.fingerprint)
    return readRun(writer, variantId(id, run.fingerprint));
  if (id === run.id && !isSameRun(stored, comparableWith(stored, run)))
    return findVariant(writer, run, first);
  return isFork(stored, run) ? readRun(writer, variantId(id, run.session ?? "")) : first;
}

const isFromCheckpoint = ({ context }: Run) => context?.checkpointsOf !== undefined;

/**
 * The user's own copy of a run and a checkpoint's are never mixed, since others can change the second. The one with
 * more steps stands, and of two as long, the user's.
 */
function yieldsTo(stored: Run, read: Run): boolean {
  if (isFromCheckpoint(stored) === isFromCheckpoint(read)) return false;
  const lead = stored.steps.length - read.steps.length;
  return lead > 0 || (lead === 0 && isFromCheckpoint(read));
}

/** Another clone of the same checkpoints adds nothing. */
function withFirstKeeper(read: Run, stored: Run | undefined): Run {
  const checkpointsOf = isFromCheckpoint(read) && stored?.context?.checkpointsOf;
  return checkpointsOf ? { ...read, context: { ...read.context, checkpointsOf } } : read;
}

const replaceRun = ({ steps, ...head }: Run): RunPart => ({ head, from: 0, steps, truncates: true });

/** A memory file does not grow as a run does: any text may replace its last, even one that it had before. */
function draftReplacement(run: Run, stored: Run, facts: Fact[]): FactDraft[] {
  if (run.steps[0]?.note === stored.steps[0]?.note && run.project === stored.project) return [];
  const payload = replaceRun(run);
  const id = digest(JSON.stringify(payload), String(facts.length));
  return [{ id, kind: "run", subject: `run:${run.id}`, project: run.project, payload }];
}

/**
 * The fact that adds what is new in a run. Its id is a digest of the whole run as read, so two files that disagree
 * do not keep replacing each other. A move to another project is salted, so that it can be made again.
 */
function draftPart(run: Run, stored: Run | undefined, facts: Fact[]): FactDraft[] {
  if (stored && isMemoryFileRun(run)) return draftReplacement(run, stored, facts);
  const replaces = stored && isFromCheckpoint(stored) !== isFromCheckpoint(run);
  const payload = replaces ? replaceRun(run) : diffRun(stored, run);
  if (!payload) return [];
  const moved = stored !== undefined && stored.project !== run.project;
  const id = digest(JSON.stringify(run), moved ? String(facts.length) : "");
  return [{ id, kind: "run", subject: `run:${run.id}`, project: run.project, payload }];
}

/** Appends what is new in one run. `live` says that hooks saw it, and that no transcript was read. */
export async function recordRun(
  writer: Writer,
  prepared: PreparedRun,
  now: number,
  live = false,
): Promise<RecordRunResult> {
  const { placement, verdict } = prepared;
  const { id, facts, stored } = await findStored(writer, prepared.run, live);
  if (isForgotten(facts) || (!stored && (await isForgottenCopy(writer, prepared.run))))
    return {
      id,
      result: "leftOut",
      forgotten: { run: { ...prepared.run, id }, contributor: facts[0]?.contributor },
    };

  if (stored && yieldsTo(stored, prepared.run)) return { id, result: "unchanged" };

  const erased = stored && (await readErasedPaths(writer, [id])).get(id);
  const isRefiled = stored && !placement.named && isMisfiled(stored, prepared.run, placement);
  const kept =
    stored && !placement.named
      ? {
          project: isRefiled ? placement.project : stored.project,
          taskId: stored.taskId,
        }
      : { project: placement.project };
  const read = eraseInRun({ ...withFirstKeeper(prepared.run, stored), id, ...kept }, erased ?? []);
  // Hooks leave an exposure for each run with calls, even an empty one.
  const wasHooked = stored?.session !== undefined && facts.some(({ kind }) => kind === "exposure");
  const run = wasHooked ? withSteps(read, keepHookEdits(stored.steps, read.steps)) : read;
  const subject = `run:${id}` as const;
  // The patterns that hid something in the stored copy may have gone with the folder.
  const drafts =
    stored && placement.isGone && revealsRedacted(stored, run) ? [] : draftPart(run, stored, facts);
  const { drafts: verdicts, overruled } = draftVerdict(run, facts, verdict, prepared.corrects);

  const added = await appendFacts(
    writer,
    [...placement.remembered, ...(isRefiled ? refiledFacts(stored) : []), ...drafts, ...verdicts],
    now,
  );
  const own = added.filter((fact) => fact.subject === subject);
  if (own.length === 0) return { id, result: "unchanged", overruled };
  return { id, result: stored ? "updated" : "added", facts: [...facts, ...own], overruled };
}
