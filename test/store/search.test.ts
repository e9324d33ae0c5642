import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { scratchBank, scratchBankPath } from "../support/bank.ts";
import { searchContract } from "./search-contract.ts";

describe("the search contract, on SQLite", () => searchContract(() => openSqlite(scratchBankPath())));

it("leaves no term of a forgotten run in the file", async () => {
  const path = scratchBankPath();
  const bank = await scratchBank({ bank: path });
  const bytes = () =>
    readdirSync(dirname(path))
      .map((file) => readFileSync(join(dirname(path), file), "latin1"))
      .join();
  // In capitals, so that only the index holds it in lower case.
  await bank.learn([
    { id: "secret", task: "Acquire ZZQXJ7KWV quietly", steps: [] },
    { id: "other", task: "Fix a typo", steps: [] },
  ]);
  expect(bytes()).toContain("qxj7kwv");
  await bank.runs.forget("secret");
  expect(bytes()).not.toContain("qxj7kwv");
});
