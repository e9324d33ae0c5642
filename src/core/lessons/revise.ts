import { changedAdviceFields, pickAdvice } from "../../analysis/lessons/advice.ts";
import { nameAuthor, withoutTaskExcerpts } from "../../analysis/lessons/ownership.ts";
import { derivePatternContent, extendPattern, hasDerivedContent } from "../../analysis/lessons/patterns.ts";
import { errorTrigger } from "../../analysis/lessons/triggers.ts";
import { sanitiseDraft } from "../../analysis/redact/sanitise.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Fact, FactDraft } from "../../model/fact.ts";
import type { Advice, Candidate, Evidence, Lesson, Source } from "../../model/lesson.ts";
import type { LessonDraft, Review, Revision } from "../../model/revision.ts";
import { clip, oneLine } from "../../model/text.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, uniqueId } from "../facts/append.ts";
import { readLessonFacts } from "../facts/owners.ts";
import { readMinedCandidates } from "../facts/peer-reports.ts";
import {
  listReviews,
  listVersions,
  type NumberedRevision,
  sharedVersions,
  writtenEvidence,
} from "../learn/consolidate/versions.ts";
import { updateProjections } from "../learn/update.ts";
import { currentProject } from "../projects.ts";
import { adviceFromDraft, withCheckOfWords, withoutFormerErrors } from "./draft.ts";

const MAX_RULE_TITLE_LENGTH = 120;

/** Everything that is stored under a lesson's id. */
export interface StoredLesson {
  mined?: Candidate;
  facts: Fact[];
  versions: NumberedRevision[];
}

/** Reads what is stored under each id. Unknown ids are absent. */
export async function readStoredLessons(reader: Reader, ids: string[]): Promise<Map<string, StoredLesson>> {
  const candidates = await readMinedCandidates(reader, ids);
  const known = await readLessonFacts(reader, ids, candidates);
  const stored = new Map<string, StoredLesson>();
  for (const id of ids) {
    const [mined, facts = []] = [candidates.get(id), known.get(id)];
    if (mined || facts.length > 0) stored.set(id, { mined, facts, versions: listVersions(mined, facts) });
  }
  return stored;
}

/** The evidence that cites runs. A version that may repeat their text is erased when they are forgotten. */
function runEvidence(stored: StoredLesson | undefined): Evidence[] {
  const written = stored?.facts.filter(({ kind }) => kind === "revision").flatMap(writtenEvidence) ?? [];
  const cited = [...(stored?.mined?.evidence ?? []), ...written].filter(({ run }) => run !== undefined);
  return [...new Map(cited.map((item) => [JSON.stringify(item), item])).values()];
}

/**
 * Removes what a mined lesson quotes from runs. Quotations are never copied into a revision, so forgetting
 * the runs erases them.
 */
export function withoutQuotations(advice: Advice, mined: Candidate): Advice {
  const example = advice.example?.trim() === mined.example?.trim() ? undefined : advice.example;
  return pickAdvice(withoutTaskExcerpts({ ...advice, example }));
}

/** The fact that adds a version. Two banks that make the same change to the same lesson make the same fact. */
export function revisionFact(
  id: string,
  stored: StoredLesson | undefined,
  written: Advice,
  {
    changes,
    evidence = [],
    contradicts,
    proposed,
    reflected,
    doubt,
    owner: speaker,
    edit,
    version,
    inherited,
    reports,
    sharedBy = stored && sharedVersions(stored.versions, listReviews(stored.facts)).at(-1)?.sharedBy,
  }: Omit<Revision, "advice" | "source">,
  source: Source,
): FactDraft {
  const storedOwner = stored?.mined ? stored.mined.owner : stored?.versions.find((one) => one.owner)?.owner;
  const owner = stored ? storedOwner : speaker;
  const unquoted = stored?.mined ? withoutQuotations(written, stored.mined) : written;
  const advice = sharedBy === undefined ? unquoted : nameAuthor(unquoted, sharedBy);
  const cited = [...(edit || stored?.mined ? runEvidence(stored) : []), ...evidence];
  const payload: Revision = { advice, source, changes, contradicts, proposed, edit, version, inherited };
  if (reports) payload.reports = reports;
  if (reflected) Object.assign(payload, { reflected, doubt });
  // A rule reaches every conversation, so an agent may neither make one nor change one by itself.
  const isRule = [advice, stored?.versions.at(-1)?.advice].some((one) => one?.kind === "rule");
  if (isRule && source === "agent") payload.proposed = true;
  if (stored?.mined) payload.amendsMined = true;
  if (owner !== undefined) Object.assign(payload, { owner, sharedBy });
  if (cited.length > 0) payload.evidence = cited;
  const position = String(stored?.versions.at(-1)?.version ?? stored?.facts.length ?? 0);
  return {
    id: digest("revision", id, position, source, JSON.stringify(advice), ...(reports ?? [])),
    kind: "revision",
    subject: `lesson:${id}`,
    project: advice.project ?? undefined,
    payload,
  };
}

/**
 * A mined rule is worded anew as its user says more, and a proposal may drop out of the list. So the words that a
 * person accepts or pins become a version, which is erased with the run that holds them.
 */
export function keptWordingFacts({ id, version, status }: Lesson, stored?: StoredLesson): FactDraft[] {
  const { mined, versions = [] } = stored ?? {};
  if (!mined?.quotedRun || version !== 1 || versions.length > 1) return [];
  const revision = { changes: "Kept in these words.", proposed: status === "proposed" };
  const fact = revisionFact(id, stored, pickAdvice(mined), revision, "mined");
  const cited = mined.evidence.filter(({ run }) => run === mined.quotedRun);
  const evidence: Evidence[] = cited.length > 0 ? cited : [{ stance: "supports", run: mined.quotedRun }];
  return [{ ...fact, kind: "revision", payload: { ...(fact.payload as Revision), evidence } }];
}

export function reviewFact(
  { id, project, owner, sharedBy }: Pick<Lesson, "id" | "project" | "owner" | "sharedBy">,
  review: Review,
): FactDraft {
  const payload = owner === undefined ? review : { ...review, owner, sharedBy };
  return { id: uniqueId(), kind: "review", subject: `lesson:${id}`, project: project ?? undefined, payload };
}

/** A fact for each piece of evidence that the lesson lacks. */
export function evidenceFacts(id: string, stored: StoredLesson, evidence: Evidence[] = []): FactDraft[] {
  if (evidence.length === 0) return [];
  const evidenceKey = ({ stance, run, steps, message, commit, person }: Evidence) =>
    JSON.stringify(message === undefined ? [stance, run, steps, commit, person] : [stance, run, message]);
  const known = new Set(
    [...(stored.mined?.evidence ?? []), ...stored.facts.flatMap(writtenEvidence)].map(evidenceKey),
  );
  return evidence
    .filter((item) => !known.has(evidenceKey(item)))
    .map((item) => ({
      id: digest("evidence", id, evidenceKey(item)),
      kind: "evidence",
      subject: `lesson:${id}`,
      project: stored.versions.at(-1)?.advice.project ?? undefined,
      payload: [item],
    }));
}

/** Adds a version of a private lesson that everyone gets, under its owner's name. */
export async function shareWithTeam(context: Context, { id, version }: Lesson): Promise<void> {
  await updateProjections(context, async (writer) => {
    const stored = (await readStoredLessons(writer, [id])).get(id);
    const advice = stored?.versions.find((one) => one.version === version)?.advice;
    if (!stored || !advice) return;
    // Numbered, because a peer does not get the versions before it.
    const next = (stored.versions.at(-1)?.version ?? 0) + 1;
    const revision = { changes: "Shared.", edit: true, version: next, sharedBy: context.viewer.name };
    await appendFacts(
      writer,
      [revisionFact(id, stored, pickAdvice(advice), revision, "person")],
      context.now(),
    );
  });
}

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
  { sections = source === "agent" ? "add" : "change" }: { sections?: SectionEdit } = {},
): Promise<void> {
  const changed = sanitiseDraft(edit, context.redact);
  const project = changed.project && (await currentProject(context, changed.project));
  await updateProjections(context, async (writer) => {
    const stored = (await readStoredLessons(writer, [id])).get(id);
    const [lesson] = await writer.lessons({ ids: [id] });
    const current = stored?.versions.find(({ version }) => version === lesson?.version)?.advice;
    if (!stored || !current) return;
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
    const facts =
      changedAdviceFields(current, advice).length === 0 && !changed.contradicts
        ? evidenceFacts(id, stored, changed.evidence)
        : [revisionFact(id, stored, advice, { ...changed, edit: true }, source)];
    await appendFacts(writer, facts, context.now());
  });
}
