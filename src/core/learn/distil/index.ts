// Runs the distillers in `distillers.ts`: `observe` for each run, then `distil` for each topic that changed.

import { isTalkOnly } from "../../../analysis/runs/user-words.ts";
import { quickHash } from "../../../analysis/text/digest.ts";
import { errorMessage } from "../../../model/error.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import type { Candidate } from "../../../model/lesson.ts";
import type { Reader, RunProjection, Tallies, Writer } from "../../../store/port.ts";
import type { Context } from "../../context.ts";
import { DEFAULT_SAMPLE_EDGE, type Distiller, roughCount } from "./distiller.ts";
import { DISTILLERS } from "./distillers.ts";
import { withoutPrivateData } from "./privacy/index.ts";
import { createOriginMarker } from "./privacy/origin.ts";

/** Features are counted under a hash: they are many, and only their counts matter. */
export const FEATURE_KEY_PREFIX = "f/";

const featureKey = ({ name }: Distiller, feature: string): string =>
  FEATURE_KEY_PREFIX + quickHash(`${name}/${feature}`).toString(36);

/** Runs one stage of a distiller. A bug in it loses only that result: otherwise it would block all learning. */
async function isolateFaults<T>(
  context: Context,
  what: string,
  stage: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await stage();
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof RangeError || error instanceof SyntaxError))
      throw error;
    context.warn(`Nothing was learned from ${what}: ${errorMessage(error)}. Please report this fault.`);
    return undefined;
  }
}

/** Every distiller's notes and features for one run. */
export async function observe(
  context: Context,
  judged: JudgedRun,
): Promise<Pick<RunProjection, "notes" | "tallies">> {
  const observed: Pick<RunProjection, "notes" | "tallies"> = { notes: [], tallies: new Map() };
  let markOrigin: ((data: unknown) => unknown) | undefined;
  const own = DISTILLERS.filter(({ agent }) => agent !== undefined && agent === judged.run.agent);
  for (const distiller of own.length > 0 ? own : DISTILLERS.filter(({ agent }) => agent === undefined)) {
    if (isTalkOnly(judged) && !distiller.readsTalk) continue;
    if (distiller.spansProjects && judged.run.context?.checkpointsOf) continue;
    await isolateFaults(context, `run ${judged.run.id} by the ${distiller.name} distiller`, () => {
      for (const { topic, data } of distiller.observe(judged)) {
        markOrigin ??= createOriginMarker(judged);
        observed.notes.push({ topic: `${distiller.name}/${topic}`, data: markOrigin(data) });
      }
      for (const feature of distiller.features?.(judged) ?? [])
        observed.tallies.set(featureKey(distiller, feature), 1);
    });
  }
  return observed;
}

/** A topic's candidate lessons, and the rounded feature counts that they depend on. */
export interface DistilledTopic {
  topic: string;
  candidates: Candidate[];
  watched: Tallies;
}

async function distilSample(
  reader: Reader,
  distiller: Distiller,
  topic: string,
): Promise<DistilledTopic | undefined> {
  const observations = await reader.observations(topic, distiller.sampleEdge ?? DEFAULT_SAMPLE_EDGE);
  if (observations.length === 0) return undefined;
  const watchedKeys = [...new Set(distiller.needs?.(observations))].map((feature) =>
    featureKey(distiller, feature),
  );
  const counts = watchedKeys.length > 0 ? await reader.tallies(watchedKeys) : undefined;
  const rough = (key: string) => roughCount(counts?.get(key) ?? 0);
  const proposed = distiller.distil(observations, (feature) => rough(featureKey(distiller, feature)));
  const candidates = withoutPrivateData(proposed, observations);
  return { topic, candidates, watched: new Map(watchedKeys.map((key) => [key, rough(key)])) };
}

/** A topic that only credit reads has none. */
export function findDistiller(topic: string): Distiller | undefined {
  return DISTILLERS.find(({ name }) => topic.startsWith(`${name}/`));
}

export async function distilTopic(context: Context, reader: Reader, topic: string): Promise<DistilledTopic> {
  const distiller = findDistiller(topic);
  const result =
    distiller &&
    (await isolateFaults(context, `topic ${topic}`, () => distilSample(reader, distiller, topic)));
  return result ?? { topic, candidates: [], watched: new Map() };
}

/** Whether the counts that a result depends on still round to the same values. */
export function hasCurrentCounts({ watched }: DistilledTopic, counts: Tallies): boolean {
  return [...watched].every(([key, rough]) => roughCount(counts.get(key) ?? 0) === rough);
}

export async function saveDistilledTopics(writer: Writer, results: DistilledTopic[]): Promise<void> {
  const changed: string[] = [];
  for (const { topic, candidates, watched } of results)
    changed.push(...(await writer.putTopic(topic, candidates, [...watched.keys()])));
  await writer.markStale("lesson", changed);
}

/** Distils topics, and marks the lessons whose candidates changed as stale. */
export async function distil(context: Context, writer: Writer, topics: string[]): Promise<void> {
  const results: DistilledTopic[] = [];
  for (const topic of topics) results.push(await distilTopic(context, writer, topic));
  await saveDistilledTopics(writer, results);
}
