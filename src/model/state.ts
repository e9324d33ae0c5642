// States that are described by numbers, and what is known of them.
import { compareText } from "./text.ts";
import { unit } from "./vector.ts";

/** A state, as named numbers. Each is scaled so that 0 is ordinary and 1 is a notable way off. */
export type Features = Record<string, number>;

/** What came of one action in states that are alike. */
export interface StatePattern {
  /** `step`: an action in single states. `run`: an archetype, which is a strategy in whole runs. */
  of: "step" | "run";
  /** The mean of the states. */
  features: Features;
  /** The steps' tool, or the runs' `context.strategy`. */
  action: string;
  /** How many steps, or runs, stand behind it. */
  count: number;
  /** The mean reward of the steps, or score of the runs, and its standard deviation. */
  value: number;
  spread: number;
  /** From 0 to 1. It rises with each run that took the action here and succeeded, and falls with each failure. */
  weight: number;
}

export const MOST_FEATURES = 256;
/** No reward or scaled feature is near this, and sums of squares stay far from overflow. */
export const LARGEST_NUMBER = 1e15;
/** With more, a state of many features would seldom meet its prototype twice. */
const MOST_NOTABLE = 4;

export const namesOf = (features: Features): string[] => Object.keys(features).sort(compareText);

/**
 * The unit vector of a state. Its extra coordinate makes a cosine tell a faint state from a strong one in the
 * same direction, and gives the ordinary state, all zeros, a direction of its own.
 */
export function vectorOf(features: Features): Float32Array {
  return unit([1, ...namesOf(features).map((name) => features[name] ?? 0)]);
}

/**
 * The prototype that a state is most similar to, among all that have a few features at 1 or −1 and the rest
 * at 0. Prototypes are fixed, so every bank merges the same states, in whatever order it meets them.
 */
export function prototypeOf(features: Features): Features {
  const strongest = Object.entries(features)
    .sort(([a, x], [b, y]) => Math.abs(y) - Math.abs(x) || compareText(a, b))
    .slice(0, MOST_NOTABLE);
  let [sum, best, notable] = [1, 1, 0];
  for (const [index, [, value]] of strongest.entries()) {
    sum += Math.abs(value);
    const similarity = sum / Math.sqrt(index + 2);
    if (similarity > best) [best, notable] = [similarity, index + 1];
  }
  const signs = new Map(strongest.slice(0, notable).map(([name, value]) => [name, Math.sign(value)]));
  return Object.fromEntries(namesOf(features).map((name) => [name, signs.get(name) ?? 0]));
}
