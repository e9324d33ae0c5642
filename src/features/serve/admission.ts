// Reads go before writes. A commit answers many writers at once, and they all come back at once: taken in one turn of
// the event loop, they would keep a recall waiting for all of them.

/** Each takes about half a millisecond of a turn. */
const WRITES_PER_TURN = 8;

/** Returns a function that resolves when a write may start. */
export function createWriteAdmission(): () => Promise<void> {
  const waiting: (() => void)[] = [];
  function admit(): void {
    for (const start of waiting.splice(0, WRITES_PER_TURN)) start();
    if (waiting.length > 0) setImmediate(admit);
  }
  return () =>
    new Promise((start) => {
      if (waiting.push(start) === 1) setImmediate(admit);
    });
}
