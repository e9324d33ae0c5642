import { undoneIds } from "../../analysis/facts.ts";
import { adviceChecksum, changedAdviceFields } from "../../analysis/lessons/advice.ts";
import { sanitiseDraft } from "../../analysis/redact/sanitise.ts";
import { digest } from "../../analysis/text/digest.ts";
import { pluralise } from "../../analysis/text/format.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Advice, Lesson, Source } from "../../model/lesson.ts";
import type { LessonDraft } from "../../model/revision.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, findForgotten } from "../facts/append.ts";
import { asOneDecision } from "../facts/decisions.ts";
import { DERIVED_ID_SUFFIX } from "../facts/keyed-values.ts";
import { findLessonByKey } from "../find.ts";
import { updateProjections } from "../learn/update.ts";
import { currentProject } from "../projects.ts";
import { adviceFromDraft, withCheckOfWords, withoutFormerErrors } from "./draft.ts";
import {
  evidenceFacts,
  readStoredLessons,
  revisionFact,
  type StoredLesson,
  withoutQuotations,
} from "./revise.ts";

/** Drafts per transaction: enough to share the cost of a commit, few enough to let other writers in. */
const BATCH_SIZE = 4096;
const KEY_SUFFIX_LENGTH = 6;

/** The result of `bank.lessons.add`. */
export interface AddLessonsResult {
  /** New lessons. */
  added: number;
  /** Lessons that got a new version. */
  updated: number;
  /** Drafts that the bank already held. */
  unchanged: number;
  /** The id of each draft's lesson, in order. */
  ids: string[];
}

interface PendingDraft {
  draft: LessonDraft;
  advice: Advice;
  /** Whether it got its project from the working folder. A lesson for all projects may then be the one meant. */
  isPlacedHere: boolean;
}

/** An id and key under which a lesson may be stored, with what the bank holds there. */
interface Slot {
  id: string;
  advice: Advice;
  stored?: StoredLesson;
  lesson?: Lesson;
  /** Set on a free slot when the draft repeats a retired lesson. */
  repeatsRetired?: boolean;
  /** Set on a free slot: an active lesson that the draft may have been meant to replace. */
  resembles?: Lesson;
}

/** The id of a written lesson. */
export function writtenLessonId(project: string | null, key: string): string {
  return digest("written", project ?? "", key);
}

/** A tombstone blocks its id for good, so a lesson that is written again takes the next id, the same in every bank. */
export async function unblockedLessonId(reader: Reader, id: string): Promise<string> {
  const isBlocked = (await findForgotten(reader, [`lesson:${id}`])).size > 0;
  return isBlocked ? unblockedLessonId(reader, digest("written again", id)) : id;
}

/** Adds valid drafts as lessons. Only a draft with a key or an id becomes a new version of a lesson. */
export async function writeLessons(
  context: Context,
  drafts: LessonDraft[],
  source: Source,
  decision?: string,
): Promise<AddLessonsResult> {
  if (decision !== undefined && drafts.length > 1)
    throw new BankError("invalid_input", `A decision is about one lesson, and ${drafts.length} were given.`);
  const result: AddLessonsResult = { added: 0, updated: 0, unchanged: 0, ids: [] };
  const projects = new Map<string, string>();
  const resembled = new Set<string>();
  for (let from = 0; from < drafts.length; from += BATCH_SIZE) {
    const entries: PendingDraft[] = [];
    for (const written of drafts.slice(from, from + BATCH_SIZE)) {
      const draft = sanitiseDraft(written, context.redact);
      const advice = adviceFromDraft(draft, await resolveProject(context, draft, projects));
      entries.push({ draft, advice, isPlacedHere: isPlacedHere(context, draft) });
    }
    await updateProjections(
      context,
      async (writer) => {
        const facts = await buildFacts(writer, entries, source, result, resembled);
        await appendFacts(writer, asOneDecision(facts, decision), context.now());
      },
      { deferEmbedding: from + BATCH_SIZE < drafts.length },
    );
  }
  const [key] = resembled;
  if (key !== undefined && source === "person") {
    context.warn(
      `New text was added beside ${pluralise(resembled.size, "lesson")} of the same title, such as ${key}. To change a lesson instead, give its key or use \`reasoningbank lessons edit\`, and retire the one that you do not want.`,
    );
  }
  return result;
}

/** A draft with an id is a copy of a lesson, which stays where it is wherever the copy is added. */
function isPlacedHere({ inProject, projectGiven }: Context, { project, id }: LessonDraft): boolean {
  return project === undefined && id === undefined && inProject && !projectGiven;
}

async function resolveProject(
  context: Context,
  draft: LessonDraft,
  known = new Map<string, string>(),
): Promise<string | null> {
  const takesDefault = isPlacedHere(context, draft) || (draft.project === undefined && context.projectGiven);
  const name = takesDefault ? context.project : draft.project;
  if (!name) return null;
  if (!known.has(name)) known.set(name, context.redact(await currentProject(context, name)));
  return known.get(name) ?? name;
}

/** The lesson that a draft's key names, if there is one. */
export async function findLessonOfDraft(context: Context, draft: LessonDraft): Promise<Lesson | undefined> {
  const { namespace } = context;
  if (draft.key === undefined) return undefined;
  const own = await findLessonByKey(namespace, draft.key, await resolveProject(context, draft));
  return own ?? (isPlacedHere(context, draft) ? findLessonByKey(namespace, draft.key, null) : undefined);
}

/** The slots that a batch has looked at, with its own additions. */
class SlotCache {
  readonly reader: Reader;
  readonly #known = new Map<string, Pick<Slot, "stored" | "lesson">>();

  constructor(reader: Reader) {
    this.reader = reader;
  }

  async load(ids: string[]): Promise<void> {
    const stored = await readStoredLessons(this.reader, ids);
    const lessons = stored.size > 0 ? await this.reader.lessons({ ids: [...stored.keys()] }) : [];
    const byId = new Map(lessons.map((lesson) => [lesson.id, lesson]));
    for (const id of ids) this.#known.set(id, { stored: stored.get(id), lesson: byId.get(id) });
  }

  async get(advice: Advice, id = writtenLessonId(advice.project, advice.key)): Promise<Slot> {
    if (!this.#known.has(id)) await this.load([id]);
    const known = this.#known.get(id);
    // A lesson that was derived from a value returns only with the value.
    if (known?.stored?.facts.some(({ kind }) => kind === "forget") && !id.endsWith(DERIVED_ID_SUFFIX))
      return this.get(advice, await unblockedLessonId(this.reader, id));
    return { id, advice, ...known };
  }

  addVersion({ id, advice, stored, lesson }: Slot, source: Source): void {
    const earlier = stored?.versions ?? [];
    const version = { version: (earlier.at(-1)?.version ?? 0) + 1, advice, source, clock: 0 };
    this.#known.set(id, { lesson, stored: { facts: [], ...stored, versions: [...earlier, version] } });
  }
}

/** The advice as it would be in each project that may hold it already, its own first. */
function scopesOf({ advice, isPlacedHere }: PendingDraft): Advice[] {
  return isPlacedHere ? [advice, { ...advice, project: null }] : [advice];
}

async function findKeyedSlot(slots: SlotCache, entry: PendingDraft): Promise<Slot> {
  for (const advice of scopesOf(entry)) {
    const slot = await slots.get(advice);
    if (slot.stored && (advice === entry.advice || slot.lesson?.project === null)) return slot;
    const found = await findLessonByKey(slots.reader, advice.key, advice.project);
    if (found) return slots.get(advice, found.id);
  }
  return slots.get(entry.advice);
}

/** The key to try once `taken` lessons of the same title are in the way. Stored ids depend on this order. */
function alternativeKey(advice: Advice, taken: number): string {
  const { key, title, when, content } = advice;
  if (taken === 0) return key;
  const parts = [title, when, content, `${adviceChecksum(advice)} ${taken}`].slice(0, taken + 1);
  return `${key}-${digest(...parts).slice(0, KEY_SUFFIX_LENGTH)}`;
}

const wasTakenBack = ({ versions, facts }: StoredLesson) =>
  versions.length === 0 && undoneIds(facts).size > 0;

/** The slot of a lesson that already says the same, or else a free one. It is never another text's. */
async function findKeylessSlot(slots: SlotCache, entry: PendingDraft, source: Source): Promise<Slot> {
  let free: Slot | undefined;
  let repeatsRetired = false;
  let resembles: Lesson | undefined;
  for (const advice of scopesOf(entry)) {
    for (let taken = 0; ; taken++) {
      const slot = await slots.get({ ...advice, key: alternativeKey(advice, taken) });
      if (!slot.stored || wasTakenBack(slot.stored)) {
        free ??= slot;
        break;
      }
      const { lesson } = slot;
      const status = lesson?.status;
      if (status === "active" && (lesson?.when === advice.when || lesson?.content === advice.content))
        resembles = lesson;
      if (!isUnchanged(entry.draft, slot, source)) continue;
      // What a person rejected is not proposed again, but they may write it themselves.
      if (status !== "retired" && !(status === "rejected" && source === "person")) return slot;
      repeatsRetired = true;
    }
  }
  return { ...(free as Slot), repeatsRetired, resembles };
}

function findSlot(slots: SlotCache, entry: PendingDraft, source: Source): Promise<Slot> {
  const { id, key } = entry.draft;
  if (id !== undefined) return slots.get(entry.advice, id);
  return key === undefined ? findKeylessSlot(slots, entry, source) : findKeyedSlot(slots, entry);
}

/** Whether a copy of the version in use was edited to drop its example, or to have one again. */
function togglesExample({ id, version, checksum }: LessonDraft, { advice, lesson }: Slot): boolean {
  if (id === undefined || checksum === undefined || !lesson || version !== lesson.version) return false;
  return !advice.example !== !lesson.example && checksum === adviceChecksum({ ...lesson, tasks: undefined });
}

/**
 * Whether a draft adds nothing. A person may return to an earlier text, but adding an unchanged file again
 * must not undo an edit.
 */
function isUnchanged(draft: LessonDraft, { advice, stored, lesson }: Slot, source: Source): boolean {
  if (!stored) return false;
  const { versions, mined } = stored;
  const current = draft.id === undefined ? undefined : lesson;
  // A mined lesson's text changes with new runs, and an unedited file must not revert it.
  if (mined && draft.version === 1 && draft.checksum === adviceChecksum(advice)) return true;
  const base = versions.find(({ version }) => version === draft.version);
  const edited = draft.checksum !== undefined && draft.checksum !== adviceChecksum(advice);
  const candidates =
    source === "person" || edited
      ? [
          ...versions.filter(({ version }) => edited && version > (draft.version ?? 0)),
          versions.at(-1),
          base ?? versions.findLast(({ edit }) => !edit),
        ]
      : versions;
  const comparable = (other: Advice) => ({
    ...(mined ? withoutQuotations(other, mined) : other),
    // A file shows the project after shares and merges, and no tasks.
    ...(current && { tasks: undefined }),
    ...(current?.project === advice.project && { project: null }),
  });
  return candidates.some(
    (candidate) =>
      candidate &&
      // Release 0.1.0 kept only the triggers of a lesson's errors.
      changedAdviceFields(comparable(candidate.advice), comparable(advice)).every(
        (field) => field === "error" && !candidate.advice.error,
      ),
  );
}

async function buildFacts(
  reader: Reader,
  entries: PendingDraft[],
  source: Source,
  result: AddLessonsResult,
  resembled: Set<string>,
): Promise<FactDraft[]> {
  const slots = new SlotCache(reader);
  await slots.load(
    entries.flatMap(
      (entry) => entry.draft.id ?? scopesOf(entry).map(({ project, key }) => writtenLessonId(project, key)),
    ),
  );
  const facts: FactDraft[] = [];
  for (const entry of entries) {
    const { draft } = entry;
    const found = await findSlot(slots, entry, source);
    const { versions, mined } = found.stored ?? {};
    // A copy of a lesson holds a check and triggers that were read from it, which its editor need not have looked at.
    const slot = draft.id
      ? { ...found, advice: withCheckOfWords(withoutFormerErrors(found.advice, versions, mined), versions) }
      : found;
    const { id, advice, stored } = slot;
    result.ids.push(id);
    if (slot.resembles) resembled.add(slot.resembles.key);
    const toggled = togglesExample(draft, slot);
    if (stored && !toggled && isUnchanged(draft, slot, source)) {
      result.unchanged++;
      facts.push(...evidenceFacts(id, stored, draft.evidence));
      continue;
    }
    result[stored?.versions.length ? "updated" : "added"]++;
    const revision = {
      ...draft,
      ...(stored && draft.checksum && { edit: true }),
      ...(toggled && { cleared: ["example" as const] }),
      // Only a person can bring back what was retired.
      ...(slot.repeatsRetired && source !== "person" && { proposed: true }),
    };
    facts.push(revisionFact(id, stored, advice, revision, source));
    slots.addVersion(slot, source);
  }
  return facts;
}
