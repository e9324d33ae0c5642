export const RESULTS = ["success", "failure", "unknown"] as const;
export type Result = (typeof RESULTS)[number];

/** Who judged, from the most trusted to the least. */
export const JUDGES = ["stated", "domain", "llm", "signals"] as const;
export type JudgeKind = (typeof JUDGES)[number];

/** One piece of evidence about a run, and the score that it alone would give. */
export interface Signal {
  score: number;
  reason: string;
}

/** What the user's reply and the agent's last message say of the outcome. */
export interface WordSignals {
  user?: Signal;
  agent?: Signal;
}

/** A run's outcome, and who judged it. */
export interface Verdict {
  result: Result;
  /** From 0 to 1; 0.5 when the result is unknown, unless a domain's judge gave a middling score. */
  score: number;
  /** Why, in sentences. */
  reasons: string[];
  /**
   * `stated`: the caller or a person. `domain`: a judge in `BankOptions.judges`. `llm`: the language model.
   * `signals`: built-in rules.
   */
  judge: JudgeKind;
}
