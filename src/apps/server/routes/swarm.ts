import { z } from "zod";
import { formatSharing } from "../../../features/sync/peers/describe-sharing.ts";
import { CONSENSUS_INPUT } from "../../../model/schemas/inputs.ts";
import { EXACT_TYPES } from "../../../model/schemas/shape.ts";
import {
  apiCount,
  apiPage,
  apiProject,
  defineOperation,
  emptyObject,
  pagingFields,
  queryInput,
  readApiPage,
} from "../route.ts";
import { apiLesson, numberFields } from "../schemas.ts";

const text = z.string();

export const SWARM_ROUTES = [
  defineOperation({
    name: "swarmConsensus",
    at: "GET /v1/swarm/consensus",
    scope: "read",
    summary:
      "The lessons that the swarm agrees on, with each agent's vote. With `all`, those that fall short too",
    input: queryInput(CONSENSUS_INPUT).extend({
      ...pagingFields,
      among: apiCount
        .min(1)
        .max(1000)
        .optional()
        .describe("Polls only this many of the best supported lessons"),
    }),
    output: apiPage(
      z.object({
        lesson: apiLesson,
        agreed: z.boolean(),
        ...numberFields("agreement", "quality"),
        ballots: z.array(z.object({ agent: text, supports: z.boolean(), quality: z.number() })),
      }),
    ),
    call: ({ bank }, { limit, offset, ...query }) =>
      readApiPage({ limit, offset }, async (page) =>
        (await bank.swarm.consensus(query)).slice(offset, offset + page.limit),
      ),
  }),
  defineOperation({
    name: "swarmStrategies",
    at: "POST /v1/swarm/strategies",
    scope: "read",
    summary: "The strategies that were tried in a context like this one, the best first",
    input: z.object({
      project: apiProject,
      context: EXACT_TYPES.facts.optional(),
    }),
    output: z.object({
      items: z.array(z.object({ strategy: text, ...numberFields("uses", "successes", "failures") })),
    }),
    call: async ({ bank }, query) => ({ items: await bank.swarm.strategies(query) }),
  }),
  defineOperation({
    name: "swarmPeers",
    at: "GET /v1/swarm/peers",
    scope: "admin",
    summary: "The bank's peers, and how far behind each is",
    input: emptyObject,
    output: z.object({
      items: z.array(
        z.object({
          name: text,
          key: text,
          projects: z.union([z.literal("all"), z.array(text)]),
          general: z.boolean(),
          steps: z.boolean(),
          given: text.describe("All that it is given, in words"),
          lag: z.object(numberFields("facts", "lessons", "ms")),
          ...z.object({ address: text, transport: text, problem: text, lastSeenAt: z.number() }).partial()
            .shape,
        }),
      ),
    }),
    call: async ({ bank }) => ({
      items: (await bank.sync.status()).map((peer) => ({ ...peer, given: formatSharing(peer) })),
    }),
  }),
];
