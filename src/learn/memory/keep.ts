import type { Context } from "../../context.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Source } from "../../model/lesson.ts";
import type { Reader } from "../../store/port.ts";
import { appendFacts } from "../admit.ts";
import { entryFact } from "../projections/entries.ts";
import { REDACTED } from "../sanitise/span.ts";
import { catchUp, settle } from "../settle.ts";
import { entryName, expiryName, isLive, type Kept, keptAt, type Place } from "./entries.ts";
import { erasing } from "./take-back.ts";
import { type Taught, teach } from "./teach.ts";
import { safePlace, safeValue } from "./value.ts";

export interface Keeping extends Place {
  value: string;
  expiresAt?: number;
}

export interface KeptValue extends Place, Taught {
  /** False when the same was already there, or its time was already up. */
  changed: boolean;
  /** Whether a secret was removed. */
  redacted: boolean;
  /** In bytes, as stored. */
  size: number;
}

/** Values to a transaction: enough to share the cost of a commit, few enough to let other writers in. */
const BATCH = 1024;

/** Keeps values under their keys, without secrets, and learns from those that are patterns or trajectories. */
export async function keepAll(context: Context, values: Keeping[], source: Source): Promise<KeptValue[]> {
  const { redact } = context;
  const safe = values.map((given) => ({
    given,
    place: safePlace(given, redact),
    value: safeValue(given.value, redact),
  }));
  await catchUp(context);
  const results: KeptValue[] = [];
  for (let from = 0; from < safe.length; from += BATCH) {
    const changes = new Map<string, { place: Place; kept: Kept }>();
    for (const { given, place, value } of safe.slice(from, from + BATCH)) {
      const [{ expiresAt }, storedAt] = [given, context.now()];
      const old = changes.get(entryName(place))?.kept ?? (await keptAt(context.namespace, place));
      const live = isLive(given, storedAt);
      const same = old !== undefined && old.value === value;
      const known = same && (old.lesson || old.run) ? { lesson: old.lesson, run: old.run } : undefined;
      const taught: Taught = live ? (known ?? (await teach(context, place, value, source))) : {};
      const { lesson, run } = taught;
      const changed =
        live && !(same && old.expiresAt === expiresAt && old.lesson === lesson && old.run === run);
      if (changed)
        changes.set(entryName(place), { place, kept: { value, storedAt, expiresAt, lesson, run } });
      const redacted = value !== given.value && value.includes(REDACTED);
      results.push({ ...place, ...taught, changed, redacted, size: Buffer.byteLength(value) });
    }
    await settle(context, async (writer) => {
      for (const { place, kept } of changes.values())
        await appendFacts(writer, await replacing(writer, place, kept), context.now());
    });
  }
  return results;
}

async function replacing(reader: Reader, place: Place, kept: Kept): Promise<FactDraft[]> {
  const old = await keptAt(reader, place);
  const stored = (value: object) => JSON.parse(JSON.stringify(value));
  const { lesson, run, expiresAt } = kept;
  return [
    ...(await erasing(reader, {
      lesson: old?.lesson === lesson ? undefined : old?.lesson,
      run: old?.run === run ? undefined : old?.run,
    })),
    ...(old?.expiresAt === undefined ? [] : [entryFact(expiryName(place, old.expiresAt), undefined)]),
    ...(expiresAt === undefined
      ? []
      : [entryFact(expiryName(place, expiresAt), stored({ ...place, lesson, run }))]),
    entryFact(entryName(place), stored(kept)),
  ];
}
