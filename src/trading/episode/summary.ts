import { discountedReturns, type Episode, statesOf, type Terms } from "./episode.ts";
import { type Judgement, judge } from "./judge.ts";
import { type Metrics, metricsOf } from "./metrics.ts";

/** An episode without its steps. */
export interface EpisodeSummary extends Terms {
  /** The run that holds it. */
  id: string;
  /** One for each bar. */
  times: number[];
  closes: number[];
  /** It starts at 1. */
  equity: number[];
  trades: number;
  discountedReturn: number;
  metrics: Metrics;
  judgement: Judgement;
}

export function summarise(id: string, episode: Episode): EpisodeSummary {
  const { steps, ...terms } = episode;
  const states = statesOf(episode);
  const metrics = metricsOf(episode);
  return {
    id,
    ...terms,
    times: states.map(({ bar }) => bar.time),
    closes: states.map(({ bar }) => bar.close),
    equity: states.map(({ portfolio }) => portfolio.equity),
    trades: steps.filter(({ action }) => action.type !== "hold").length,
    discountedReturn: discountedReturns(episode)[0] ?? 0,
    metrics,
    judgement: judge({ ...metrics, steps: steps.length }, terms.rules.judge),
  };
}
