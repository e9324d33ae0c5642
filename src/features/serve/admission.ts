// Reads go before writes. A commit answers many writers at once, and they all come back at once: taken in one turn of
// the event loop, they would keep a recall waiting for all of them.

/** Each takes about half a millisecond of a turn. */
const WRITES_PER_TURN = 8;
/** On PostgreSQL a write's queries share a few connections with every recall's, so most writes wait here instead. */
const MAX_POSTGRES_WRITES = 24;
/** A write that takes longer is waiting for learning or for a model, and gives up its place. */
const MAX_PLACE_MS = 500;

/** Returns a function that resolves when a write may start, with the function to call when it has ended. */
export function createWriteAdmission(isPostgres: boolean): () => Promise<() => void> {
  const waiting: (() => void)[] = [];
  let places = isPostgres ? MAX_POSTGRES_WRITES : Number.POSITIVE_INFINITY;
  let turn: NodeJS.Immediate | undefined;

  function schedule(): void {
    if (turn || waiting.length === 0 || places === 0) return;
    turn = setImmediate(() => {
      turn = undefined;
      for (const start of waiting.splice(0, Math.min(WRITES_PER_TURN, places))) start();
      schedule();
    });
  }

  function takePlace(): () => void {
    let isHeld = true;
    const leave = () => {
      if (isHeld) places++;
      isHeld = false;
      clearTimeout(timer);
      schedule();
    };
    const timer = setTimeout(leave, MAX_PLACE_MS).unref();
    places--;
    return leave;
  }

  return () =>
    new Promise((resolve) => {
      waiting.push(() => resolve(takePlace()));
      schedule();
    });
}
