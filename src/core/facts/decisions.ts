import { digest } from "../../analysis/text/digest.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Reader } from "../../store/port.ts";

/** The id of the fact that stands for a decision which its maker named. */
export const decisionFactId = (decision: string): string => digest("decision", decision);

export async function isDecisionRecorded(reader: Reader, decision?: string): Promise<boolean> {
  return decision !== undefined && (await reader.knownFacts([decisionFactId(decision)])).size > 0;
}

/** Gives the last fact the decision's id. If it is a review, it lists the others, so that they are undone with it. */
export function asOneDecision(drafts: FactDraft[], decision?: string): FactDraft[] {
  const [others, last] = [drafts.slice(0, -1), drafts.at(-1)];
  if (!last) return [];
  const main = { ...last, id: decision === undefined ? last.id : decisionFactId(decision) };
  if (main.kind === "review" && others.length > 0)
    main.payload = { ...main.payload, alongWith: others.map(({ subject, id }) => [subject, id]) };
  return [...others, main];
}
