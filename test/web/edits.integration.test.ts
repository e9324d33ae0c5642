import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { runSaying } from "../support/rules.ts";
import { POOL } from "../support/trial.ts";
import { describeInChromium, eventually, expectCount, expectText, visit } from "./browser.ts";
import { NO_SPACE, proposal, startSampleServer } from "./fixtures.ts";

type Stocked = Awaited<ReturnType<typeof startSampleServer>>;

const becomes = ({ bank }: Stocked, id: string, fields: object) =>
  eventually(async () => expect(await bank.lessons.get(id)).toMatchObject(fields));

describeInChromium("editing in the dashboard", () => {
  it("writes a version, shows it as a diff, and goes back to the one before", async () => {
    const server = await startSampleServer();
    const { button, submit, rows, accessible, dialog } = await visit(server, `lessons/${server.pool}`);
    await button("Edit").click();
    await dialog.waitFor();
    await accessible();
    const content = "Share one bounded pool of connections.";
    await submit("Save", { "What to do": content, "What changed, and why": "It ran out" });
    await becomes(server, server.pool, { content, title: POOL.title, version: 2 });
    await expectText(rows("Versions").first(), /Version 2 In use.*It ran out/);
    await expectText(rows("Versions").locator("ins"), /^bounded ?$/);
    await button("Use version 1").click();
    await becomes(server, server.pool, { content: POOL.content });
  });

  it("opens a rule from the overview, shows when it was said, and adds an exception", async () => {
    const server = await startSampleServer();
    await server.bank.learn([1, 2, 3].map((day) => runSaying("You forgot the sitemap", day)));
    const { button, submit, rows, card, main, accessible } = await visit(server);
    await card("What you have had to repeat")
      .getByRole("link", { name: /^3 ?times: .*sitemap/ })
      .click();
    await expectText(main, "Do not forget the sitemap.");
    await expectCount(rows("Evidence").filter({ hasText: "“You forgot the sitemap”" }), 3);
    await accessible();
    await button("Edit").click();
    await submit("Save", { "Exceptions, one to a line": "drafts\n\nprivate pages" });
    const [rule] = await server.bank.lessons.list({ kind: "rule" });
    await becomes(server, rule?.id ?? "", { exceptions: ["drafts", "private pages"] });
  });

  it("keeps what was typed when the edit fails", async () => {
    const server = await startSampleServer();
    const { button, submit, dialog } = await visit(server, `lessons/${server.pool}`);
    await button("Edit").click();
    await server.stop();
    await submit("Save", { Title: "Pool them" });
    await expectText(dialog.getByRole("alert"), "The server does not answer");
    await server.restart();
    await submit("Save");
    await becomes(server, server.pool, { title: "Pool them" });
  });

  it("keeps a form open when the page cannot be read again", async () => {
    const server = await startSampleServer();
    const { page, button, submit } = await visit(server, `lessons/${server.pool}`);
    await button("Edit").click();
    const address = `**/v1/lessons/${server.pool}`;
    await page.route(address, (route) => route.abort());
    const failed = page.waitForEvent("requestfailed", (request) => request.url().endsWith(server.pool));
    // The page reads everything again at each change that it hears of.
    let changes = 0;
    await eventually(async () => {
      await server.bank.lessons.add({ title: `Change ${++changes}`, content: `Keep note ${changes} short.` });
      expect(await Promise.race([failed, sleep(500)])).toBeDefined();
    });
    await page.unroute(address);
    await submit("Save", { Title: "Pool them" });
    await becomes(server, server.pool, { title: "Pool them" });
  });

  it("pins, retires, restores and merges, and undoes", async () => {
    const server = await startSampleServer();
    const { pool, fix } = server;
    const { button, submit, main, dialog, accessible, toast } = await visit(server, `lessons/${pool}`);
    await button("Pin").click();
    await becomes(server, pool, { pinned: true });
    await button("Unpin").click();
    await becomes(server, pool, { pinned: false });

    await button("Retire").click();
    await submit("Retire", { Reason: "The driver pools by itself" });
    await expectText(main, "no longer recalled. The driver pools by itself");
    await becomes(server, pool, { status: "retired" });
    await button("Restore").click();
    await becomes(server, pool, { status: "active" });

    await button("Merge").click();
    await dialog.getByRole("searchbox").fill(fix.slice(0, 8));
    await expectCount(dialog.getByRole("option"), 1);
    await dialog.getByRole("option", { name: /npm ci/ }).click();
    await accessible();
    await submit("Merge");
    // The pointer holds the message on the screen.
    await toast.getByText("Merged").hover();
    await becomes(server, pool, { status: "superseded", supersededBy: fix });
    await button("Undo").click();
    await becomes(server, pool, { status: "active" });
  });

  it("adds a lesson, and a fix for an error that has none", async () => {
    const server = await startSampleServer();
    const { page, button, submit, main, open, card } = await visit(server, "lessons");
    await button("New lesson").click();
    await submit("Add", { Title: "Name branches by ticket", "What to do": "Begin with its number." });
    await expectText(main.getByRole("article"), "Name branches by ticket");
    expect(await server.bank.lessons.get(page.url().split("/").at(-1) ?? "")).toMatchObject({
      source: "person",
      status: "active",
      project: null,
    });

    await open("");
    await button("Write one").click();
    await submit("Add", { Title: "The build cache fills the disk", "What to do": "Run `make prune`." });
    await expectText(main.getByRole("article"), "make prune");
    expect((await server.bank.recall({ error: NO_SPACE })).text).toContain("make prune");
    await page.goBack();
    await expectText(card("Costliest recurring errors"), "make prune");
  });

  it("reviews proposals from the keyboard, and undoes in order", async () => {
    const server = await startSampleServer();
    await server.add(proposal("cache", "Cache the catalogue", "Keep it for a minute."));
    await server.add(proposal("logs", "Log in JSON", "One object a line."));
    await server.add(proposal("dates", "Store dates in UTC", "Convert at the edge."));
    const { items } = (await server.ask("GET /v1/review")).json;
    const [first, second, third] = items.map(({ lesson }: { lesson: { id: string } }) => lesson.id);
    const { page, main, submit } = await visit(server, "review");
    const queue = page.getByRole("listbox", { name: "Lessons to review" }).getByRole("option");
    await expectCount(queue, 3);
    for (const key of ["j", "a", "r"]) await page.keyboard.press(key);
    await becomes(server, second, { status: "active" });
    await becomes(server, third, { status: "rejected" });
    await expectCount(queue, 1);

    await page.keyboard.press("u");
    await becomes(server, third, { status: "proposed" });
    await becomes(server, second, { status: "active" });
    await page.keyboard.press("Control+z");
    await becomes(server, second, { status: "proposed" });
    await expectCount(queue, 3);
    await page.waitForURL(`**/review?lesson=${second}`);

    for (const key of ["k", "e"]) await page.keyboard.press(key);
    // Keys that are typed in a field decide nothing.
    await page.getByLabel("Title").pressSequentially("aru ");
    await submit("Save", { Title: "Reworded" });
    await becomes(server, first, { title: "Reworded" });
    await becomes(server, second, { status: "proposed" });
    await expectText(main, "Proposed");
  });

  it("settles contradicted, repeated and faded lessons", async () => {
    const server = await startSampleServer();
    const { pool, fix } = server;
    server.clock.time += 200 * 86_400_000;
    await server.bank.lessons.pin(pool);
    const twin = await server.add({ ...POOL, key: "strategy/pooling", content: `${POOL.content} Always.` });
    const doubted = await server.add({ key: "tabs", title: "Indent with tabs", content: "In every file." });
    for (const run of ["run-1", "run-2"])
      await server.bank.lessons.feedback(doubted, { helpful: false, run });
    const { page, main } = await visit(server, "review?concern=contradicted");
    await expectText(main, "2 of 2 votes call it unhelpful");
    await page.keyboard.press("r");
    await becomes(server, doubted, { status: "retired" });

    await page.getByRole("radio", { name: "Duplicate" }).click();
    await expectText(main, "It would be merged into");
    await page.keyboard.press("m");
    await becomes(server, twin, { status: "superseded", supersededBy: pool });

    await page.getByRole("radio", { name: "Faded" }).click();
    await page.getByRole("option", { name: /npm ci/ }).click();
    await expectText(main, /has not been seen or used for 20\d days/);
    await page.keyboard.press("a");
    await eventually(async () => expect((await server.bank.lessons.get(fix)).flags ?? []).toEqual([]));
  });

  it("corrects a verdict, and forgets a run only when that is confirmed", async () => {
    const server = await startSampleServer();
    const { runs } = server.bank;
    const { button, submit, main, rows, accessible, dialog } = await visit(server, "runs/run-4");
    await button("Correct the verdict").click();
    await submit("Save", { Reason: "It was built on the second machine" });
    await expectText(main, /Succeeded Stated.*second machine/);
    expect((await runs.get("run-4")).verdict).toMatchObject({ result: "success", judge: "stated" });

    await button("Forget").click();
    await dialog.waitFor();
    await accessible();
    await submit("Cancel");
    expect(await runs.list()).toHaveLength(5);
    await button("Forget").click();
    await submit("Forget");
    await expectCount(rows("Runs"), 4);
    await expect(runs.get("run-4")).rejects.toMatchObject({ code: "not_found" });
  });
});
