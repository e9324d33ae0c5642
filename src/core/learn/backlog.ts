import type { Fact } from "../../model/fact.ts";
import { type Reader, STALE_TYPES, type StaleType, type Writer } from "../../store/port.ts";

/** The projections that are out of date, as one transaction sees them. */
export interface Backlog {
  /** Names of one type, in batches. A batch is marked up to date when the next is asked for. */
  take(type: StaleType): AsyncIterable<string[]>;
  factsOfRun(id: string): Promise<Fact[]>;
}

/** Enough to share the cost of a batch, and few enough to bound memory. */
export const BATCH_SIZES: Record<StaleType, number> = {
  project: 64,
  entry: 256,
  run: 64,
  topic: 128,
  lesson: 1024,
};
/** A transaction ends after about this long, so that other writers get their turn and a kill loses little work. */
const MAX_TRANSACTION_MS = 400;

export interface BacklogLimits {
  /** Only these types are taken, in batches of these sizes. */
  batchSizes?: Partial<Record<StaleType, number>>;
  maxMs?: number;
}

/** All that the store has marked stale, for as long as one transaction may last. */
export function storedBacklog(
  writer: Writer,
  { batchSizes = BATCH_SIZES, maxMs = MAX_TRANSACTION_MS }: BacklogLimits = {},
): Backlog & { readonly timedOut: boolean } {
  const deadline = performance.now() + maxMs;
  const backlog = {
    timedOut: false,
    async *take(type: StaleType) {
      for (const size = batchSizes[type]; size && !backlog.timedOut; ) {
        const names = await writer.stale(type, size);
        if (names.length === 0) return;
        yield names;
        await writer.markFresh(type, names);
        backlog.timedOut = performance.now() > deadline;
      }
    },
    factsOfRun: async (id: string) => (await writer.facts([`run:${id}`])).get(`run:${id}`) ?? [],
  };
  return backlog;
}

/** Only these runs, which were just recorded, so that their facts need not be read back. */
export function recordedBacklog(writer: Writer, runs: Map<string, Fact[]>): Backlog {
  return {
    async *take(type) {
      if (type !== "run") return;
      yield [...runs.keys()];
      await writer.markFresh(type, [...runs.keys()]);
    },
    factsOfRun: async (id) => runs.get(id) ?? [],
  };
}

export async function hasBacklog(
  reader: Reader,
  types: readonly StaleType[] = STALE_TYPES,
): Promise<boolean> {
  const stale = await Promise.all(types.map((type) => reader.stale(type, 1)));
  return stale.some((names) => names.length > 0);
}
