// What a token may write, decided for each fact. The server applies this to every write. A replica applies it
// first, so that a refusal is immediate and works offline.

import { factsOfKind, findLaterDecision, subjectName } from "../../../analysis/facts.ts";
import { isPrivate } from "../../../analysis/lessons/ownership.ts";
import { DERIVED_ID_SUFFIX } from "../../../core/facts/keyed-values.ts";
import { readMinedCandidates } from "../../../core/facts/peer-reports.ts";
import { ownersOfToken } from "../../../core/privacy/viewer.ts";
import { isWithheld } from "../../../core/privacy/withhold.ts";
import { BankError } from "../../../model/error.ts";
import type { Fact, FactDraft, Subject } from "../../../model/fact.ts";
import { isObject } from "../../../model/json.ts";
import type { Ownership } from "../../../model/owner.ts";
import { LOCAL_USER } from "../../../model/owner.ts";
import type { Review } from "../../../model/revision.ts";
import type { Reader, Writer } from "../../../store/port.ts";
import { USER_ENTRY } from "../log/validate.ts";
import { forbiddenError, type Grant, hasScope } from "./grant.ts";

type IncomingFact = Fact | FactDraft;

/** These only take advice out of use, and an admin can undo them. */
const DEACTIVATING_ACTIONS: Review["action"][] = ["retire", "reject", "supersede"];
const ABSOLUTE_PATH = /^(?:[/\\~]|[A-Za-z]:[/\\])/;

async function readFactsAbout(reader: Reader, subject: Subject): Promise<Fact[]> {
  return (await reader.facts([subject])).get(subject) ?? [];
}

/** Whether nobody else wrote the run or the lesson. */
async function mayErase(reader: Reader, subject: Subject, { contributor }: Grant): Promise<boolean> {
  const facts = await readFactsAbout(reader, subject);
  if (subject.endsWith(DERIVED_ID_SUFFIX) && facts.every(({ kind }) => kind !== "review")) return true;
  const isLesson = subject.startsWith("lesson:");
  // Editing a mined lesson does not make it one's own.
  if (isLesson && (await readMinedCandidates(reader, [subjectName(subject)])).size > 0) return false;
  const parts = facts.filter(({ kind }) => kind === (isLesson ? "revision" : "run"));
  return parts.length > 0 && parts.every((part) => part.contributor === contributor);
}

/** Lessons credit the contributor who started each cited run, so nobody else may add steps to it. */
async function wasStartedByAnother(reader: Reader, subject: Subject, grant: Grant): Promise<boolean> {
  const earliest = await reader.edgeFact(subject, "run", "first");
  // This runs for every step, so the other parts are read only when the first was erased.
  const first = earliest?.payload ? earliest : factsOfKind(await readFactsAbout(reader, subject), "run")[0];
  return first !== undefined && !ownersOfToken(grant).includes(first.contributor ?? LOCAL_USER);
}

/** Whose rule a lesson is. One whose runs have only just arrived is known from its versions. */
async function readOwnership(reader: Reader, subject: Subject): Promise<Ownership | undefined> {
  const [lesson] = await reader.lessons({ ids: [subjectName(subject)] });
  return lesson ?? factsOfKind(await readFactsAbout(reader, subject), "revision")[0]?.payload;
}

const isOwner = (grant: Grant, { owner }: Ownership = {}): boolean =>
  owner !== undefined && ownersOfToken(grant).includes(owner);

/** Only its owner changes a private rule, or shares it, and only under their own name. */
async function touchesAnothersRule(reader: Reader, fact: IncomingFact, grant: Grant): Promise<boolean> {
  if (fact.kind !== "revision" && fact.kind !== "review") return false;
  const { owner, sharedBy } = fact.payload ?? {};
  const lesson = (await readOwnership(reader, fact.subject)) ?? { owner: owner && grant.contributor };
  if (fact.kind === "review") return isPrivate(lesson) && !isOwner(grant, lesson);
  if (isOwner(grant, lesson))
    return sharedBy !== undefined && ![grant.contributor, lesson.sharedBy].includes(sharedBy);
  return (
    isPrivate(lesson) || sharedBy !== lesson.sharedBy || (owner !== undefined && lesson.owner === undefined)
  );
}

/** Undoing a version that an admin has since accepted would put to use an earlier one, which they did not read. */
function mayUndo(facts: Fact[], id: string, { contributor }: Grant): boolean {
  const fact = facts.find((one) => one.id === id);
  if (!fact || fact.contributor !== contributor) return false;
  return (
    fact.kind === "evidence" || !findLaterDecision(facts, fact, (later) => later.contributor !== contributor)
  );
}

async function restrictedReview(reader: Reader, subject: Subject, review: Review, grant: Grant) {
  const { action } = review;
  if (DEACTIVATING_ACTIONS.includes(action)) return undefined;
  // These hold only for the person who takes them.
  if (action === "enforce" || action === "unenforce") return undefined;
  const lesson = await readOwnership(reader, subject);
  // A private rule guides nobody else, so its owner decides everything about it.
  if (lesson && isOwner(grant, lesson) && (isPrivate(lesson) || action === "share" || action === "unshare"))
    return undefined;
  const facts = await readFactsAbout(reader, subject);
  if (review.action === "undo")
    return mayUndo(facts, review.fact, grant) ? undefined : "Undoing what others decided, or built on,";
  const reviews = facts.filter(({ kind }) => kind === "review");
  const undoesOwnReviews =
    reviews.length > 0 && reviews.every((one) => one.contributor === grant.contributor);
  return action === "restore" && undoesOwnReviews ? undefined : `The action "${action}" on a lesson`;
}

/** A keyed value names a lesson and a run that are erased with it, so it may name only its own. */
function restrictedEntry(subject: Subject, value: unknown): string | undefined {
  if (!USER_ENTRY.test(subject)) return "Withdrawing a contributor, or speaking for a peer,";
  if (!subjectName(subject).startsWith("memory") || !isObject(value)) return undefined;
  const linkedIds = [value.lesson, value.run].filter((id) => id !== undefined);
  return linkedIds.every((id) => String(id).endsWith(DERIVED_ID_SUFFIX))
    ? undefined
    : "Tying a value to other work";
}

/** Describes the action if only an admin may take it, and otherwise returns `undefined`. */
async function restrictedAction(
  reader: Reader,
  fact: IncomingFact,
  grant: Grant,
): Promise<string | undefined> {
  const { subject } = fact;
  if (fact.kind === "forget")
    return (await mayErase(reader, subject, grant)) ? undefined : "Forgetting what others recorded";
  if (fact.kind === "run")
    return (await wasStartedByAnother(reader, subject, grant))
      ? "Changing a run that another began"
      : undefined;
  if (await touchesAnothersRule(reader, fact, grant)) return "Changing another person's rule";
  if (fact.kind === "entry") return restrictedEntry(subject, fact.payload?.value);
  if (fact.kind === "review" && fact.payload) return restrictedReview(reader, subject, fact.payload, grant);
  if (fact.kind !== "project" || !fact.payload) return undefined;
  const remembersFolder =
    "into" in fact.payload && fact.payload.remembered && ABSOLUTE_PATH.test(subjectName(subject));
  return remembersFolder ? undefined : "Merging or excluding a project";
}

/**
 * A non-admin's revision counts as an agent's, so dangerous advice and edits to approved lessons wait for
 * review.
 */
async function downgradeSource<T extends IncomingFact>(reader: Reader, fact: T): Promise<T> {
  if (fact.kind !== "revision" || !fact.payload) return fact;
  const { source } = fact.payload;
  const isImported = source === "git" || source === "import";
  if (source === "llm" || (isImported && (await readFactsAbout(reader, fact.subject)).length === 0))
    return fact;
  return { ...fact, payload: { ...fact.payload, source: "agent" } };
}

/**
 * Returns the fact as `grant` may store it, or throws `forbidden`. Only an admin may relay other contributors'
 * facts.
 */
export async function authorizeFact<T extends IncomingFact>(
  reader: Reader,
  fact: T,
  grant: Grant,
): Promise<T> {
  const { contributor } = grant;
  if (isWithheld(fact))
    throw new BankError("forbidden", "This copy lacks its owner's words. Use an export that an admin made.");
  if (hasScope(grant, "admin")) return { ...fact, contributor: fact.contributor ?? contributor };
  if (!hasScope(grant, "write")) throw forbiddenError("Writing", "write", grant);
  const action = await restrictedAction(reader, fact, grant);
  if (action) throw forbiddenError(action, "admin", grant);
  return { ...(await downgradeSource(reader, fact)), contributor };
}

/** A writer that adds only what `grant` permits. */
export function authorizedWriter(writer: Writer, grant: Grant): Writer {
  const permitted = async <T extends IncomingFact>(facts: T[]): Promise<T[]> => {
    const allowed: T[] = [];
    // Learning a colleague's run again adds nothing, though the copy here lacks its words.
    const known = await writer.knownFacts(facts.flatMap(({ id, kind }) => (kind === "run" ? id : [])));
    for (const fact of facts) if (!known.has(fact.id)) allowed.push(await authorizeFact(writer, fact, grant));
    return allowed;
  };
  return {
    ...writer,
    append: async (drafts, now) => writer.append(await permitted(drafts), now),
    merge: async (facts) => writer.merge(await permitted(facts)),
  };
}
