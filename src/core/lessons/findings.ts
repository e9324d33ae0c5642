import type { Lesson } from "../../model/lesson.ts";
import type { Context } from "../context.ts";
import { createFileLookup, type RuleInFiles } from "../instructions/locate.ts";
import {
  costliestMistakes,
  joinMistakes,
  type Mistake,
  type SampledMistake,
} from "../learn/credit/mistakes.ts";
import { canTeach } from "../learn/distil/fixes/observe.ts";
import { updateIfStale } from "../learn/update.ts";
import { countRunsByProject, currentProject } from "../projects.ts";
import { recall } from "../recall/recall.ts";
import { isOwnRule } from "../recall/render-rule.ts";
import { withoutRepeatedRules } from "../recall/repeated-rules.ts";
import { findGeneralTwins } from "../recall/twins.ts";
import { type FixFinder, type FoundFix, withFixCache } from "./fix-cache.ts";

/** A recurring mistake, with its fix if one is known. */
export interface Finding extends Mistake {
  /** The projects that its counts are of, `project` first. One fix may answer an error in several. */
  projects: string[];
  /** What recall answers when this error happens. */
  fix?: Lesson;
}

/** A rule, with what the instruction files say of it. Only the first `limit` rules are compared with them. */
export interface FoundRule {
  rule: Lesson;
  instructions?: RuleInFiles;
}

/** What a bank has found, as `learn` shows it. */
export interface Findings {
  /** The active rules that the user said, the most often said first. */
  rules: FoundRule[];
  /** Errors met in several tasks, or with a known fix. Of the costliest, those with a fix come first. */
  mistakes: Finding[];
  /** How many more such errors were found than `limit` allows. */
  moreMistakes: number;
  /** Errors met in only one task. They can teach a lesson if they recur. */
  awaited: Finding[];
  /** Working commands in the busiest projects, the current one first. */
  habits: Lesson[];
}

/** Errors examined for each one shown, which bounds the work in a large bank. */
const EXAMINED_PER_SHOWN = 40;
const MAX_HABIT_PROJECTS = 3;

async function findHabits(context: Context, only?: string): Promise<Lesson[]> {
  const here = await currentProject(context);
  const busiest = [...(await countRunsByProject(context.namespace))]
    .sort(([a, runsOfA], [b, runsOfB]) => Number(b === here) - Number(a === here) || runsOfB - runsOfA)
    .map(([project]) => project);
  const groups: Lesson[][] = [];
  for (const project of only === undefined ? busiest : [only]) {
    const lessons = await context.namespace.lessons({
      projects: [project],
      kinds: ["routine", "guardrail"],
      statuses: ["active"],
    });
    const habits = lessons.filter(({ tags }) => tags?.includes("brief"));
    if (habits.length > 0 && groups.push(habits) === MAX_HABIT_PROJECTS) break;
  }
  return groups.flat();
}

/** The active rules that the user said, the most often said first. */
export async function listSaidRules(context: Context, project?: string): Promise<Lesson[]> {
  const projects = project ? [project, null] : undefined;
  const active = await context.namespace.lessons({ projects, kinds: ["rule"], statuses: ["active"] });
  const own = active.filter((rule) => rule.support.tasks > 0 && isOwnRule(rule, context));
  const said = withoutRepeatedRules(own, context);
  return said.sort((a, b) => b.support.tasks - a.support.tasks || b.confidence - a.confidence);
}

async function findRules(context: Context, project: string | undefined, limit: number): Promise<FoundRule[]> {
  const lookUp = createFileLookup(context);
  const found: FoundRule[] = [];
  for (const rule of await listSaidRules(context, project))
    found.push({ rule, instructions: found.length < limit ? await lookUp(rule) : undefined });
  return found;
}

async function findFix(context: Context, { message, tool, project }: Mistake): Promise<FoundFix> {
  const { lessons } = (await recall(context, { error: message, tool, project })).guidance;
  // A fix that someone wrote has no mined change.
  const fix = lessons.find((lesson) => lesson.fix || lesson.kind === "fix");
  const twins = fix ? await findGeneralTwins(context.namespace, fix) : [];
  return { fix, advice: (twins.find(({ status }) => status === "active") ?? fix)?.id };
}

async function findMistakes(
  context: Context,
  project: string | undefined,
  limit: number,
  find: FixFinder,
): Promise<Finding[]> {
  const groups = new Map<string, { fix?: Lesson; parts: [SampledMistake, ...SampledMistake[]] }>();
  let examined = 0;
  for await (const sampled of costliestMistakes(context.namespace)) {
    const { mistake } = sampled;
    if (project && mistake.project !== project) continue;
    const { fix, advice } = await find(mistake);
    // One error worded two ways, about two names or in two projects, is one mistake when one fix answers both.
    // So are those that read the same, such as the timeouts of two commands.
    const key = advice ?? JSON.stringify([mistake.project, mistake.tool, mistake.message]);
    const same = groups.get(key);
    if (same) same.parts.push(sampled);
    else if (fix || canTeach(mistake)) groups.set(key, { fix, parts: [sampled] });
    if (++examined >= limit * EXAMINED_PER_SHOWN) break;
  }
  const findings = Array.from(groups.values(), ({ fix, parts }) => ({ ...joinMistakes(parts), fix }));
  return findings.sort((a, b) => b.wastedSteps - a.wastedSteps);
}

/** The costliest errors, each with its fix. Unlike findings, those that one fix answers stay apart. */
export async function listErrors(
  context: Context,
  only: string | undefined,
  limit: number,
): Promise<Finding[]> {
  await updateIfStale(context);
  const project = only && (await currentProject(context, only));
  const errors: Finding[] = [];
  for await (const { mistake } of costliestMistakes(context.namespace)) {
    if (project && mistake.project !== project) continue;
    const { fix } = await findFix(context, mistake);
    if ((fix || canTeach(mistake)) && errors.push({ ...mistake, projects: [mistake.project], fix }) === limit)
      break;
  }
  return errors;
}

/** The most of each kind that one request to a server may ask for. */
export const MAX_SERVED_FINDINGS = 100;

/** With `cachesFixes` it may write to the bank, and is quicker the next time. */
export async function collectFindings(
  context: Context,
  options: { project?: string; limit?: number } = {},
  { cachesFixes = false } = {},
): Promise<Findings> {
  await updateIfStale(context);
  const { limit = 8 } = options;
  const project = options.project && (await currentProject(context, options.project));
  const query = new URLSearchParams({ limit: `${limit}`, ...(project && { project }) });
  const served =
    limit <= MAX_SERVED_FINDINGS && (await context.link?.askIfLight<Findings>(`/v1/findings?${query}`));
  // The rules are compared with this machine's instruction files.
  if (served) return { ...served, rules: await findRules(context, project, limit) };
  const ask = (mistake: Mistake) => findFix(context, mistake);
  const examine = (find: FixFinder) => findMistakes(context, project, limit, find);
  const findings = await (cachesFixes ? withFixCache(context, ask, examine) : examine(ask));
  const isAwaited = ({ fix, tasks }: Finding) => !fix && tasks <= 1;
  const recurring = findings.filter((finding) => !isAwaited(finding));
  const costliest = recurring.slice(0, limit);
  return {
    rules: await findRules(context, project, limit),
    mistakes: costliest.sort((a, b) => Number(!a.fix) - Number(!b.fix)),
    moreMistakes: recurring.length - costliest.length,
    awaited: findings.filter(isAwaited).slice(0, limit),
    habits: await findHabits(context, project),
  };
}
