// Release 0.1.0 left most deleted folders as projects of their own. Their transcripts may be gone by now, so what
// ties them to a repository is read from the stored runs.
import { isFolderName } from "../../analysis/projects/folders.ts";
import { detectRemote } from "../../analysis/projects/git-output.ts";
import { assembleRun } from "../../analysis/runs/run-parts.ts";
import { projectFromRemote } from "../../analysis/text/project-name.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { Context } from "../context.ts";
import { readRunFacts } from "../facts/copies.ts";
import { appendAndUpdate } from "../learn/update.ts";
import { PROJECT_RECORDS } from "../project-records.ts";
import { countRunsByProject } from "../projects.ts";
import { type Gate, openGate } from "./gate.ts";

async function readTies(context: Context, gate: Gate, { id, contributor }: RunSummary): Promise<FactDraft[]> {
  if (contributor !== undefined && contributor !== context.contributor) return [];
  const run = assembleRun(await readRunFacts(context.namespace, id));
  const { cwd, remote } = run?.context ?? {};
  // A run in any other project was put there by name, or its folder was there to be looked at.
  if (!run || !cwd || ![cwd, remote && projectFromRemote(remote)].includes(run.project)) return [];
  if (run.context?.checkpointsOf || (await gate.excludesProject(run.project))) return [];
  // The stored remote may be one that was only linked, so it counts where the run's own calls show it.
  const shown = run.steps.flatMap((step) => (step.cwd === undefined && detectRemote(step, cwd)) || []);
  const place = { ...run.context, remote: shown.find(({ from }) => from === "git")?.address };
  return (await gate.admit({ ...run, project: undefined, context: place }))?.placement.remembered ?? [];
}

/** Reads every run once, if some are in a folder of which the bank knows nothing. */
export async function tieStoredFolders(given: Context): Promise<void> {
  const context = { ...given, projectGiven: false };
  const { namespace } = context;
  const folders = [...(await countRunsByProject(namespace)).keys()].filter(isFolderName);
  const records = await namespace.records(PROJECT_RECORDS, folders);
  const gate = openGate(context);
  const drafts = new Map<string, FactDraft>();
  const read = async (runs: RunSummary[]) => {
    for (const run of runs)
      for (const draft of await readTies(context, gate, run)) drafts.set(draft.id, draft);
  };
  for (const project of folders.filter((folder) => !records.has(folder)))
    await read((await namespace.runs({ project })).slice(0, 1));
  if (drafts.size === 0) return;
  await read(await namespace.runs());
  await appendAndUpdate(context, [...drafts.values()]);
}
