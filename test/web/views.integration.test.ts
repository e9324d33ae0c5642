import { expect, it } from "vitest";
import { backtest, generateMarket, readHistory, tradingJudge } from "../../src/trading/index.ts";
import { serving } from "../apps/server/serving.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../support/bank.ts";
import { FAILS, INSTALLS, inArm, LOOKS, meetError, PASSES, TASK } from "../support/trial.ts";
import { describeInChromium, eventually, expectCount, expectText, NARROW, visit } from "./browser.ts";
import { NO_SPACE, proposal, startSampleServer, TREE } from "./fixtures.ts";

describeInChromium("the dashboard's views", () => {
  it("show an empty bank how to begin, and fill in live", async () => {
    const server = await serving();
    const { main, open, accessible, page, card } = await visit(server);
    const empty = {
      lessons: "No lessons yet",
      review: "Nothing to review",
      runs: "No runs yet",
      playground: "See what an agent would be told",
      swarm: /has no peers.*No votes yet/,
      trading: "No episodes",
      "": /This bank is empty.*reasoningbank learn/,
    };
    for (const [view, text] of Object.entries(empty)) {
      await open(view);
      await expectText(main, text);
    }
    await accessible();
    await expectCount(page.getByRole("link", { name: /Swarm|Trading/ }), 0);
    await expectText(page.locator(".live"), "Live");
    await server.bank.learn([1, 2, 3].map((n) => fixedRun(n)));
    await expectText(card("Learned lately"), "npm ci");
  });

  it("give the curve, lift with its interval, and the errors with and without a fix", async () => {
    const server = await startSampleServer({ settings: { holdout: 0.5 } });
    const { bank, fix } = server;
    for (const id of [...inArm(fix, "shown", 16), ...inArm(fix, "withheld", 14)])
      await meetError(bank, id, (shown) => (shown ? [INSTALLS, PASSES] : [FAILS, LOOKS, INSTALLS, PASSES]));
    const { high = 0 } = (await bank.lift()).bank.recurrence.interval ?? {};
    const measured = new RegExp(
      `error recurs Helps −100 points 95% interval \\S+ to −${Math.round(-100 * high)} · 16 shown, 14 withheld`,
    );
    const { page, card, accessible, rows, main } = await visit(server);
    await expectText(card("Is it helping?"), measured);
    await card("Learning curve").locator(".recharts-line-curve").waitFor();
    const errors = card("Costliest recurring errors").getByRole("listitem");
    await expectText(errors.filter({ hasText: NO_SPACE }), "No fix yet");
    await accessible();

    await errors.filter({ hasText: "vitest" }).getByRole("link", { name: /^Fix:/ }).click();
    await expectText(page.getByRole("complementary"), measured);
    await page.getByRole("button", { name: "Show 25 more" }).last().click();
    await expectCount(rows("Exposures").filter({ hasText: "Withheld" }), 14);
    await accessible();
    await rows("Exposures").filter({ hasText: "At the error" }).first().click();
    await page.getByRole("option", { name: /Guidance/ }).click();
    await expectText(main.getByRole("region", { name: "Step 1" }), /Guidance .*npm ci.* At the error/);
    await accessible();
  });

  it("search and filter lessons, and keep both in the address", async () => {
    const server = await startSampleServer();
    await server.add(TREE);
    const { page, rows, choose, button, main } = await visit(server, "lessons");
    await expectCount(rows("Lessons"), (await server.bank.lessons.list()).length);
    await page.keyboard.press("/");
    await page.keyboard.type("connec pool");
    await expectCount(rows("Lessons"), 1);
    await choose("Kind", "Decision");
    await page.reload();
    await expectText(main, "No lesson matches");
    expect(new URL(page.url()).search).toBe("?q=connec+pool&kind=decision");
    await button("Clear the filters").click();
    await choose("Kind", "Decision");
    await expectCount(rows("Lessons"), 1);
    await page.getByRole("heading", { name: "Lessons" }).click();
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await expectText(
      page.getByRole("figure", { name: "Decision tree" }),
      "four processes write? Yes PostgreSQL No Must it work offline? Yes SQLite No Plain files",
    );
  });

  it("lead from a lesson's evidence to the very steps", async () => {
    const server = await startSampleServer();
    const { page, rows, card, button, main } = await visit(server, `lessons/${server.fix}`);
    await rows("Evidence").filter({ hasText: "Add route number 2" }).click();
    await expectText(card("Step 1"), MISSING_VITEST);
    expect(new URL(page.url()).pathname).toBe("/runs/run-2");
    await expectText(
      page.getByRole("option").filter({ hasText: "Evidence" }),
      /^1 bash npm test Evidence Error.*2 bash npm ci Evidence.*3 bash npm test Evidence Recovery$/,
    );
    await expectText(main, "1 error 1 recovery");
    await button("Recovered at step 3").click();
    await expectText(card("Step 3"), "12 passed");
    await page.waitForURL(/step=3/);
    await page.reload();
    await expectText(card("Step 3"), "12 passed");
    await page.keyboard.press("p");
    await page.getByRole("link", { name: "Try in the playground" }).click();
    await expectText(card("What the agent is told"), "npm ci");
  });

  it("find runs by verdict, by words and by project, and give a verdict's reasons", async () => {
    const server = await startSampleServer();
    await (await scratchBank({ bank: server.path })).learn([
      fixedRun(9, { project: "ledger", task: "Total the invoices" }),
    ]);
    const { page, rows, choose, main } = await visit(server, "runs");
    await expectCount(rows("Runs"), 6);
    await choose("Project", "shop");
    await expectCount(rows("Runs"), 5);
    await page.getByRole("radio", { name: "Failed" }).click();
    await expectCount(rows("Runs"), 2);
    await page.getByRole("searchbox").fill("run-4");
    await expectCount(rows("Runs"), 1);
    await rows("Runs").click();
    await expectText(main, /Build image number 4 Failed Stated.*The image was not built/);
    expect(page.url()).toContain("project=shop");
  });

  it("draw only the rows in sight, and reach the last lesson, run and step", async () => {
    const server = await serving();
    const numbers = (length: number) => Array.from({ length }, (_, n) => String(1000 + n));
    await server.bank.lessons.add(
      numbers(450).map((n) => ({ key: `note/${n}`, title: `Note ${n}`, content: `Remember ${n}.` })),
    );
    const steps = numbers(1200).map((n) => ({ tool: "read", input: `file-${n}`, output: `Text of ${n}` }));
    await server.bank.learn([
      fixedRun(0, { steps }),
      ...numbers(230).map((n) => fixedRun(Number(n), { steps: [] })),
    ]);
    const { page, rows, open, card } = await visit(server, "lessons?order=key&q=note");
    const scrollsTo = (list: string, last: string) =>
      eventually(async () => {
        await page.locator(".scroller").evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
        expect(await rows(list).last().innerText()).toContain(last);
        expect(await rows(list).count()).toBeLessThan(50);
      });
    await scrollsTo("Lessons", "Note 1449");
    await open("runs");
    await scrollsTo("Runs", "Add route number 0");
    await rows("Runs").last().click();
    await page.getByRole("listbox", { name: "Steps" }).press("End");
    await expectText(card("Step 1,200"), "Text of 2199");
    expect(await page.getByRole("option").count()).toBeLessThan(50);
  });

  it("say in the playground what recall says, and why, and record nothing", async () => {
    const server = await startSampleServer();
    const log = () => server.context.namespace.log(0, 1000);
    const before = await log();
    const { page, card, rows } = await visit(server, "playground");
    const question = page.getByRole("textbox", { name: "Question" });
    await question.fill(TASK);
    await question.press("Enter");
    const { text, explanation } = await server.bank.recall({ task: TASK, explain: true });
    const [best] = explanation?.candidates ?? [];
    await expectText(card("What the agent is told"), "Share one pool");
    await expectText(card("What the agent is told"), /about [1-9]\d* tokens/);
    expect(await card("What the agent is told").locator("pre").textContent()).toBe(text);
    await expectText(card("Candidates"), `Pool database connections Shown ${best?.salience.toFixed(2)}`);
    await expectText(card("The gate"), /One lesson.*Novelty/);
    await rows("Lessons that fit")
      .getByRole("link", { name: /^1\. Pool database/ })
      .waitFor();
    await question.fill("Translate the brochure");
    await question.press("Enter");
    await expectText(card("The gate"), "Silence");
    await page.reload();
    await expectText(card("What the agent is told"), "silence beats a wrong hint");
    expect(await log()).toEqual(before);
  });

  it("show peers with their lag, and each agent's vote", async () => {
    const server = await serving();
    const { bank } = server;
    const agents = ["builder", "tester", "reviewer"];
    await bank.learn(agents.map((agent, n) => fixedRun(n, { agent, outcome: { success: true } })));
    await bank.lessons.add([{ key: "aside", title: "Unproven", content: "No run backs this." }]);
    expect(await bank.swarm.consensus({ all: true, among: 1 })).toHaveLength(1);
    const key = await (await scratchBank()).sync.key();
    await bank.sync.addPeer({ name: "laptop", key, projects: "all", steps: true });
    const [{ lag } = { lag: undefined }] = await bank.sync.status();
    const { page, card, accessible } = await visit(server);
    await page.getByRole("link", { name: "Swarm" }).click();
    await expectText(card("Peers"), `laptop Never reached ${lag?.facts} facts`);
    const vote = card("Votes").getByRole("row").filter({ hasText: "npm ci" }).first();
    await expectText(vote, /tester for.* Agreed 100%/);
    await accessible();
    await page.setViewportSize(NARROW.viewport);
    await accessible();
  });

  it("show trading's episodes, equity and weights", async () => {
    const server = await serving({ project: undefined, judges: [tradingJudge] });
    await backtest(server.bank, generateMarket({ bars: 400 }), { agent: "early" });
    const { project, comparison } = await backtest(server.bank, generateMarket({ bars: 700 }), {
      agent: "late",
    });
    const { episodes, rankings } = await readHistory(server.bank, { project });
    const { page, card, main, accessible } = await visit(server);
    await page.getByRole("link", { name: "Trading", exact: true }).click();
    await expectText(main, `Episodes ${episodes.length} Return`);
    await expectText(main, `${Math.abs(100 * comparison.learning.totalReturn).toFixed(1)}% holding`);
    await expectText(main, `Trades ${comparison.learning.trades} Turnover a year`);
    await server.bank.runs.outcome(episodes.at(-1)?.id ?? "", { success: false });
    await expectText(card("Episodes"), "Bad, as stated");
    await expectCount(card("Equity").locator(".recharts-line-curve"), 2);
    const [best] = Object.values(rankings).flat();
    const weight = Math.round(100 * (best?.weight ?? 0));
    await expectText(card("Strategy weights"), new RegExp(`${best?.strategy} \\d+ episodes? ${weight}%`));
    await accessible();
    await page.setViewportSize(NARROW.viewport);
    await accessible();
    await card("Episodes").getByRole("link").first().click();
    await expectText(main, "Trade GENERATED from");
  });

  it.for([
    ["light", {}],
    ["dark", { colorScheme: "dark" }],
    ["narrow", NARROW],
  ] as const)("have no serious accessibility problem when %s", async ([, options]) => {
    const server = await startSampleServer();
    const tree = await server.add(TREE);
    await server.bank.lessons.edit(tree, { content: "By writers, and by the need to work on a train." });
    await server.add(proposal("cache", "Cache the catalogue", "Keep it for a minute."));
    const { page, open, accessible } = await visit(server, "", options);
    const views = {
      "": ".recharts-line-curve",
      lessons: "a.row",
      [`lessons/${tree}`]: "ins",
      review: "article",
      runs: "a.row",
      "runs/run-1?step=1&cited=1+2": "pre",
      [`playground?error=${MISSING_VITEST}`]: ".map",
    };
    for (const [view, drawn] of Object.entries(views)) {
      await open(view);
      await page.locator(drawn).first().waitFor();
      await accessible();
    }
  });

  it("follow the system's theme, until another is chosen for good", async () => {
    const { page } = await visit(await serving(), "", { colorScheme: "dark" });
    const red = async () =>
      Number(/\d+/.exec(await page.evaluate("getComputedStyle(document.body).backgroundColor")));
    await page.getByRole("radio", { name: "Light theme" }).waitFor();
    expect(await red()).toBeLessThan(50);
    await page.getByRole("radio", { name: "Light theme" }).click();
    await page.reload();
    expect(await red()).toBeGreaterThan(200);
  });

  it("say that they are loading, what is not found and what failed, and recover", async () => {
    const server = await startSampleServer();
    const { page, main, open, button, rows, accessible } = await visit(server, "lessons/no-such-lesson");
    await expectText(main, /Not found.*no-such-lesson/);
    await open("runs/no-such-run");
    await expectText(main, /Not found.*no-such-run/);

    let release = () => undefined as unknown;
    const held = new Promise((resolve) => {
      release = () => resolve(undefined);
    });
    await page.route("**/v1/search/runs?*", (route) => held.then(() => route.abort()));
    await page.getByRole("navigation").getByRole("link", { name: "Runs" }).click();
    await main.getByRole("status", { name: "Loading" }).waitFor();
    release();
    await expectText(main, "The server does not answer");
    await accessible();
    await page.unrouteAll();
    await button("Try again").click();
    await expectCount(rows("Runs"), 5);

    await server.stop();
    await expectText(page.locator(".live"), "Reconnecting");
    await server.bank.learn([fixedRun(6)]);
    await server.restart();
    await expectCount(rows("Runs"), 6);
  });
});
