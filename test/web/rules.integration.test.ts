import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { BankOptions, RecordedRun } from "../../src/index.ts";
import { serving } from "../apps/server/serving.ts";
import { fixedRun } from "../support/bank.ts";
import { cli } from "../support/cli.ts";
import { dayOfMarch, runSaying } from "../support/rules.ts";
import { scratch } from "../support/scratch.ts";
import { describeInChromium, eventually, expectCount, expectText, NARROW, visit } from "./browser.ts";

const RULE = "Never open a pull request as a draft.";
const bash = (input: string, output = "Done.", exitCode = 0) => ({ tool: "Bash", input, output, exitCode });
const DRAFTS = [bash("git status"), bash("gh pr create --draft")];

/** The rule is said while the agent works, and then as the next request of another conversation. */
function draftedTwice(): RecordedRun[] {
  const [first, second] = [dayOfMarch(1), dayOfMarch(2)];
  return [
    runSaying(RULE, 1, {
      task: "Open a PR for the cart",
      steps: [...DRAFTS, bash("gh pr ready")],
      messages: [
        { from: "person", kind: "request", text: "Open a PR for the cart", step: 0, at: first - 60_000 },
        { from: "program", kind: "hook", text: "The tree is clean.", step: 1 },
        { from: "person", kind: "aside", text: RULE, step: 2, at: first },
      ],
    }),
    runSaying("Thanks.", 2, { steps: DRAFTS, answer: "I opened it. Is a draft all right?" }),
    runSaying(RULE, 2, {
      id: "said-later",
      task: RULE,
      startedAt: second + 60_000,
      messages: [{ from: "person", kind: "request", text: RULE, step: 0, at: second + 60_000 }],
    }),
  ];
}

async function serveRule(options: BankOptions = {}) {
  const cwd = scratch({ "CLAUDE.md": "# Shop\n\nPrices are in cents.\n" });
  execFileSync("git", ["init", "-q"], { cwd });
  const env = { HOME: scratch() };
  const server = await serving({ cwd, env, now: () => dayOfMarch(28), ...options });
  await server.bank.learn(draftedTwice());
  const [{ id }] = await server.bank.lessons.list({ kind: "rule" });
  return { ...server, id, cwd, env };
}

describeInChromium("the dashboard's rules", () => {
  it("open the overview, which claims a trend only from enough conversations", async () => {
    const server = await serveRule();
    const { page, card, main, accessible } = await visit(server);
    await expectText(main.getByRole("heading", { level: 2 }), /^What you have had to repeat Is it falling/);
    await expectText(card("What you have had to repeat"), /2 ?× times: Never open a pull.* 2 conversations/);
    await expectText(card("Is it falling?"), /Too early to say It takes 19 more conversations.* 1 of 1/);
    const days = Array.from({ length: 19 }, (_, n) => n + 3);
    await server.bank.learn(days.map((day) => runSaying(day < 11 ? RULE : "Thanks.", day)));
    await expectText(card("Is it falling?"), /Falling .* Earlier .* 9 of 10 · 90% Later .* 0 of 10 · 0%/);
    await accessible();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize(NARROW.viewport);
    await accessible();
    await card("What you have had to repeat")
      .getByRole("link", { name: /Never open/ })
      .click();
    await expectText(main, "Said 10 times, in 10 conversations");
  });

  it("leave the overview to how runs went, in a bank with no user", async () => {
    const server = await serving();
    await server.bank.learn([1, 2, 3].map((n) => fixedRun(n)));
    const { main, card } = await visit(server);
    await expectText(main.getByRole("heading", { level: 2 }), /^Learning curve Learned lately Costliest/);
    await expectText(card("Learned lately"), "npm ci");
  });

  it("show each time that one was said, after what, and lead to that place", async () => {
    const server = await serveRule();
    const { page, rows, card, accessible } = await visit(server, `lessons/${server.id}`);
    await expectText(
      rows("Evidence"),
      /^After Bash gh pr create --draft The agent said: Is a draft all right\? “Never open.* After Bash gh pr create --draft “Never open/,
    );
    await rows("Evidence").last().getByRole("link").click();
    await expectText(card("Message"), /The user said, while the agent worked .*Never open a pull/);
    await expectText(
      page.getByRole("option"),
      `User Open a PR for the cart Task 1 Bash git status Program The tree is clean. Hook 2 Bash gh pr create --draft User ${RULE} 3 Bash gh pr ready`,
    );
    await accessible();
    await page.getByRole("option", { name: /The tree is clean/ }).click();
    await page.waitForURL(/message=2/);
    await page.reload();
    await expectText(card("Message"), /A hook said .* No person typed this/);

    await page.goBack();
    await rows("Evidence").first().getByRole("link").click();
    await expectText(card("Task"), RULE);
    await page.getByRole("link", { name: "Previous run" }).click();
    await expectText(card("Answer"), "Is a draft all right?");
  });

  it("show where a trigger would have fired, and what the check would have turned back", async () => {
    const server = await serveRule();
    const { page, rows, card, main, accessible } = await visit(server, `lessons/${server.id}`);
    const { triggers, check } = await server.bank.lessons.sources(server.id);
    for (const { description } of triggers)
      await expectText(rows("Triggers"), description.replaceAll("`", ""));
    await expectText(rows("Triggers"), /On a request for a pull request 2 of 2/);
    expect(check).toMatchObject({ conversations: 2, turnedBack: 2 });
    await expectText(main, "In 2 recorded conversations, it would have turned the agent back 2 times");
    await page.getByText("At a pull request", { exact: true }).click();
    await accessible();
    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize(NARROW.viewport);
    await accessible();
    await rows("Where it would last have fired: At a pull request").last().getByRole("link").click();
    await expectText(card("Step 2"), "gh pr create --draft");
    expect(new URL(page.url()).pathname).toBe("/runs/said-1");
    await page.goBack();
    await rows("Turned back").first().getByRole("link").click();
    await expectText(card("Step 2"), "gh pr create --draft");
    expect(new URL(page.url()).pathname).toBe("/runs/said-2");
  });

  it("switch a check on, with the hook that it needs, and undo that", async () => {
    const server = await serveRule();
    await cli(["init", "--agent", "gemini", "--yes", "--no-learn"], { env: server.env, cwd: server.cwd });
    const hooks = () => readFileSync(join(server.env.HOME, ".gemini/settings.json"), "utf8");
    const isOn = async () => (await server.bank.lessons.sources(server.id)).check?.enforced;
    expect(hooks()).not.toContain("BeforeTool");
    const { page, main, button } = await visit(server, `lessons/${server.id}`);
    await page.locator(".switch").click();
    await expectText(main, /On\. Your agents are turned back once.* now has a hook before each call/);
    expect([await isOn(), await page.getByRole("switch", { name: "Check" }).isChecked()]).toEqual([
      true,
      true,
    ]);
    expect(hooks()).toContain("BeforeTool");
    await button("Undo").click();
    await expectText(main, "Off. Switch it on");
    expect(await isOn()).toBe(false);
  });

  it("give the patch that `publish` gives, and say so once the file holds the rule", async () => {
    const server = await serveRule();
    const { page, rows } = await visit(server, `lessons/${server.id}`);
    await expectText(rows("Instruction files"), "Not found in CLAUDE.md.");
    const patch = (await page.locator("pre").textContent()) ?? "";
    expect(patch).toBe((await server.bank.library.rulesPatch()).patch);
    execFileSync("git", ["apply"], { cwd: server.cwd, input: patch });
    await page.reload();
    await expectText(rows("Instruction files"), `CLAUDE.md:7 says so: “${RULE}”`);
    await expectCount(page.locator("pre"), 0);
  });

  it("say what a team's server cannot know, which touches no file of its own for a token", async () => {
    const server = await serveRule({ settings: { user: "ana" } });
    const token = await server.token("ana", "admin");
    expect((await server.ask(`GET /v1/lessons/${server.id}/files`, { token })).json).toEqual({
      local: false,
    });
    expect((await server.ask("POST /v1/hooks/calls", { token, body: {} })).status).toBe(403);
    const { page, main } = await visit(server, `lessons/${server.id}#key=${token}`);
    await expectText(main, /this server cannot see your files.*reasoningbank publish --patch/);
    await page.locator(".switch").click();
    await expectText(main, /On\. .*cannot see your agents’ hooks.*reasoningbank lessons enforce/);
  });

  it("keep what was said, and what came before it, from the members with whom a rule is shared", async () => {
    const server = await serveRule();
    await server.bank.lessons.share(server.id, { inProject: true });
    const token = await server.token("bob", "admin");
    const ask = async (at: string) => (await server.ask(`GET /v1/${at}`, { token })).json;
    const { items } = await ask(`lessons/${server.id}/sayings`);
    expect(items.map(Object.keys)).toEqual(Array(2).fill(["run", "project", "stance", "at"]));
    expect(await ask(`lessons/${server.id}/firings`)).toMatchObject({ conversations: 0 });
    expect(await ask("repeats")).toMatchObject({ rules: [], periods: [[]] });
  });
});

describeInChromium("a run's page", () => {
  it("shows what the user said in a run that holds no messages", async () => {
    const server = await serving();
    const steps = [{ ...bash("npm install"), feedback: "Use pnpm here." }, bash("pnpm install")];
    await server.bank.learn([fixedRun(1, { steps, answer: "Installed.", reaction: "Good, go on." })]);
    const { page, card } = await visit(server, "runs/run-1?after=1");
    await expectText(card("Message"), "Use pnpm here.");
    await expectText(
      page.getByRole("option"),
      /npm install User Use pnpm here\. 2 Bash pnpm install Answer Installed\. User Good, go on\. Afterwards$/,
    );
  });

  it("brings the next error's detail onto a phone's screen", async () => {
    const server = await serving();
    const fails = (name: string) => bash(`${name} build`, `sh: 1: ${name}: not found`, 127);
    const quiet = Array.from({ length: 20 }, (_, n) => bash(`cat part-${n}`));
    const task = "Build the shop, ".repeat(20);
    await server.bank.learn([
      fixedRun(1, { task, steps: [...quiet, fails("vite"), ...quiet, fails("tsup")] }),
    ]);
    const { page, button, card, accessible } = await visit(server, "runs/run-1", NARROW);
    for (const step of ["Step 21", "Step 42"]) {
      await button("Next error").click();
      const wanted = [
        card(step).locator("pre").first(),
        button("Next error"),
        page.getByRole("option", { selected: true }),
      ];
      await eventually(async () => {
        for (const part of wanted) {
          const { y = -1, height = 0 } = (await part.boundingBox()) ?? {};
          expect(y).toBeGreaterThan(0);
          expect(y + height).toBeLessThanOrEqual(NARROW.viewport.height);
        }
      });
    }
    await accessible();
  });
});
