import { changedAdviceFields, pickAdvice } from "../../analysis/lessons/advice.ts";
import { derivePatternContent, extendPattern, hasDerivedContent } from "../../analysis/lessons/patterns.ts";
import { errorTrigger } from "../../analysis/lessons/triggers.ts";
import { sanitiseDraft } from "../../analysis/redact/sanitise.ts";
import type { Advice, Source } from "../../model/lesson.ts";
import { type DecisionOptions, type LessonDraft, QUOTED_FIELDS } from "../../model/revision.ts";
import { clip, oneLine } from "../../model/text.ts";
import type { Context } from "../context.ts";
import { currentProject } from "../projects.ts";
import { recordDecision } from "./decision.ts";
import { adviceFromDraft, withCheckOfWords, withoutFormerErrors } from "./draft.ts";
import { evidenceFacts, revisionFact, type StoredLesson } from "./revise.ts";

const MAX_RULE_TITLE_LENGTH = 120;

/** A rule's title is its sentence, cut short, and so follows a new wording. */
function titleAfterEdit({ kind, title, content }: Advice, edit: Partial<LessonDraft>): string {
  const follows = kind === "rule" && oneLine(content).startsWith(title.replace(/…$/, ""));
  return edit.title ?? (follows && edit.content ? clip(oneLine(edit.content), MAX_RULE_TITLE_LENGTH) : title);
}

/**
 * What becomes of a pattern's sections: the given items are added to its lists, the given sections are changed, or
 * all are replaced. An agent sends only what it has learned, so it adds.
 */
type SectionEdit = "add" | "change" | "replace";

/** Content that was made from the sections is made again. */
function patternAfterEdit(
  current: Advice,
  edit: Partial<LessonDraft>,
  sections: SectionEdit,
): Partial<Advice> {
  if (sections === "replace") return { pattern: edit.pattern };
  if (!edit.pattern) return {};
  const pattern =
    sections === "add"
      ? extendPattern(current.pattern ?? {}, edit.pattern)
      : { ...current.pattern, ...edit.pattern };
  const follows = hasDerivedContent(current) && (edit.content ?? current.content) === current.content;
  return { pattern, ...(follows && { content: derivePatternContent(pattern) || current.content }) };
}

/** An agent's errors are added, as its other lists are. Anyone else's replace those that the lesson had. */
function errorsAfterEdit(
  current: Advice,
  { error, triggers = current.triggers }: Partial<LessonDraft>,
  sections: SectionEdit,
  { mined }: StoredLesson,
): Partial<LessonDraft> {
  if (error === undefined) return {};
  if (sections === "add") return { error: [current.error ?? [], error].flat() };
  // Release 0.1.0 kept only the triggers of a lesson's errors.
  const isTextLost = !current.error && !mined;
  return isTextLost ? { triggers: triggers?.filter((one) => !one.startsWith(errorTrigger(""))) } : {};
}

/** Adds a version: the one in use, with some fields changed. An edit that changes nothing adds none. */
export async function reviseLesson(
  context: Context,
  id: string,
  edit: Partial<LessonDraft>,
  source: Source,
  {
    sections = source === "agent" ? "add" : "change",
    ...options
  }: DecisionOptions & { sections?: SectionEdit } = {},
): Promise<void> {
  const changed = sanitiseDraft(edit, context.redact);
  const project = changed.project && (await currentProject(context, changed.project));
  await recordDecision(context, id, { ...options, edited: Object.keys(changed) }, ({ lesson, stored }) => {
    const inUse = stored.versions.find(({ version }) => version === lesson.version);
    if (!inUse) return [];
    const current = inUse.advice;
    const title = titleAfterEdit(current, changed);
    const draft = {
      ...pickAdvice(current),
      ...changed,
      title,
      ...patternAfterEdit(current, changed, sections),
      ...errorsAfterEdit(current, changed, sections, stored),
    };
    if (draft.kind !== "rule") draft.check = changed.check;
    const drafted = adviceFromDraft(draft, project === undefined ? current.project : project);
    const written = withoutFormerErrors(drafted, [{ advice: current }], stored.mined);
    const advice = changed.check ? written : withCheckOfWords(written, [{ advice: current }]);
    // The lesson may have these from its runs, though its version does not.
    const emptied = QUOTED_FIELDS.filter((field) => changed[field]?.length === 0 && lesson[field]?.length);
    if (changedAdviceFields(current, advice).length + emptied.length === 0 && !changed.contradicts)
      return evidenceFacts(id, stored, changed.evidence);
    const cleared = [...new Set([...(inUse.cleared ?? []), ...emptied])];
    return [revisionFact(id, stored, advice, { ...changed, cleared, edit: true }, source)];
  });
}
