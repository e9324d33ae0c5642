import { resolve } from "node:path";
import { pluralise } from "../../analysis/text/format.ts";
import type { ReflectOptions } from "../../model/reflection.ts";
import type { Outcome, RecordedRun, Run } from "../../model/run.ts";
import type { ReadResult } from "../../transcripts/builder/format.ts";
import { historyPaths, listRunFiles } from "../../transcripts/discover.ts";
import type { Context } from "../context.ts";
import { appendFacts } from "../facts/append.ts";
import { readRunFacts } from "../facts/copies.ts";
import { statedVerdict } from "../learn/judge/index.ts";
import { updateProjections } from "../learn/update.ts";
import {
  type CheckpointListing,
  type CheckpointSource,
  listWithCheckpoints,
  rememberCheckpointSources,
} from "./checkpoints.ts";
import { watchLessonCounts } from "./count-lessons.ts";
import { type LearnResult, learnRuns, withReflection } from "./learn-runs.ts";
import { createMemoryReader } from "./memory-files.ts";
import { readInThisThread, readInWorker } from "./reading/read-files.ts";
import { openReceipts, type Receipts } from "./receipts.ts";
import { tieStoredFolders } from "./stored-folders.ts";
import { draftVerdict } from "./verdicts.ts";

export interface FileNote {
  path: string;
  reason: string;
}

/** The result of `bank.learnFiles`. */
export interface LearnFilesResult extends LearnResult {
  /** How many files gave at least one run. */
  files: number;
  /** Files that gave none. */
  skipped: FileNote[];
  /** Parts of files that were left out while the rest was read. */
  warnings: FileNote[];
  /** The repositories whose checkpoints were read, if any were. Each of their transcripts counts as a file. */
  checkpoints?: CheckpointSource[];
}

export interface LearnProgress {
  stage: "reading" | "distilling";
  /** Files read so far. */
  files: number;
  totalFiles: number;
  /** Runs read so far. */
  runs: number;
}

export interface LearnFilesOptions {
  /** A CSV or JSON file of run ids and results. */
  outcomes?: string;
  /** Called for each run that is read, and once when distilling starts. */
  onProgress?: (progress: LearnProgress) => void;
  /** Reports the progress of reflection, if a language model is set. */
  onReflecting?: ReflectOptions["onProgress"];
}

interface RunFiles extends CheckpointListing {
  /** The paths that were given, as opposed to found in a folder. */
  named: Set<string>;
}

const locate = ({ cwd }: Pick<Context, "cwd">, paths: string[]) =>
  paths.map((path) => (path === "-" || cwd === process.cwd() ? path : resolve(cwd, path)));

/** What `learn` reads: files, or the user's agents' history when none is named, and a repository's checkpoints. */
export async function findRunFiles(context: Context, paths: string[]): Promise<RunFiles> {
  const located = locate(context, paths);
  const list = (rest: string[]) => listRunFiles(paths.length > 0 ? rest : historyPaths(context.env));
  return { ...(await listWithCheckpoints(context, located, list)), named: new Set(located) };
}

interface ReadOptions extends Pick<LearnFilesOptions, "onProgress"> {
  read?: typeof readInThisThread;
  /** The memory files beside the transcripts that were found in folders then come last. */
  memory?: ReturnType<typeof createMemoryReader>;
  /** The files that it knows are reported as if they were read, and give no runs. */
  receipts?: Receipts;
}

/** Reads the runs in files and folders, with no bank and so with no checkpoints. */
export function readRunFiles(context: Pick<Context, "cwd" | "env">, paths: string[]) {
  const listing = listRunFiles(locate(context, paths));
  return readFoundFiles(
    { ...listing, named: new Set(), checkpoints: new Map(), sources: [] },
    context.env,
    {},
  );
}

export function readFoundFiles(
  { files, skipped, named, checkpoints }: RunFiles,
  env: Context["env"],
  { onProgress, read = readInThisThread, memory, receipts }: ReadOptions,
) {
  const report = { files: 0, skipped, warnings: [] as FileNote[] };
  const progress: LearnProgress = { stage: "reading", files: 0, totalFiles: files.length, runs: 0 };
  const noteRuns = (path: string, count: number, places: RecordedRun[]) => {
    for (let left = count; left > 0; left--) {
      progress.runs++;
      onProgress?.({ ...progress });
    }
    if (!named.has(path) && !checkpoints.has(path))
      for (const place of places) memory?.noteTranscript(path, place);
  };
  const noteFault = (path: string, { type, reason }: Exclude<ReadResult, { type: "run" }>) =>
    (type === "skipped" ? report.skipped : report.warnings).push({ path, reason });

  let runsBefore = 0;
  const endFile = (path: string, companions?: string[]) => {
    const known = receipts?.known.get(path);
    if (known) noteRuns(path, known.runs.length, known.places);
    else receipts?.noteEnd(path, companions);
    for (const note of known?.notes ?? []) noteFault(path, note);
    progress.files++;
    if (progress.runs > runsBefore) report.files++;
    runsBefore = progress.runs;
  };

  async function* runs(): AsyncGenerator<RecordedRun> {
    const wanted = files.map((path) => (receipts?.known.has(path) ? undefined : path));
    for await (const { index, reading, companions } of read({ files: wanted, checkpoints, env })) {
      const path = files[index] ?? "";
      if (!reading) {
        endFile(path, companions);
        continue;
      }
      await receipts?.noteReading(path, reading);
      if (reading.type === "run") {
        noteRuns(path, 1, [reading.run]);
        yield reading.run;
      } else noteFault(path, reading);
    }
    if (memory) yield* memory.read(report.skipped);
    onProgress?.({ ...progress, stage: "distilling" });
  }
  return { runs: runs(), report };
}

/** Applies the outcomes that matched no run just read to runs that are already stored. */
async function applyUnusedOutcomes(
  context: Context,
  file: string,
  outcomes: Map<string, Outcome>,
  onOverruled: (id: string) => void,
): Promise<void> {
  const runs = await context.namespace.runs({ ids: [...outcomes.keys()] });
  if (runs.length > 0)
    await updateProjections(context, async (writer) => {
      for (const run of runs) {
        const verdict = statedVerdict(outcomes.get(run.id) as Outcome, context.redact);
        const { drafts, overruled } = draftVerdict(run, await readRunFacts(writer, run.id), verdict, true);
        if (overruled) onOverruled(run.id);
        await appendFacts(writer, drafts, context.now());
      }
    });
  for (const { id } of runs) outcomes.delete(id);
  const [example] = outcomes.keys();
  if (example === undefined) return;
  context.warn(`${file}: no run was found for ${pluralise(outcomes.size, "id")}, such as "${example}".`);
}

export async function learnFiles(
  context: Context,
  paths: string[] = [],
  options: LearnFilesOptions = {},
): Promise<LearnFilesResult> {
  const file = options.outcomes;
  const outcomes =
    file === undefined
      ? new Map<string, Outcome>()
      : await (await import("../../transcripts/outcomes.ts")).readOutcomes(resolve(context.cwd, file));
  const found = await findRunFiles(context, paths);
  // The agents' history holds every project, so one name for all of it would merge them beyond repair.
  const projectGiven = context.projectGiven && paths.length > 0;
  if (context.projectGiven && !projectGiven)
    context.warn(
      `Each run in your agents' history keeps its own project. To put runs in "${context.project}", name their files or folder.`,
    );
  await tieStoredFolders(context);
  const recording = { ...context, projectGiven };
  const receipts = await openReceipts(recording, found, [...outcomes]);
  const knownIds = [...receipts.known.values()].flatMap(({ runs }) => runs);

  const unused = new Map(outcomes);
  for (const { outcomeKeys } of receipts.known.values()) for (const key of outcomeKeys) unused.delete(key);
  const outcomeOf = ({ id, taskId }: Run) => {
    const key = outcomes.has(id) ? id : taskId;
    unused.delete(key);
    if (outcomes.has(key)) receipts.noteOutcome(key);
    return outcomes.get(key);
  };

  const { runs, report } = readFoundFiles(
    found,
    { ...context.env },
    {
      onProgress: options.onProgress,
      read: (job) => readInWorker({ ...job, settings: context.settings }),
      memory: createMemoryReader(context),
      receipts,
    },
  );
  const ids = [...knownIds];
  const overruled = new Set<string>();
  const onOverruled = (id: string) => overruled.add(id);
  const countLessons = await watchLessonCounts(context.namespace);
  const learned = await learnRuns(recording, runs, {
    outcomeOf,
    onOverruled,
    knownIds,
    onRun: (id) => ids.push(id),
    onStoredWhole: receipts.noteStored,
  });
  learned.runs.unchanged += knownIds.length;
  if (file !== undefined) await applyUnusedOutcomes(context, file, unused, onOverruled);
  learned.lessons = await countLessons();
  await receipts.save();
  await rememberCheckpointSources(context, found.sources);
  if (overruled.size > 0)
    context.warn(
      `${file}: kept the corrected verdict of ${pluralise(overruled.size, "run")}, such as "${[...overruled][0]}". Change one with \`reasoningbank runs outcome\`.`,
    );
  return {
    ...(await withReflection(context, learned, { runs: ids, onProgress: options.onReflecting })),
    ...report,
    ...(found.sources.length > 0 && { checkpoints: found.sources }),
  };
}
