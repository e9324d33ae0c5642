// When a verdict that comes with a file or a run replaces the stored one. A person's correction always stands.
import { standingFacts } from "../../analysis/facts.ts";
import type { Fact, FactDraft, IntactFact } from "../../model/fact.ts";
import type { Run } from "../../model/run.ts";
import type { Verdict } from "../../model/verdict.ts";
import { recordedVerdict, verdictFact } from "../learn/judge/index.ts";

type RunRef = Pick<Run, "id" | "project">;

/**
 * Who stated a verdict, which its id shows. A run's own is a digest of it, and an outcomes file's is salted with the
 * number of facts before it. The rest are random: a run's end, written with its last part, or a correction.
 */
function sourceOf(run: RunRef, stated: IntactFact<"verdict">, facts: Fact[]): "run" | "file" | "person" {
  const hasSalt = (salt: string) => verdictFact(run, stated.payload, salt).id === stated.id;
  if (hasSalt("")) return "run";
  if (facts.some((_, count) => hasSalt(String(count)))) return "file";
  const endsRun = ({ kind, origin, seq, at }: Fact) =>
    kind === "run" && origin === stated.origin && seq === stated.seq - 1 && at === stated.at;
  return facts.some(endsRun) ? "run" : "person";
}

export const lastStatedVerdict = (facts: Fact[]): IntactFact<"verdict"> | undefined =>
  standingFacts(facts, "verdict").findLast(({ payload }) => payload.judge === "stated");

/** Whether the verdict in force is a person's correction. */
export function isVerdictCorrected(run: RunRef, facts: Fact[]): boolean {
  const last = lastStatedVerdict(facts);
  return last !== undefined && sourceOf(run, last, facts) === "person";
}

/**
 * The fact that records a verdict that was read, if it is to be recorded. `listed` says that it is from an outcomes
 * file, and `overruled` that a person has said otherwise.
 */
export function draftVerdict(
  run: RunRef,
  facts: Fact[],
  verdict: Verdict | undefined,
  listed: boolean,
): { drafts: FactDraft[]; overruled?: boolean } {
  if (!verdict || JSON.stringify(verdict) === JSON.stringify(recordedVerdict(facts))) return { drafts: [] };
  const last = lastStatedVerdict(facts);
  const source = last && verdict.judge === "stated" ? sourceOf(run, last, facts) : "run";
  if (source === "person")
    return { drafts: [], overruled: listed && last?.payload.result !== verdict.result };
  if (source === "file" && !listed) return { drafts: [] };
  // Salted, so that a file can state again what it stated before.
  return { drafts: [verdictFact(run, verdict, listed ? String(facts.length) : "")] };
}
