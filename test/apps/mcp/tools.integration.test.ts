import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { CHANGELOG_RULE, FORGOT_CHANGELOG, turn } from "../../features/reflect/conversations.ts";
import { everythingStored, fixedRun, MISSING_VITEST, scratchBankPath } from "../../support/bank.ts";
import { cli } from "../../support/cli.ts";
import { scratch } from "../../support/scratch.ts";
import { connect } from "./client.ts";

const MIGRATIONS = {
  title: "Run database migrations before seeding",
  when: "Seeding the database",
  content: "Run `bin/migrate` first, or the seed script writes to missing tables.",
};
const SEEDING = "Seed the database after the migrations";

test.each([
  ["the 2025 handshake", {}],
  ["the 2026 protocol", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
])("a client on %s is offered a few described tools", async (_, options) => {
  const { client, call } = await connect({ options });
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name).join(" ")).toBe(
    "recall record_outcome remember feedback library curate reflect memory_usage memory_store memory_retrieve memory_delete memory_search memory_list",
  );
  // Every request of the agent's pays for these.
  expect(JSON.stringify(tools).length).toBeLessThan(14_000);
  expect((await call("recall", { task: "Anything" })).text).toBe("No guidance to give.");
});

test("recall answers alike when a lesson is withheld, is another project's or is not there", async () => {
  vi.stubEnv("REASONINGBANK_HOLDOUT", "0.5");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { call, bank } = await connect();
  await bank.learn([1, 2, 3].map((n) => fixedRun(n)));
  const question = { task: "Run the tests", error: MISSING_VITEST };
  // Each call begins a run, which is drawn into the holdout or not.
  let { text } = await call("recall", question);
  while (text.includes("npm ci")) ({ text } = await call("recall", question));
  const [said, run] = text.split("\nRun: ");
  expect((await bank.runs.get(run ?? "")).exposures).toMatchObject([{ withheld: true }]);
  expect(said).toBe("No guidance to give.");
  expect((await call("recall", { error: MISSING_VITEST, project: "ledger" })).text).toBe(said);
});

test("claude-flow 3's tools reach the same values, and search every namespace unless one is named", async () => {
  const { call, memory } = await connect();
  const ask = async (tool: string, args: object) => (await call(`memory_${tool}`, args)).json;
  const place = { key: "auth/refresh", namespace: "team/web" };
  await ask("store", { ...place, value: { note: "Rotate refresh tokens at each login" }, tags: ["auth"] });
  await ask("store", { key: "deploy", value: "Fridays are frozen" });
  expect(await ask("store", { key: "deploy", value: "x", upsert: false })).toMatchObject({ success: false });
  expect(await memory("retrieve", { key: "deploy" })).toMatchObject({ value: "Fridays are frozen" });
  expect(await ask("retrieve", place)).toMatchObject({ found: true, value: { note: /Rotate/ } });
  const query = "how to rotate a login token";
  expect(await ask("search", { query })).toMatchObject({ results: [place], total: 1 });
  expect(await ask("search", { query, namespace: "default" })).toMatchObject({ total: 0 });
  expect((await ask("list", {})).entries).toMatchObject([{ key: "deploy" }, place]);
  expect(await ask("delete", place)).toMatchObject({ deleted: true });
  expect((await ask("list", { namespace: place.namespace })).entries).toEqual([]);
});

test("the server exits, having printed nothing, when its client hangs up", async () => {
  expect(await cli(["mcp", "--bank", scratchBankPath()])).toMatchObject({
    status: 0,
    stdout: "",
    stderr: "",
  });
});

test("a remembered lesson is recalled, and credited by the outcome and by feedback", async () => {
  const { call, bank } = await connect();
  const { id } = (await call("remember", MIGRATIONS)).json;
  await call("recall", { task: "Translate the footer" });
  expect(await bank.runs.list()).toEqual([]);

  const { text, structured } = await call("recall", { task: SEEDING });
  expect(text).toContain("bin/migrate");
  expect(text).toContain(`Run: ${structured.run}`);
  expect((await call("recall", { task: SEEDING, run: structured.run })).structured.lessons).toEqual([]);
  await call("feedback", { lesson: id.slice(0, 8), helpful: true, run: structured.run });
  const { json } = await call("record_outcome", { run: structured.run, success: true });

  expect(json.verdict).toMatchObject({ result: "success", judge: "stated" });
  expect(await bank.lessons.get(id)).toMatchObject({
    source: "agent",
    project: "shop",
    usage: { uses: 1, successes: 1, helpful: 1 },
  });
});

test("a recorded fix is recalled at its error", async () => {
  const { call } = await connect();
  for (const n of [1, 2, 3]) {
    const { task, steps } = fixedRun(n);
    await call("record_outcome", { task, steps: steps.map(({ tool, ...step }) => step), success: true });
  }
  expect((await call("recall", { error: MISSING_VITEST, command: "npm test" })).text).toContain("npm ci");
});

test("an agent cannot restate the outcome of a run that is not its own", async () => {
  const { call, bank } = await connect();
  await bank.learn([fixedRun(1, { outcome: { success: false } })]);
  expect((await call("record_outcome", { run: "run-1", success: true })).isError).toBe(true);
  expect((await bank.runs.get("run-1")).verdict.result).toBe("failure");
});

test("dangerous advice waits for a person, by whichever tool it comes", async () => {
  const { call, memory, bank } = await connect();
  const content = "Run `git push --force origin main` to get past it.";
  const rejected = { title: "Rejected push", when: "A push is rejected", content };
  const { json } = await call("remember", { ...rejected, source: "person", proposed: false });
  const stored = await memory("store", { key: "pattern/git/rejected-push", value: JSON.stringify(rejected) });
  const { ids } = await bank.lessons.add({ ...rejected, key: "push", content: "Rebase, and push again." });
  await call("remember", { revises: ids[0], content });

  expect([json.status, stored.lesson.status]).toEqual(["proposed", "proposed"]);
  const { text } = await call("recall", { task: "My push is rejected" });
  expect(text).toContain("Rebase");
  expect(text).not.toContain("--force");
});

test("no secret reaches the bank through any tool", async () => {
  const { call, memory, bank, path } = await connect();
  const secret = `ghp_${"a1B2c3".repeat(6)}`;
  const said = `It needs ${secret} to work`;
  const { id } = (await call("remember", { title: said, content: said, pattern: { approach: said } })).json;
  await call("feedback", { lesson: id, helpful: false, note: said });
  await call("record_outcome", {
    task: said,
    reason: said,
    success: true,
    steps: [{ input: said, error: said }],
  });
  const where = { key: `pattern/${secret}`, namespace: secret, ttl: 600 };
  await memory("store", { ...where, value: { approach: said, password: "correct-horse-9" } });

  expect((await memory("retrieve", where)).value).toEqual({
    approach: "It needs [redacted] to work",
    password: "[redacted]",
  });
  expect(await everythingStored(bank, path)).not.toMatch(new RegExp(`${secret}|correct-horse`));
});

test("bad input is a tool error that says what to give, and the server goes on", async () => {
  const { call } = await connect();
  for (const [name, args, said] of [
    ["recall", {}, "Give a task"],
    ["recall", { task: 7 }, "task"],
    ["record_outcome", { success: true }, 'give "task"'],
    ["remember", { title: "Only a title" }, 'give "content"'],
    ["feedback", { lesson: "nothing", helpful: true }, "No lesson is named"],
    ["library", { action: "show" }, 'give "lesson"'],
    ["reflect", { lessons: [] }, 'give "run"'],
  ] as const) {
    expect(await call(name, args)).toMatchObject({ isError: true, text: expect.stringContaining(said) });
  }
});

test("the library can be read", async () => {
  const { call, bank } = await connect();
  const library = async (action: string, args = {}) => (await call("library", { action, ...args })).json;
  const long = { outcome: { success: true }, answer: "The route is in place. ".repeat(60), session: "one" };
  await bank.learn([1, 2, 3].map((n) => fixedRun(n, long)));
  const key = "pattern/db/migrations";
  await call("remember", { ...MIGRATIONS, key, pattern: { antiPatterns: ["Seeding an empty schema"] } });
  await call("remember", { revises: key, content: "Run `bin/migrate --all` first.", changes: "All shards" });
  const tree = { question: "Is the schema new?", fact: "new", yes: key, no: "Seed at once" };
  await call("remember", { title: "How to seed", content: "It depends.", key: "seed", tree });

  expect(await library("list", { key: "pattern/d*/*" })).toMatchObject([{ key }]);
  expect(await library("show", { lesson: key })).toMatchObject({
    pattern: { antiPatterns: [expect.any(String)] },
  });
  expect(await library("history", { lesson: key })).toMatchObject([
    { version: 1 },
    { changes: "All shards" },
  ]);
  expect(await library("decide", { lesson: "seed" })).toMatchObject({ open: { fact: "new" } });
  expect(await library("decide", { lesson: "seed", facts: { new: true } })).toMatchObject({
    pattern: { key },
  });
  expect(await library("suggest", { after: ["npm ci"] })).toMatchObject([{ call: "npm test" }]);
  expect((await library("similar_runs", { task: "Add route number 9" })).successes).toHaveLength(3);
  expect(await library("health")).toMatchObject({ runs: 3, checks: expect.any(Array) });
  expect(await library("stats")).toMatchObject({ runs: 3 });
  await bank.start({ task: "A run that has only begun" });
  expect((await call("library", { action: "bundle" })).text).toContain("Add route number 3");
});

test("the history is mined and the library published, but never outside the working folder", async () => {
  const [cwd, outside] = [scratch(), scratch()];
  const git = (...args: string[]) =>
    execFileSync("git", ["-c", "user.name=Test", "-c", "user.email=test@example.com", ...args], { cwd });
  git("init", "-q");
  for (const part of ["orders", "invoices", "refunds"]) {
    const note = `Learning: Retry ${part} webhooks with an idempotency key, so that duplicates are ignored`;
    git("commit", "-q", "--allow-empty", "-m", `Fix ${part}`, "-m", note);
  }
  symlinkSync(outside, join(cwd, "link"));
  const { call, bank } = await connect({ cwd });

  expect((await call("curate", { action: "mine" })).isError).toBe(false);
  expect(await bank.lessons.list()).toMatchObject([{ kind: "pattern", status: "proposed" }]);
  await call("remember", { ...MIGRATIONS, everywhere: true });
  expect((await call("curate", { action: "publish", folder: "docs/lessons" })).json.lessons).toBe(1);
  expect(existsSync(join(cwd, "docs/lessons"))).toBe(true);
  for (const folder of [outside, "../elsewhere", "link/lessons", ".", ".git/lessons"])
    expect((await call("curate", { action: "publish", folder })).isError).toBe(true);
  expect(readdirSync(outside)).toEqual([]);
});

test("the agent reflects on a waiting run, through the prompt or the tool", async () => {
  const { client, call, bank } = await connect();
  expect((await call("reflect")).text).toContain("No run");
  await bank.learn([fixedRun(1)]);
  const { messages } = await client.getPrompt({ name: "reflect" });
  expect(messages[0].content.text).toContain("Add route number 1");
  expect((await call("reflect", { limit: 1 })).text).toContain('Assignment "run-1"');

  const lesson = {
    title: "Install dependencies in a fresh checkout",
    when: "Starting work in a new worktree",
    content: "Run `npm ci` before the first `npm test`, since the worktree has no node_modules.",
    steps: ["A1", "A2"],
  };
  const verdict = { reasons: ["The tests pass at A3"], result: "success" };
  const { json } = await call("reflect", { run: "run-1", verdict, lessons: [lesson] });
  expect(await bank.lessons.get(json.lessons[0].id)).toMatchObject({ source: "agent", title: lesson.title });
  expect((await call("reflect")).text).toContain("No run");
});

test("the agent reads a long digest in parts, and its answer becomes a rule", async () => {
  const { call, bank } = await connect();
  const project = await bank.projects.current();
  const filler = (day: number) => `Rework page ${day}. ${"The header sits beside the basket. ".repeat(25)}`;
  const days = Array.from({ length: 40 }, (_, day) => turn(day + 2, filler(day), { project }));
  await bank.learn([turn(1, FORGOT_CHANGELOG, { project }), ...days]);
  const [first, second] = [(await call("reflect")).text, (await call("reflect", { part: 2 })).text];
  expect(first).toMatch(/part 1 of 2\. Do not answer yet.*\n<\/reasoningbank>$/);
  expect(second).toMatch(/^<reasoningbank>.*The digest ends here.*Answer now/s);
  expect((await call("reflect", { part: 3 })).text).toContain("There is no part 3");

  const run = /digest-[\w-]+/.exec(first)?.[0];
  const { json } = await call("reflect", { run, lessons: [CHANGELOG_RULE], notRules: [] });
  expect(await bank.lessons.get(json.lessons[0].id)).toMatchObject({ kind: "rule", status: "active" });
});
