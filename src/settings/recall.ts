import { number } from "./setting.ts";

const share = (about: string, fallback: number) => number(about, fallback, [0, 1], { repository: true });
const weight = (part: string, fallback: number) =>
  number(`The weight in salience of ${part}`, fallback, [0, 100], { repository: true });

export const RECALL_SETTINGS = {
  "recall.budget": number("The most tokens that one guidance may take", 400, [1, 100_000], {
    repository: true,
  }),
  // Chosen on the tuning part of bench/recall-quality.ts.
  "recall.threshold": share("How well a lesson must fit a question to take part", 0.3),
  "recall.gate.novelty": share("The novelty above which recall stays silent", 0.6),
  "recall.gate.uncertainty": share("The uncertainty from which recall seeks a consensus", 0.75),
  "recall.gate.stakes": share("The stakes from which recall seeks a consensus", 0.7),
  "recall.gate.failure": share("The nearness to failure from which recall seeks a consensus", 0.7),
  // Meaning outweighs the rest together, so that no record lifts a poor fit over a good one.
  "recall.weight.meaning": weight("how well a lesson fits", 0.6),
  "recall.weight.record": weight("a lesson's evidence and success record", 0.2),
  "recall.weight.recency": weight("how lately a lesson held", 0.05),
  "recall.weight.domain": weight("being of this project", 0.1),
  "recall.weight.avoidance": weight("averting a failure that is near", 0.05),
  "recall.halfLifeDays": number("The days in which a lesson's recency halves", 90, [1, 36_500], {
    repository: true,
  }),
};
