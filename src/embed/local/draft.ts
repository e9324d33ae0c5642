import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

/** A draft this old was left by a process that was killed. */
const ABANDONED_MS = 6 * 3_600_000;

/** Fills a folder beside `target` and renames it, so that `target` appears whole or not at all. */
export async function createWhole(target: string, fill: (draft: string) => Promise<void>): Promise<void> {
  const [parent, prefix] = [dirname(target), `${basename(target)}.draft-`];
  await mkdir(parent, { recursive: true });
  for (const name of (await readdir(parent)).filter((entry) => entry.startsWith(prefix))) {
    const old = join(parent, name);
    if (Date.now() - (await stat(old)).mtimeMs > ABANDONED_MS)
      await rm(old, { recursive: true, force: true });
  }
  const draft = await mkdtemp(join(parent, prefix));
  try {
    await fill(draft);
    await rename(draft, target);
  } catch (error) {
    // Another process may have made it in the meantime.
    if (!existsSync(target)) throw error;
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}
