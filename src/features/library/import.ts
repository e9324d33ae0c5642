import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { pluralise } from "../../analysis/text/format.ts";
import type { Context } from "../../core/context.ts";
import type { AuthorOptions } from "../../core/lessons/operations.ts";
import { countWaitingLessons } from "../../core/lessons/operations.ts";
import { type AddLessonsResult, findLessonOfDraft, writeLessons } from "../../core/lessons/write.ts";
import { BankError, errorMessage } from "../../model/error.ts";
import type { LessonDraft } from "../../model/revision.ts";
import { describeReadError } from "../../transcripts/io/bytes.ts";
import { listFilesRecursively } from "./formats/folder.ts";
import { readMemoryDatabase } from "./formats/memory-db.ts";
import { type ImportFormat, isSqliteFile, LESSON_SYNTAXES, syntaxForPath } from "./formats/names.ts";
import { type LessonFile, parseLessonRecords, readLessonFile } from "./formats/read.ts";
import type { ListedError } from "./formats/record.ts";
import { storeUnfixedErrors } from "./unfixed-errors.ts";

export interface ImportOptions {
  /** Default: from the file's name, or else its text. */
  format?: ImportFormat;
  /** Who wrote the lessons. Dangerous advice from anyone but a person waits to be accepted. Default: `import`. */
  source?: AuthorOptions["source"];
  /** For a file of one lesson: a name by which `lessons.undo` takes it back. */
  decision?: string;
}

export interface ImportedLessons extends AddLessonsResult {
  /** How many of them wait for review. */
  proposed: number;
  /** Files and records that could not be read. The rest were added. */
  skipped: { path: string; reason: string }[];
  /** Parts of the files that have no place in a lesson. */
  leftOut: { path: string; what: string }[];
  /** From a claude-flow database: its entries, and how many of them were new or changed. */
  entries?: { kept: number; changed: number; runs: number };
}

async function importMemoryDatabase(
  context: Context,
  path: string,
  totals: Partial<ImportedLessons>,
): Promise<LessonFile> {
  const { entries, patterns, expired } = readMemoryDatabase(path, context.now());
  const file = parseLessonRecords(
    patterns.map((fields, index) => ({ place: `patterns, row ${index + 1}`, fields })),
  );
  const onRefused = (key: string, reason: string) => file.problems.push(`${key}: ${reason}`);
  const kept = (await context.extensions?.storeValues(context, entries, "import", onRefused)) ?? [];
  const lessons = kept.filter(({ lesson }) => lesson);
  totals.entries = {
    kept: kept.length,
    changed: kept.filter(({ changed }) => changed).length,
    runs: kept.filter(({ run }) => run).length,
  };
  totals.added = lessons.filter(({ changed }) => changed).length;
  totals.unchanged = lessons.length - totals.added;
  totals.ids = lessons.flatMap(({ lesson }) => lesson ?? []);
  for (const { key, unusable } of kept)
    if (unusable) file.leftOut.push(`a lesson from ${key}, whose value was kept (${unusable})`);
  if (expired > 0) file.leftOut.push(`${pluralise(expired, "row")} that had expired or been archived`);
  return file;
}

/** Adds to each CSV row that names a lesson by its key the fields of that lesson which CSV cannot hold. */
async function completeCsvRows(
  context: Context,
  { drafts: rows, isTable }: LessonFile,
): Promise<LessonDraft[]> {
  if (!isTable) return rows;
  const drafts: LessonDraft[] = [];
  for (const row of rows) {
    const lesson = await findLessonOfDraft(context, row);
    const { id, error, triggers, check, fix, routine, pattern, tree, claimed } = lesson ?? {};
    drafts.push(
      lesson
        ? {
            id,
            error,
            triggers,
            check,
            fix,
            routine,
            pattern,
            tree,
            claimed,
            project: lesson.project,
            ...row,
          }
        : row,
    );
  }
  return drafts;
}

/** The files to read at a path, under the names by which to report them. */
function listImportPaths(context: Context, path: string): string[] {
  const absolute = resolve(context.cwd, path);
  if (path === "-" || !existsSync(absolute) || !statSync(absolute).isDirectory()) return [path];
  return listFilesRecursively(absolute)
    .filter(syntaxForPath)
    .map((name) => join(path, name));
}

function describeSkip(error: unknown): string {
  if (error instanceof BankError)
    return errorMessage(error.cause instanceof BankError ? error.cause : error).replace(/\.$/, "");
  if (error instanceof Error && "syscall" in error) return describeReadError(error);
  throw error;
}

export async function importLessonFiles(
  context: Context,
  path: string,
  { format, source = "import", decision }: ImportOptions = {},
): Promise<ImportedLessons> {
  const syntax = format && (LESSON_SYNTAXES.find((known) => known === format) ?? "yaml");
  const memory: Partial<ImportedLessons> = {};
  const report: Pick<ImportedLessons, "skipped" | "leftOut"> = { skipped: [], leftOut: [] };
  const drafts: LessonDraft[][] = [];
  const unfixed: ListedError[][] = [];
  for (const name of listImportPaths(context, path)) {
    const absolute = name === "-" ? name : resolve(context.cwd, name);
    try {
      const isMemory = format === "claude-flow" || isSqliteFile(absolute);
      const file = await (isMemory
        ? importMemoryDatabase(context, absolute, memory)
        : readLessonFile(absolute, syntax));
      drafts.push(await completeCsvRows(context, file));
      unfixed.push(file.unfixed ?? []);
      for (const problem of file.problems)
        report.skipped.push({ path: name, reason: context.redact(problem) });
      for (const what of file.leftOut) report.leftOut.push({ path: name, what: context.redact(what) });
    } catch (error) {
      report.skipped.push({ path: name, reason: describeSkip(error) });
    }
  }
  const authored = await writeLessons(context, drafts.flat(), source, decision);
  await storeUnfixedErrors(context, unfixed.flat());
  const ids = [...(memory.ids ?? []), ...authored.ids];
  return {
    added: authored.added + (memory.added ?? 0),
    updated: authored.updated,
    unchanged: authored.unchanged + (memory.unchanged ?? 0),
    proposed:
      source === "person" && authored.updated === 0 && !drafts.flat().some(({ proposed }) => proposed)
        ? 0
        : await countWaitingLessons(context, ids),
    ids,
    ...report,
    entries: memory.entries,
  };
}
