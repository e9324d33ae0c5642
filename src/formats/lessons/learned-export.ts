import { SLOT } from "../../model/errors/signature.ts";
import { successRate } from "../../model/evolution.ts";
import type { Lesson } from "../../model/lesson.ts";

/** An error that agents have met, with the lesson that answers it, if one does. */
export interface MetError {
  tool: string;
  message: string;
  runs: number;
  fix?: Lesson;
}

const rounded = (share: number): number => Math.round(share * 100) / 100;

/** Measured where there is a measure, and otherwise as it was claimed. */
function rateOf({ usage, support, claimed }: Lesson): number | null {
  const held = support.tasks > 0 ? support.tasks / (support.tasks + support.against) : undefined;
  const share = successRate(usage) ?? held ?? claimed?.successRate;
  return share === undefined ? null : rounded(share);
}

export function patternsFile(lessons: Lesson[]) {
  const patterns = lessons.flatMap(({ title, when, content, routine, support, confidence, claimed }) => {
    if (!routine) return [];
    const { timeWindow, weekdays, branch, timeZone, folder, fileType } = routine.conditions ?? {};
    return {
      name: title,
      trigger: when,
      description: content,
      conditions: {
        time_window: timeWindow,
        day_of_week: weekdays,
        branch_pattern: branch,
        time_zone: timeZone,
        folder,
        file_type: fileType,
      },
      frequency: routine.frequency ?? support.tasks,
      confidence: rounded((support.tasks === 0 ? claimed?.confidence : undefined) ?? confidence),
      actions: routine.calls.map((skill) => ({ skill })),
    };
  });
  return { patterns };
}

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** Our signatures are normalised past matching an error's text, so a message that was really met stands in. */
function errorPattern(
  { id, source, fix, triggers = [] }: Lesson,
  messages: Map<string, Set<string>>,
): string | undefined {
  if (fix && source === "import") return fix.signature;
  const met = [...(messages.get(id) ?? [])];
  if (met.length > 0) return met.map(escaped).join("|");
  const signatures = triggers.flatMap((trigger) =>
    trigger.startsWith("error:") ? trigger.slice("error:".length) : [],
  );
  const loose = (signature: string) =>
    escaped(signature.replace(/^missing /, ""))
      .replaceAll(SLOT, ".*")
      .replace(/\b_\b|'/g, ".*");
  return signatures.map(loose).join("|") || undefined;
}

export function fixesFile(lessons: Lesson[], errors: MetError[]) {
  const messages = new Map<string, Set<string>>();
  for (const { fix, message } of errors)
    if (fix) messages.set(fix.id, (messages.get(fix.id) ?? new Set<string>()).add(message));
  const fixes = lessons.flatMap((lesson) => {
    const { fix, content } = lesson;
    const pattern = errorPattern(lesson, messages);
    if (!pattern) return [];
    return {
      error_pattern: pattern,
      tool_pattern: fix?.tool ?? "*",
      fix: { action: fix?.works ?? null, success_rate: rateOf(lesson), description: content },
    };
  });
  return { fixes };
}

export function failuresFile(lessons: Lesson[], errors: MetError[]) {
  const imported = lessons.flatMap((lesson): MetError[] =>
    lesson.fix && lesson.source === "import"
      ? [
          {
            tool: lesson.fix.tool,
            message: lesson.fix.signature,
            runs: lesson.claimed?.uses ?? 0,
            fix: lesson,
          },
        ]
      : [],
  );
  const failures = new Map<
    string,
    Map<string, { count: number; last_seen: string | null; auto_fix: string | null }>
  >();
  for (const { tool, message, runs, fix } of [...errors, ...imported]) {
    const ofTool = failures.get(tool) ?? new Map();
    const [before, seen] = [ofTool.get(message), fix?.support.lastSeenAt];
    ofTool.set(message, {
      count: runs + (before?.count ?? 0),
      last_seen: before?.last_seen ?? (seen === undefined ? null : new Date(seen).toISOString()),
      auto_fix: before?.auto_fix ?? fix?.fix?.works ?? fix?.content ?? null,
    });
    failures.set(tool, ofTool);
  }
  return { failures };
}
