import { expect, it, onTestFinished } from "vitest";
import { openContext } from "../../src/bank/open.ts";
import { generateMarket, readHistory, swarm, tradingJudge } from "../../src/trading/index.ts";
import { serving } from "../apps/server/serving.ts";
import { MANY_RUNS, slowRun, TIMEOUT } from "../features/reports/counts-and-search.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../support/bank.ts";
import { scratch } from "../support/scratch.ts";
import { learnOvertaken } from "../support/shared-learning.ts";
import { describeInChromium, expectCount, expectText, visit } from "./browser.ts";

const ERRORS = "Costliest recurring errors";
const DJANGO = "django.core.exceptions.ImproperlyConfigured";

/** Two tasks, each of which meets all the errors. */
const meeting = (errors: string[]) =>
  [1, 2].map((n) =>
    fixedRun(n, {
      steps: errors.map((output, at) => ({ tool: "bash", input: `python job${at}.py`, output, exitCode: 1 })),
    }),
  );

describeInChromium("the dashboard's figures and searches", () => {
  it("count a written fix for its own error only, which is shown and found", async () => {
    const server = await serving();
    const unset = `${DJANGO}: Requested setting INSTALLED_APPS, but settings are not configured.`;
    await server.bank.learn(meeting([unset, `${DJANGO}: The SECRET_KEY setting must not be empty.`]));
    const { card, submit, main, open, rows } = await visit(server);
    const row = (text: string) => card(ERRORS).getByRole("listitem").filter({ hasText: text });
    await row("INSTALLED_APPS").getByRole("button", { name: "Write one" }).click();
    await submit("Add", {
      Title: "Configure Django settings before importing models",
      "When it applies": "A Django script fails with ImproperlyConfigured",
      "What to do": "Call settings.configure() first.",
    });
    await expectText(main, `Error ${unset}`);
    await open("");
    await expectText(row("INSTALLED_APPS"), "Call settings.configure()");
    await expectText(row("SECRET_KEY"), "No fix yet");
    await open("lessons?q=installed_apps");
    await expectText(rows("Lessons"), "Configure Django settings");
  });

  it("count each task once for a timeout's fix", async () => {
    const server = await serving();
    await server.bank.learn([1, 2, 3].map((n) => slowRun(n)));
    const { card } = await visit(server);
    const rows = card(ERRORS).getByRole("listitem");
    await expectText(rows, /^Command timed out No fix yet Write one 6 steps shop · 3 tasks$/);
    await server.bank.lessons.add({ title: "Detach it", content: "Use nohup.", error: TIMEOUT });
    await expectText(rows, /^Command timed out Use nohup. 6 steps shop · 3 tasks$/);
  });

  it("list more than eight errors, each leading to the step that met it", async () => {
    const server = await serving();
    const names = "alpha bravo charlie delta echo foxtrot golf hotel india juliet".split(" ");
    await server.bank.learn(meeting(names.map((name) => `ModuleNotFoundError: No module named '${name}'`)));
    const { card, page, accessible } = await visit(server);
    await expectCount(card(ERRORS).getByRole("listitem"), 8);
    await card(ERRORS).getByRole("button", { name: "Show more" }).click();
    await expectCount(card(ERRORS).getByRole("listitem"), 10);
    await accessible();
    await card(ERRORS).getByRole("link", { name: /delta/ }).click();
    await expectText(card("Step 4"), "No module named 'delta'");
    expect(new URL(page.url()).pathname).toBe("/runs/run-2");
  });

  it("find every failure among many matches, by all the words or a part of an id", async () => {
    const server = await serving();
    await server.bank.learn(MANY_RUNS);
    const { page, rows, open } = await visit(server, "runs?q=repair&result=failure");
    await expectCount(rows("Runs"), 2);
    await open("runs?q=repair+invoices");
    await expectCount(rows("Runs"), 1);
    await page.getByRole("searchbox").fill("1234");
    await expectText(rows("Runs"), /^(?!.*Repair.*Repair).*Repair route 234/);
  });

  it("give a run as many errors as the list does", async () => {
    const server = await serving();
    const failing = {
      tool: "bash",
      input: "pytest",
      output: "FAILED test_a.py::test_a - assert 1 == 2\n1 failed",
      exitCode: 1,
    };
    const missing = { tool: "bash", input: "npm test", output: MISSING_VITEST, exitCode: 127 };
    await server.bank.learn([fixedRun(1, { steps: [missing, failing, failing] })]);
    const { rows, main } = await visit(server, "runs");
    await expectText(rows("Runs"), /\b3 errors/);
    await rows("Runs").click();
    await expectText(main, "3 errors 2 of them failing tests");
  });

  it("list as many lessons as a `learn` beside the open page reports", async () => {
    const server = await serving();
    const { page, rows } = await visit(server, "lessons");
    await expectText(page.locator(".live"), "Live");
    const terminal = await openContext({ bank: server.path, cwd: scratch() });
    onTestFinished(() => terminal.close());
    const { lessons } = await learnOvertaken(terminal, () => expectText(rows("Lessons"), "npm ci"));
    expect(lessons.added).toBe((await terminal.namespace.lessons()).length);
    await expectCount(rows("Lessons"), (await server.bank.lessons.list()).length);
  });

  it("say what each peer is given", async () => {
    const server = await serving();
    const key = async () => (await scratchBank()).sync.key();
    await server.bank.sync.addPeer({ name: "library", key: await key(), general: true });
    await server.bank.sync.addPeer({ name: "laptop", key: await key(), projects: ["shop"], own: true });
    const { card } = await visit(server, "swarm");
    const row = (name: string) => card("Peers").getByRole("row").filter({ hasText: name });
    await expectText(row("library"), "General lessons");
    await expectText(row("laptop"), "Lessons of shop; your rules");
  });

  it("give a swarm the return that `trade` reports, a corrected verdict, and its steps in words", async () => {
    const server = await serving({ project: undefined, judges: [tradingJudge] });
    const { project, comparison } = await swarm(server.bank, generateMarket({ bars: 430 }), { agents: 3 });
    const { episodes } = await readHistory(server.bank, { project });
    expect(new Set(episodes.map(({ agent }) => agent)).size).toBe(3);
    const signed = (share: number) => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}%`;
    const { page, main, card, accessible } = await visit(server, "trading");
    const [learning, holding] = [comparison.learning, comparison.buyAndHold].map((one) =>
      signed(one.totalReturn),
    );
    await expectText(main, `Return ${learning} holding: ${holding}`);
    await expectText(page.locator(".sidebar .project > button"), "GENERATED");
    await server.bank.runs.outcome(episodes.at(-1)?.id ?? "", { success: false });
    const corrected = card("Episodes").getByRole("row").filter({ hasText: "Bad, as stated" });
    await corrected.getByRole("link").click();
    await page
      .getByRole("option", { name: /symbol: GENERATED/ })
      .first()
      .click();
    await expectText(card("Step 1"), /Action \w+ GENERATED.*Day \d{4}-\d\d-\d\d Regime \w+ Close [\d,.]+ /);
    expect(await card("Step 1").innerText()).not.toContain("{");
    await accessible();
  });
});
