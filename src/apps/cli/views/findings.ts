import { isReportOfUser } from "../../../analysis/rules/instruction.ts";
import { pluralise } from "../../../analysis/text/format.ts";
import { shortProjectName } from "../../../analysis/text/project-name.ts";
import type { Finding, Findings, FoundRule } from "../../../core/lessons/findings.ts";
import type { LearnFilesResult } from "../../../core/record/learn-files.ts";
import type { LessonStats } from "../../../features/reports/stats.ts";
import type { Lesson } from "../../../model/lesson.ts";
import { clip, oneLine } from "../../../model/text.ts";
import { bold, dim, green, red, terminalWidth, wrapText } from "../terminal.ts";
import { formatCheckOffers } from "./rule-repeats.ts";
import { formatRuleEntry, formatRuleLine } from "./rules.ts";

/** With fewer recurring mistakes than this, the history is short and the page says what it waits for. */
const SHORT_HISTORY = 4;
const MAX_SHOWN_AWAITED = 4;
const MAX_FIX_LENGTH = 260;
/** The page has to fit a screen or two, with the rules at its top. */
const MAX_REPEATED_RULES = 4;
const MAX_OTHER_RULES = 4;
const MAX_MISTAKES_BELOW_RULES = 4;

export function formatLearnSummary(
  { runs, files, lessons, leftOut, checkpoints = [] }: LearnFilesResult,
  paths: string[],
): string {
  if (files === 0) {
    return paths.length > 0
      ? "No run could be read."
      : "Found no coding agent's history. Name a file or folder: reasoningbank learn PATH";
  }
  const parts = {
    new: runs.added,
    grown: runs.updated,
    "already known": runs.unchanged,
    "forgotten, excluded or paused": leftOut,
  };
  const nonZero = Object.entries(parts).filter(([, count]) => count > 0);
  const total = nonZero.reduce((sum, [, count]) => sum + count, 0);
  const detail =
    runs.added === total ? "" : ` (${nonZero.map(([name, count]) => `${count} ${name}`).join(", ")})`;
  const updated = lessons.updated > 0 ? `, ${lessons.updated} updated` : "";
  const summary = `Read ${pluralise(total, "run")} from ${pluralise(files, "file")}${detail}: ${bold(pluralise(lessons.added, "new lesson"))}${updated}.`;
  const sources = checkpoints.map(({ path, project, conversations }) =>
    wrapText(
      `The checkpoints of ${path} hold ${pluralise(conversations, "conversation")}. What anyone said in them counts as said by you, in the project ${project} alone.`,
    ),
  );
  return [summary, ...sources].join("\n");
}

const fitToLine = (text: string, indent: number) => clip(oneLine(text), terminalWidth() - indent);

function formatMistake({ message, project, projects, tasks, wastedSteps, fix }: Finding): string[] {
  const where = projects.length > 1 ? pluralise(projects.length, "project") : shortProjectName(project);
  const advice = fix
    ? wrapText(clip(oneLine(fix.content), MAX_FIX_LENGTH), 4).trimStart()
    : dim("No fix has worked reliably yet.");
  return [
    `  ${red("✗")} ${fitToLine(message, 4)}`,
    dim(`    ${where} · ${pluralise(tasks, "task")} · ${pluralise(wastedSteps, "step")} wasted`),
    `  ${fix ? green("✓") : " "} ${advice}`,
    "",
  ];
}

function formatHabits(habits: Lesson[]): string[] {
  return [...new Set(habits.map(({ project }) => project))].flatMap((project) => [
    bold(`What works in ${shortProjectName(project ?? "every project")}`),
    ...habits
      .filter((habit) => habit.project === project)
      .map(({ title }) => `  ${green("•")} ${fitToLine(title, 4)}`),
    "",
  ]);
}

function formatRules(rules: FoundRule[]): string[] {
  const isRepeated = ({ rule }: FoundRule) => rule.support.tasks > 1 && !isReportOfUser(rule);
  const repeated = rules.filter(isRepeated).slice(0, MAX_REPEATED_RULES);
  const others = rules.filter((found) => !repeated.includes(found));
  const more = others.length - MAX_OTHER_RULES;
  const entries = repeated.flatMap(({ rule, instructions }, at) => [
    ...(rule.support.tasks === repeated[at - 1]?.rule.support.tasks
      ? []
      : [bold(`You have had to say this ${rule.support.tasks} times`)]),
    ...formatRuleEntry(rule, instructions),
  ]);
  const lines = others
    .slice(0, MAX_OTHER_RULES)
    .map(({ rule, instructions }) => formatRuleLine(rule, instructions));
  return [
    ...(entries.length > 0 ? [...entries, ""] : []),
    ...(lines.length > 0 ? [bold(entries.length > 0 ? "Your other rules" : "Your rules"), ...lines] : []),
    ...(more > 0 ? [dim(`  and ${more} more: reasoningbank lessons list --kind rule --status active`)] : []),
    ...(lines.length > 0 ? [""] : []),
  ];
}

export function formatFindings(
  { rules, mistakes, awaited, habits }: Findings,
  { lessonsByStatus, rules: repeats }: LessonStats,
): string {
  const waiting = rules.length + mistakes.length < SHORT_HISTORY ? awaited.slice(0, MAX_SHOWN_AWAITED) : [];
  const { proposed = 0 } = lessonsByStatus;
  const shown = rules.length > 0 ? mistakes.slice(0, MAX_MISTAKES_BELOW_RULES) : mistakes;
  return [
    "",
    ...formatRules(rules),
    ...formatCheckOffers(repeats.filter(({ id }) => rules.some(({ rule }) => rule.id === id))),
    ...(mistakes.length > 0
      ? [bold("Costliest mistakes, and their fixes"), ...shown.flatMap(formatMistake)]
      : []),
    ...formatHabits(habits),
    ...(waiting.length > 0
      ? [
          bold("Seen once; a lesson needs to see it again"),
          ...waiting.map(({ message }) => dim(`  · ${fitToLine(message, 4)}`)),
          "",
        ]
      : []),
    ...(proposed > 0
      ? [`Waiting for your approval: ${pluralise(proposed, "lesson")} (reasoningbank review, a key each).`]
      : []),
    ...(rules.length > 0
      ? [dim("To put your rules in CLAUDE.md or AGENTS.md: reasoningbank publish --patch")]
      : []),
    dim('Next: reasoningbank lessons list, or reasoningbank recall --error "…"'),
  ].join("\n");
}
