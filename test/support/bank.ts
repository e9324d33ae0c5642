import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { type Bank, type BankOptions, openBank, type RecordedRun } from "../../src/index.ts";
import { scratch } from "./scratch.ts";

export function scratchBankPath(): string {
  return join(scratch(), "bank.db");
}

/** A bank in a new file, closed when the test ends. */
export async function scratchBank(options: BankOptions = {}) {
  const env = options.env && { REASONINGBANK_HOLDOUT: "0", ...options.env };
  const bank = await openBank({ bank: scratchBankPath(), cwd: scratch(), ...options, env });
  onTestFinished(() => bank.close());
  return bank;
}

export const MISSING_VITEST = "sh: 1: vitest: not found";

/** A run in project `shop` that meets a missing test runner and installs the dependencies. Each `n` is another task. */
export function fixedRun(n: number, more: Partial<RecordedRun> = {}): RecordedRun {
  return {
    id: `run-${n}`,
    task: `Add route number ${n}`,
    project: "shop",
    startedAt: Date.UTC(2026, 0, 1) + n * 3_600_000,
    steps: [
      { tool: "bash", input: "npm test", output: MISSING_VITEST, exitCode: 127 },
      { tool: "bash", input: "npm ci", output: "added 120 packages", exitCode: 0 },
      { tool: "bash", input: "npm test", output: "12 passed", exitCode: 0 },
    ],
    ...more,
  };
}

/** Every byte in a bank's folder (database, log and caches), and its facts, which are stored compressed. */
export async function everythingStored(bank: Bank, path: string): Promise<string> {
  const exported = join(scratch(), "export.jsonl");
  await bank.export(exported);
  const files = readdirSync(dirname(path), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return [exported, ...files.map((entry) => join(entry.parentPath, entry.name))]
    .map((file) => readFileSync(file, "latin1"))
    .join("\n");
}
