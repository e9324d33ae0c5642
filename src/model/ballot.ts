/** One agent's vote on a lesson, computed from its successful runs. */
export interface Ballot {
  agent: string;
  supports: boolean;
  /** The mean score of those runs. */
  quality: number;
}
