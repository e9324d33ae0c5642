// Tries a trigger on a project's past turns.
import { quickHash } from "../text/digest.ts";
import { parseWorkTrigger, workKey } from "./work.ts";

/** The triggers that one turn would have fired. They are hashed, since they hold words of its request. */
export type FiredTriggers = number[];

/** With fewer turns than this, a history says nothing of how often a trigger fires. */
const MIN_TURNS = 20;
/** Beyond these shares of turns, a trigger marks no particular moment. */
const MAX_SHARE = { words: 0.12, edit: 0.3, call: 0.3 };
/** A step comes ahead of some work if, on at least this many occasions, this share were followed by it. */
const MIN_OCCASIONS = 3;
const MIN_FOLLOWED_SHARE = 0.6;
/** Bounds what a turn stores. Its earliest triggers are kept. */
const MAX_KEYS = 600;

const hash = (key: string) => quickHash(key) >>> 0;
const followedKey = (trigger: string) => `${trigger} followed`;

/** `keysInOrder` has the keys of a turn's request, and then those of each call. */
export function summariseFired(keysInOrder: string[][]): FiredTriggers {
  const fired = new Set<string>();
  const awaited = new Map<string, string[]>();
  const fire = (key: string) => {
    for (const earlier of awaited.get(key) ?? []) fired.add(followedKey(earlier));
    if (fired.has(key)) return;
    const about = parseWorkTrigger(key);
    if (about || fired.size < MAX_KEYS) fired.add(key);
    if (about?.moment === "ahead")
      awaited.set(workKey(about.work), [...(awaited.get(workKey(about.work)) ?? []), key]);
  };
  for (const keys of keysInOrder) keys.forEach(fire);
  return [...fired].map(hash);
}

function countFirings(trigger: string, turns: FiredTriggers[]): number {
  const wanted = hash(trigger);
  return turns.filter((fired) => fired.includes(wanted)).length;
}

/** Whether the history is needed to decide on a trigger. A request for some work, and that work itself, always count. */
export const needsTrial = (trigger: string): boolean => /^(?:words|edit|call|ahead):/.test(trigger);

/** Whether a trigger would nag: it fires too often, or ahead of work that seldom follows. */
export function wouldNag(trigger: string, turns: FiredTriggers[]): boolean {
  if (!needsTrial(trigger)) return false;
  const fired = countFirings(trigger, turns);
  const about = parseWorkTrigger(trigger);
  if (about)
    return fired < MIN_OCCASIONS
      ? !about.isNearest
      : countFirings(followedKey(trigger), turns) < MIN_FOLLOWED_SHARE * fired;
  const limit = MAX_SHARE[trigger.slice(0, trigger.indexOf(":")) as keyof typeof MAX_SHARE];
  return turns.length >= MIN_TURNS && fired > limit * turns.length;
}
