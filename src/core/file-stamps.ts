import { statSync } from "node:fs";
import { fileURLToPath } from "node:url";

/** A file that changed this recently could change again and keep its times. Some file systems count in seconds. */
const TICK_MS = { fine: 20, coarse: 2000 };

/** What changes whenever a file does. Undefined if that cannot be relied on, as when it was changed near `now`. */
export function stampFile(path: string, now = Number.POSITIVE_INFINITY): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return "missing";
    const { size, ino, mtimeMs, ctimeMs } = stats;
    const tick = mtimeMs % 1000 === 0 && ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine;
    const isSettled = Math.max(mtimeMs, ctimeMs) + tick <= now;
    return isSettled && (stats.isFile() || stats.isDirectory())
      ? [size, ino, mtimeMs, ctimeMs].join()
      : undefined;
  } catch {
    // Reading it reports why.
    return undefined;
  }
}

/** What changes whenever this program is installed or built anew, after which it may do the same work differently. */
export const stampBuild = () => stampFile(fileURLToPath(import.meta.url));
