import { number, text, toggle } from "./setting.ts";

const MOST_TOKENS = 1e12;

export const LLM_SETTINGS = {
  "llm.url": text("The base address of the model's API. Default: the provider's own", undefined, {
    variable: "REASONINGBANK_LLM_URL",
  }),
  // About 40 long runs a day, which is less than one long session of a coding agent reads.
  "llm.tokensPerDay": number("The most tokens spent on the model in a day (UTC)", 300_000, [0, MOST_TOKENS]),
  "llm.tokensPerCommand": number("The most tokens spent in one command or call", 100_000, [0, MOST_TOKENS]),
  // With the instructions and the answer, a request then fits the 8,192 tokens of a small local model.
  "llm.runTokens": number("The tokens to which runs are condensed for one request", 3000, [300, 1_000_000]),
  // An answer takes some 400; a reasoning model counts its thinking here too.
  "llm.answerTokens": number("The most tokens that one answer may take", 4000, [16, 128_000]),
  "llm.timeoutSeconds": number("How long to wait for one answer from the model", 120, [0.01, 3600]),
  "llm.concurrency": number("How many runs the model reflects on at once", 2, [1, 32]),
  "llm.synthesis": toggle("Whether the model merges the lessons of a consensus into one piece", true),
  "llm.synthesisSeconds": number("How long recall waits for that", 3, [0.01, 600]),
};
