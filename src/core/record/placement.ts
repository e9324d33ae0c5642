import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { noRedaction, type Redactor, redactorFromSettings } from "../../analysis/redact/redact.ts";
import { ancestry } from "../../analysis/text/paths.ts";
import { projectFromRemote } from "../../analysis/text/project-name.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { RecordedRun, Run } from "../../model/run.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { findFormerRemote } from "../former-remote.ts";
import { type ProjectRecord, readProjectRecords } from "../project-records.ts";
import type { Folder } from "./inspect-folder.ts";
import { type RunPlace, type Tie, tieFacts, tiesOfGoneFolder, tiesOnDisk } from "./sightings.ts";

/** Where a run belongs. */
export interface Placement {
  project: string;
  /** Whether the project was named explicitly, and so replaces that of a stored copy. */
  named: boolean;
  /** The redactor, with the patterns of the run's own repository. */
  redact: Redactor;
  patterns: string[];
  /** Set when the run's folder is gone, so that some of its patterns may be unknown. */
  isGone?: boolean;
  /** Facts that tie the run's folder to its repository. */
  remembered: FactDraft[];
}

/** Whether a stored run was filed under a remote that its transcript, read again, shows not to be its own. */
export function isMisfiled(stored: Run, read: Run, { project, isGone }: Placement): boolean {
  const { remote, cwd } = stored.context ?? {};
  // A fork or an older copy of the conversation may only lack the evidence.
  const isWhole = read.session === stored.session && read.steps.length >= stored.steps.length;
  if (!isGone || !isWhole || !remote || cwd !== read.context?.cwd) return false;
  return stored.project === projectFromRemote(remote) && stored.project !== project;
}

/** Release 0.1.0 tied a misfiled run's folder to the wrong project too. */
export function refiledFacts({ context, project }: Run): FactDraft[] {
  return context?.cwd ? tieFacts([[context.cwd, project, { by: "refiled" }]], noRedaction) : [];
}

/**
 * Returns a function that finds a run's project: the one named, or the folder's repository. If the folder is
 * gone, it is the remote in the transcript, or else the path, which the bank joins to a repository when it can.
 */
export function createProjectResolver(
  context: Context,
  folderAt: (cwd: string, remote?: string) => Folder,
  reader: Reader,
): (run: Pick<RecordedRun, "project" | "context">, visited?: string[]) => Promise<Placement> {
  const redactors = new Map<string, Redactor>([["[]", context.redact]]);
  const redactorWith = (patterns: string[]): Redactor => {
    const key = JSON.stringify(patterns);
    const redact = redactors.get(key) ?? redactorFromSettings(context.settings, patterns);
    redactors.set(key, redact);
    return redact;
  };
  const formerRemotes = new Map<string, string | undefined>();
  let records: Promise<Map<string, ProjectRecord>> | undefined;
  /** The patterns in the folders that are left of the project that a deleted one was in. */
  const survivingPatterns = async (cwd: string, shown?: string): Promise<string[]> => {
    records ??= readProjectRecords(reader);
    const all = await records;
    const project = shown ?? ancestry(cwd).flatMap((path) => all.get(path)?.into ?? [])[0];
    if (project === undefined) return [];
    return [project, ...[...all].flatMap(([path, { into }]) => (into === project ? path : []))]
      .filter((path) => isAbsolute(path) && existsSync(path))
      .flatMap((path) => folderAt(path).patterns);
  };

  const findTies = async (folder: Folder, place: RunPlace) => {
    if (!folder.exists) return tiesOfGoneFolder(place, context.serving ? undefined : folderAt);
    const { repository, project } = folder;
    const ties = tiesOnDisk(folder, place.branch);
    if (!repository || repository.project !== project) return ties;
    const { main } = repository;
    if (place.shown && place.shown !== project) ties.push([main, place.shown, { by: "transcript" }]);
    if (!formerRemotes.has(main)) formerRemotes.set(main, await findFormerRemote(reader, repository));
    const former = formerRemotes.get(main);
    if (former) ties.push([former, project, { by: "move" }]);
    return ties;
  };

  const placeByFolder = async (folder: Folder, place: RunPlace, redact: Redactor) => ({
    // An existing folder that is not a repository (a home folder, say) is not tied to a remote seen in it.
    project: redact((folder.exists ? folder.project : undefined) ?? place.shown ?? place.cwd),
    remembered: rememberTies(context, await findTies(folder, place), redact),
  });

  return async (run, visited = []) => {
    const named = context.projectGiven ? context.project : run.project || undefined;
    const { cwd, remote, branch, checkpointsOf } = run.context ?? {};
    const shown = remote ? projectFromRemote(remote) : undefined;
    const folder = cwd ? folderAt(cwd, remote) : undefined;
    const isGone = folder?.exists === false && !context.serving;
    const inherited = cwd && isGone ? await survivingPatterns(cwd, shown) : [];
    const others = checkpointsOf ? [...visited, checkpointsOf] : visited;
    const own = [folder, ...others.map((path) => folderAt(path))].flatMap((one) => one?.patterns ?? []);
    const patterns = [...new Set([...own, ...inherited])];
    const redact = redactorWith(patterns);
    const common = { redact, patterns, isGone, named: named !== undefined, remembered: [] };
    if (!cwd || !folder || named !== undefined)
      return { ...common, project: redact(named ?? shown ?? context.project) };
    return { ...common, ...(await placeByFolder(folder, { cwd, shown, branch }, redact)) };
  };
}

/** In a team's bank only an admin may merge projects, so there a renamed remote is offered and not followed. */
export function rememberTies(context: Context, ties: Tie[], redact: Redactor): FactDraft[] {
  const isShared = context.replica || context.serving;
  return tieFacts(isShared ? ties.filter(([, , { by }]) => by !== "move") : ties, redact);
}
