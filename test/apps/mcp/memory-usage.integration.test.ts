import { expect, test } from "vitest";
import { connect } from "./client.ts";

const KEY = "pattern/authentication/jwt-with-refresh";
const PATTERN = {
  approach: "Short-lived JWT access tokens, with refresh tokens that rotate on each use",
  implementation: ["Issue both at sign-in", "Rotate on refresh"],
  success_rate: "94%",
  own_field: { kept: [1, null, "日本語"] },
};
const TASK = "Add JWT authentication with refresh tokens";

test("the five actions answer in claude-flow's shapes", async () => {
  const { memory } = await connect();
  const common = (action: string) => ({
    success: true,
    action,
    namespace: "default",
    timestamp: expect.any(String),
  });
  const [key, value] = ["notes/today", JSON.stringify(PATTERN)];
  const size = Buffer.byteLength(value);

  expect(await memory("store", { key, value })).toEqual({
    ...common("store"),
    key,
    stored: true,
    size,
    id: expect.any(String),
  });
  expect(await memory("retrieve", { key })).toEqual({
    ...common("retrieve"),
    key,
    found: true,
    value: PATTERN,
  });
  expect(await memory("list")).toMatchObject({
    ...common("list"),
    entries: [{ key, value: PATTERN }],
    count: 1,
  });
  expect(await memory("search", { value: "TODAY" })).toEqual({
    ...common("search"),
    pattern: "TODAY",
    results: [{ key, value: PATTERN, namespace: "default", score: 1 }],
    count: 1,
  });
  expect(await memory("delete", { key })).toEqual({ ...common("delete"), key, deleted: true });
  expect(await memory("delete", { key })).toMatchObject({ success: true, deleted: false });
  expect(await memory("retrieve", { key })).toEqual({
    ...common("retrieve"),
    key,
    found: false,
    value: null,
  });
  expect(await memory("store", { key })).toMatchObject({ success: false, error: 'To store, give "value".' });
});

test("search takes a glob or a substring in any of its arguments, within one namespace, a page at a time", async () => {
  const { memory } = await connect();
  await memory("store", { key: KEY, value: PATTERN });
  await memory("store", { key: "pattern/caching/redis", value: "Why cache? Reads are hot." });
  await memory("store", { key: "pattern/auth/other", value: "Elsewhere", namespace: "team" });
  const keys = async (args: object) => (await memory("search", args)).results.map(({ key }) => key);

  for (const name of ["key", "pattern", "value"]) {
    expect(await keys({ [name]: "pattern/auth*/*" })).toEqual([KEY]);
    expect(await keys({ [name]: "rotate" })).toEqual([KEY]);
  }
  expect(await keys({ value: "cache?" })).toEqual(["pattern/caching/redis"]);
  expect(await keys({ key: "pattern/*", value: "reads" })).toEqual(["pattern/caching/redis"]);
  expect(await keys({ pattern: "*jwt*" })).toEqual([KEY]);
  expect(await keys({ pattern: "*", namespace: "team" })).toEqual(["pattern/auth/other"]);
  expect(await memory("list", { limit: 1 })).toMatchObject({ count: 1, nextOffset: 1 });
  expect(await memory("list", { limit: 1, offset: 1 })).not.toHaveProperty("nextOffset");
});

test("a pattern in any namespace is found by recall, until it is deleted, and a ttl is in seconds", async () => {
  const { memory, call, bank } = await connect();
  const where = { key: KEY, namespace: "reasoning-bank" };
  await memory("store", { ...where, value: JSON.stringify(PATTERN) });
  expect((await call("recall", { task: TASK })).text).toContain("rotate on each use");
  await memory("delete", where);
  expect((await call("recall", { task: TASK })).text).toBe("No guidance to give.");

  await memory("store", { ...where, value: PATTERN, ttl: "3600" });
  const { storedAt, expiresAt } = await bank.memory.retrieve(KEY, where);
  expect(Math.round((expiresAt - storedAt) / 60_000)).toBe(60);
});

test("the largest values come back whole, and a list of them comes in pages", async () => {
  const { memory } = await connect();
  const value = '語"\n '.repeat(250_000);
  for (const key of ["a", "b"]) await memory("store", { key, value });
  expect((await memory("retrieve", { key: "a" })).value === value).toBe(true);
  expect(await memory("list")).toMatchObject({ count: 1, nextOffset: 1 });
});
