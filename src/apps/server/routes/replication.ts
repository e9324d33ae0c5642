import { z } from "zod";
import { findEndOfLog, type LongPoll } from "../../../features/serve/long-poll.ts";
import { ALL_NAMESPACES, SCOPES } from "../../../features/sync/access/grant.ts";
import {
  ACCESS_PATH,
  CHANGES_PATH,
  type ChangePage,
  FACTS_PATH,
  MAX_LONG_POLL_SECONDS,
  MAX_PAGE_FACTS,
  MAX_PAGE_RUNS,
  RUNS_PATH,
  type RunPage,
} from "../../../features/sync/replica/protocol.ts";
import { createChangeReader, readRunPage } from "../../../features/sync/replica/serve-light.ts";
import { cursorPosition, readFactPage, receiveFacts } from "../../../features/sync/replica/server-side.ts";
import type { Fact } from "../../../model/fact.ts";
import { RESULTS } from "../../../model/verdict.ts";
import { VERSION } from "../../../model/version.ts";
import { apiCount, apiName, defineOperation, emptyObject } from "../route.ts";
import { opaqueObject } from "../schemas.ts";

const text = z.string();
const wait = apiCount.max(MAX_LONG_POLL_SECONDS).default(0).describe("Seconds to wait, if nothing is new");
const FACT = "A fact, as a line of an exported bank has it";

/** The routes through which a replica follows the bank and writes to it. */
export const createReplicationRoutes = (longPoll: LongPoll, readChanges = createChangeReader()) => [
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
    follows: true,
    summary: "The namespace's facts, in order of arrival",
    input: z.object({
      cursor: text.default(""),
      limit: apiCount.min(1).max(MAX_PAGE_FACTS).default(MAX_PAGE_FACTS),
      wait,
    }),
    output: z.object({ facts: z.array(opaqueObject<Fact>(FACT)), cursor: text, more: z.boolean() }),
    async call({ context, request, reauthenticate }, { cursor, limit, wait }) {
      const page = await readFactPage(context, cursor, limit);
      if (page.facts.length > 0 || wait === 0) return page;
      await longPoll(context, { position: cursorPosition(cursor) }, wait * 1000, request.signal);
      await reauthenticate();
      return readFactPage(context, cursor, limit);
    },
  }),
  defineOperation({
    name: "readChanges",
    at: `GET ${CHANGES_PATH}`,
    scope: "read",
    follows: true,
    summary: "For a replica: the lessons that changed, and the facts that are not about runs",
    input: z.object({
      cursor: text.default(""),
      revision: apiCount.default(0),
      isNew: z.stringbool().default(false),
      wait,
    }),
    output: opaqueObject<ChangePage>("Facts and lessons, and where the next page starts"),
    async call({ context, request, reauthenticate }, { wait, ...query }) {
      const { cursor, revision, isNew } = query;
      const position = cursorPosition(cursor);
      const page = await readChanges(
        context,
        query,
        isNew ? await findEndOfLog(context.namespace, position) : 0,
      );
      if (page.cursor !== cursor || page.revision !== revision || isNew || wait === 0) return page;
      await longPoll(context, { position, revision }, wait * 1000, request.signal);
      await reauthenticate();
      return readChanges(context, query, 0);
    },
  }),
  defineOperation({
    name: "readReplicaRuns",
    at: `POST ${RUNS_PATH}`,
    scope: "read",
    follows: true,
    summary: "For a replica: some runs' summaries, or their facts",
    input: z
      .object({
        ids: z.array(text).max(MAX_PAGE_RUNS),
        idPrefix: text,
        project: text,
        taskId: text,
        session: text,
        result: z.enum(RESULTS),
        withoutMemoryFiles: z.boolean(),
        offset: apiCount,
        withFacts: z.boolean(),
      })
      .partial()
      .extend({ limit: apiCount.max(MAX_PAGE_RUNS).default(MAX_PAGE_RUNS) }),
    output: opaqueObject<RunPage>("Runs or facts"),
    call: ({ context }, { withFacts = false, ...filter }) => readRunPage(context, filter, withFacts),
  }),
  defineOperation({
    name: "addFacts",
    at: `POST ${FACTS_PATH}`,
    scope: "write",
    repeatable: true,
    records: true,
    summary: "Add another bank's facts. Those that are already stored change nothing",
    input: z.object({
      facts: z.array(z.looseObject({ id: apiName }).describe(FACT)).max(MAX_PAGE_FACTS),
      wait: z.boolean().optional().describe("Answer only once they are learned from"),
    }),
    output: z.object({ added: z.number(), refused: z.array(z.object({ id: text, reason: text })) }),
    call: ({ context, grant }, { facts, wait }) => receiveFacts(context, facts, grant, wait),
  }),
];
