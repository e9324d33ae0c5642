import type { Context } from "../../context.ts";
import { quickHash } from "../../model/digest.ts";
import { messageOf } from "../../model/error.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { RunProjection, Writer } from "../../store/port.ts";
import { type Distiller, roughCount, SAMPLE_EDGE } from "../distil/distiller.ts";
import { DISTILLERS } from "../distil/index.ts";

/** Tallies of features are kept by hash: they are many, and only their counts matter. */
export const FEATURE = "f/";

const featureKey = ({ name }: Distiller, feature: string): string =>
  FEATURE + quickHash(`${name}/${feature}`).toString(36);

/** Runs one distiller's stage. A fault in it costs that result alone: it would otherwise block the bank for good. */
async function contained<T>(
  context: Context,
  what: string,
  stage: () => T | Promise<T>,
): Promise<T | undefined> {
  try {
    return await stage();
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof RangeError || error instanceof SyntaxError))
      throw error;
    context.warn(`Nothing was learned from ${what}: ${messageOf(error)}. Please report this fault.`);
    return undefined;
  }
}

/** What the distillers note of one run. */
export async function observe(
  context: Context,
  judged: JudgedRun,
): Promise<Pick<RunProjection, "notes" | "tallies">> {
  const observed: Pick<RunProjection, "notes" | "tallies"> = { notes: [], tallies: new Map() };
  for (const distiller of DISTILLERS) {
    await contained(context, `run ${judged.run.id} by the ${distiller.name} distiller`, () => {
      for (const { topic, data } of distiller.observe(judged)) {
        observed.notes.push({ topic: `${distiller.name}/${topic}`, data });
      }
      for (const feature of distiller.features?.(judged) ?? [])
        observed.tallies.set(featureKey(distiller, feature), 1);
    });
  }
  return observed;
}

async function distil(writer: Writer, distiller: Distiller, topic: string) {
  const observations = await writer.observations(topic, distiller.sampleEdge ?? SAMPLE_EDGE);
  if (observations.length === 0) return undefined;
  const watches = [...new Set(distiller.needs?.(observations))].map((feature) =>
    featureKey(distiller, feature),
  );
  const counts = watches.length > 0 ? await writer.tallies(watches) : undefined;
  const background = (feature: string) => roughCount(counts?.get(featureKey(distiller, feature)) ?? 0);
  return { candidates: distiller.distil(observations, background), watches };
}

export async function projectTopics(context: Context, writer: Writer, topics: string[]): Promise<void> {
  const changed: string[] = [];
  for (const topic of topics) {
    const distiller = DISTILLERS.find(({ name }) => topic.startsWith(`${name}/`));
    const result =
      distiller && (await contained(context, `topic ${topic}`, () => distil(writer, distiller, topic)));
    changed.push(...(await writer.putTopic(topic, result?.candidates ?? [], result?.watches ?? [])));
  }
  await writer.markStale("lesson", changed);
}
