import { BankError } from "../../index.ts";
import { type JudgeOptions, type JudgeRules, parseJudgeRules } from "../rules.ts";
import { clamp, sum } from "../statistics.ts";
import type { Metrics } from "./metrics.ts";

export interface Recommendation {
  action: "reduce-risk" | "be-selective" | "trade-less" | "keep-strategy" | "switch-strategy";
  reason: string;
}

export interface Judgement {
  /** From 0 to 1. Doing nothing scores about 0.5, so compare strategies by `parts.profit`. */
  score: number;
  verdict: "good" | "neutral" | "bad";
  /** Before weighting. Profit runs from −1 to 1, and the others from 0 to 1. */
  parts: Record<keyof JudgeRules["weights"], number>;
  strengths: string[];
  weaknesses: string[];
  recommendations: Recommendation[];
}

/** An episode's metrics, and how many steps it took where that is known. */
export type Scored = Metrics & { steps?: number };

const METRICS = [
  "totalReturn",
  "sharpe",
  "maxDrawdown",
  "volatility",
  "valueAtRisk",
  "timing",
  "consistency",
] as const;
/** The sizes at which profit begins to level off, and at which a risk earns nothing. */
const SCALE = { totalReturn: 0.1, sharpe: 2, maxDrawdown: 0.2, volatility: 0.3, valueAtRisk: 0.1 };
const ALARM = { maxDrawdown: 0.15, sharpe: 1, steps: 100 };
/** A part above the first is a strength, and one below the second a weakness. */
const NOTABLE = { high: 0.7, low: 0.3 };
/** Sums of decimal weights fall just short of a threshold that they equal on paper. */
const PRECISION = 1e12;

export const percent = (share: number): string => `${(100 * share).toFixed(1)}%`.replace(/^-(?=0\.0%)/, "");

function partsOf(metrics: Metrics): Judgement["parts"] {
  const spared = (name: "maxDrawdown" | "volatility" | "valueAtRisk") =>
    1 - Math.min(1, Math.abs(metrics[name]) / SCALE[name]);
  return {
    profit:
      0.6 * Math.tanh(metrics.totalReturn / SCALE.totalReturn) +
      0.4 * Math.tanh(metrics.sharpe / SCALE.sharpe),
    risk: 0.4 * spared("maxDrawdown") + 0.3 * spared("volatility") + 0.3 * spared("valueAtRisk"),
    timing: clamp(metrics.timing, 0, 1),
    consistency: clamp(metrics.consistency, 0, 1),
  };
}

function remarksOn(metrics: Metrics, parts: Judgement["parts"]): Pick<Judgement, "strengths" | "weaknesses"> {
  const { totalReturn, sharpe, maxDrawdown, volatility } = metrics;
  if (totalReturn === 0 && volatility === 0)
    return {
      strengths: [],
      weaknesses: ["It took no risk and earned nothing, so its score shows no skill."],
    };
  const said = {
    profit: `It returned ${percent(totalReturn)}, at a Sharpe ratio of ${sharpe.toFixed(2)}.`,
    risk: `Its drawdown was ${percent(Math.abs(maxDrawdown))}, and its volatility ${percent(volatility)}.`,
    timing: `Its fills lay ${percent(parts.timing)} of the way from the worst nearby price to the best.`,
    consistency: `Its steps' rewards ${parts.consistency > NOTABLE.high ? "were steady" : "varied widely"}.`,
  };
  const where = (holds: (part: number) => boolean) =>
    (Object.keys(said) as (keyof typeof said)[])
      .filter((name) => holds(parts[name]))
      .map((name) => said[name]);
  return { strengths: where((part) => part > NOTABLE.high), weaknesses: where((part) => part < NOTABLE.low) };
}

function recommendationsFor(scored: Scored, verdict: Judgement["verdict"]): Recommendation[] {
  const { totalReturn, sharpe, maxDrawdown, steps = 0 } = scored;
  const found: Recommendation[] = [];
  const advise = (action: Recommendation["action"], reason: string) => found.push({ action, reason });
  if (Math.abs(maxDrawdown) > ALARM.maxDrawdown)
    advise("reduce-risk", `The drawdown passed ${percent(ALARM.maxDrawdown)}: take smaller positions.`);
  if (sharpe < ALARM.sharpe)
    advise("be-selective", `The Sharpe ratio was under ${ALARM.sharpe}: wait for stronger signals.`);
  if (steps > ALARM.steps) advise("trade-less", `It took over ${ALARM.steps} steps: trade less often.`);
  // The score alone would keep a strategy that does nothing.
  if (verdict !== "bad" && totalReturn > 0) advise("keep-strategy", "It made a profit: keep the strategy.");
  else
    advise(
      "switch-strategy",
      `${verdict === "bad" ? "The verdict was bad" : "It made no profit"}: try another strategy.`,
    );
  return found;
}

export function judge(scored: Scored, { weights, good, bad }: JudgeRules): Judgement {
  const parts = partsOf(scored);
  const weighted = sum(
    (Object.keys(parts) as (keyof typeof parts)[]).map((name) => weights[name] * parts[name]),
  );
  const score = clamp(Math.round(weighted * PRECISION) / PRECISION, 0, 1);
  const verdict = score >= good ? "good" : score < bad ? "bad" : "neutral";
  return {
    score,
    verdict,
    parts,
    ...remarksOn(scored, parts),
    recommendations: recommendationsFor(scored, verdict),
  };
}

/** Judges an episode by its metrics, which are fractions. A drawdown or a value at risk may have either sign. */
export function scoreEpisode(scored: Scored, options?: JudgeOptions): Judgement {
  const wrong = METRICS.find((name) => typeof scored?.[name] !== "number" || Number.isNaN(scored[name]));
  if (wrong)
    throw new BankError(
      "invalid_input",
      `"${wrong}" is not a number. Give ${METRICS.join(", ")} as fractions.`,
    );
  return judge(scored, parseJudgeRules(options));
}
