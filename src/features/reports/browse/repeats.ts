// What the user has had to repeat, and whether that is falling. It shows a trend, and not its cause.
import type { Context } from "../../../core/context.ts";
import { listSpokenRuns } from "../../../core/learn/distil/rules/index.ts";
import { fisherTail, MAX_FALSE_POSITIVE_RATE } from "../../../core/learn/distil/significance.ts";
import { updateIfStale } from "../../../core/learn/update.ts";
import { listSaidRules } from "../../../core/lessons/findings.ts";
import { countRunsByProject, currentProject } from "../../../core/projects.ts";
import type { Lesson } from "../../../model/lesson.ts";
import { measureRuleRepeats, type RuleRepeats } from "../rule-repeats.ts";
import { listSayingsByConversation } from "../sayings.ts";

export interface SaidRule extends Pick<Lesson, "id" | "content" | "project" | "support"> {
  /** When it was first said in each conversation, oldest first. */
  saidAt: number[];
  repeats?: RuleRepeats;
}

/** A conversation in which the user spoke, and had a rule to repeat. */
export interface RepeatChance {
  at: number;
  repeated: boolean;
  /** They said a rule in it, again or for the first time. */
  stated: boolean;
}

export interface Repeats {
  /** The most often said of the user's active rules. */
  rules: SaidRule[];
  /** How many there are in all. */
  total: number;
  /** The latest conversations, oldest first: in two halves, or in one period if they are too few to compare. */
  periods: RepeatChance[][];
  trend: "falling" | "rising" | "unclear" | "unknown";
  /** How many more conversations it takes to compare two halves. */
  needed: number;
}

const MAX_RULES = 6;
/** A few months of daily work. In a longer span, an old change would hide the present one. */
const MAX_CONVERSATIONS = 120;
/** With fewer in each half, one bad week is the whole trend. */
const MIN_HALF = 10;

/** One side of Fisher's exact test, at half the accepted rate. */
function exceeds(one: RepeatChance[], other: RepeatChance[], measure: "repeated" | "stated"): boolean {
  const count = (period: RepeatChance[]) => period.filter((chance) => chance[measure]).length;
  return fisherTail(count(one), one.length, count(other), other.length) <= MAX_FALSE_POSITIVE_RATE / 2;
}

function findTrend(earlier: RepeatChance[], later: RepeatChance[]): Repeats["trend"] {
  if (exceeds(earlier, later, "repeated")) return "falling";
  // Early on, what a user always says is still new. A rise must be more than that.
  return exceeds(later, earlier, "repeated") && exceeds(later, earlier, "stated") ? "rising" : "unclear";
}

/** The first time that a rule was said in each conversation, oldest first. */
async function readSayings({ namespace }: Context, rule: Lesson) {
  const ids = [...new Set(rule.evidence.flatMap(({ run }) => run ?? []))];
  const runs = ids.length > 0 ? await namespace.runs({ ids }) : [];
  return listSayingsByConversation(rule, new Map(runs.map((run) => [run.id, run]))).map(([first]) => first);
}

type Sayings = Map<Lesson, Awaited<ReturnType<typeof readSayings>>>;

/** A script's conversations, and those from before any rule, could hold no repeat. They would fake a trend. */
async function listChances(context: Context, projects: string[], said: Sayings): Promise<RepeatChance[]> {
  const repeats = new Set([...said.values()].flatMap((all) => all.slice(1).map((one) => one.conversation)));
  const stated = new Set([...said.values()].flat().map(({ conversation }) => conversation));
  const chances = new Map<string, RepeatChance>();
  for (const project of projects) {
    const [first] = [...said]
      .flatMap(([rule, all]) => ((rule.project ?? project) === project ? all.slice(0, 1) : []))
      .sort((a, b) => a.at - b.at);
    if (!first) continue;
    const begun = new Set<string>();
    for (const owner of new Set(context.viewer.owners))
      for (const { conversation, at } of await listSpokenRuns(context.namespace, project, owner)) {
        if (begun.has(conversation) || at === 0) continue;
        begun.add(conversation);
        const repeated = repeats.has(conversation);
        if (repeated || (at > first.at && conversation !== first.conversation))
          chances.set(conversation, { at, repeated, stated: stated.has(conversation) });
      }
  }
  return [...chances.values()].sort((a, b) => a.at - b.at).slice(-MAX_CONVERSATIONS);
}

export async function summariseRepeats(context: Context, query: { project?: string } = {}): Promise<Repeats> {
  await updateIfStale(context);
  const project = query.project && (await currentProject(context, query.project));
  const rules = await listSaidRules(context, project);
  const said: Sayings = new Map();
  for (const rule of rules) said.set(rule, await readSayings(context, rule));
  const projects = project ? [project] : [...(await countRunsByProject(context.namespace)).keys()];
  const chances = await listChances(context, projects, said);
  const needed = Math.max(0, 2 * MIN_HALF - chances.length);
  const half = Math.floor(chances.length / 2);
  const [earlier, later] = [chances.slice(0, half), chances.slice(half)];
  const shown = rules.slice(0, MAX_RULES);
  const measured = await measureRuleRepeats(context, shown);
  return {
    rules: shown.map((rule) => ({
      id: rule.id,
      content: rule.content,
      project: rule.project,
      support: rule.support,
      saidAt: said.get(rule)?.flatMap(({ at }) => (at > 0 ? at : [])) ?? [],
      repeats: measured.find(({ id }) => id === rule.id),
    })),
    total: rules.length,
    periods: needed > 0 ? [chances] : [earlier, later],
    trend: needed > 0 ? "unknown" : findTrend(earlier, later),
    needed,
  };
}
