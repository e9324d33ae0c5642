import { number, text } from "./setting.ts";

export const SWARM_SETTINGS = {
  "sync.key": text("The file of this bank's private key. Default: beside the bank", undefined, {
    variable: "REASONINGBANK_SYNC_KEY",
  }),
  // A batch bounds one transaction at the peer, and the wait leaves most of a second for the rest of the way.
  "sync.batchFacts": number("The most facts that are sent at a time", 100, [1, 1000]),
  "sync.batchMs": number("The longest that a fact waits for others in live mode", 200, [0, 60_000]),
  // A clear majority, of runs that did well. These are conventions, and were not fitted to data.
  "swarm.agreement": number("The share of successful agents that makes a lesson the swarm's", 0.6, [0, 1]),
  "swarm.quality": number("The mean score that the runs of a lesson's supporters need", 0.7, [0, 1]),
  // Often enough to help a run of a few dozen steps, and seldom enough to cost it little.
  "learning.interval": number("The steps between lessons in continuous learning", 10, [1, 5000]),
};
