import type { BankOptions, LlmAnswer, LlmRequest, RecordedRun } from "../../src/index.ts";
import { scratchBank } from "../support/bank.ts";

export const MIGRATE = {
  title: "Migrate before testing",
  when: "Tests fail on a missing database column",
  content: "Apply pending migrations with `bin/migrate` before running the suite.",
  steps: ["A2"],
};

/** A run in project `shop` that gets its tests to pass by migrating. Each `n` is another task. */
export function migratedRun(n: number, more: Partial<RecordedRun> = {}): RecordedRun {
  return {
    id: `run-${n}`,
    task: `Add field ${"abcdefghijklmnopqrstuvwxyz"[n % 26]}${n} to the orders`,
    project: "shop",
    startedAt: Date.UTC(2020, 0, 1) + n * 3_600_000,
    steps: [
      { tool: "bash", input: "make verify", output: "2 examples are pending", exitCode: 0 },
      { tool: "bash", input: "bin/migrate", output: "ok", exitCode: 0 },
      { tool: "bash", input: "make verify", output: "all good", exitCode: 0 },
    ],
    ...more,
  };
}

export type Purpose = "judge" | "distil" | "compare" | "merge";

/** What a request is for, by the first field of the answer that it asks for. */
export function purposeOf(asked: string): Purpose {
  const field = /properties\\?":\{\\?"(reasons|lessons|relation|guidance)/.exec(asked)?.[1];
  return ({ reasons: "judge", lessons: "distil", relation: "compare", guidance: "merge" } as const)[field];
}

export const USUAL = {
  judge: { reasons: ["Step A3 passed."], result: "success" },
  distil: { lessons: [MIGRATE] },
  compare: { relation: "different", known: 0, merged: "" },
  merge: { guidance: "" },
};

type Script = Partial<Record<Purpose, unknown | ((request: LlmRequest) => unknown)>>;

/** A stand-in for a model, which answers from `script`. Text is sent as it is, and anything else as JSON. */
function scriptedLlm(script: Script = {}) {
  const requests: (LlmRequest & { purpose: Purpose })[] = [];
  return {
    name: "scripted",
    script,
    requests,
    asked: (purpose: Purpose) => requests.filter((request) => request.purpose === purpose),
    async complete(request: LlmRequest): Promise<LlmAnswer> {
      const purpose = purposeOf(request.system);
      requests.push({ ...request, purpose });
      const line = script[purpose] ?? USUAL[purpose];
      const answer = typeof line === "function" ? await line(request) : line;
      return {
        text: typeof answer === "string" ? answer : JSON.stringify(answer),
        tokens: { input: 900, output: 100 },
      };
    },
  };
}

export async function scriptedBank(script: Script = {}, options: BankOptions = {}) {
  const llm = scriptedLlm(script);
  const warnings: string[] = [];
  const bank = await scratchBank({
    llm,
    project: "shop",
    onWarning: (text) => warnings.push(text),
    ...options,
  });
  const written = async () => (await bank.lessons.list()).filter(({ source }) => source !== "mined");
  return { bank, llm, warnings, written };
}
