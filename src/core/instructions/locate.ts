// Which instruction files a rule is compared with: those of its own repository, on its user's machine.
import { relative, sep } from "node:path";
import type { Lesson } from "../../model/lesson.ts";
import { clip } from "../../model/text.ts";
import { readRepositorySettings } from "../../settings/load.ts";
import { findRepository } from "../../settings/repository.ts";
import { AGENTS } from "../../transcripts/agents/index.ts";
import type { Context } from "../context.ts";
import { loadRun } from "../learn/judge/index.ts";
import { currentProject } from "../projects.ts";
import { createRuleFinder, type InstructionMatch } from "./compare.ts";
import { isWithin, readInstructionFiles, resolveLinks } from "./files.ts";

/** How a rule stands to the instruction files. Paths inside the repository are relative to its root. */
export interface RuleInFiles {
  /** The files that were read. */
  files: string[];
  matches: InstructionMatch[];
}

const MAX_SENTENCE_LENGTH = 300;
/** Earlier runs may name a worktree that is gone, so a few are tried. */
const MAX_RUNS_TRIED = 3;

/** The working folder if it is the rule's project's, or else a clone in which the rule was said. */
export async function findRuleFolder(context: Context, rule: Lesson): Promise<string | undefined> {
  const { kind, project, evidence } = rule;
  if (context.serving || kind !== "rule") return undefined;
  if (project === null || project === (await currentProject(context))) {
    if (!context.projectGiven || findRepository(context.cwd)) return context.cwd;
  }
  for (const id of evidence.flatMap(({ run }) => run ?? []).slice(-MAX_RUNS_TRIED)) {
    const cwd = (await loadRun(context.namespace, id))?.run.context?.cwd;
    const repository = typeof cwd === "string" ? findRepository(cwd) : undefined;
    const name = repository && (readRepositorySettings(repository.root).project ?? repository.project);
    if (name && (await currentProject(context, name)) === project) return repository.root;
  }
  return undefined;
}

export const pathFromRoot = (root: string, path: string): string =>
  isWithin(root, path) ? relative(root, path).replaceAll(sep, "/") : path;

function openFolder({ env, redact }: Context, folder: string): (rule: Lesson) => RuleInFiles {
  const root = findRepository(folder)?.root ?? resolveLinks(folder) ?? folder;
  const all = Object.values(AGENTS).flatMap((agent) => readInstructionFiles(agent, folder, env));
  const files = [...new Map(all.map((file) => [file.path, file])).values()].map(({ path, text }) => ({
    path: pathFromRoot(root, path),
    text,
  }));
  const find = createRuleFinder(files);
  return (rule) => ({
    files: files.map(({ path }) => path),
    matches: find(rule).map((match) => ({ ...match, text: clip(redact(match.text), MAX_SENTENCE_LENGTH) })),
  });
}

/** Returns a function that looks a rule up in the files. It gives undefined when they are not on this machine. */
export function createFileLookup(context: Context): (rule: Lesson) => Promise<RuleInFiles | undefined> {
  const opened = new Map<string, (rule: Lesson) => RuleInFiles>();
  return async (rule) => {
    const folder = await findRuleFolder(context, rule);
    if (folder === undefined) return undefined;
    const find = opened.get(folder) ?? openFolder(context, folder);
    opened.set(folder, find);
    return find(rule);
  };
}
