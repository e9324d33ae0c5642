import { expect, test } from "vitest";
import {
  PATTERN,
  PATTERN_KEY,
  TRAJECTORY,
  TRAJECTORY_KEY,
  TREE,
  TREE_KEY,
} from "../../features/memory/values.ts";
import { connect } from "./client.ts";

const namespace = "reasoning-bank";
const question = { task: "Build authentication for new app", project: "blog" };
const TABS = "Refresh token rotation logs users out when two tabs refresh at once";

async function stocked() {
  const mcp = await connect();
  for (const [key, value] of Object.entries({
    [PATTERN_KEY]: PATTERN,
    [TRAJECTORY_KEY]: TRAJECTORY,
    [TREE_KEY]: TREE,
  }))
    await mcp.memory("store", { key, value: JSON.stringify(value), namespace });
  return mcp;
}

test("a pattern is applied in another repository, fails there, and is revised", async () => {
  const { call } = await stocked();
  const first = (await call("recall", question)).text;
  for (const part of [
    PATTERN.approach,
    "httpOnly cookie",
    PATTERN.library,
    PATTERN.code_snippets.verify,
    ...PATTERN.lessons,
    "Avoid: Keeping tokens in localStorage",
    "- Don't issue",
    TREE.decision_tree.question_1,
    "argon2id",
    ...TRAJECTORY.failures,
  ])
    expect(first).toContain(part);
  expect((await call("recall", { ...question, task: "Build a chart for new app" })).text).toBe(
    "No guidance to give.",
  );
  const decided = await call("library", { action: "decide", lesson: TREE_KEY, replies: [false, true] });
  expect(decided.json.pattern.pattern.library).toBe(PATTERN.library);

  for (let n = 0; n < 8; n++) {
    const { run } = (await call("recall", { task: question.task })).structured;
    const said = n < 2 ? { adaptations: ["Allowed ten seconds of grace on rotation"] } : { failures: [TABS] };
    await call("record_outcome", { run, success: n < 2, ...said });
  }
  expect((await call("recall", question)).text).toContain(`Went wrong in 6 uses: ${TABS}`);
  const failed = await call("recall", { task: question.task });
  expect(failed.text).toContain("Not recommended as it stands: it failed in 6 of 8 uses.");
  expect(failed.structured.lessons.map(({ kind }) => kind)).toContain("guardrail");
  for (const once of [TABS, "ten seconds of grace"]) expect(failed.text.split(once)).toHaveLength(2);
  const history = (await call("library", { action: "history", lesson: PATTERN_KEY })).json;
  expect(history.map(({ recommended }) => recommended)).toEqual([false, false, false]);
  expect(history[2].changes).toContain(TABS);

  const lesson = "Take a lock across tabs before refreshing";
  await call("remember", { revises: PATTERN_KEY, pattern: { lessonsLearned: [lesson] } });
  const shown = (await call("library", { action: "show", lesson: PATTERN_KEY })).json;
  expect(shown.pattern.lessonsLearned).toEqual([...PATTERN.lessons, lesson]);
  expect((await call("recall", question)).text).toContain(lesson);
});

test("retrieving a pattern and reporting back is one use, and an unrelated report is none", async () => {
  const { call, memory, bank } = await stocked();
  const retrieve = () => memory("retrieve", { key: PATTERN_KEY, namespace });
  const uses = async () => (await bank.lessons.get(PATTERN_KEY)).usage.uses;

  await retrieve();
  await call("record_outcome", { task: "Fix the footer", success: false });
  expect(await uses()).toBe(0);
  for (const task of ["Login for the kiosk", "Login for the till"])
    await call("record_outcome", { task, success: true });
  expect(await uses()).toBe(1);

  await memory("search", { pattern: "pattern/authentication/*", namespace });
  await memory("store", {
    key: "trajectory/b",
    value: { project: "Kiosk auth", outcome: "failure", failures: [TABS] },
  });
  await retrieve();
  await call("feedback", { lesson: PATTERN_KEY, helpful: false, note: TABS });
  await call("record_outcome", { task: "Anything", success: true, used: [PATTERN_KEY] });
  expect(await uses()).toBe(4);
  expect(await retrieve()).toMatchObject({
    value: PATTERN,
    lesson: { version: 2, record: "It worked in 2 of 4 uses.", reports: [`Went wrong in 2 uses: ${TABS}`] },
  });
});
