// What the dashboard shows of rules. Trying one on the history is slow, so each part has a route of its own.
import { z } from "zod";
import { describeCheck } from "../../../analysis/checks/describe.ts";
import { findLesson } from "../../../core/find.ts";
import { previewCheck } from "../../../core/lessons/check-preview.ts";
import { outlineRule } from "../../../core/lessons/sources.ts";
import { isEnforced } from "../../../core/recall/broken-rules.ts";
import { installCallHooks } from "../../../features/hooks/install/turn-back.ts";
import { compareRuleWithFiles } from "../../../features/library/rules-patch.ts";
import { summariseRepeats } from "../../../features/reports/browse/repeats.ts";
import { listRuleSayings } from "../../../features/reports/browse/rule-sayings.ts";
import { findTriggerFirings } from "../../../features/reports/browse/trigger-firings.ts";
import { BankError } from "../../../model/error.ts";
import { apiName, apiProject, defineOperation, emptyObject } from "../route.ts";
import {
  apiCheckPreview,
  apiPastMoment,
  apiRuleMessage,
  apiRuleRepeats,
  numberFields,
  ruleOutlineFields,
} from "../schemas.ts";

const text = z.string();
const byId = z.object({ id: apiName });
const MAX_TURN_BACKS = 50;

export const RULE_ROUTES = [
  defineOperation({
    name: "repeats",
    at: "GET /v1/repeats",
    scope: "read",
    summary: "The rules that you said most, and whether fewer of your conversations repeat one",
    input: z.object({ project: apiProject }),
    output: z.object({
      rules: z.array(
        z.object({
          id: text,
          content: text,
          project: text.nullable(),
          support: z.object({
            ...numberFields("tasks", "against", "contexts"),
            lastSeenAt: z.number().optional(),
          }),
          saidAt: z.array(z.number()),
          repeats: apiRuleRepeats.optional(),
        }),
      ),
      periods: z.array(z.array(z.object({ at: z.number(), repeated: z.boolean(), stated: z.boolean() }))),
      trend: z.enum(["falling", "rising", "unclear", "unknown"]),
      ...numberFields("total", "needed"),
    }),
    call: ({ context }, query) => summariseRepeats(context, query),
  }),
  defineOperation({
    name: "ruleOutline",
    at: "GET /v1/lessons/{id}/outline",
    scope: "read",
    summary: "A rule's instruction, triggers and check, without trying it on any run",
    input: byId,
    output: z.object({
      ...ruleOutlineFields,
      check: apiCheckPreview.pick({ description: true, enforced: true }).optional(),
    }),
    async call({ context }, { id }) {
      const rule = await findLesson(context, id);
      const check = rule.check && {
        description: describeCheck(rule.check),
        enforced: isEnforced(rule, context),
      };
      return { ...(await outlineRule(context, rule)), check };
    },
  }),
  defineOperation({
    name: "ruleSayings",
    at: "GET /v1/lessons/{id}/sayings",
    scope: "read",
    summary: "The latest 200 times that a rule was said, each with what the agent had just done",
    input: byId,
    output: z.object({
      items: z.array(
        apiRuleMessage.extend({
          message: z.int().optional(),
          step: z.int().optional(),
          after: z.object({ tool: text, call: text, refused: z.boolean(), reply: text }).partial().optional(),
        }),
      ),
    }),
    call: async ({ context }, { id }) => ({
      items: await listRuleSayings(context, await findLesson(context, id)),
    }),
  }),
  defineOperation({
    name: "ruleFirings",
    at: "GET /v1/lessons/{id}/firings",
    scope: "read",
    summary: "Where a rule's triggers would have fired in your latest 200 runs",
    input: byId,
    output: z.object({
      conversations: z.int(),
      triggers: z.array(
        z.object({
          description: text,
          fired: z.int().describe("In how many of the conversations"),
          examples: z.array(apiPastMoment.extend({ request: text.optional() })),
        }),
      ),
    }),
    call: async ({ context }, { id }) => findTriggerFirings(context, await findLesson(context, id)),
  }),
  defineOperation({
    name: "ruleCheck",
    at: "GET /v1/lessons/{id}/check",
    scope: "read",
    summary: "What a rule's check would have turned back in your latest 1,000 runs",
    input: byId,
    output: z.object({ check: apiCheckPreview.optional() }),
    call: async ({ context }, { id }) => ({
      check: await previewCheck(context, await findLesson(context, id), MAX_TURN_BACKS),
    }),
  }),
  defineOperation({
    name: "ruleFiles",
    at: "GET /v1/lessons/{id}/files",
    scope: "read",
    summary:
      "Whether the instruction files hold a rule, and the patch that adds it. No file is read for a token",
    input: byId,
    output: z.object({
      local: z.boolean().describe("Whether the caller is the account that runs a server without tokens"),
      found: z
        .object({
          files: z.array(text),
          matches: z.array(
            z.object({ relation: z.enum(["same", "opposite"]), path: text, line: z.int(), text }),
          ),
          root: text,
          patch: text,
        })
        .optional(),
    }),
    async call({ context, ownContext }, { id }) {
      const rule = await findLesson(context, id);
      return {
        local: Boolean(ownContext),
        found: ownContext && (await compareRuleWithFiles(ownContext, rule)),
      };
    },
  }),
  defineOperation({
    name: "installCallHooks",
    at: "POST /v1/hooks/calls",
    scope: "admin",
    summary:
      "Give this machine's agents the hook that checks need, as `lessons enforce` does. Not for a token",
    input: emptyObject,
    output: z.object({ notes: z.array(text) }),
    async call({ ownContext }) {
      if (ownContext) return { notes: installCallHooks(ownContext) };
      throw new BankError(
        "forbidden",
        "A server cannot reach your agents' settings. Run `reasoningbank lessons enforce` on your own machine.",
      );
    },
  }),
];
