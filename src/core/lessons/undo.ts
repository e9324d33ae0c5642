import { factsOfKind, findLaterDecision, subjectName, undoneIds } from "../../analysis/facts.ts";
import { ownershipOfFact } from "../../analysis/lessons/ownership.ts";
import { BankError } from "../../model/error.ts";
import type { Fact, FactDraft, Subject } from "../../model/fact.ts";
import type { Lesson } from "../../model/lesson.ts";
import { LOCAL_USER } from "../../model/owner.ts";
import type { DecisionOptions } from "../../model/revision.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, uniqueId } from "../facts/append.ts";
import { decisionFactId } from "../facts/decisions.ts";
import { findLesson } from "../find.ts";
import { activeReviewFacts } from "../learn/consolidate/versions.ts";
import { updateProjections } from "../learn/update.ts";
import { readStoredLessons } from "./revise.ts";

/** The fact that cancels one about a lesson. It goes to whoever was given that one. */
export function undoFact(fact: Fact): FactDraft {
  const { id, subject, project } = fact;
  const payload = { action: "undo", fact: id, ...ownershipOfFact(fact) } as const;
  return { id: uniqueId(), kind: "review", subject, project, payload };
}

export const isOwnFact = ({ viewer }: Context, { contributor = LOCAL_USER }: Fact): boolean =>
  viewer.owners.includes(contributor);

/** Throws `conflict` unless the decision that a fact stands for is the caller's. */
export function checkOwnDecision(context: Context, fact: Fact, name: string): void {
  if (!isOwnFact(context, fact))
    throw new BankError(
      "conflict",
      `That decision about "${name}" is ${fact.contributor ?? "the bank's owner"}'s, and only they can undo it.`,
    );
}

async function readFactsOfLesson(reader: Reader, id: string): Promise<Fact[]> {
  return (await readStoredLessons(reader, [id])).get(id)?.facts ?? [];
}

/** A fact, with all that is stored about its lesson. */
interface FactInLesson {
  fact: Fact;
  facts: Fact[];
}

/** Release 0.1.0 did not list what a merge gave the lesson that was kept. */
async function findUnlistedGains(reader: Reader, merge: Fact, kept: string): Promise<[Subject, string][]> {
  const facts = (await readFactsOfLesson(reader, kept)).filter(({ origin }) => origin === merge.origin);
  const bySeq = new Map(facts.map((fact) => [fact.seq, fact]));
  const gains: Fact[] = factsOfKind(facts, "revision")
    .filter(
      ({ seq, payload }) =>
        seq > merge.seq && payload.changes === `Merged with ${subjectName(merge.subject)}`,
    )
    .slice(0, 1);
  for (let fact = bySeq.get(merge.seq - 1); fact?.kind === "evidence" && fact.at === merge.at; ) {
    gains.push(fact);
    fact = bySeq.get(fact.seq - 1);
  }
  return gains.map(({ subject, id }) => [subject, id]);
}

/** The other facts that the decision of a review wrote, and that still stand. */
export async function readAccompanyingFacts(reader: Reader, main: Fact): Promise<FactInLesson[]> {
  if (main.kind !== "review" || !main.payload) return [];
  const review = main.payload;
  const listed =
    review.alongWith ??
    (review.action === "supersede" ? await findUnlistedGains(reader, main, review.by) : []);
  const stored = await readStoredLessons(reader, [
    ...new Set(listed.map(([subject]) => subjectName(subject))),
  ]);
  return listed.flatMap(([subject, id]) => {
    const facts = stored.get(subjectName(subject))?.facts ?? [];
    const fact = facts.find((one) => one.id === id);
    return fact?.payload ? { fact, facts } : [];
  });
}

/** A lesson that an undo took away can still be named, so that the undo can be repeated. */
async function findLessonId(context: Context, name: string): Promise<string> {
  const [lesson] = await context.namespace.lessons({ ids: [name] });
  const isGone = !lesson && undoneIds(await readFactsOfLesson(context.namespace, name)).size > 0;
  return isGone ? name : (await findLesson(context, name)).id;
}

/**
 * Takes back one of the caller's decisions, with all that it wrote. Default: the latest that is not an edit.
 * Returns the lesson, unless that decision was all that it rested on.
 */
export async function undoDecision(
  context: Context,
  name: string,
  { decision }: Pick<DecisionOptions, "decision"> = {},
): Promise<Lesson | undefined> {
  const id = await findLessonId(context, name);
  await updateProjections(context, async (writer) => {
    const facts = await readFactsOfLesson(writer, id);
    const main =
      decision === undefined
        ? activeReviewFacts(facts).at(-1)
        : facts.find((fact) => fact.id === decisionFactId(decision));
    if (!main) throw new BankError("conflict", `No such decision about "${name}" is left to undo.`);
    if (!main.payload) return;
    const [{ title = name } = {}] = await writer.lessons({ ids: [id] });
    checkOwnDecision(context, main, title);
    const written = [...(await readAccompanyingFacts(writer, main)), { fact: main, facts }];
    const ids = new Set(written.map(({ fact }) => fact.id));
    // A later decision was made in the light of this one, and a later version holds a copy of its words.
    const checked = written.filter(({ fact }) =>
      decision === undefined ? fact.kind === "revision" : fact.kind !== "evidence",
    );
    for (const { fact, facts } of checked) {
      const later = findLaterDecision(facts, fact, (other) => !ids.has(other.id));
      if (!later) continue;
      const [changed] = await writer.lessons({ ids: [subjectName(later.subject)] });
      throw new BankError(
        "conflict",
        `Nothing was undone, because "${changed?.title ?? title}" has been ${later.kind === "revision" ? "edited" : "decided on"} since. Open it, and decide again.`,
      );
    }
    await appendFacts(
      writer,
      written.map(({ fact }) => undoFact(fact)),
      context.now(),
    );
  });
  return (await context.namespace.lessons({ ids: [id] }))[0];
}
