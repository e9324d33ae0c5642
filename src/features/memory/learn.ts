import { derivePatternContent } from "../../analysis/lessons/patterns.ts";
import { digest } from "../../analysis/text/digest.ts";
import { shortProjectName } from "../../analysis/text/project-name.ts";
import type { Context } from "../../core/context.ts";
import { findForgotten } from "../../core/facts/append.ts";
import { DERIVED_ID_SUFFIX, valueEntryName } from "../../core/facts/keyed-values.ts";
import { findLesson } from "../../core/find.ts";
import { isAddress, maskWords } from "../../core/learn/distil/privacy/words.ts";
import { derivedTombstones } from "../../core/learn/expiry.ts";
import { loadRun } from "../../core/learn/judge/index.ts";
import { appendAndUpdate } from "../../core/learn/update.ts";
import { reviseLesson } from "../../core/lessons/edit.ts";
import { writeLessons } from "../../core/lessons/write.ts";
import { countRunsByProject, currentProject } from "../../core/projects.ts";
import { learnRuns } from "../../core/record/learn-runs.ts";
import { recordUsedLessons } from "../../core/record/run-operations.ts";
import { BankError } from "../../model/error.ts";
import type { ValueKey, ValueLearning } from "../../model/keyed-value.ts";
import type { Source } from "../../model/lesson.ts";
import type { LessonDraft } from "../../model/revision.ts";
import type { RecordedRun } from "../../model/run.ts";
import type { Reader } from "../../store/port.ts";

const spelling = (name: string) => name.toLowerCase().split(/[ _-]/).join("");

/** Makes a lesson or a run from a value, if its key names a pattern or a trajectory. */
export async function learnFromValue(
  context: Context,
  place: ValueKey,
  value: string,
  source: Source,
): Promise<ValueLearning> {
  const { parseClaudeFlowEntry: fromMemoryEntry } = await import("../../transcripts/claude-flow.ts");
  try {
    const { lesson: draft, isAddition, run, used = [] } = fromMemoryEntry({ ...place, value });
    // An agent's pattern is for every project, however its own was named. An import may be meant for one.
    const lesson = draft && source === "agent" ? { ...draft, project: null } : draft;
    if (!run) return lesson ? { lesson: await writeLesson(context, place, lesson, source, isAddition) } : {};
    const project = await findNamedProject(context, run.project);
    const id = await writeRun(context, place, { ...run, project });
    if (!(await loadRun(context.namespace, id)))
      return { unusable: "Its run is not recorded in this project." };
    await recordUsedLessons(context, id, await findKnownLessons(context, used));
    // What is said of a repository stays there. A project that is only a label names a domain, as a pattern's key does.
    if (!lesson || project !== undefined) return { run: id };
    const evidence = [{ stance: "supports" as const, run: id }];
    return {
      run: id,
      lesson: await writeLesson(context, place, { ...withoutAddresses(lesson), evidence }, source),
    };
  } catch (error) {
    if (error instanceof BankError && ["invalid_input", "limit_exceeded"].includes(error.code))
      return { unusable: error.message };
    throw error;
  }
}

/** A trajectory's lesson is told in other projects, which have no business with this one's addresses. */
function withoutAddresses(draft: LessonDraft): LessonDraft {
  const mask = (text = "") => maskWords(text, isAddress);
  const pattern = {
    domain: mask(draft.pattern?.domain),
    lessonsLearned: draft.pattern?.lessonsLearned?.map(mask),
  };
  const content = derivePatternContent(pattern);
  return { ...draft, title: mask(draft.title), when: mask(draft.when), content, pattern };
}

/** The repository that a trajectory names, if it is this one or the bank has runs there. */
async function findNamedProject(context: Context, name?: string): Promise<string | undefined> {
  if (!name) return undefined;
  // "Acme Portal" is how a person writes acme-portal.
  const isNamed = (project: string) => spelling(shortProjectName(project)) === spelling(name);
  const here = await currentProject(context);
  if (context.inProject && isNamed(here)) return here;
  const named = await currentProject(context, name);
  const projects = [...(await countRunsByProject(context.namespace)).keys()];
  if (projects.includes(named)) return named;
  const [only, other] = projects.filter(isNamed);
  return other === undefined ? only : here;
}

/** A trajectory may name a pattern in its own words, or one that is gone. */
async function findKnownLessons(context: Context, names: string[]): Promise<string[]> {
  const ids: string[] = [];
  for (const name of names)
    try {
      ids.push((await findLesson(context, name)).id);
    } catch (error) {
      if (!(error instanceof BankError && ["not_found", "ambiguous"].includes(error.code))) throw error;
    }
  return ids;
}

/** A tombstone blocks its id for good, so a key that is deleted and stored again gets the next id. */
async function nextFreeId(reader: Reader, type: "lesson" | "run", place: ValueKey): Promise<string> {
  for (let generation = 0; ; generation++) {
    const id = digest(valueEntryName(place), String(generation)) + DERIVED_ID_SUFFIX;
    if ((await findForgotten(reader, [`${type}:${id}`])).size === 0) return id;
  }
}

async function writeLesson(
  context: Context,
  place: ValueKey,
  given: LessonDraft,
  source: Source,
  isAddition = false,
) {
  const id = await nextFreeId(context.namespace, "lesson", place);
  const [earlier] = await context.namespace.lessons({ ids: [id] });
  // Storing again must not take one project's pattern to the others.
  const draft = given.project === null && earlier?.project ? { ...given, project: earlier.project } : given;
  if (isAddition && (earlier?.pattern?.approach ?? earlier?.pattern?.architecture)) {
    const { pattern, claimed } = draft;
    await reviseLesson(context, id, { pattern, claimed: { ...earlier.claimed, ...claimed } }, source, {
      sections: "add",
    });
    return id;
  }
  // With another lesson's key, it would become a version of that lesson, and be erased with it.
  const [first] = await context.namespace.lessons({ keyPrefix: draft.key, limit: 1 });
  const key =
    first && first.key === draft.key && first.id !== id ? `${draft.key}~${id.slice(0, 6)}` : draft.key;
  const { unchanged } = await writeLessons(context, [{ ...draft, id, key }], source);
  // Adding an earlier text again is a no-op, but here it must revert the lesson to that text.
  if (unchanged > 0) await reviseLesson(context, id, { ...draft, key }, source, { sections: "replace" });
  return id;
}

async function writeRun(context: Context, place: ValueKey, given: RecordedRun): Promise<string> {
  const { namespace } = context;
  let id = await nextFreeId(namespace, "run", place);
  const earlier = await loadRun(namespace, id);
  const lost = (field: "answer" | "successes" | "failures" | "adaptations") =>
    earlier?.run[field] !== undefined && given[field] === undefined;
  const shrinks =
    earlier &&
    (earlier.run.steps.length > given.steps.length ||
      (earlier.verdict.judge === "stated" && !given.outcome) ||
      (["answer", "successes", "failures", "adaptations"] as const).some(lost));
  // A stored run can only grow, so a smaller one must replace it under a new id.
  if (shrinks) {
    await appendAndUpdate(context, await derivedTombstones(namespace, { run: id }));
    id = await nextFreeId(namespace, "run", place);
  }
  const startedAt = given.startedAt ?? earlier?.run.startedAt ?? context.now();
  await learnRuns(context, [{ ...given, id, startedAt }], { outcomeOf: () => given.outcome });
  return id;
}
