// A patch that adds the active rules to a repository's instruction files. The files are the user's, so nothing is written.
import { existsSync, lstatSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { briefSortKey } from "../../analysis/lessons/brief.ts";
import { asInstruction, wordRuleInFull } from "../../analysis/rules/instruction.ts";
import { compareText } from "../../analysis/text/format.ts";
import type { Context } from "../../core/context.ts";
import { createRuleFinder, type InstructionMatch } from "../../core/instructions/compare.ts";
import {
  type InstructionFile,
  isWithin,
  readInstructionFiles,
  resolveLinks,
} from "../../core/instructions/files.ts";
import {
  createFileLookup,
  findRuleFolder,
  pathFromRoot,
  type RuleInFiles,
} from "../../core/instructions/locate.ts";
import { listLessons } from "../../core/lessons/operations.ts";
import { currentProject } from "../../core/projects.ts";
import { withoutRepeatedRules } from "../../core/recall/repeated-rules.ts";
import { BankError } from "../../model/error.ts";
import type { Lesson } from "../../model/lesson.ts";
import { findRepository } from "../../settings/repository.ts";
import { AGENTS, isAgentName } from "../../transcripts/agents/index.ts";
import { readUtf8 } from "./files.ts";
import { escapeForBlock } from "./formats/agent-files.ts";
import { formatListPatch } from "./formats/patch.ts";

export interface RulesPatch {
  /** A unified diff for `git apply`, run in `root`. Empty when there is nothing to add. */
  patch: string;
  root: string;
  /** The ids of the rules that it adds to each file. */
  files: { path: string; rules: string[] }[];
  /** The ids of those that it quotes, since they could not be worded as instructions. */
  quoted: string[];
  /** The project's active rules. */
  active: number;
  /** Rules that the files lack, and that the next patch will add. */
  leftOut: number;
  /** Rules that wait for review. */
  proposed: number;
  /** Sentences in the files that seem to say the opposite of a rule. The patch leaves them to the user. */
  conflicts: (InstructionMatch & { rule: string })[];
}

const HEADING = "## Rules for agents";
/** As many as a person reads before they commit. */
const MAX_RULES = 20;

/** A file to add to, with all that the agent which reads it loads. */
interface Target {
  path: string;
  loaded: InstructionFile[];
}

/** Each agent's main file, where it exists. A file that another imports or links to comes first. */
function findMainFiles(root: string): Target[] {
  const targets = Object.values(AGENTS).flatMap((agent) => {
    const names = agent.instructionFiles.filter((name) => basename(name) === agent.instructionFiles[0]);
    const path = names
      .map((name) => resolveLinks(join(root, name)))
      .find((real) => real && isWithin(root, real));
    return path ? { path, loaded: readInstructionFiles(agent, root) } : [];
  });
  // An agent may load another's file unasked, which is no import: the others that read its own file do not.
  const loadedByAll = (main: string, path: string) =>
    targets.every((other) => other.path !== main || other.loaded.some((file) => file.path === path));
  const isImported = ({ path }: Target) =>
    targets.some((other) => other.path !== path && loadedByAll(other.path, path));
  return targets.sort((a, b) => Number(isImported(b)) - Number(isImported(a)));
}

function targetAt(root: string, given: string): Target {
  const path = resolveLinks(given) ?? join(resolveLinks(dirname(given)) ?? dirname(given), basename(given));
  if (!isWithin(root, path) || lstatSync(path, { throwIfNoEntry: false })?.isFile() === false)
    throw new BankError(
      "invalid_input",
      `${given} is not a file inside ${root}. Name one, such as AGENTS.md.`,
    );
  const readers = Object.values(AGENTS).map((agent) => readInstructionFiles(agent, root));
  return { path, loaded: readers.find((files) => files.some((file) => file.path === path)) ?? [] };
}

/** In a repository with no instruction file, that of the agent which last worked there. */
async function nameNewFile(context: Context): Promise<string> {
  const project = await currentProject(context);
  const [latest] = await context.namespace.runs({ project, withoutMemoryFiles: true, limit: 1 });
  const agent = latest?.agent !== undefined && isAgentName(latest.agent) ? AGENTS[latest.agent] : undefined;
  return agent?.instructionFiles[0] ?? "AGENTS.md";
}

async function findTargets(context: Context, root: string, file?: string): Promise<Target[]> {
  if (file !== undefined) return [targetAt(root, resolve(context.cwd, file))];
  const found = findMainFiles(root);
  if (found.length > 0) return found;
  const name = await nameNewFile(context);
  const agent = Object.values(AGENTS).find(({ instructionFiles }) => instructionFiles[0] === name);
  return [{ ...targetAt(root, join(root, name)), loaded: agent ? readInstructionFiles(agent, root) : [] }];
}

async function patchFor(context: Context, all: Lesson[], file?: string): Promise<RulesPatch> {
  const root = findRepository(context.cwd)?.root ?? resolveLinks(context.cwd) ?? context.cwd;
  const rules = withoutRepeatedRules(
    all.filter(({ status }) => status === "active"),
    context,
  );
  rules.sort((a, b) => compareText(briefSortKey(a), briefSortKey(b)));

  const lacking = new Map<string, Set<Lesson>>();
  const conflicts = new Map<string, RulesPatch["conflicts"][number]>();
  for (const { path, loaded } of await findTargets(context, root, file)) {
    const files = [{ path, text: readUtf8(path) }, ...loaded.filter((other) => other.path !== path)];
    const find = createRuleFinder(files);
    for (const rule of rules) {
      const matches = find(rule);
      for (const match of matches.filter(({ relation }) => relation === "opposite")) {
        const shown = { path: pathFromRoot(root, match.path), text: context.redact(match.text) };
        conflicts.set(`${rule.id} ${match.path}`, { ...match, ...shown, rule: rule.id });
      }
      const isAdded = files.some((other) => lacking.get(other.path)?.has(rule));
      if (!isAdded && !matches.some(({ relation }) => relation === "same"))
        lacking.set(path, (lacking.get(path) ?? new Set<Lesson>()).add(rule));
    }
  }

  const wanted = rules.filter((rule) => [...lacking.values()].some((some) => some.has(rule)));
  const additions = [...lacking]
    .map(([path, some]) => ({ path, added: wanted.slice(0, MAX_RULES).filter((rule) => some.has(rule)) }))
    .filter(({ added }) => added.length > 0);
  const patches = additions.map(({ path, added }) => {
    const items = added.map((rule) => escapeForBlock(wordRuleInFull(rule)));
    return formatListPatch(
      pathFromRoot(root, path),
      existsSync(path) ? readUtf8(path) : undefined,
      HEADING,
      items,
    );
  });
  return {
    patch: patches.join(""),
    root,
    files: additions.map(({ path, added }) => ({
      path: pathFromRoot(root, path),
      rules: added.map(({ id }) => id),
    })),
    quoted: wanted.slice(0, MAX_RULES).flatMap((rule) => (asInstruction(rule) ? [] : rule.id)),
    active: rules.length,
    leftOut: Math.max(0, wanted.length - MAX_RULES),
    proposed: all.filter(({ status }) => status === "proposed").length,
    conflicts: [...conflicts.values()],
  };
}

export async function buildRulesPatch(context: Context, file?: string): Promise<RulesPatch> {
  return patchFor(context, await listLessons(context, { project: context.project, kind: "rule" }), file);
}

/** How one rule stands to the instruction files, with the patch that adds it alone. */
export interface RuleFiles extends RuleInFiles, Pick<RulesPatch, "patch" | "root"> {}

/** Undefined when the rule's repository is not at hand. */
export async function compareRuleWithFiles(context: Context, rule: Lesson): Promise<RuleFiles | undefined> {
  const [cwd, found] = [await findRuleFolder(context, rule), await createFileLookup(context)(rule)];
  if (cwd === undefined || !found) return undefined;
  const { patch, root } = await patchFor({ ...context, cwd, project: rule.project ?? context.project }, [
    rule,
  ]);
  // A rule for all projects gives no reason to start a file in whichever folder the process runs in.
  return { ...found, root, patch: rule.project === null && !findRepository(cwd) ? "" : patch };
}
