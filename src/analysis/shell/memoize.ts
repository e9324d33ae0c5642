/** Enough for the command lines of a batch of runs, which detection and each distiller read in turn. */
const MAX_CACHED_CHARS = 4_000_000;
/** Added for each entry, so that the number of short entries is bounded too. */
const ENTRY_OVERHEAD_CHARS = 500;

/** Caches the result of `read` for as long as its argument lives. Callers must mutate neither. */
export function memoizeByObject<Key extends object, Result>(
  read: (key: Key) => Result,
): (key: Key) => Result {
  const results = new WeakMap<Key, Result>();
  return (key) => {
    const known = results.get(key);
    if (known !== undefined || results.has(key)) return known as Result;
    const result = read(key);
    results.set(key, result);
    return result;
  };
}

/** Caches the results of `read`, until the cache is full and is emptied. Callers must not mutate them. */
export function memoizeByText<Result>(read: (line: string) => Result): (line: string) => Result {
  const results = new Map<string, Result>();
  let chars = 0;
  return (line) => {
    let result = results.get(line);
    if (result === undefined) {
      chars += line.length + ENTRY_OVERHEAD_CHARS;
      if (chars > MAX_CACHED_CHARS) {
        results.clear();
        chars = line.length + ENTRY_OVERHEAD_CHARS;
      }
      result = read(line);
      results.set(line, result);
    }
    return result;
  };
}
