import { resolve } from "node:path";
import { pluralise } from "../../analysis/text/format.ts";
import type { ReflectOptions } from "../../model/reflection.ts";
import type { Outcome, RecordedRun, Run } from "../../model/run.ts";
import { historyPaths, listRunFiles } from "../../transcripts/discover.ts";
import { readOutcomes } from "../../transcripts/outcomes.ts";
import type { Context } from "../context.ts";
import { appendFacts } from "../facts/append.ts";
import { readRunFacts } from "../facts/copies.ts";
import { statedVerdict } from "../learn/judge/index.ts";
import { updateProjections } from "../learn/update.ts";
import { type LearnResult, learnRuns, withReflection } from "./learn-runs.ts";
import { createMemoryReader } from "./memory-files.ts";
import { readInThisThread, readInWorker } from "./reading/read-files.ts";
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

/**
 * Reads the runs in files and folders ("-" is stdin), or in the user's agents' history when none is named. With
 * `memory`, the memory files beside the transcripts that were found in folders come last.
 */
export function readRunFiles(
  context: Pick<Context, "cwd" | "env">,
  paths: string[],
  onProgress?: LearnFilesOptions["onProgress"],
  read = readInThisThread,
  memory?: ReturnType<typeof createMemoryReader>,
) {
  const located = paths.map((path) =>
    path === "-" || context.cwd === process.cwd() ? path : resolve(context.cwd, path),
  );
  const { files, skipped } = listRunFiles(paths.length > 0 ? located : historyPaths(context.env));
  const report = { files: 0, skipped, warnings: [] as FileNote[] };
  const progress: LearnProgress = { stage: "reading", files: 0, totalFiles: files.length, runs: 0 };
  const named = new Set(located);
  const noteRun = (path: string, run: RecordedRun) => {
    progress.runs++;
    onProgress?.({ ...progress });
    if (!named.has(path)) memory?.noteTranscript(path, run);
  };

  async function* runs(): AsyncGenerator<RecordedRun> {
    let before = 0;
    for await (const { index, reading } of read(files)) {
      const path = files[index] ?? "";
      if (!reading) {
        progress.files++;
        if (progress.runs > before) report.files++;
        before = progress.runs;
      } else if (reading.type === "run") {
        noteRun(path, reading.run);
        yield reading.run;
      } else {
        const notes = reading.type === "skipped" ? report.skipped : report.warnings;
        notes.push({ path, reason: reading.reason });
      }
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
    file === undefined ? new Map<string, Outcome>() : await readOutcomes(resolve(context.cwd, file));
  const unused = new Map(outcomes);
  const outcomeOf = ({ id, taskId }: Run) => {
    const key = outcomes.has(id) ? id : taskId;
    unused.delete(key);
    return outcomes.get(key);
  };

  const { runs, report } = readRunFiles(
    context,
    paths,
    options.onProgress,
    (files) => readInWorker({ files, settings: context.settings, env: { ...context.env } }),
    createMemoryReader(context),
  );
  const ids: string[] = [];
  const overruled = new Set<string>();
  const onOverruled = (id: string) => overruled.add(id);
  // The agents' history holds every project, so one name for all of it would merge them beyond repair.
  const projectGiven = context.projectGiven && paths.length > 0;
  if (context.projectGiven && !projectGiven)
    context.warn(
      `Each run in your agents' history keeps its own project. To put runs in "${context.project}", name their files or folder.`,
    );
  await tieStoredFolders(context);
  const learned = await learnRuns({ ...context, projectGiven }, runs, {
    outcomeOf,
    onOverruled,
    onRun: (id) => ids.push(id),
  });
  if (file !== undefined) await applyUnusedOutcomes(context, file, unused, onOverruled);
  if (overruled.size > 0)
    context.warn(
      `${file}: kept the corrected verdict of ${pluralise(overruled.size, "run")}, such as "${[...overruled][0]}". Change one with \`reasoningbank runs outcome\`.`,
    );
  return {
    ...(await withReflection(context, learned, { runs: ids, onProgress: options.onReflecting })),
    ...report,
  };
}
