import type { Ballot } from "../../../model/ballot.ts";

/** The vote on a lesson, among the agents that met its situation and succeeded. */
export interface PollResult {
  /** Whether the lesson meets the thresholds of agreement and quality. */
  agreed: boolean;
  /** The share of those agents that support it. */
  agreement: number;
  /** The mean score of the supporters' runs, each agent weighing the same. */
  quality: number;
  ballots: Ballot[];
}

/** One agent cannot agree with itself. */
const MIN_SUPPORTERS = 2;

/** Rounded, so that three scores of 0.7 meet a threshold of 0.7. */
const mean = (values: number[]) =>
  Math.round((1e6 * values.reduce((sum, value) => sum + value, 0)) / Math.max(1, values.length)) / 1e6;

/** An agent's one vote: what most of its successful runs did. */
export function buildBallot(agent: string, runs: { supports: boolean; score: number }[]): Ballot {
  const supports = 2 * runs.filter((run) => run.supports).length > runs.length;
  const scores = runs.filter((run) => run.supports === supports).map(({ score }) => score);
  return { agent, supports, quality: Math.min(1, Math.max(0, mean(scores))) };
}

/** The reverse of agreement: as many agents, and as large a share, did otherwise. */
export function isRejected({ ballots }: PollResult, { agreement }: Pick<PollResult, "agreement">): boolean {
  const opponents = ballots.filter(({ supports }) => !supports).length;
  return (
    opponents >= MIN_SUPPORTERS && 2 * opponents > ballots.length && opponents / ballots.length >= agreement
  );
}

export function countBallots(
  ballots: Ballot[],
  thresholds: Pick<PollResult, "agreement" | "quality">,
): PollResult {
  const supporters = ballots.filter(({ supports }) => supports);
  const agreement = supporters.length / Math.max(1, ballots.length);
  const quality = mean(supporters.map((ballot) => ballot.quality));
  const agreed =
    supporters.length >= MIN_SUPPORTERS && agreement >= thresholds.agreement && quality >= thresholds.quality;
  return { agreed, agreement, quality, ballots };
}
