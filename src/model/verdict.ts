export type Result = "success" | "failure" | "unknown";

/** Who judged, from the most trusted to the least. */
export const JUDGES = ["stated", "domain", "llm", "signals"] as const;
export type JudgeKind = (typeof JUDGES)[number];

export interface Verdict {
  result: Result;
  /** From 0 to 1; 0.5 when the result is unknown, unless a domain's judge gave a middling score. */
  score: number;
  reasons: string[];
  judge: JudgeKind;
}
