import { z } from "zod";
import type { LongPoll } from "../../../features/serve/long-poll.ts";
import { ALL_NAMESPACES, SCOPES } from "../../../features/sync/access/grant.ts";
import {
  ACCESS_PATH,
  FACTS_PATH,
  MAX_LONG_POLL_SECONDS,
  MAX_PAGE_FACTS,
} from "../../../features/sync/replica/protocol.ts";
import { cursorPosition, readFactPage, receiveFacts } from "../../../features/sync/replica/server-side.ts";
import type { Fact } from "../../../model/fact.ts";
import { VERSION } from "../../../model/version.ts";
import { apiCount, apiName, defineOperation, emptyObject } from "../route.ts";
import { opaqueObject } from "../schemas.ts";

const text = z.string();
const FACT = "A fact, as a line of an exported bank has it";

/** The routes through which a replica follows the bank and writes to it. */
export const createReplicationRoutes = (longPoll: LongPoll) => [
  defineOperation({
    name: "access",
    at: `GET ${ACCESS_PATH}`,
    scope: "read",
    summary: "What this token may do, and where",
    input: emptyObject,
    output: z.object({
      scope: z.enum(SCOPES),
      contributor: text.optional(),
      isLocalUser: z.boolean().optional(),
      namespace: text,
      version: text,
    }),
    call: async ({ grant, namespace }) => ({ ...grant, namespace, version: VERSION }),
  }),
  defineOperation({
    name: "namespaces",
    at: "GET /v1/namespaces",
    scope: "read",
    summary: "The namespaces that this token is for. If that is all of them, those that hold anything",
    input: emptyObject,
    output: z.object({ items: z.array(text) }),
    async call({ context, namespace, reauthenticate }) {
      const { namespaces = [ALL_NAMESPACES] } = await reauthenticate();
      const named = namespaces.includes(ALL_NAMESPACES) ? await context.store.namespaces() : namespaces;
      return { items: [...new Set([namespace, ...named])].sort() };
    },
  }),
  defineOperation({
    name: "readFacts",
    at: `GET ${FACTS_PATH}`,
    scope: "read",
    summary: "The namespace's facts, in order of arrival",
    input: z.object({
      cursor: text.default(""),
      limit: apiCount.min(1).max(MAX_PAGE_FACTS).default(MAX_PAGE_FACTS),
      wait: apiCount
        .max(MAX_LONG_POLL_SECONDS)
        .default(0)
        .describe("Seconds to wait for a fact, if none is new"),
    }),
    output: z.object({ facts: z.array(opaqueObject<Fact>(FACT)), cursor: text, more: z.boolean() }),
    async call({ context, request, reauthenticate }, { cursor, limit, wait }) {
      const page = await readFactPage(context, cursor, limit);
      if (page.facts.length > 0 || wait === 0) return page;
      await longPoll(context, cursorPosition(cursor), wait * 1000, request.signal);
      await reauthenticate();
      return readFactPage(context, cursor, limit);
    },
  }),
  defineOperation({
    name: "addFacts",
    at: `POST ${FACTS_PATH}`,
    scope: "write",
    repeatable: true,
    summary: "Add another bank's facts. Those that are already stored change nothing",
    input: z.object({ facts: z.array(z.looseObject({ id: apiName }).describe(FACT)).max(MAX_PAGE_FACTS) }),
    output: z.object({ added: z.number(), refused: z.array(z.object({ id: text, reason: text })) }),
    call: ({ context, grant }, { facts }) => receiveFacts(context, facts, grant),
  }),
];
