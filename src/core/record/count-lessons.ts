import type { Reader } from "../../store/port.ts";

const CHANGES_PER_READ = 500;

/**
 * Returns a function that counts the lessons added and updated from now on. Any process may work off the backlog, as
 * an open dashboard does, so the one that recorded the runs has seen only some of what they taught.
 */
export async function watchLessonCounts(
  reader: Reader,
): Promise<() => Promise<{ added: number; updated: number }>> {
  const revision = await reader.lessonRevision();
  const known = new Set(await reader.lessonIds());
  return async () => {
    const changed = new Set<string>();
    for (let after: number | undefined = revision; after !== undefined; ) {
      const page = await reader.lessonChanges(after, CHANGES_PER_READ);
      for (const { id, lesson } of page) changed[lesson ? "add" : "delete"](id);
      after = page[CHANGES_PER_READ - 1]?.revision;
    }
    const updated = [...changed].filter((id) => known.has(id)).length;
    return { added: changed.size - updated, updated };
  };
}
