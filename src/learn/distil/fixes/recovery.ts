import { type Change, changeKey } from "../../../model/change.ts";
import type { Failure } from "../../../model/failure.ts";
import type { Move } from "./moves.ts";

/** A change that the agent made after an error. */
export interface Tried {
  change: Change;
  /** The command, call or line of code that shows it. */
  text: string;
  step: number;
  /** True when it alters the very call that failed, or names what the error names. */
  direct?: true;
  /** True when it takes the place of the call that failed. */
  instead?: true;
}

/** What one step means for an earlier error. */
export interface Reading {
  tried: Tried[];
  /** Whether it attempts what the failed call did, and gets as far as that did. */
  retries: boolean;
  /** Whether it does anything but look around. */
  acts: boolean;
}

/** How the steps after a failed shell command, or a failed structured call, are read. */
export interface Trail {
  /** The failed command or call, in short, and the name of what it runs. */
  call: string;
  head: string;
  /** The form by which that call could have been known to fail. */
  form?: string;
  read(move: Move): Reading;
  /** Whether a change that did not fail counts although the call was never tried again. */
  standsAlone(tried: Tried): boolean;
}

/** What followed an error. */
export interface Recovery {
  /** Changes after which the error stopped. */
  worked: Tried[];
  /** Changes after which it came back. */
  failed: Change[];
  /** The step at which it was over. */
  end?: number;
  /** True when a retry succeeded, and one small thing was all that differed. */
  clear?: true;
}

/** Steps searched for the end of an error. Nine recoveries in ten in the public coding runs take fewer. */
const WINDOW = 10;
/** A rewrite with more new names than this is a new script, and its first changes are enough to note. */
const MAX_CHANGES = 32;
const MAX_CLEAR_CHANGES = 6;

/** Follows the steps after the failure of `moves[from]` until its error stops. */
export function recover(moves: Move[], from: number, failure: Failure, trail: Trail): Recovery {
  const pending = new Map<string, Tried>();
  const failed = new Map<string, Change>();
  let detours = 0;
  for (const move of moves.slice(from + 1, from + 1 + WINDOW)) {
    const { tried, retries, acts } = trail.read(move);
    const recurs = move.failure?.signature === failure.signature;
    if (retries || !move.failure || move.failure.expected) note(pending, tried);
    if (retries && !recurs) {
      const worked = [...pending.values()];
      const clear = !move.failure && detours <= 1 && worked.length <= MAX_CLEAR_CHANGES;
      return { worked, failed: [...failed.values()], end: move.index, ...(clear && { clear }) };
    }
    if (retries) {
      for (const [key, { change }] of [...pending].slice(0, MAX_CHANGES - failed.size))
        failed.set(key, change);
      pending.clear();
      detours = 0;
    } else if (acts) detours++;
  }
  const worked = [...pending.values()].filter(trail.standsAlone);
  return { worked, failed: [...failed.values()], ...(worked[0] && { end: worked[0].step }) };
}

function note(pending: Map<string, Tried>, tried: Tried[]): void {
  for (const one of tried) {
    const key = changeKey(one.change);
    if (one.direct || (!pending.has(key) && pending.size < MAX_CHANGES)) pending.set(key, one);
  }
}
