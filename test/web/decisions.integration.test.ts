import { describe, expect, it } from "vitest";
import type { BankOptions } from "../../src/index.ts";
import { serving } from "../apps/server/serving.ts";
import { fixedRun } from "../support/bank.ts";
import {
  CLIENTS,
  forcePushes,
  heapFixes,
  NO_HEAP,
  TOO_MANY_CLIENTS,
  teach,
  withWordEmbedder,
} from "../support/curation.ts";
import { describeOnPostgres, scratchPostgres } from "../support/postgres.ts";
import { POOL } from "../support/trial.ts";
import { describeInChromium, eventually, expectCount, expectText, visit } from "./browser.ts";
import { proposal } from "./fixtures.ts";

const CACHE = proposal("cache", "Cache the catalogue", "Keep it for a minute.");
const LOGS = proposal("logs", "Log in JSON", "One object a line.");
const at = ({ key }: { key: string }) => `lessons/${encodeURIComponent(key)}`;

async function start(options?: BankOptions) {
  const server = await serving({ project: undefined, ...options });
  const { lessons } = server.bank;
  return {
    ...server,
    lessons,
    statuses: async () => (await lessons.list()).map(({ status }) => status).sort(),
    becomes: (name: string, fields: object) =>
      eventually(async () => expect(await lessons.get(name)).toMatchObject(fields)),
  };
}

function decisionTests(options: () => BankOptions) {
  it("undoes all of a merge", async () => {
    const server = await start(options());
    await server.lessons.add([POOL, CLIENTS]);
    const apart = await server.lessons.list();
    const { button, dialog, submit, toast } = await visit(server, at(CLIENTS));
    await button("Merge").click();
    await dialog.getByRole("option", { name: POOL.title }).click();
    await submit("Merge");
    await toast.getByText("Merged").hover();
    await server.becomes(POOL.key, { version: 2 });
    await button("Undo").click();
    await eventually(async () => expect(await server.lessons.list()).toEqual(apart));
    expect((await server.bank.recall({ error: TOO_MANY_CLIENTS })).lessons).toMatchObject([
      { key: CLIENTS.key },
    ]);
  });

  it("keeps a proposal waiting through an edit, and undoes the edit", async () => {
    const server = await start(options());
    await server.lessons.add({ ...POOL, content: "Run `git push --force`." }, { source: "agent" });
    const { page, button, submit, main } = await visit(server, "review");
    await button("Edit").click();
    await submit("Save", { Title: "Force it" });
    await expectText(main.getByRole("article"), /Proposed\. Forces a push\..*Force it/);
    await server.becomes(POOL.key, { status: "proposed", version: 2 });
    await expectCount(page.getByRole("dialog"), 0);
    await main.getByRole("button", { name: "Undo" }).click();
    await server.becomes(POOL.key, { status: "proposed", version: 1 });
  });

  it("stays with the proposal that was opened, whatever the queue does", async () => {
    const server = await start(options());
    await server.lessons.add(CACHE);
    const { page, button, submit, main } = await visit(server, "review");
    await button("Edit").click();
    // A rule goes to the top.
    await server.lessons.add({ ...LOGS, kind: "rule" });
    await expectText(page.locator("[role=option]"), /Log in JSON.*Cache the catalogue/);
    await expectText(page.locator("article h2"), CACHE.title);
    await server.lessons.accept(CACHE.key);
    await expectText(page.locator("article h2"), LOGS.title);
    await submit("Save", { Title: "Cache it" });
    await server.becomes(CACHE.key, { title: "Cache it" });
    await expectText(main, LOGS.title);
    expect(await server.lessons.get(LOGS.key)).toMatchObject({ title: LOGS.title, version: 1 });
  });

  it("takes a double-click for one decision", async () => {
    const server = await start(options());
    await server.lessons.add([CACHE, LOGS]);
    const { page, button, main } = await visit(server, "review");
    await button("Accept").dblclick();
    // Requests go out in turn, so this one would follow a second Accept.
    await button("Reject").click();
    await expectText(main, "Nothing to review");
    await eventually(async () => expect(await server.statuses()).toEqual(["active", "rejected"]));

    await page.goto(`${server.url}/${at((await server.lessons.list({ status: "active" }))[0] ?? CACHE)}`);
    await button("Pin").click();
    await button("Unpin").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await button("Retire").click();
    await page.keyboard.press("Enter");
    await button("Restore").waitFor();
    expect(await server.lessons.list({ status: "retired" })).toMatchObject([{ pinned: true }]);
  });

  it("undoes the same decision after a failure, and none after a change elsewhere", async () => {
    const server = await start(options());
    await server.lessons.add([CACHE, LOGS]);
    const [first = "", second = ""] = (await server.lessons.waiting()).map(({ id }) => id);
    const { page, button, toast } = await visit(server, `review?lesson=${first}`);
    await button("Accept").click();
    await button("Reject").click();
    await server.becomes(second, { status: "rejected" });
    // The server acts, and its answer is lost.
    await page.route("**/undo", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await page.keyboard.press("u");
    await expectText(toast, "The server does not answer");
    await toast.getByRole("button", { name: "Undo" }).click();
    await page.waitForURL(`**/review?lesson=${second}`);
    expect(await server.statuses()).toEqual(["active", "proposed"]);

    await server.lessons.retire(first);
    await page.keyboard.press("u");
    await expectText(toast, /Nothing was undone, because .* has been decided on since/);
    expect(await server.statuses()).toEqual(["proposed", "retired"]);
  });

  it("says why a lesson for all projects is not merged into one project's", async () => {
    const server = await start(options());
    await server.lessons.add([CLIENTS, { ...POOL, project: "shop" }]);
    const { button, dialog, accessible } = await visit(server, at(CLIENTS));
    await button("Merge").click();
    await dialog.getByRole("option", { name: POOL.title }).click();
    await expectText(dialog.getByRole("alert"), "holds only in shop, so every other project would lose");
    expect(await dialog.getByRole("button", { name: "Merge" }).isDisabled()).toBe(true);
    await accessible();
  });

  it("tells of a rejection when a second project teaches the same", async () => {
    const server = await start(options());
    const { id } = await teach(server.bank, forcePushes("shop"));
    const { page, button, main } = await visit(server, "review");
    await button("Reject").click();
    await server.becomes(id, { status: "rejected" });
    await server.bank.learn(forcePushes("blog"));
    await page.getByRole("option", { name: /All projects/ }).click();
    await expectText(main, "was rejected in shop, where accepting this would bring it back");
  });

  it("shows what another tab saved in a field, before it is replaced", async () => {
    const server = await start(options());
    await server.lessons.add(POOL);
    const { button, submit, dialog, accessible } = await visit(server, at(POOL));
    await button("Edit").click();
    await dialog.waitFor();
    await server.lessons.edit(POOL.key, { title: "Theirs", content: "Keep ten." });
    await submit("Save", { Title: "Mine" });
    await expectText(dialog.getByRole("alert"), /Not saved.*Title.*Theirs/);
    await accessible();
    expect(await server.lessons.get(POOL.key)).toMatchObject({ title: "Theirs" });
    await submit("Save");
    await server.becomes(POOL.key, { title: "Mine", content: "Keep ten." });
  });

  it("clears a mined example", async () => {
    const server = await start(options());
    const { id, example = "" } = await teach(server.bank, heapFixes("shop"));
    const { button, submit, rows } = await visit(server, `lessons/${id}`);
    await button("Edit").click();
    await submit("Save", { Example: "" });
    await expectText(rows("Versions").locator("del"), example);
    expect((await server.lessons.get(id)).example).toBeUndefined();
  });

  it("opens a corrected verdict as it stands, and undoes its rewording", async () => {
    const server = await start(options());
    const verdict = async () => (await server.bank.runs.get("run-1")).verdict;
    await server.bank.learn([fixedRun(1)]);
    await server.bank.runs.outcome("run-1", { success: false, score: 0.2, reason: "Reverted" });
    const { page, button, dialog, toast } = await visit(server, "runs/run-1");
    await button("Correct the verdict").click();
    expect(await dialog.getByLabel("Reason").inputValue()).toBe("Reverted");
    await dialog.getByLabel("Reason").fill("Reverted in review");
    await page.keyboard.press("Enter");
    await toast.getByText("Verdict corrected").hover();
    expect(await verdict()).toMatchObject({ result: "failure", score: 0.2, reasons: ["Reverted in review"] });
    await button("Undo").click();
    await eventually(async () => expect(await verdict()).toMatchObject({ reasons: ["Reverted"] }));
  });
}

describeInChromium("a decision in the dashboard", () => {
  describe("on SQLite", () => decisionTests(() => ({})));
  describeOnPostgres("on PostgreSQL, with an embedder", () =>
    decisionTests(() => ({ bank: scratchPostgres(), ...withWordEmbedder })),
  );

  it("shows a written fix's error in its form, and replaces it", async () => {
    const server = await start();
    await server.lessons.add(CLIENTS);
    const { button, submit, dialog } = await visit(server, at(CLIENTS));
    await button("Edit").click();
    expect(await dialog.getByLabel("Error").inputValue()).toBe(TOO_MANY_CLIENTS);
    await submit("Save", { Error: NO_HEAP });
    await server.becomes(CLIENTS.key, { error: [NO_HEAP] });
    expect((await server.bank.recall({ error: TOO_MANY_CLIENTS })).lessons).toEqual([]);
    expect((await server.bank.recall({ error: NO_HEAP })).lessons).toHaveLength(1);
  });

  it("keeps typed text through Escape and the buttons in place, and takes back a new lesson", async () => {
    const server = await start();
    const { page, button, submit, dialog, toast } = await visit(server, "lessons");
    await button("New lesson").first().click();
    await dialog.waitFor();
    await page.keyboard.press("Escape");
    await expectCount(dialog, 0);

    await button("New lesson").first().click();
    await dialog.evaluate((modal) => Promise.all(modal.getAnimations().map(({ finished }) => finished)));
    const place = await button("Add").boundingBox();
    await submit("Add");
    await expectCount(dialog.locator(".fault"), 2);
    expect(await button("Add").boundingBox()).toEqual(place);

    await dialog.getByLabel("Title").fill("Name branches by ticket");
    await page.keyboard.press("Escape");
    await expectText(dialog.getByRole("alert"), "What you typed is not saved");
    await submit("Add", { "What to do": "Begin with its number." });
    await toast.getByText("Lesson added").hover();
    expect(await server.lessons.list()).toMatchObject([{ title: "Name branches by ticket" }]);
    await button("Undo").click();
    await page.waitForURL("**/lessons");
    expect(await server.lessons.list()).toEqual([]);
  });
});
