import { shortProjectName } from "../analysis/text/project-name.ts";
import { findRepository } from "../settings/repository.ts";
import type { Reader } from "../store/port.ts";
import { toWellFormed } from "../store/tables/text.ts";
import type { Context } from "./context.ts";
import { readCopiedProjects } from "./facts/copied-lessons.ts";
import { findFormerRemote } from "./former-remote.ts";
import { PROJECT_RECORDS, type ProjectRecord } from "./project-records.ts";

/** The tallies that count each project's runs. */
export const PROJECT_RUNS_PREFIX = "project/";

/** The project that `name` stands for once merges are followed, and whether it is kept out of the bank. */
export async function followMerges(
  reader: Reader,
  name: string,
): Promise<{ project: string; excluded: boolean }> {
  const chain: string[] = [];
  let excluded = false;
  for (let project = toWellFormed(name); ; ) {
    // Two banks may have merged two projects in opposite directions. Both then pick the same name.
    if (chain.includes(project))
      return { project: chain.slice(chain.indexOf(project)).sort()[0] ?? name, excluded };
    chain.push(project);
    const record = (await reader.records<ProjectRecord>(PROJECT_RECORDS, [project])).get(project);
    excluded ||= record?.excluded ?? false;
    if (record?.into === undefined) return { project, excluded };
    project = record.into;
  }
}

/** How many runs each project has. */
export async function countRunsByProject(reader: Reader): Promise<Map<string, number>> {
  const copied = await readCopiedProjects(reader);
  if (copied) return copied;
  const tallies = await reader.tallies({ prefix: PROJECT_RUNS_PREFIX });
  return new Map([...tallies].map(([key, runs]) => [key.slice(PROJECT_RUNS_PREFIX.length), runs]));
}

/** Until a run is recorded under a repository's new remote, its lessons are under the old one. */
async function followRenamedRemote(context: Context, name: string): Promise<string> {
  const { namespace } = context;
  if (name !== context.project || context.projectGiven || context.serving) return name;
  const copied = context.replica ? await readCopiedProjects(namespace) : undefined;
  if (copied ? copied.has(name) : (await namespace.tallies([PROJECT_RUNS_PREFIX + name])).size > 0)
    return name;
  const repository = findRepository(context.cwd);
  const former = repository?.project === name ? await findFormerRemote(namespace, repository) : undefined;
  if (former === undefined) return name;
  const records = await namespace.records<ProjectRecord>(PROJECT_RECORDS, [name, former]);
  return records.get(name)?.into !== undefined || (records.get(former)?.decided && !records.get(former)?.into)
    ? name
    : former;
}

/** The project that a question is asked in. A short name (`shop`) finds the only project that ends in it. */
export async function currentProject(context: Context, name = context.project): Promise<string> {
  const { project } = await followMerges(context.namespace, await followRenamedRemote(context, name));
  if (project !== shortProjectName(project)) return project;
  const known = [...(await countRunsByProject(context.namespace)).keys()];
  const matches = known.filter((other) => shortProjectName(other) === project);
  return matches.length === 1 ? (matches[0] ?? project) : project;
}
