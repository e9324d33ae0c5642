// The one place that decides what may be recorded. Every way into a bank, and out of it to a model, a server
// or a peer, asks a gate. A gate holds the user's exclusions and pauses as they were when it was opened.
import { isAbsolute, join } from "node:path";
import { subjectName } from "../../analysis/facts.ts";
import { folderKey } from "../../analysis/projects/folders.ts";
import { cutPrivateParts, overlapsPause } from "../../analysis/runs/cut-private.ts";
import { assembleRun } from "../../analysis/runs/run-parts.ts";
import { ancestry, isInFolder } from "../../analysis/text/paths.ts";
import { projectFromRemote, shortProjectName } from "../../analysis/text/project-name.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft, Subject } from "../../model/fact.ts";
import type { RecordedRun, Run } from "../../model/run.ts";
import type { Environment } from "../../settings/folders.ts";
import { type Exclusion, listPauses, readPrivacy } from "../../settings/privacy.ts";
import { listWorktrees } from "../../settings/repository.ts";
import type { Reader } from "../../store/port.ts";
import { type Context, wrapWriter } from "../context.ts";
import { PROJECT_RECORDS, type ProjectRecord } from "../project-records.ts";
import { followMerges } from "../projects.ts";
import {
  createFolderInspector,
  type Folder,
  inspectExistingFolder,
  rememberGoneFolder,
  unknownFolder,
} from "./inspect-folder.ts";
import { createJoinPreview } from "./join-preview.ts";
import { createProjectResolver, type Placement, rememberTies } from "./placement.ts";
import type { PresanitisedRun } from "./prepare.ts";
import { tiesInSteps } from "./sightings.ts";

const PAUSED = "Recording is paused, until `reasoningbank resume`.";
const excludedReason = (name: string) => `${name} is excluded, until \`reasoningbank projects include\`.`;

/** The folders that an exclusion covers. Git lists a worktree that was deleted until it is pruned. */
export function withWorktrees(exclusion: Exclusion): Exclusion {
  const { folders } = exclusion;
  return { ...exclusion, folders: [...new Set([...folders, ...folders.flatMap(listWorktrees)])] };
}

/** Whether an exclusion covers a project or a path. */
export function covers({ projects, folders }: Exclusion, name: string): boolean {
  const isNamed = projects.includes(name) || projects.includes(`*/${shortProjectName(name)}`);
  return isNamed || folders.some((folder) => isInFolder(folderKey(name), folderKey(folder)));
}

/** Every name that a folder goes by. */
function folderNames({ project, paths, aliases }: Folder): string[] {
  return [...new Set([...paths, ...aliases, ...(project === undefined ? [] : [project])])];
}

export function coversFolder(exclusion: Exclusion, folder: Folder): boolean {
  return (
    folderNames(folder).some((name) => covers(exclusion, name)) ||
    exclusion.projects.some((project) => folder.hints?.includes(shortProjectName(project).toLowerCase()))
  );
}

/** The folders in which a stored run began, made a call or was spoken to. */
export function placesOf({ context = {}, steps, messages = [] }: Run): { cwd: string; remote?: string }[] {
  const { cwd: origin, remote, checkpointsOf } = context;
  const visited = new Set([...steps, ...messages, { cwd: checkpointsOf }].flatMap(({ cwd }) => cwd || []));
  return [
    ...(origin ? [{ cwd: origin, remote }] : []),
    ...[...visited].map((cwd) => ({ cwd: origin && !isAbsolute(cwd) ? join(origin, cwd) : cwd })),
  ];
}

/** Whether the user's own exclusions cover a folder, which is then remembered in case it is deleted. */
export function isFolderExcluded(env: Environment, exclusions: Exclusion[], folder: Folder): boolean {
  const isExcluded = exclusions.some((exclusion) => coversFolder(exclusion, folder));
  const [path] = folder.paths;
  if (isExcluded && folder.exists && path) inspectExistingFolder(env, path, true);
  return isExcluded;
}

/** The names under which the bank itself excludes any of `names`. Earlier releases stored a name as it was typed. */
export async function findBankExclusions(reader: Reader, names: string[]): Promise<string[]> {
  const keys = new Set(names.flatMap((name) => [...ancestry(name), shortProjectName(name)]));
  const records = await reader.records<ProjectRecord>(PROJECT_RECORDS, [...keys]);
  return [...records].flatMap(([name, { excluded }]) => (excluded ? name : []));
}

/** A run that may be recorded, without its private parts. */
export interface AdmittedRun {
  run: PresanitisedRun;
  placement: Placement;
}

export type Gate = ReturnType<typeof openGate>;

/** `reader` is the bank, or the transaction that is open on it. */
export function openGate(context: Context, reader: Reader = context.namespace) {
  const { env, serving } = context;
  // The settings of whoever runs a server are theirs, and do not apply to its other members.
  const privacy = context.forMember ? undefined : readPrivacy(env);
  const exclusions = privacy?.excluded.map(withWorktrees) ?? [];
  const pauses = privacy ? listPauses(env, privacy) : [];
  const inspect = createFolderInspector(env);
  const folderAt = (cwd: string, remote?: string) =>
    context.forMember ? unknownFolder(cwd) : inspect(cwd, remote);
  const resolveProject = createProjectResolver(context, serving ? unknownFolder : folderAt, reader);
  const projects = new Map<string, boolean>();
  const folders = new Map<Folder, boolean>();
  const runs = new Map<Subject, boolean>();
  const previewJoins = createJoinPreview(reader, exclusions.length > 0);
  const warned = new Set<string>();

  async function excludesProject(name: string): Promise<boolean> {
    if (!projects.has(name)) {
      const { project, excluded } = await followMerges(reader, name);
      const names = [name, project];
      const isOwn = names.some((one) => exclusions.some((exclusion) => covers(exclusion, one)));
      projects.set(name, excluded || isOwn || (await findBankExclusions(reader, names)).length > 0);
    }
    return projects.get(name) === true;
  }

  async function excludesFolder(folder: Folder): Promise<boolean> {
    if (!folders.has(folder)) {
      let isExcluded = isFolderExcluded(env, exclusions, folder);
      // The bank knows which project a folder that is gone was in.
      const remembered = folder.exists ? [] : folder.paths.flatMap(ancestry);
      for (const name of [...folderNames(folder), ...remembered]) isExcluded ||= await excludesProject(name);
      folders.set(folder, isExcluded);
    }
    return folders.get(folder) === true;
  }

  /** Why nothing is recorded in a folder, if that is so. */
  async function folderRefusal(cwd: string, remote?: string): Promise<string | undefined> {
    const folder = folderAt(cwd, remote);
    if (await excludesFolder(folder)) return excludedReason(cwd);
    if (folder.fault === undefined) return undefined;
    const reason = `${folder.fault} Until then its redaction patterns are unknown, so nothing is recorded there.`;
    if (!warned.has(reason)) context.warn(reason);
    warned.add(reason);
    return reason;
  }

  /** Why nothing may be recorded now, in this folder and project, if that is so. */
  async function refusal({
    project = context.project,
    cwd = serving ? undefined : context.cwd,
    remote,
    at = context.now(),
    durationMs = 0,
  }: {
    project?: string;
    cwd?: string;
    remote?: string;
    at?: number;
    durationMs?: number;
  } = {}): Promise<string | undefined> {
    if (overlapsPause(pauses, at, at + durationMs) || overlapsPause(pauses, context.now())) return PAUSED;
    if (await excludesProject(project)) return excludedReason(project);
    return cwd === undefined ? undefined : folderRefusal(cwd, remote);
  }

  /** Whether the place where a run began is closed. Naming another project does not lift an exclusion. */
  async function refusesOrigin({ project, context: place }: Pick<RecordedRun, "project" | "context">) {
    const { cwd, remote } = place ?? {};
    const folder = cwd || (project || serving ? undefined : context.cwd);
    if (folder !== undefined && (await folderRefusal(folder, remote))) return true;
    for (const name of [project, remote && projectFromRemote(remote)])
      if (name && (await excludesProject(name))) {
        // The bank will not hear of this run, and the folder's next one may not show its remote.
        if (name !== project && cwd && !serving) rememberGoneFolder(env, cwd, name);
        return true;
      }
    return false;
  }

  async function refusesCheckpoints({ context: place }: Pick<RecordedRun, "context">): Promise<boolean> {
    return (
      typeof place?.checkpointsOf === "string" && (await folderRefusal(place.checkpointsOf)) !== undefined
    );
  }

  /** Places a run, and cuts out what is private. Undefined if none of it may be recorded. */
  async function admit(recorded: PresanitisedRun): Promise<AdmittedRun | undefined> {
    const located = recorded.rawLocation ?? recorded;
    if ((await refusesOrigin(located)) || (await refusesCheckpoints(located))) return undefined;
    const visited = new Set(
      [...located.steps, ...(located.messages ?? []), recorded.reactionFrom].flatMap(
        (step) => step?.cwd ?? [],
      ),
    );
    const closed = new Set<string | undefined>();
    const open: string[] = [];
    for (const given of visited) {
      const path = isAbsolute(given) ? given : join(located.context?.cwd ?? context.cwd, given);
      if (await folderRefusal(path)) closed.add(given);
      else open.push(path);
    }
    const placement = await resolveProject(located, open);
    if (await excludesProject(placement.project)) return undefined;
    const isExcluded = (place: { cwd?: string }, index = -1, list: "steps" | "messages" = "steps") =>
      closed.has((located[list]?.[index] ?? place).cwd);
    const run = cutPrivateParts(recorded, pauses, isExcluded, context.now());
    if (!run) return undefined;
    const cwd = placement.named ? undefined : located.context?.cwd;
    const ties = cwd ? tiesInSteps(run.steps, cwd, placement.project) : [];
    placement.remembered.push(...rememberTies(context, ties, placement.redact));
    return (await joinsExcluded(placement)) ? undefined : { run, placement };
  }

  /** Whether what a run shows of its repository makes it part of an excluded project, under any of its names. */
  async function joinsExcluded(placement: Placement): Promise<boolean> {
    const moves = placement.remembered.flatMap(({ kind, subject, payload }) =>
      kind === "project" && "into" in payload && payload.seen?.by === "move"
        ? [subjectName(subject), payload.into]
        : [],
    );
    for (const name of [...moves, ...(await previewJoins(placement))])
      if (await excludesProject(name)) return true;
    return false;
  }

  /** Whether a run that was stored before an exclusion worked in its folders, whichever project it is in. */
  async function excludesStoredRun(subject: Subject): Promise<boolean> {
    if (exclusions.length === 0 || !subject.startsWith("run:")) return false;
    if (!runs.has(subject)) {
      const [facts = []] = (await reader.facts([subject])).values();
      const run = assembleRun(facts);
      const visited = new Set((run ? placesOf(run) : []).map(({ cwd, remote }) => folderAt(cwd, remote)));
      runs.set(
        subject,
        [...visited].some((folder) => isFolderExcluded(env, exclusions, folder)),
      );
    }
    return runs.get(subject) === true;
  }

  return {
    exclusions,
    excludesStoredRun,
    excludesProject,
    refusal,
    admit,
    /** Places a run that has just begun. */
    place: (run: Pick<RecordedRun, "project" | "context">, visited?: string[]) =>
      resolveProject(run, visited),
    /** Whether any of the time since `from` was paused. */
    wasPausedSince: (from: number) => overlapsPause(pauses, from, context.now()),
  };
}

/** Throws unless something may be recorded now, in this folder and project. */
export async function assertRecording(
  context: Context,
  place?: Parameters<Gate["refusal"]>[0],
  reader?: Reader,
): Promise<void> {
  const reason = await openGate(context, reader).refusal(place);
  if (reason) throw new BankError("conflict", `Nothing was stored. ${reason}`);
}

/** What an agent writes besides runs. A person who adds or edits a lesson means it to be stored. */
function isAgentWrite(draft: FactDraft): boolean {
  return draft.kind === "feedback" || (draft.kind === "revision" && draft.payload.source === "agent");
}

/** The same bank, refusing agents' lessons and votes wherever their runs would be left out. */
export function withGatedWrites(context: Context): Context {
  return wrapWriter(context, (writer) => ({
    ...writer,
    async append(drafts, now) {
      const projects = new Set(drafts.filter(isAgentWrite).map(({ project }) => project));
      // The project that the agent works in counts too, whichever one it writes to.
      if (projects.size > 0 && !context.serving) projects.add(context.project);
      for (const project of projects) await assertRecording(context, { project }, writer);
      return writer.append(drafts, now);
    },
  }));
}
