import { type FeedCursor, readFeed, readFeedEnd } from "../../../features/serve/changes.ts";
import type { LongPoll } from "../../../features/serve/long-poll.ts";
import { BankError } from "../../../model/error.ts";
import { toErrorReply } from "../errors.ts";
import type { RawEndpoint, RequestContext } from "../route.ts";

/** How often an idle stream checks for a revoked token. */
const QUIET_MS = 1000;
/** Proxies commonly drop a connection that is silent for a minute. */
const HEARTBEAT_MS = 15_000;
const MAX_STREAMS = 512;

function parseLastEventId(request: Request): FeedCursor | undefined {
  const match = /^(\d{1,15})-(\d{1,15})$/.exec(request.headers.get("Last-Event-ID") ?? "");
  return match ? { position: Number(match[1]), revision: Number(match[2]) } : undefined;
}

const formatEvent = (name: string, { position, revision }: FeedCursor, data: object) =>
  `event: ${name}\nid: ${position}-${revision}\ndata: ${JSON.stringify(data)}\n\n`;

async function* streamEvents(
  { context, request, reauthenticate }: RequestContext,
  from: FeedCursor,
  longPoll: LongPoll,
  hasEnded: () => boolean,
): AsyncGenerator<string> {
  let cursor = from;
  yield formatEvent("ready", cursor, {});
  try {
    for (let sentAt = Date.now(); !hasEnded(); ) {
      await reauthenticate();
      const { events, next } = await readFeed(context, cursor);
      cursor = next;
      const text = events.map((event) => formatEvent(event.name, event.cursor, event.data)).join("");
      if (text || Date.now() - sentAt > HEARTBEAT_MS) {
        yield text || ":\n\n";
        sentAt = Date.now();
      } else await longPoll(context, cursor, QUIET_MS, request.signal);
    }
  } catch (error) {
    if (!(error instanceof BankError)) throw error;
    yield formatEvent("end", cursor, toErrorReply(error, context.redact).body);
  }
}

export function createEventsRoute(stopping: AbortSignal, longPoll: LongPoll): RawEndpoint {
  const open = new Set<RequestContext>();
  return {
    name: "events",
    at: "GET /v1/events",
    scope: "read",
    produces: ["text/event-stream"],
    summary: "Server-sent events: `run` and `lesson` as each changes. Last-Event-ID resumes the stream",
    async respond(ctx) {
      if (open.size >= MAX_STREAMS)
        throw new BankError(
          "rate_limited",
          `${MAX_STREAMS} event streams are open already. Try again later.`,
        );
      const from = parseLastEventId(ctx.request) ?? (await readFeedEnd(ctx.context));
      const chunks = streamEvents(ctx, from, longPoll, () => stopping.aborted || !open.has(ctx));
      open.add(ctx);
      void ctx.closed.then(() => open.delete(ctx));
      // Pull-based, so that a slow client delays only its own stream.
      const pull = async (controller: ReadableStreamDefaultController) => {
        const { done, value } = await chunks.next();
        if (done) controller.close();
        else controller.enqueue(Buffer.from(value));
      };
      const headers = { "Content-Type": "text/event-stream", "X-Accel-Buffering": "no" };
      return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { headers });
    },
  };
}
