// A receipt says that a file was learned whole, so that `learn` need not read it again. It holds for as long as
// reading would change nothing: the file, this program and its settings are the same, the places that the file names
// would be treated alike, and the bank holds its runs as it left them. Forgetting anything deletes every receipt.
import { dirname, relative, resolve } from "node:path";
import { mapJsonStrings, type Redactor } from "../../analysis/redact/redact.ts";
import { sanitiseText } from "../../analysis/redact/sanitise.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Json } from "../../model/json.ts";
import type { RecordedRun } from "../../model/run.ts";
import type { Reader } from "../../store/port.ts";
import type { ReadResult } from "../../transcripts/builder/format.ts";
import type { Context } from "../context.ts";
import { CACHE_RECORDS } from "../facts/append.ts";
import { stampBuild, stampFile } from "../file-stamps.ts";
import type { CheckpointListing } from "./checkpoints.ts";
import { openGate } from "./gate.ts";
import type { PresanitisedRun } from "./prepare.ts";

/** A run without anything but where it took place. Its steps are the folders that it visited. */
type Place = Pick<RecordedRun, "task" | "agent" | "project" | "context" | "steps">;

/** What reading a file gave. */
interface FileContents {
  /** The stored ids of its runs. */
  runs: string[];
  places: Place[];
  notes: Exclude<ReadResult, { type: "run" }>[];
  /** The entries of the outcomes file that its runs looked up. */
  outcomeKeys: string[];
}

interface Receipt extends FileContents {
  /** The other files that it is read with, from its folder. */
  companions: string[];
  /** A digest of all that must stay the same. */
  seal: string;
}

/** A file that is being read. */
interface Draft extends Omit<FileContents, "places" | "outcomeKeys"> {
  places: Map<string, Place>;
  outcomeKeys: Set<string>;
  /** Set once it has been read to its end. */
  companions?: string[];
  /** How many of its runs are yet to be stored whole. */
  pending: number;
}

/** Bounds memory. */
const RUNS_PER_READ = 1000;

const keyOf = (path: string) => `file/${digest(resolve(path))}`;

function placeOf(run: PresanitisedRun): Place {
  const {
    project,
    context: { cwd, remote, branch, checkpointsOf } = {},
    steps,
    messages = [],
  } = run.rawLocation ?? run;
  const visited = new Set([...steps, ...messages, run.reactionFrom].flatMap((step) => step?.cwd ?? []));
  return {
    task: "",
    agent: run.agent,
    project,
    context: { cwd, remote, branch, checkpointsOf },
    steps: [...visited].map((cwd) => ({ tool: "", cwd })),
  };
}

async function describeStoredRuns(reader: Reader, ids: string[]): Promise<Map<string, string>> {
  const described = new Map<string, string>();
  for (let from = 0; from < ids.length; from += RUNS_PER_READ)
    for (const run of await reader.runs({ ids: ids.slice(from, from + RUNS_PER_READ) }))
      described.set(run.id, JSON.stringify([run.project, run.steps, run.verdict.result, run.verdict.score]));
  return described;
}

function holdsNoSecret(value: unknown, redact: Redactor): boolean {
  const safe = mapJsonStrings(value as Json, (text) => sanitiseText(text, redact), false);
  return JSON.stringify(safe) === JSON.stringify(value);
}

/** Returns a function that says how the gate treats a place, or undefined if any of it is closed or secret. */
function createPlaceDescriber(context: Context): (place: Place) => Promise<string | undefined> {
  // The gate that records the runs gives the warnings.
  const gate = openGate({ ...context, warn: () => undefined });
  const described = new Map<string, string | undefined>();
  const describe = async (place: Place) => {
    const admitted = await gate.admit(place);
    if (admitted?.run !== place || !holdsNoSecret(place, admitted.placement.redact)) return undefined;
    const { project, named, patterns, isGone, remembered } = admitted.placement;
    return JSON.stringify([project, named, patterns, isGone, remembered.map(({ id }) => id)]);
  };
  return async (place) => {
    const key = JSON.stringify(place);
    if (!described.has(key)) described.set(key, await describe(place));
    return described.get(key);
  };
}

export type Receipts = Awaited<ReturnType<typeof openReceipts>>;

/** Checks the receipts of files that are about to be read. `outcomes` is the content of the outcomes file. */
export async function openReceipts(
  context: Context,
  { files, checkpoints }: CheckpointListing,
  outcomes: unknown,
) {
  const { namespace, settings, viewer, contributor, judges } = context;
  const startedAt = Date.now();
  // What a program's own judges say cannot be foreseen.
  const stamps = new Map<string, string | undefined>(
    judges.length > 0
      ? []
      : files.map((path) => [path, path === "-" ? undefined : stampFile(path, startedAt)]),
  );
  // A checkpoint's conversation is known by its blobs, or else by the files that are its companions.
  for (const [path, copy] of checkpoints) if (stamps.has(path)) stamps.set(path, JSON.stringify(copy));
  const redaction = [settings["redact.enabled"], settings["redact.patterns"]];
  const conditions = digest(JSON.stringify([stampBuild(), redaction, viewer.owners, contributor, outcomes]));
  const describePlace = createPlaceDescriber(context);

  async function sealOf(path: string, receipt: Omit<Receipt, "seal">, stored: Map<string, string>) {
    const parts = [
      stamps.get(path),
      ...receipt.companions.map((name) => stampFile(resolve(dirname(path), name), startedAt)),
      ...receipt.runs.map((id) => stored.get(id)),
    ];
    for (const place of receipt.places) parts.push(await describePlace(place));
    return parts.includes(undefined) ? undefined : digest(conditions, JSON.stringify(parts));
  }

  const readStored = (all: Iterable<{ runs: string[] }>) =>
    describeStoredRuns(
      namespace,
      [...all].flatMap(({ runs }) => runs),
    );
  const keys = new Map(files.map((path) => [path, keyOf(path)]));
  const kept = await namespace.records<Receipt>(CACHE_RECORDS, [...keys.values()]);
  const stored = await readStored(kept.values());
  const known = new Map<string, FileContents>();
  for (const [path, key] of keys) {
    const receipt = kept.get(key);
    if (receipt && receipt.seal === (await sealOf(path, receipt, stored))) known.set(path, receipt);
  }

  const drafts = new Map<string, Draft>();
  /** The draft of each run that was read, in order. */
  const draftsOfRuns: Draft[] = [];
  const draftOf = (path: string): Draft => {
    const draft = drafts.get(path) ?? {
      runs: [],
      places: new Map(),
      notes: [],
      outcomeKeys: new Set(),
      pending: 0,
    };
    drafts.set(path, draft);
    return draft;
  };

  return {
    /** The files that need not be read. */
    known,

    async noteReading(path: string, reading: ReadResult): Promise<void> {
      const draft = draftOf(path);
      if (reading.type !== "run") return void draft.notes.push(reading);
      const place = placeOf(reading.run);
      // Its folder may change while the rest is learned.
      await describePlace(place);
      draft.places.set(JSON.stringify(place), place);
      draft.pending++;
      draftsOfRuns.push(draft);
    },

    /** The run that was read last has an entry in the outcomes file. */
    noteOutcome(key: string): void {
      draftsOfRuns.at(-1)?.outcomeKeys.add(key);
    },

    noteEnd(path: string, companions: string[] | undefined): void {
      draftOf(path).companions = companions?.map((other) => relative(dirname(path), other));
    },

    /** The run that was read at `position` is stored whole. */
    noteStored(position: number, id: string): void {
      const draft = draftsOfRuns[position];
      if (!draft) return;
      draft.runs.push(id);
      draft.pending--;
    },

    /** Call it once the projections are up to date. */
    async save(): Promise<void> {
      const stored = await readStored(drafts.values());
      const receipts = new Map<string, Receipt>();
      for (const [path, { pending, companions, runs, notes, ...draft }] of drafts) {
        const outcomeKeys = [...draft.outcomeKeys];
        if (pending > 0 || !companions || !holdsNoSecret([companions, notes, outcomeKeys], context.redact))
          continue;
        const receipt = { runs, notes, companions, outcomeKeys, places: [...draft.places.values()] };
        const seal = await sealOf(path, receipt, stored);
        if (seal) receipts.set(keyOf(path), { ...receipt, seal });
      }
      if (receipts.size > 0) await namespace.write((writer) => writer.putRecords(CACHE_RECORDS, receipts));
    },
  };
}
