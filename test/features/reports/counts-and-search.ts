import { expect, it, onTestFinished } from "vitest";
import { openContext } from "../../../src/bank/open.ts";
import { Bank } from "../../../src/bank.ts";
import { updateIfStale } from "../../../src/core/learn/update.ts";
import { searchLessons } from "../../../src/core/lessons/search.ts";
import { viewNamespace } from "../../../src/core/privacy/view.ts";
import { type RunSearchQuery, searchRuns } from "../../../src/features/reports/browse/search.ts";
import { fixedRun } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";
import { learnOvertaken } from "../../support/shared-learning.ts";

export const TIMEOUT = "Command timed out";

/** A run in which each of the commands times out. */
export const slowRun = (n: number, project = "shop", commands = ["make all", "pip install torch"]) =>
  fixedRun(n, {
    project,
    steps: [
      { tool: "read", input: "README.md", output: "A shop." },
      ...commands.map((input) => ({ tool: "bash", input, output: TIMEOUT, exitCode: 124 })),
    ],
  });

/** More successes than a search once stopped at, all newer than the two failures. */
export const MANY_RUNS = Array.from({ length: 520 }, (_, n) =>
  fixedRun(n, {
    id: `shop__issue-${1000 + n}`,
    task: n === 1 ? "Repair the Übersicht of invoices, 100% of it" : `Repair route ${n}`,
    steps: [],
    outcome: { success: n > 1 },
  }),
);

/** What every store must count and find. */
export function testCountsAndSearch(newBank: () => string): void {
  async function open(path = newBank()) {
    const context = await openContext({ bank: path, cwd: scratch(), project: "shop" });
    onTestFinished(() => context.close());
    return { context, bank: new Bank(context), path };
  }

  it("finds the runs that hold every word, however many match", async () => {
    const { context, bank } = await open();
    await bank.learn(MANY_RUNS);
    const find = async (text: string, more: Partial<RunSearchQuery> = {}, where = context) =>
      (await searchRuns(where, { text, offset: 0, limit: 5, ...more })).map(({ id }) => Number(id.slice(-4)));
    expect(await find("repair", { result: "failure" })).toEqual([1001, 1000]);
    expect(await find("repair", { offset: 518 })).toEqual([1001, 1000]);
    expect(await find("repair", { project: "ledger" })).toEqual([]);
    expect(await find("REPAIR invoice")).toEqual([1001]);
    expect(await find("route invoices")).toEqual([]);
    expect(await find("1234")).toEqual([1234]);
    for (const word of ["übersicht", "0%", "%"]) expect(await find(word)).toEqual([1001]);
    expect(await find("verdict")).toEqual([]);

    const viewer = { ...context.viewer, owners: ["colleague"], readsAllRuns: false };
    const colleague = { ...context, namespace: viewNamespace(context.namespace, viewer) };
    expect([await find("invoices", {}, colleague), await find("1234", {}, colleague)]).toEqual([[], [1234]]);
  });

  it("finds a lesson by its error", async () => {
    const { context, bank } = await open();
    const { ids } = await bank.lessons.add({
      title: "Be patient",
      content: "Wait. ".repeat(200),
      error: TIMEOUT,
    });
    const { items } = await searchLessons(context, { text: "timed out", offset: 0, limit: 5 });
    expect(items.map(({ id }) => id)).toEqual(ids);
  });

  it("counts a task once among errors that are one mistake, and names their projects", async () => {
    const { path } = await open();
    const context = await openContext({ bank: path, cwd: scratch() });
    onTestFinished(() => context.close());
    const bank = new Bank(context);
    await bank.learn([slowRun(1), slowRun(2), slowRun(3), slowRun(4, "ledger"), slowRun(5, "ledger")]);
    const shop = { message: TIMEOUT, projects: ["shop"], tasks: 3, runs: 3, wastedSteps: 6, run: "run-3" };
    expect((await bank.findings()).mistakes).toMatchObject([shop, { projects: ["ledger"], tasks: 2 }]);
    expect((await bank.findings({ limit: 1 })).moreMistakes).toBe(1);

    await bank.lessons.add({ title: "Detach it", content: "Use nohup.", error: TIMEOUT, project: null });
    expect((await bank.findings({ project: "shop" })).mistakes).toMatchObject([{ ...shop, fix: {} }]);
    expect((await bank.findings()).mistakes).toMatchObject([
      { projects: ["shop", "ledger"], tasks: 5, runs: 5 },
    ]);
  });

  it("reports the new lessons of a `learn`, whichever process drew them", async () => {
    const { context, bank, path } = await open();
    await bank.lessons.add({ title: "Earlier", content: "Not new." });
    const other = await open(path);
    const { lessons } = await learnOvertaken(context, () => updateIfStale(other.context));
    const mined = (await context.namespace.lessons()).length - 1;
    expect(mined).toBeGreaterThan(0);
    expect(lessons).toEqual({ added: mined, updated: 0 });
  });
}
