// Idempotency-Key. The key is stored with the request's first fact, so it survives a crash and holds across servers.
// The response is cached only in memory, and briefly, since it may quote something that is later forgotten.

import type { Context } from "../../core/context.ts";
import { BankError } from "../../model/error.ts";
import type { Namespace, Reader, Writer } from "../../store/port.ts";
import { withLock } from "./lock.ts";

const DAY_MS = 86_400_000;
/** Longer than any client keeps retrying. */
const RESPONSE_TTL_MS = 600_000;
const MAX_CACHED_LENGTH = 32 * 2 ** 20;

/** Keys rotate daily through three collections, so that old ones are dropped in one statement. */
const collectionForDay = (day: number) => `requests-${day % 3}`;

export interface IdempotentRequest {
  key: string;
  /** A digest of the operation and its input. */
  request: string;
  repeatable?: boolean;
}

async function findStoredRequest(reader: Reader, key: string, day: number): Promise<string | undefined> {
  const collections = [collectionForDay(day), collectionForDay(day + 2)];
  const found = await Promise.all(collections.map((collection) => reader.records<string>(collection, [key])));
  return found.flatMap((records) => [...records.values()])[0];
}

/** Clearing takes the lock, so it is done only when there is something to clear. */
async function dropOldKeys(writer: Writer, day: number): Promise<void> {
  const oldest = collectionForDay(day + 1);
  if ((await writer.records(oldest, { prefix: "", limit: 1 })).size > 0) await writer.clearRecords(oldest);
}

const keyReusedError = () =>
  new BankError(
    "invalid_input",
    "That Idempotency-Key was sent with another request. Make a new one for each.",
  );

/** A context that stores the key with its first fact, and a check that throws if the key is already stored. */
function storingKey(
  context: Context,
  { key, request, repeatable }: IdempotentRequest,
  clearedDays: Map<string, number>,
): { context: Context; check(reader: Reader): Promise<void> } {
  const day = Math.floor(context.now() / DAY_MS);
  const check = async (reader: Reader) => {
    const earlier = await findStoredRequest(reader, key, day);
    if (earlier !== undefined && earlier !== request) throw keyReusedError();
    if (earlier !== undefined && !repeatable)
      throw new BankError("conflict", "This request was carried out before. Its answer is no longer held.");
  };
  let isStored = false;
  const { namespace } = context;
  const write: Namespace["write"] = async (work, options) => {
    /** Whether this try has put the key. A write may be tried again. */
    let isPut = false;
    const result = await namespace.write((writer) => {
      isPut = false;
      const append: Writer["append"] = async (drafts, now) => {
        if (!isStored && !isPut && drafts.length > 0) {
          await check(writer);
          if (clearedDays.get(namespace.name) !== day) await dropOldKeys(writer, day);
          await writer.putRecords(collectionForDay(day), new Map([[key, request]]));
          isPut = true;
        }
        return writer.append(drafts, now);
      };
      return work({ ...writer, append });
    }, options);
    if (isPut) clearedDays.set(namespace.name, day);
    isStored ||= isPut;
    return result;
  };
  return { context: { ...context, namespace: { ...namespace, write } }, check };
}

/** Returns a function that runs a request at most once for each key, and replays the response to its repeats. */
export function createIdempotencyGuard() {
  const cache = new Map<string, { request: string; response: string; at: number }>();
  /** The day on which each namespace's old keys were last dropped. */
  const clearedDays = new Map<string, number>();
  let length = 0;
  return (
    context: Context,
    incoming: IdempotentRequest,
    perform: (context: Context) => Promise<string>,
  ): Promise<string> =>
    withLock(`request ${incoming.key}`, async () => {
      for (const [key, { at, response }] of cache) {
        if (length <= MAX_CACHED_LENGTH && context.now() - at < RESPONSE_TTL_MS) break;
        cache.delete(key);
        length -= response.length + key.length;
      }
      const cached = cache.get(incoming.key);
      if (cached && cached.request !== incoming.request) throw keyReusedError();
      if (cached) return cached.response;
      const guarded = storingKey(context, incoming, clearedDays);
      await guarded.check(context.namespace);
      const response = await perform(guarded.context);
      cache.set(incoming.key, { request: incoming.request, response, at: context.now() });
      length += response.length + incoming.key.length;
      return response;
    });
}
