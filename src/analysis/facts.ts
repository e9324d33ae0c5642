import type { Fact, FactEnvelope, FactKind, IntactFact } from "../model/fact.ts";

/** The facts of one kind that still have their payload. */
export function factsOfKind<K extends FactKind>(facts: readonly Fact[], kind: K): IntactFact<K>[] {
  return facts.filter((fact) => fact.kind === kind && fact.payload !== undefined) as IntactFact<K>[];
}

const PEER = "peer:";

/** The contributor of the facts that a peer gave. */
export const peerContributor = (peer: string): string => PEER + peer;
export const isFromPeer = ({ contributor }: Pick<FactEnvelope, "contributor">): boolean =>
  contributor?.startsWith(PEER) ?? false;

/** `abc` for the subject `run:abc`. */
export function subjectName(subject: string): string {
  return subject.slice(subject.indexOf(":") + 1);
}

/** The fact that this one cancels, if it is an undo. */
function undoneBy(fact: Fact): string | undefined {
  if (fact.kind === "verdict") return fact.payload?.undoes;
  return fact.kind === "review" && fact.payload?.action === "undo" ? fact.payload.fact : undefined;
}

/**
 * The ids of the facts that were undone. An undo that was itself undone cancels nothing, and a peer's cancels no
 * version that was written here.
 */
export function undoneIds(facts: readonly Fact[]): Set<string> {
  const undone = new Set<string>();
  for (const fact of facts.toReversed()) {
    const target = undoneBy(fact);
    if (target === undefined || undone.has(fact.id)) continue;
    const isWrittenHere = (one: Fact) => one.id === target && one.kind === "revision" && !isFromPeer(one);
    if (!isFromPeer(fact) || !facts.some(isWrittenHere)) undone.add(target);
  }
  return undone;
}

/** The facts, with those that were undone as if erased. So a version's number is never used again. */
export function blankUndone(facts: Fact[]): Fact[] {
  const undone = undoneIds(facts);
  return undone.size === 0
    ? facts
    : facts.map((fact) => (undone.has(fact.id) ? { ...fact, payload: undefined } : fact));
}

/** The facts of one kind that are in force: not erased, not undone, and no undo themselves. */
export function standingFacts<K extends FactKind>(facts: readonly Fact[], kind: K): IntactFact<K>[] {
  const undone = undoneIds(facts);
  return factsOfKind(
    facts.filter((fact) => !undone.has(fact.id) && undoneBy(fact) === undefined),
    kind,
  );
}

const isAboutCheck = (fact: Fact) =>
  fact.kind === "review" && (fact.payload?.action === "enforce" || fact.payload?.action === "unenforce");

/** A decision or an edit that came after `earlier`, and stands. What another decides of a check is for them alone. */
export function findLaterDecision(
  facts: readonly Fact[],
  earlier: Fact,
  counts: (later: Fact) => boolean = () => true,
): Fact | undefined {
  const edits = standingFacts(facts, "revision").filter(({ payload }) => !payload.reports);
  return [...standingFacts(facts, "review"), ...edits].find(
    (fact) =>
      fact.clock > earlier.clock &&
      !(isAboutCheck(fact) && fact.contributor !== earlier.contributor) &&
      counts(fact),
  );
}
