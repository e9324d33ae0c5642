import { expect, it } from "vitest";
import { serving } from "../apps/server/serving.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../support/bank.ts";
import { describeInChromium, expectCount, expectText, visit } from "./browser.ts";
import { NO_SPACE, startSampleServer } from "./fixtures.ts";

const TOLD = "What the agent is told";

describeInChromium("the playground", () => {
  it("names the project that it asks in, and a fix that is another's or retired", async () => {
    const server = await startSampleServer();
    const id = await server.add({
      title: "Prune",
      content: "Run docker prune.",
      error: NO_SPACE,
      project: "ledger",
    });
    const { page, card, button, main } = await visit(server, `playground?error=${NO_SPACE}`);
    await expectText(card(TOLD), /Prune .* belongs to the project ledger/);
    await expectText(page.locator(".sidebar .project > button"), /^shop$/);
    expect(await main.innerText()).not.toMatch(/No lesson is active|No lesson fits/i);
    await button("Ask in ledger").click();
    await expectText(card(TOLD), "Run docker prune.");
    await expectText(page.locator(".sidebar .project > button"), /^ledger$/);
    await server.bank.lessons.retire(id, "We have larger disks");
    await expectText(card(TOLD), "was retired (We have larger disks)");
  });

  it("says whether a rule is due by its trigger or by its check", async () => {
    const server = await serving();
    const rule = (content: string, more: object) => ({
      kind: "rule" as const,
      title: content,
      content,
      ...more,
    });
    await server.bank.lessons.add([
      rule("Mention the ticket.", { triggers: ["work:commit"] }),
      rule("Sign the work.", { triggers: ["work:commit"] }),
      rule("Never run `npm publish`.", {}),
    ]);
    const { card, page } = await visit(server, "playground?command=git commit -m done");
    await expectText(card("The gate"), "A rule is due by its trigger. 2 lessons");
    await expectText(card(TOLD), /(?=.*Mention the ticket)(?=.*Sign the work)/);
    await page.getByRole("textbox", { name: "Question" }).fill("npm publish");
    await page.keyboard.press("Enter");
    await expectText(card("The gate"), "The call breaks a rule's check. One lesson");
    await expectText(card(TOLD), "Never run");
  });

  it("asks again after the network has failed", async () => {
    const { page, card, button, main } = await visit(
      await startSampleServer(),
      "playground?task=Translate it",
    );
    await expectText(card("The gate"), "Silence");
    await page.route("**/v1/recall", (route) => route.abort());
    await page.getByRole("textbox", { name: "Question" }).fill(MISSING_VITEST);
    await page.getByRole("radio", { name: "An error" }).click();
    await expectText(main, "The server does not answer");
    await page.unrouteAll();
    await button("Recall").click();
    await expectText(card(TOLD), "npm ci");
  });
});

describeInChromium("the dashboard's address", () => {
  it("opens a lesson by its key, and a run whose id has a slash", async () => {
    const server = await serving();
    await server.bank.lessons.add({
      key: "pattern/db/pool",
      title: "Pool connections",
      content: "Share one.",
    });
    await server.bank.learn([fixedRun(1, { id: "nightly/17" })]);
    const { page, main } = await visit(server, "lessons/pattern/db/pool");
    await expectText(main, /Pool connections.*Share one/);
    for (const path of ["runs/nightly/17", "runs/nightly%2F17"]) {
      await page.goto(`${server.url}/${path}`);
      await expectText(main, "Add route number 1");
    }
  });

  it("switches among a token's namespaces, and forgets the choice at sign-out", async () => {
    const server = await serving();
    for (const [n, namespace] of ["default", "staging", "secret"].entries())
      await (await scratchBank({ bank: server.path, namespace })).learn([
        fixedRun(n, { task: `Work in ${namespace}` }),
      ]);
    const [ada, bob] = [
      await server.token("ada", "admin", ["default", "staging"]),
      await server.token("bob", "admin"),
    ];
    const listed = async (token: string) => (await server.ask("GET /v1/namespaces", { token })).json.items;
    expect(await listed(ada)).toEqual(["default", "staging"]);
    expect(await listed(await server.token("root", "admin", ["*"]))).toEqual([
      "default",
      "secret",
      "staging",
    ]);

    const { page, main, button, choose, rows, accessible } = await visit(server);
    const signIn = async (token: string) => {
      await page.getByLabel("Token").fill(token);
      await button("Sign in").click();
    };
    const runs = page.getByRole("navigation").getByRole("link", { name: "Runs" });
    await signIn(ada);
    await choose("Namespace", "staging namespace");
    await expectText(page.locator(".who"), "staging");
    await runs.click();
    await expectText(rows("Runs"), "Work in staging");
    await accessible();
    await button("Sign out").click();
    await expectText(main, /^Sign in/);
    expect(page.url()).toBe(`${server.url}/`);
    await signIn(bob);
    await runs.click();
    await expectText(rows("Runs"), "Work in default");
    await expectCount(page.getByRole("button", { name: /Namespace$/ }), 0);
  });
});
