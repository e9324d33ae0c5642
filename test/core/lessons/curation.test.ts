import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { asContributor } from "../../../src/core/context.ts";
import { appendAndUpdate } from "../../../src/core/learn/update.ts";
import { undoFact } from "../../../src/core/lessons/undo.ts";
import { everythingStored, scratchBank, scratchBankPath } from "../../support/bank.ts";
import { CLIENTS, heapFixes, teach, withWordEmbedder } from "../../support/curation.ts";
import { shopBank } from "../../support/rules.ts";
import { scratch } from "../../support/scratch.ts";
import { POOL } from "../../support/trial.ts";
import { curationSuite } from "./curation-suite.ts";

describe("on SQLite", () => curationSuite(() => ({ bank: ":memory:" }), [1, 2]));
describe("with an embedder", () => curationSuite(() => ({ bank: ":memory:", ...withWordEmbedder }), [3]));

it("erases an edit that was undone when its runs are forgotten", async () => {
  const path = scratchBankPath();
  const bank = await scratchBank({ bank: path, project: "shop" });
  const runs = heapFixes("shop");
  const { id } = await teach(bank, runs);
  await bank.lessons.edit(id, { title: "More heap" }, { decision: "edit" });
  await bank.lessons.undo(id, { decision: "edit" });
  await bank.runs.forget(runs.map(({ id = "" }) => id));
  expect(await everythingStored(bank, path)).not.toMatch(/max-old-space|More heap/);
});

it("undoes a merge in the bank that it was imported into", async () => {
  const [first, second, file] = [await scratchBank(), await scratchBank(), join(scratch(), "bank.jsonl")];
  await first.lessons.add([POOL, CLIENTS]);
  const apart = await first.lessons.list();
  await first.lessons.merge(CLIENTS.key, POOL.key);
  await first.export(file);
  await second.import(file);
  await second.lessons.undo(CLIENTS.key);
  expect(await second.lessons.list()).toEqual(apart);
});

it("lets no peer undo a version that was written here", async () => {
  const { bank, context } = await shopBank();
  await bank.lessons.add(POOL);
  const lesson = await bank.lessons.get(POOL.key);
  const [written = []] = (await context.namespace.facts([`lesson:${lesson.id}`])).values();
  await appendAndUpdate(asContributor(context, "peer:laptop"), written.map(undoFact));
  expect(await bank.lessons.list()).toEqual([lesson]);
});

it("adds a lesson again under its key, after its adding was undone", async () => {
  const { lessons } = await scratchBank();
  const draft = { title: "Pool them", content: "Keep ten." };
  const { ids } = await lessons.add(draft, { decision: "add" });
  for (const _ of [1, 2]) expect(await lessons.undo(String(ids), { decision: "add" })).toBeUndefined();
  expect(await lessons.add(draft)).toMatchObject({ added: 1, ids });
  expect(await lessons.list()).toMatchObject([{ key: "strategy/pool-them" }]);
});

describe("the decisions that release 0.1.0 stored", () => {
  async function openReleased() {
    const bank = await scratchBank();
    await bank.import(join(import.meta.dirname, "released-decisions.jsonl"), { trust: true });
    return bank.lessons;
  }

  it("mean what they meant there", async () => {
    const lessons = await (await openReleased()).list();
    const states = lessons.map(({ key, status, version, triggers = [], evidence }) =>
      [key, status, version, triggers.length, evidence.length].join(" "),
    );
    // As that release listed them.
    expect(states).toEqual([
      "fix/merged superseded 1 1 1",
      "fix/unmerged active 1 1 1",
      "strategy/accepted active 1 0 0",
      "strategy/edited-proposal active 2 0 0",
      "strategy/half-undone active 2 1 1",
      "strategy/kept active 2 1 1",
      "strategy/rejected rejected 1 0 0",
      "strategy/restored active 1 0 0",
      "strategy/retired retired 1 0 0",
      "strategy/rolled-back active 1 0 0",
    ]);
  });

  it("give a merged lesson's errors back when it is restored", async () => {
    const lessons = await openReleased();
    await lessons.restore("fix/merged");
    const { version, triggers, evidence } = await lessons.get("strategy/kept");
    expect({ version, triggers, evidence }).toEqual({ version: 1, evidence: [] });
  });
});
