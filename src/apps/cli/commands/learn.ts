import { setFlagsFromString } from "node:v8";
import type { Command } from "commander";
import { pluralise } from "../../../analysis/text/format.ts";
import { collectFindings } from "../../../core/lessons/findings.ts";
import { type LearnProgress, learnFiles } from "../../../core/record/learn-files.ts";
import { listProjects, offerMerges } from "../../../core/record/project-operations.ts";
import { readLessonStats } from "../../../features/reports/stats.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { contextAction, defineCommand, type GlobalOptions, readBankOptions } from "../command.ts";
import { canAsk, offerModel } from "../model-offer.ts";
import { commandOutput } from "../output.ts";
import { createProgressBar } from "../progress.ts";
import { warn, wrapText } from "../terminal.ts";
import { formatFindings, formatLearnSummary } from "../views/findings.ts";
import {
  createReflectProgressReporter,
  formatLearnDryRun,
  formatReflectionSummary,
} from "../views/reflection.ts";

const MAX_SHOWN_NOTES = 5;

interface Options {
  outcomes?: string;
  verbose?: boolean;
  dryRun?: boolean;
  project?: string;
}

/** Says why the history goes back no further. */
async function retentionNotes(): Promise<string[]> {
  const { describeRetention } = await import("../../../transcripts/retention.ts");
  const read = Object.values(AGENTS).filter(({ history }) => history);
  return (await describeRetention(process.env, read)).map((note) => `\n${wrapText(note)}`);
}

function formatMergeOffers(offers: string[]): string[] {
  const more = offers.length - MAX_SHOWN_NOTES;
  const rest = more > 0 ? [`\`reasoningbank doctor\` lists ${more} more.`] : [];
  return offers.length > 0 ? ["", ...offers.slice(0, MAX_SHOWN_NOTES), ...rest] : [];
}

/**
 * Learning is spread over hundreds of functions, none of them hot. V8 would spend a third of the command's CPU time
 * optimising them, for code that is hardly faster. Only a process of our own may be told not to.
 */
function tuneV8(): void {
  setFlagsFromString("--max-inlined-bytecode-size-cumulative=0");
  // A function must run six times as long first. Later versions have no such flag.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--interrupt-budget=400000");
  // Each thread's heap would otherwise grow to four times what it holds before it is collected.
  setFlagsFromString("--heap-growing-percent=30");
}

export function registerLearn(program: Command): void {
  defineCommand(
    program,
    "learn [paths...]",
    'learn from transcripts: files, folders or "-" (default: your coding agents\' history)',
    "learn",
    "learn ./trajectories --outcomes results.csv --project shop",
  )
    .option("--outcomes <file>", "a CSV or JSON file of run ids and results")
    .option("--verbose", "name every file that was skipped or read in part")
    .option("--dry-run", "store and send nothing, and estimate what a model would cost")
    .hook("postAction", async (command) => {
      const options = command.optsWithGlobals<Options & GlobalOptions>();
      if (canAsk(options) && !options.dryRun && !process.exitCode)
        await offerModel(readBankOptions(command), { mayAsk: true, needsHistory: true });
    })
    .action(
      // Loading the whole public API would take as long as all the rest when nothing is new.
      contextAction(async (context, paths: string[], { outcomes, verbose, project, dryRun }: Options) => {
        tuneV8();
        const bar = createProgressBar();
        const onProgress = ({ stage, files, totalFiles, runs }: LearnProgress) =>
          stage === "reading"
            ? bar.update(
                `Reading file ${files + 1} of ${totalFiles}: ${pluralise(runs, "run")}`,
                files / totalFiles,
              )
            : bar.update(`Drawing lessons from ${pluralise(runs, "run")}`);
        const options = { outcomes, onProgress, onReflecting: createReflectProgressReporter(bar) };
        const estimate = dryRun
          ? await (await import("../../../features/reflect/dry-run.ts"))
              .dryRunLearnFiles(context, paths, options)
              .finally(bar.end)
          : undefined;
        const learned = estimate ?? (await learnFiles(context, paths, options).finally(bar.end));

        const notes = [
          ...learned.skipped.map(({ path, reason }) => `skipped ${path}: ${reason}`),
          ...learned.warnings.map(({ path, reason }) => `${path}: ${reason}`),
        ];
        const shown = verbose ? notes : notes.slice(0, MAX_SHOWN_NOTES);
        for (const note of shown) warn(note);
        if (notes.length > shown.length)
          warn(`and ${notes.length - shown.length} more; --verbose names them all`);

        const page = async () => {
          if (learned.files === 0) return formatLearnSummary(learned, paths);
          if (estimate) return formatLearnDryRun(estimate);
          return [
            formatLearnSummary(learned, paths),
            ...(learned.reflection ? [formatReflectionSummary(learned.reflection)] : []),
            formatFindings(
              await collectFindings(context, { project }, { cachesFixes: true }),
              await readLessonStats(context),
            ),
            ...formatMergeOffers(offerMerges(await listProjects(context))),
            ...(paths.length === 0 ? await retentionNotes() : []),
          ].join("\n");
        };
        return commandOutput(learned, page, paths.length > 0 && learned.files === 0);
      }),
    );
}
