import { describeRecord, describeReport } from "../../../analysis/lessons/experience.ts";
import { findContradiction } from "../../../analysis/lessons/stage.ts";
import { describeSupport } from "../../../analysis/lessons/support.ts";
import { successRate } from "../../../analysis/lessons/version-ranking.ts";
import { errorsOfLesson } from "../../../analysis/lessons/written-errors.ts";
import { pluralise } from "../../../analysis/text/format.ts";
import { asText } from "../../../analysis/text/json.ts";
import { shortProjectName } from "../../../analysis/text/project-name.ts";
import type { LessonVersion } from "../../../core/lessons/history.ts";
import type { RuleSources } from "../../../core/lessons/sources.ts";
import { formatLessonSections } from "../../../features/library/formats/sections.ts";
import type { Advice, ClaimedRecord, Evidence, Lesson } from "../../../model/lesson.ts";
import { bold, dim, formatSection, formatTable, green, red, wrapText, yellow } from "../terminal.ts";
import { describeWording, formatRuleSections, formatRuleTimeline } from "./rules.ts";

const ID_LENGTH = 8;
const MAX_SHOWN_EVIDENCE = 12;

export const shortLessonId = ({ id }: { id: string }): string => id.slice(0, ID_LENGTH);

export function formatLessonStatus({ title, status, version, pendingVersion }: Lesson): string {
  const waiting = pendingVersion === undefined ? "" : ` (version ${pendingVersion} waits for review)`;
  return `Now ${status}${version > 1 ? `, at version ${version}` : ""}${waiting}: ${title}`;
}

export function formatLessonTable(lessons: Lesson[], byKey = false): string {
  if (lessons.length === 0) return "No lessons. `reasoningbank learn` reads the transcripts that you have.";
  return formatTable(
    ["ID", "KIND", "PROJECT", "STATUS", "TASKS", byKey ? "KEY" : "TITLE"],
    lessons.map((lesson) => [
      shortLessonId(lesson),
      lesson.kind,
      lesson.project === null ? "(all)" : shortProjectName(lesson.project),
      (lesson.status === "active" && lesson.flags?.at(-1)) || lesson.status,
      lesson.support.tasks,
      byKey ? lesson.key : lesson.title,
    ]),
  );
}

function formatEvidence({ stance, run, steps = [], commit, person, context }: Evidence): string {
  const at =
    steps.length > 0
      ? `, ${steps.length === 1 ? "step" : "steps"} ${steps.map((step) => step + 1).join(", ")}`
      : "";
  const source = run ? `run ${run}${at}` : commit ? `commit ${commit.slice(0, 12)}` : person;
  return `${stance === "supports" ? "+" : "-"} ${source}${context ? ` (${context})` : ""}`;
}

const percent = (share?: number): string => (share === undefined ? "-" : `${Math.round(share * 100)}%`);

function formatDuration(ms?: number): string {
  if (ms === undefined) return "-";
  if (ms < 120_000) return `${Math.round(ms / 1000)} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${(ms / 3_600_000).toFixed(1)} h`;
}

function formatUsage({ usage }: Lesson): string {
  const rate = successRate(usage);
  const parts = [
    usage.uses > 0 && `shown to ${pluralise(usage.uses, "run")}`,
    rate !== undefined && `${percent(rate)} succeeded`,
    usage.meanDurationMs !== undefined && `mean time ${formatDuration(usage.meanDurationMs)}`,
    usage.applied > 0 && `followed in ${usage.followed} of ${usage.applied}`,
    usage.helpful + usage.unhelpful > 0 &&
      `${usage.helpful} of ${pluralise(usage.helpful + usage.unhelpful, "vote")} helpful`,
  ];
  return parts.filter(Boolean).join(", ");
}

const formatExperience = ({ experience }: Lesson): string | undefined =>
  experience &&
  [describeRecord(experience), ...experience.reports.map(describeReport)].filter(Boolean).join("\n");

function formatClaim({ successRate, uses, confidence, versions = [] }: ClaimedRecord = {}): string {
  const parts = [
    successRate !== undefined && `${percent(successRate)} success`,
    uses !== undefined && pluralise(uses, "use"),
    confidence !== undefined && `confidence ${percent(confidence)}`,
  ];
  const earlier = versions.map(
    (claim) =>
      `${claim.version}: ${percent(claim.successRate)}, ${formatDuration(claim.meanDurationMs)}. ${claim.changes ?? ""}`,
  );
  return [parts.filter(Boolean).join(", "), ...earlier].filter(Boolean).join("\n");
}

const CLAIMED = "Claimed by its source, not measured here";

function formatEvidenceSection(lesson: Lesson): string[] {
  const { evidence } = lesson;
  const more =
    evidence.length > MAX_SHOWN_EVIDENCE
      ? [`and ${evidence.length - MAX_SHOWN_EVIDENCE} more (see --json)`]
      : [];
  return formatSection(
    `Evidence: held in ${describeSupport(lesson)}`,
    [...evidence.slice(0, MAX_SHOWN_EVIDENCE).map(formatEvidence), ...more].join("\n"),
  );
}

const formatAdvice = (lesson: Lesson, without: string[] = []): string[] => [
  // A mined fix quotes its error in its own text.
  ...formatSection("Error", (lesson.fix ? lesson.error : errorsOfLesson(lesson))?.join("\n")),
  ...formatLessonSections(lesson).flatMap(({ name, heading, text }) =>
    without.includes(name) ? [] : formatSection(heading, name === "example" ? lesson.example : text),
  ),
];

/** All that a proposal would tell an agent, and why it waits. */
export function formatLessonProposal(lesson: Lesson): string {
  const { title, kind, project, support, statusReason } = lesson;
  const scope = project === null ? "all projects" : shortProjectName(project);
  return [
    bold(wrapText(title, 2)),
    ...formatLessonSections(lesson).map(({ name, heading, text }) =>
      wrapText(`${heading}: ${name === "example" ? lesson.example : text}`, 2),
    ),
    dim(`  ${kind} for ${scope}${support.tasks > 0 ? ` · held in ${describeSupport(lesson)}` : ""}`),
    ...(statusReason ? [yellow(wrapText(`It waits: ${statusReason}`, 2))] : []),
  ].join("\n");
}

export function formatLessonDetails(
  lesson: Lesson,
  sources: RuleSources = { messages: [], triggers: [], supersedes: [] },
): string {
  const { pendingVersion } = lesson;
  const isRule = lesson.kind === "rule";
  const timeline = isRule ? formatRuleTimeline(lesson, sources) : [];
  const labels = [
    lesson.kind,
    !isRule && (lesson.project ?? "all projects"),
    isRule ? describeWording(lesson) : lesson.stage,
    lesson.status,
    lesson.pinned && "pinned",
    ...(lesson.flags ?? []),
  ];
  return [
    bold(lesson.title),
    dim(`${lesson.key} · ${lesson.id} · version ${lesson.version}`),
    dim(labels.filter(Boolean).join(" · ")),
    ...(pendingVersion
      ? [yellow(`Version ${pendingVersion} waits: reasoningbank review ${shortLessonId(lesson)}`)]
      : []),
    ...formatSection(`Why it is ${lesson.status}`, lesson.statusReason),
    ...formatSection("Superseded by", sources.supersededBy ? undefined : lesson.supersededBy),
    ...formatSection("Why it is flagged", findContradiction(lesson)),
    ...formatAdvice(lesson, isRule && lesson.title === lesson.content ? ["content"] : []),
    ...(isRule ? formatRuleSections(lesson, sources) : []),
    ...formatSection(
      "Who gets it",
      lesson.owner &&
        (lesson.sharedBy ? `Everyone: ${lesson.sharedBy} shared it` : "Only you, until you share it"),
    ),
    ...formatSection("Contributed by", lesson.contributors?.join(", ")),
    ...formatSection("Record", formatUsage(lesson)),
    ...formatSection("What its uses reported", formatExperience(lesson)),
    ...formatSection(CLAIMED, formatClaim(lesson.claimed)),
    ...(timeline.length > 0 ? timeline : formatEvidenceSection(lesson)),
  ].join("\n");
}

/** Everything that a version says, a line at a time, so that a reviewer misses no change. */
function adviceToLines(advice: Advice): string[] {
  const { title, key, kind, project, tags, error, triggers, check, fix, routine, tree } = advice;
  const plain = Object.entries({
    title,
    key,
    kind,
    project,
    tags,
    error,
    triggers,
    check,
    fix,
    routine,
    tree,
  });
  return [
    ...plain.flatMap(([name, value]) => (value ? `${name}: ${asText(value)}` : [])),
    ...formatLessonSections(advice).flatMap(({ heading, text }) =>
      text
        .split("\n")
        .filter(Boolean)
        .map((line) => `${heading.toLowerCase()}: ${line}`),
    ),
  ];
}

/** The lines that `after` removes from `before`, and those that it adds. */
export function formatAdviceDiff(before: Advice, after: Advice): string[] {
  const [old, fresh] = [
    new Set(adviceToLines({ ...before, example: after.example && before.example })),
    new Set(adviceToLines(after)),
  ];
  return [
    ...[...old].filter((line) => !fresh.has(line)).map((line) => red(wrapText(`- ${line}`, 2))),
    ...[...fresh].filter((line) => !old.has(line)).map((line) => green(wrapText(`+ ${line}`, 2))),
  ];
}

export function formatLessonHistory(versions: LessonVersion[], name: string): string {
  const rows = versions.map((version) => [
    version.version,
    version.at === undefined ? "-" : new Date(version.at).toISOString().slice(0, 10),
    version.source,
    version.uses,
    percent(version.successRate),
    formatDuration(version.meanDurationMs),
    [
      version.inUse && "in use",
      version.recommended && "recommended",
      version.mature && "mature",
      version.waiting && `not accepted: ${version.waiting}`,
    ]
      .filter(Boolean)
      .join(", "),
  ]);
  const changes = versions.flatMap((version, index) => {
    const before = versions[index - 1];
    return before
      ? [
          "",
          bold(`Version ${version.version}`) + (version.changes ? `: ${version.changes}` : ""),
          ...formatAdviceDiff(before, version),
        ]
      : [];
  });
  const better = versions.find(({ recommended, inUse }) => recommended && !inUse);
  return [
    formatTable(["VERSION", "WRITTEN", "BY", "USES", "SUCCESS", "MEAN TIME", ""], rows),
    ...changes,
    ...formatSection(CLAIMED, formatClaim(versions.at(-1)?.claimed)),
    ...(better
      ? [
          "",
          `Version ${better.version} has the best record so far: reasoningbank lessons rollback ${name} ${better.version}`,
        ]
      : []),
  ].join("\n");
}
