// Every number that a user may set, with its default.
import { z } from "zod";
import { BankError } from "../index.ts";

/** The rules of trading and judging, with every default filled in. */
export type Rules = {
  episodeSteps: number;
  /** Default: worked out from the bars' times. */
  barsPerYear?: number;
  /** Where in the next bar an order fills: at its open, or at the mean of its four prices. */
  fill: "open" | "mean";
  /** Commission, spread and slippage, as a share of the value traded. */
  cost: number;
  /** The yearly interest on what is sold short, and on cash that is borrowed. */
  borrowRate: number;
  tradePenalty: number;
  holdReward: number;
  discount: number;
  /** The largest position, as a multiple of equity. */
  maxPosition: number;
  /** At this drawdown an agent closes its position, and stays out for the rest of the episode. */
  maxDrawdown: number;
  short: boolean;
  patterns: number;
  similarity: number;
  /** Experience's share of a decision. */
  experience: number;
  judge: JudgeRules;
};
/** The rules as a caller gives them. Each is optional. */
export type RuleOptions = Partial<Omit<Rules, "judge">> & { judge?: JudgeOptions };
export type JudgeRules = {
  weights: { profit: number; risk: number; timing: number; consistency: number };
  good: number;
  bad: number;
};
/** The judge's weights and thresholds. Each is optional. */
export type JudgeOptions = { weights?: Partial<JudgeRules["weights"]>; good?: number; bad?: number };

const share = z.number().min(0).max(1);
const amount = z.number().min(0);

const judgeSchema: z.ZodType<JudgeRules, JudgeOptions> = z
  .strictObject({
    weights: z
      .strictObject({
        profit: amount.default(0.4),
        risk: amount.default(0.3),
        timing: amount.default(0.2),
        consistency: amount.default(0.1),
      })
      .prefault({}),
    good: share.default(0.7),
    bad: share.default(0.3),
  })
  .refine(({ good, bad }) => bad <= good, "`bad` must not be above `good`");

/** The most steps that the bank keeps of one run. */
export const MAX_RECORDED_STEPS = 5000;

const rulesSchema: z.ZodType<Rules, RuleOptions> = z.strictObject({
  episodeSteps: z.int().min(1).max(MAX_RECORDED_STEPS).default(60),
  barsPerYear: z.number().positive().optional(),
  fill: z.enum(["open", "mean"]).default("open"),
  cost: z.number().min(0).max(0.1).default(0.001),
  borrowRate: amount.max(10).default(0.03),
  tradePenalty: share.default(0.001),
  holdReward: z.number().min(-1).max(1).default(-0.0001),
  discount: share.default(0.99),
  maxPosition: z.number().positive().max(10).default(1),
  maxDrawdown: z.number().positive().max(1).default(0.2),
  short: z.boolean().default(true),
  patterns: z.int().min(1).max(100).default(5),
  similarity: share.default(0.8),
  experience: share.default(0.3),
  judge: judgeSchema.prefault({}),
});

function parse<T>(schema: z.ZodType<T>, given: unknown): T {
  const { data, error } = schema.safeParse(given);
  if (data) return data;
  const [issue] = error?.issues ?? [];
  const name = z.core.toDotPath(issue?.path ?? []);
  throw new BankError(
    "invalid_input",
    `The trading ${name ? `rule "${name}" is` : "rules are"} wrong (${issue?.message}). They are listed in docs/trading.md.`,
  );
}

export const parseTradingRules = (given: RuleOptions = {}): Rules => parse(rulesSchema, given);
export const parseJudgeRules = (given: JudgeOptions = {}): JudgeRules => parse(judgeSchema, given);
