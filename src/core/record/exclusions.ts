// `projects exclude` and `include`: they find what a name stands for, and change the user's own setting.
import { existsSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { isInFolder } from "../../analysis/text/paths.ts";
import { projectFromRemote, shortProjectName } from "../../analysis/text/project-name.ts";
import { BankError } from "../../model/error.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import { homeFolder } from "../../settings/folders.ts";
import { type Exclusion, readPrivacy, updatePrivacy } from "../../settings/privacy.ts";
import { findRepository } from "../../settings/repository.ts";
import { listWorkingFolders } from "../../transcripts/discover.ts";
import type { Context } from "../context.ts";
import { eraseCommitRecords } from "../facts/commit-records.ts";
import { loadRun } from "../learn/judge/index.ts";
import { appendAndUpdate } from "../learn/update.ts";
import { covers, coversFolder, findBankExclusions, placesOf, withWorktrees } from "./gate.ts";
import { createFolderInspector } from "./inspect-folder.ts";
import { listProjects, type ProjectSummary, projectFact } from "./project-operations.ts";
import { findProjectWritings } from "./project-writings.ts";
import { drainQueue } from "./queue/drain.ts";
import { type ForgetResult, forgetRunsWith } from "./run-operations.ts";

const unique = (names: string[]) => [...new Set(names)];
const isFolder = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;

/** A folder stands for its whole repository, as an agent in one part of it reads the others. */
function folderExclusion({ env }: Context, path: string): Exclusion {
  const repository = findRepository(path);
  const real = existsSync(path) ? realpathSync(path) : path;
  // A home folder that is kept in git does not make one project of everything below it.
  if (!repository || (real !== repository.root && isInFolder(homeFolder(env), repository.root)))
    return { name: real, projects: [], folders: unique([path, real]) };
  const { project = repository.project } = createFolderInspector(env)(path);
  const folders = unique([repository.main, repository.root, path]);
  return { name: project, projects: unique([project, repository.project]), folders };
}

function projectExclusion({ name, aliases }: Pick<ProjectSummary, "name" | "aliases">): Exclusion {
  const names = [name, ...aliases];
  return { name, projects: names.filter((one) => !isAbsolute(one)), folders: names.filter(isAbsolute) };
}

function combine(first: Exclusion, more: Exclusion[]): Exclusion {
  const all = [first, ...more];
  return {
    name: first.name,
    projects: unique(all.flatMap(({ projects }) => projects)),
    folders: unique(all.flatMap(({ folders }) => folders)),
  };
}

const namesOf = ({ name, projects, folders }: Exclusion) => unique([name, ...projects, ...folders]);

/** The one of `candidates` that has this name, or else this short name. */
function pickByName(candidates: Exclusion[], name: string): Exclusion | undefined {
  const full = [name, projectFromRemote(name)];
  const exact = candidates.filter((one) => namesOf(one).some((other) => full.includes(other)));
  const short = candidates.filter((one) =>
    namesOf(one).some((other) => shortProjectName(other).toLowerCase() === name.toLowerCase()),
  );
  const named = short.filter((one) => shortProjectName(one.name).toLowerCase() === name.toLowerCase());
  const [first, ...rest] = [exact, named, short].find(({ length }) => length > 0) ?? [];
  if (!first) return undefined;
  if (exact.length > 0 || rest.every((other) => other.name === first.name)) return combine(first, rest);
  const names = unique([first, ...rest].map((one) => one.name)).join(", ");
  throw new BankError("ambiguous", `"${name}" may be any of ${names}. Give the whole name, or the folder.`);
}

/** What a name stands for: a project of the bank, a folder, or a place where an agent has worked. */
async function findTarget(
  context: Context,
  known: Exclusion[],
  name: string | undefined,
): Promise<Exclusion> {
  const { cwd, env, serving } = context;
  if (name === undefined && (serving || context.projectGiven))
    return pickByName(known, context.project) ?? projectExclusion({ name: context.project, aliases: [] });
  if (name === undefined) return folderExclusion(context, cwd);

  const expanded = name.replace(/^~(?=$|[/\\])/, () => homeFolder(env));
  const path = resolve(cwd, expanded);
  const inFolder = () =>
    !serving && name !== "" && isFolder(path) ? folderExclusion(context, path) : undefined;
  const isPath = isAbsolute(expanded) || /^\.\.?(?:$|[/\\])/.test(name);
  const here = serving
    ? []
    : [folderExclusion(context, cwd), projectExclusion({ name: context.project, aliases: [] })];
  const inHistory = async () => {
    const places = serving
      ? []
      : (await listWorkingFolders(env)).map((folder) => folderExclusion(context, folder));
    const below = places.some(({ folders }) => folders.some((folder) => isInFolder(folder, path)));
    return isPath ? (below ? folderExclusion(context, path) : undefined) : pickByName(places, name);
  };
  const target = isPath
    ? (inFolder() ?? pickByName(known, path) ?? (await inHistory()))
    : (pickByName([...known, ...here], name) ?? inFolder() ?? (await inHistory()));
  if (target) return target;
  throw new BankError(
    "not_found",
    `No project or folder is named "${name}", so nothing has changed. Give the path of its folder, or see \`reasoningbank projects list\`.`,
  );
}

/** The stored runs that are in an excluded project, or that were ever in an excluded folder. */
async function findRuns(context: Context, target: Exclusion): Promise<RunSummary[]> {
  const inspect = createFolderInspector(context.env);
  const isCovered = ({ cwd, remote }: { cwd: string; remote?: string }) =>
    context.serving ? covers(target, cwd) : coversFolder(target, inspect(cwd, remote));
  const found: RunSummary[] = [];
  for (const summary of await context.namespace.runs()) {
    const run = covers(target, summary.project)
      ? undefined
      : (await loadRun(context.namespace, summary.id))?.run;
    if (!run || placesOf(run).some(isCovered)) found.push(summary);
  }
  return found;
}

/**
 * Keeps a repository or a folder out of every bank that this user opens. Asked of a server, it keeps a project
 * out of that bank, for all its members. With `forget`, its runs, lessons and keyed values are erased too,
 * unless `confirm` is shown what would go and declines.
 */
export async function excludeProject(
  context: Context,
  name?: string,
  options: { forget?: boolean; confirm?: (plan: ForgetResult) => Promise<boolean> } = {},
): Promise<{ project: string; runs: number; forgotten: boolean }> {
  // What hooks have queued is recorded first, so that no copy of a run outlives it.
  if (options.forget) await drainQueue(context, { everything: true });
  const known = (await listProjects(context)).map(projectExclusion);
  const found = withWorktrees(await findTarget(context, known, name));
  const same = known.filter((project) => namesOf(project).some((other) => covers(found, other)));
  const target = withWorktrees(combine(found, same));
  if (!context.forMember)
    updatePrivacy(context.env, ({ excluded }) => ({
      excluded: [
        ...excluded.filter((other) => other.name !== target.name),
        combine(
          target,
          excluded.filter((other) => other.name === target.name),
        ),
      ],
    }));
  if (context.serving) await appendAndUpdate(context, [projectFact(target.name, { excluded: true })]);

  // One member's exclusion does not erase what the others recorded.
  const runs = (await findRuns(context, target)).filter(
    ({ contributor }) => !context.replica || contributor === undefined || contributor === context.contributor,
  );
  const ids = runs.map(({ id }) => id);
  let forgotten = options.forget ?? false;
  if (forgotten) {
    const writings = await findProjectWritings(context, target, new Set(ids));
    const { erasures, values } = writings;
    const forget = (dryRun: boolean) => forgetRunsWith(context, ids, writings, { dryRun });
    if (options.confirm && ids.length + erasures.length > 0)
      forgotten = await options.confirm({ ...(await forget(true)), values });
    if (forgotten) {
      await context.namespace.write((writer) => eraseCommitRecords(writer, namesOf(target)));
      await forget(false);
    }
  }
  return { project: context.redact(target.name), runs: runs.length, forgotten };
}

/** Records an excluded repository or folder again. */
export async function includeProject(context: Context, name?: string): Promise<{ project: string }> {
  const own = context.forMember ? [] : readPrivacy(context.env).excluded;
  const known = (await listProjects(context)).map(projectExclusion);
  const target = await findTarget(context, [...own, ...known], name);
  const names = namesOf(target);
  const isLifted = (exclusion: Exclusion) => namesOf(exclusion).some((other) => names.includes(other));
  const wider = own.find((one) => !isLifted(one) && names.some((other) => covers(one, other)));
  if (wider)
    throw new BankError(
      "conflict",
      `${target.name} is excluded as part of ${wider.name}. Include that, then exclude the rest of it.`,
    );
  const marked = await findBankExclusions(context.namespace, names);
  await appendAndUpdate(
    context,
    marked.map((marker) => projectFact(marker, { excluded: false })),
  );
  if (own.length > 0)
    updatePrivacy(context.env, ({ excluded }) => ({ excluded: excluded.filter((one) => !isLifted(one)) }));
  return { project: context.redact(target.name) };
}
