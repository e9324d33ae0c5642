// A server learns in slices: short transactions, between which its writes are committed.
import { cacheKeyedReads } from "../../store/cached-reads.ts";
import type { RunProjection, Writer } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { type Backlog, storedBacklog } from "./backlog.ts";
import type { LessonChanges } from "./consolidate/index.ts";
import { findDistiller } from "./distil/index.ts";
import { runPipeline } from "./pipeline.ts";

/** A slice starts no more topics after this long. On SQLite a write waits for the slice in hand. */
const MAX_MS = { urgent: 100, others: 25, lessons: 50 };
const LESSONS_PER_BATCH = 64;
const MAX_KNOWN_TOPICS = 100_000;

export interface Slice {
  namespace: string;
  /** The runs to project. Others stay stale, since one that is in progress will soon change again. */
  runs: string[];
  /** The topics to distil first. Omitted while more runs are to come. */
  urgent?: string[];
  /** The topics to distil if there is time. Omitted between passes, when a lesson's new credit can wait too. */
  others?: string[];
}

export interface SliceResult {
  changes: LessonChanges[];
  /** The topics that the runs made urgent. */
  urgent: string[];
  distilled: string[];
  hasStaleLessons: boolean;
}

/**
 * Returns a function that picks the topics of a run that should not wait. A run that opens a topic has met something
 * new, and a person's words may be a rule. Any other run mostly adds support to lessons that exist.
 */
function createUrgencyFilter() {
  const openers = new Map<string, string>();
  return (namespace: string, { summary, notes }: RunProjection): string[] => {
    if (openers.size > MAX_KNOWN_TOPICS) openers.clear();
    let isNovel = false;
    for (const { topic } of notes) {
      const key = `${namespace}\n${topic}`;
      if (!openers.has(key)) openers.set(key, summary.id);
      isNovel ||= openers.get(key) === summary.id;
    }
    return notes.flatMap(({ topic }) => {
      const distiller = findDistiller(topic);
      return distiller && (isNovel || distiller.readsTalk) ? topic : [];
    });
  };
}

export function createSliceLearner(context: Context): (slice: Slice) => Promise<SliceResult> {
  const pickUrgent = createUrgencyFilter();
  return ({ namespace, runs, urgent, others }) =>
    context.store.namespace(namespace).writeProjections(runs, async (plain) => {
      const started = performance.now();
      const [found, distilled] = [new Set<string>(), new Set<string>()];
      let cache = cacheKeyedReads(plain);
      const writer: Writer = {
        ...plain,
        // Every run asks about its project and its owner.
        records: (collection, keys) => cache.records(collection, keys),
        putRecords(collection, records) {
          cache = cacheKeyedReads(plain);
          return plain.putRecords(collection, records);
        },
        putRuns(projections) {
          for (const run of projections.values())
            for (const topic of run ? pickUrgent(namespace, run) : []) found.add(topic);
          return plain.putRuns(projections);
        },
      };
      function* takeTopics(topics: string[], maxMs: number) {
        for (const topic of topics) {
          if (distilled.size > 0 && performance.now() - started > maxMs) return;
          if (distilled.has(topic)) continue;
          distilled.add(topic);
          yield [topic];
        }
      }
      const facts = await writer.facts(runs.map((id) => `run:${id}` as const));
      let hasStaleLessons = false;
      const backlog: Backlog = {
        async *take(type) {
          if (type === "run" && runs.length > 0) yield runs;
          if (type === "topic" && urgent) {
            yield* takeTopics([...urgent, ...found], MAX_MS.urgent);
            yield* takeTopics(others ?? [], MAX_MS.others);
            await writer.markFresh(type, [...distilled]);
          }
          if (type === "lesson" && urgent && (others || distilled.size > 0 || runs.length === 0)) {
            const lessons = storedBacklog(writer, {
              batchSizes: { lesson: LESSONS_PER_BATCH },
              maxMs: MAX_MS.lessons,
            });
            yield* lessons.take(type);
            hasStaleLessons = lessons.timedOut;
          }
        },
        factsOfRun: async (id) => facts.get(`run:${id}`) ?? [],
      };
      const changes = await runPipeline(context, writer, backlog);
      return { changes, urgent: [...found], distilled: [...distilled], hasStaleLessons };
    });
}
