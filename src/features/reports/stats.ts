import type { Context } from "../../core/context.ts";
import { type RunCounts, readRunCounts } from "../../core/learn/credit/counts.ts";
import { type HealCounts, readHealCounts } from "../../core/learn/credit/heals.ts";
import { readWarningCounts, type WarningCounts } from "../../core/learn/credit/warnings.ts";
import { updateIfStale } from "../../core/learn/update.ts";
import { countRunsByProject } from "../../core/projects.ts";
import { readSpending, type Spending } from "../../llm/budget.ts";
import type { Kind, Status } from "../../model/lesson.ts";
import { readUsageMetrics, type UsageMetrics } from "./metrics.ts";
import { measureRuleRepeats, type RuleRepeats } from "./rule-repeats.ts";

export interface Stats extends RunCounts {
  lessons: number;
  lessonsByKind: Partial<Record<Kind, number>>;
  lessonsByStatus: Partial<Record<Status, number>>;
  projects: number;
  /** How often the user had to say each active rule again, before and after agents were told it. */
  rules: RuleRepeats[];
  heals: HealCounts;
  warnings: WarningCounts;
  /** Warnings that were heeded, in runs that then never met their error. */
  repeatsAvoided: number;
  metrics: UsageMetrics;
  spending: Spending;
}

export type LessonStats = Pick<Stats, "lessons" | "lessonsByKind" | "lessonsByStatus" | "rules">;

/** The part of the statistics that is about lessons, which is quick to read. */
export async function readLessonStats(context: Context): Promise<LessonStats> {
  const served = await context.link?.askIfLight<Stats>("/v1/stats");
  if (served) return served;
  const { namespace } = context;
  const groups = await namespace.countLessons();
  const lessons = groups.reduce((sum, { count }) => sum + count, 0);
  const lessonsBy = (field: "kind" | "status") => {
    const totals = new Map<string, number>();
    for (const group of groups) totals.set(group[field], (totals.get(group[field]) ?? 0) + group.count);
    return Object.fromEntries(totals);
  };
  return {
    lessons,
    lessonsByKind: lessonsBy("kind"),
    lessonsByStatus: lessonsBy("status"),
    rules: await measureRuleRepeats(
      context,
      await namespace.lessons({ kinds: ["rule"], statuses: ["active"] }),
    ),
  };
}

export async function readStats(context: Context): Promise<Stats> {
  const served = await context.link?.askIfLight<Stats>("/v1/stats");
  // Each machine pays for its own model.
  if (served) return { ...served, spending: await readSpending(context) };
  await updateIfStale(context);
  const { namespace } = context;
  const { runs, ...counts } = await readRunCounts(namespace);
  const { lessons, rules, ...byGroup } = await readLessonStats(context);
  return {
    runs,
    lessons,
    projects: (await countRunsByProject(namespace)).size,
    ...counts,
    rules,
    heals: await readHealCounts(namespace),
    ...(await readWarningCounts(namespace)),
    ...byGroup,
    metrics: await readUsageMetrics(namespace, lessons, context.now()),
    spending: await readSpending(context),
  };
}
