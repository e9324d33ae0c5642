// Learning, beside the same agent with no memory and beside buying and holding, over the same episodes.
import type { Judgement } from "./episode/judge.ts";
import { curveMetrics } from "./episode/metrics.ts";
import type { EpisodeSummary } from "./episode/summary.ts";
import { type Estimate, estimate } from "./statistics.ts";

export interface Performance {
  /** Over all the episodes, one after another, after costs. */
  totalReturn: number;
  sharpe: number;
  maxDrawdown: number;
  episodeReturn: Estimate;
  /** Absent for buying and holding, which is not judged. */
  score?: Estimate;
  verdicts?: Record<Judgement["verdict"], number>;
}

export interface Comparison {
  learning: Performance;
  noMemory: Performance;
  buyAndHold: Performance;
  /** Learning's lead, episode by episode. */
  lead: { score: Estimate; overNoMemory: Estimate; overBuyAndHold: Estimate };
}

/** Each episode's equity, from 1. */
type Curves = number[][];

/** One curve from many, each going on from where the last ended. */
export function chained(curves: Curves): number[] {
  const whole = [1];
  for (const curve of curves) {
    const start = whole.at(-1) ?? 1;
    for (const value of curve.slice(1)) whole.push(start * value);
  }
  return whole;
}

/** It buys at the first close and sells at the last, and pays for those two trades alone. */
export function heldCurves(episodes: EpisodeSummary[], cost: number): Curves {
  return episodes.map(({ closes }, index) =>
    closes.map((close, at) => {
      const bought = index === 0 && at > 0;
      const sold = index === episodes.length - 1 && at === closes.length - 1;
      return (close / (closes[0] ?? close)) * (1 - cost) ** (Number(bought) + Number(sold));
    }),
  );
}

export const curvesOf = (episodes: EpisodeSummary[]): Curves => episodes.map(({ equity }) => equity);
const returnsOf = (curves: Curves) => curves.map((curve) => (curve.at(-1) ?? 1) - 1);
const scoresOf = (episodes: EpisodeSummary[]) => episodes.map(({ judgement }) => judgement.score);
const leadOf = (ours: number[], theirs: number[]) =>
  estimate(ours.map((value, at) => value - (theirs[at] ?? 0)));

export function compare(learning: EpisodeSummary[], noMemory: EpisodeSummary[], cost: number): Comparison {
  const performance = (curves: Curves): Performance => {
    const { totalReturn, sharpe, maxDrawdown } = curveMetrics(chained(curves), learning[0]?.barsPerYear ?? 0);
    return { totalReturn, sharpe, maxDrawdown, episodeReturn: estimate(returnsOf(curves)) };
  };
  const judged = (episodes: EpisodeSummary[]): Performance => {
    const verdicts = { good: 0, neutral: 0, bad: 0 };
    for (const { judgement } of episodes) verdicts[judgement.verdict]++;
    return { ...performance(curvesOf(episodes)), score: estimate(scoresOf(episodes)), verdicts };
  };
  const [returns, held] = [returnsOf(curvesOf(learning)), heldCurves(learning, cost)];
  return {
    learning: judged(learning),
    noMemory: judged(noMemory),
    buyAndHold: performance(held),
    lead: {
      score: leadOf(scoresOf(learning), scoresOf(noMemory)),
      overNoMemory: leadOf(returns, returnsOf(curvesOf(noMemory))),
      overBuyAndHold: leadOf(returns, returnsOf(held)),
    },
  };
}
