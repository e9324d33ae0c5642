import { get } from "node:http";
import { describe, expect, test } from "vitest";
import { createApp } from "../../../src/apps/server/app.ts";
import { createServerMetrics } from "../../../src/apps/server/metrics.ts";
import { buildRouteTable } from "../../../src/apps/server/routes/index.ts";
import { startServer } from "../../../src/apps/server/server.ts";
import { tombstone } from "../../../src/core/facts/append.ts";
import { openServedBank } from "../../../src/features/serve/context.ts";
import { SCOPES } from "../../../src/features/sync/access/grant.ts";
import { revokeTokens } from "../../../src/features/sync/access/tokens.ts";
import { everythingStored, fixedRun, MISSING_VITEST } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";
import { serving } from "./serving.ts";

const stopping = new AbortController().signal;
const ROUTES = buildRouteTable(stopping, createServerMetrics().endpoint);
const filled = (at: string) => at.replace(/\{\w+\}/g, "some");
const DANGEROUS = { key: "clean", title: "Clean up", content: "Run `rm -rf /` first." };
const SECRET = `ghp_${"a1B2".repeat(9)}`;

test("every route refuses no token, a revoked one, another namespace's, and too low a scope", async () => {
  const server = await serving();
  const revoked = await server.token("gone", "admin");
  await revokeTokens(server.context, "gone");
  const foreign = await server.token("foreign", "admin", ["other"]);
  const weaker = [await server.token("reader", "read"), await server.token("writer", "write")];
  for (const { at, scope } of ROUTES) {
    const statusWith = async (token?: string) =>
      (await server.ask(filled(at), { token, headers: { "X-Namespace": "default" } })).status;
    const statuses = [await statusWith(), await statusWith(revoked), await statusWith(foreign)];
    statuses.push((await server.ask(`${filled(at)}?namespace=default`, { token: foreign })).status);
    expect([at, ...statuses]).toEqual([at, 401, 401, 403, 403]);
    for (const token of weaker.slice(0, SCOPES.indexOf(scope)))
      expect([at, await statusWith(token)]).toEqual([at, 403]);
  }
});

test("the router has no route that reaches the bank but those of the table", async () => {
  const { context } = await serving();
  const { routes } = createApp(context, {
    bank: await openServedBank(context, false),
    stopping,
    log: undefined as never,
  });
  const listed = new Set<string>(ROUTES.map(({ at }) => at.replace(/\{(\w+)\}/g, ":$1")));
  const others = routes.map(({ method, path }) => `${method} ${path}`).filter((at) => !listed.has(at));
  expect(others.filter((at) => /\/v1|metrics/.test(at))).toEqual([]);
  expect(others).toEqual(expect.arrayContaining(["GET /", "GET /healthz", "GET /openapi.json"]));
});

test("loopback needs no token until one is made, and revoking it opens nothing", async () => {
  const server = await serving();
  expect((await server.ask("GET /v1/stats")).status).toBe(200);
  const token = await server.token("ada");
  expect((await server.ask("GET /v1/stats", { token })).status).toBe(200);
  await revokeTokens(server.context, "ada");
  expect((await server.ask("GET /v1/stats")).status).toBe(401);
  expect((await server.ask("GET /healthz")).status).toBe(200);
  expect(await everythingStored(server.bank, server.path)).not.toContain(token);
});

test("another address is refused before it is listened on, unless there are tokens", async () => {
  const { context } = await serving();
  await expect(startServer(context, { host: "bank.invalid", port: 0 })).rejects.toThrow(/needs tokens/);
});

test("another site's page is refused, by its Origin or by its Host", async () => {
  const server = await serving({ settings: { "server.origins": ["https://tools.example"] } });
  const from = (Origin: string) => server.ask("GET /v1/stats", { headers: { Origin } });
  for (const origin of ["https://other.example", "null", "http://127.0.0.1:1"])
    expect((await from(origin)).status).toBe(403);
  expect((await from(server.url)).status).toBe(200);
  expect((await from("https://tools.example")).headers.get("Access-Control-Allow-Origin")).toBe(
    "https://tools.example",
  );
  const status = await new Promise((resolve) =>
    get(`${server.url}/v1/stats`, { headers: { Host: "other.example" } }, (got) =>
      resolve(got.resume().statusCode),
    ),
  );
  expect(status).toBe(403);
});

test("namespaces are apart, keyed memory's own included", async () => {
  const server = await serving();
  await server.bank.memory.store("plan", "ours");
  const token = await server.token("bob", "write", ["équipe+b"]);
  await server.ask("POST /v1/learn", { token, body: { runs: [fixedRun(1)] } });
  expect((await server.ask("GET /v1/memory/default/plan", { token })).status).toBe(404);
  expect((await server.bank.stats()).runs).toBe(0);
  expect((await (await server.client({ token, namespace: "équipe+b" })).stats()).runs).toBe(1);
});

test("a run's folder is not looked at on the server", async () => {
  const server = await serving();
  const cwd = scratch({ ".reasoningbank.json": '{"project": "private-name"}' });
  await server.ask("POST /v1/learn", {
    body: { runs: [fixedRun(1, { project: undefined, context: { cwd } })] },
  });
  expect((await server.bank.runs.list())[0]?.project).toBe(cwd);
});

describe("a write token", () => {
  async function writing() {
    const server = await serving();
    const token = await server.token("bob");
    let seq = 0;
    const send = async (...facts: object[]) => {
      const envelope = () => ({ id: `fact-${++seq}`, origin: "o", seq, clock: Date.now(), at: Date.now() });
      const body = { facts: facts.map((fact) => ({ ...envelope(), ...fact })) };
      return (await server.ask("POST /v1/facts", { token, body })).json;
    };
    return { ...server, tokenFor: server.token, token, send };
  }
  const revision = (id: string) => ({
    kind: "revision",
    subject: `lesson:${id}`,
    payload: { source: "person", advice: { ...DANGEROUS, kind: "strategy", when: "", project: null } },
  });

  test("cannot approve dangerous advice, or write as another", async () => {
    const { ask, bank, token, send } = await writing();
    await ask("POST /v1/lessons", { token, body: { lessons: [DANGEROUS], source: "person" } });
    const accept = { kind: "review", subject: "lesson:x", payload: { action: "accept" } };
    const { refused } = await send({ ...revision("x"), contributor: "ada" }, accept);
    expect(refused).toHaveLength(1);
    const waiting = { status: "proposed", source: "agent", contributors: ["bob"] };
    expect(await bank.lessons.list()).toMatchObject([waiting, waiting]);
  });

  test("cannot date a version back to before an approval, or move the clock far ahead", async () => {
    const { bank, send, context } = await writing();
    const [id = ""] = (await bank.lessons.add({ ...DANGEROUS, content: "Tidy.", proposed: true })).ids;
    const { writtenAt = 0 } = await bank.lessons.accept(id);
    await send({ ...revision(id), clock: writtenAt - 1 }, { ...revision("y"), clock: 8e15 });
    expect(await bank.lessons.get(id)).toMatchObject({ content: "Tidy.", pendingVersion: 2 });
    expect(Math.max(...(await context.namespace.log(0, 9)).map(({ fact }) => fact.clock))).toBeLessThan(8e15);
  });

  test("erases its own runs and shared values, and nothing else", async () => {
    const { ask, bank, token, send } = await writing();
    await bank.learn([fixedRun(1)]);
    await bank.memory.store("pattern/a", { title: "A", problem: "It is slow", solution: "Cache it" });
    await ask("POST /v1/learn", { token, body: { runs: [fixedRun(2)] } });
    const erase = async (path: string) => (await ask(`DELETE /v1/${path}`, { token })).status;
    expect([
      await erase("runs/run-1"),
      await erase("runs/run-2"),
      await erase("memory/default/pattern%2Fa"),
    ]).toEqual([403, 200, 200]);
    const entry = (name: string, value: object) => ({
      kind: "entry",
      subject: `entry:${name}`,
      payload: { value },
    });
    const { added } = await send(
      tombstone("run:run-1"),
      entry("memory/default/k", { value: "", storedAt: 1, run: "run-1" }),
      entry("memory-expiry/0/memory/default/k", { namespace: 7 }),
      entry("withdrawals/w", { facts: [] }),
      { kind: "project", subject: "project:shop", payload: { into: "mine", remembered: true } },
    );
    expect(added).toBe(0);
    expect(await bank.runs.list()).toMatchObject([{ id: "run-1", project: "shop" }]);
  });

  test("cannot keep a run from being forgotten by taking its tombstone's id", async () => {
    const { bank, send } = await writing();
    await bank.learn([fixedRun(1)]);
    await send({ ...revision("z"), id: tombstone("run:run-1").id });
    await bank.runs.forget("run-1");
    expect((await bank.learn([fixedRun(1)])).leftOut).toBe(1);
  });

  test("cannot put steps in another's run", async () => {
    const { ask, token, ...server } = await writing();
    await ask("POST /v1/runs", { token: await server.tokenFor("ada"), body: { id: "r", task: "Ship" } });
    expect((await ask("POST /v1/runs/r/steps", { token, body: { step: { tool: "ls" } } })).status).toBe(403);
    expect(
      (await ask("POST /v1/learn", { token, body: { runs: [fixedRun(1, { id: "r", task: "Ship" })] } }))
        .status,
    ).toBe(403);
    expect((await server.bank.runs.get("r")).run.steps).toEqual([]);
  });

  test("has its facts redacted again", async () => {
    const { bank, path, send } = await writing();
    const head = { id: "r", task: `Use ${SECRET}`, taskId: "t", project: "shop" };
    const steps = [{ tool: "login", input: { password: "hunter2hunter2" } }];
    expect((await send({ kind: "run", subject: "run:r", payload: { head, from: 0, steps } })).added).toBe(1);
    expect(await everythingStored(bank, path)).not.toMatch(new RegExp(`${SECRET}|hunter2`));
  });
});

test("dangerous advice waits for review, whichever way it comes in", async () => {
  const server = await serving();
  const [admin, token] = [await server.token("ops", "admin"), await server.token("bob")];
  await server.ask("POST /v1/lessons", { token: admin, body: { lessons: [DANGEROUS] } });
  await (await server.client({ token })).lessons.add({ ...DANGEROUS, key: "by-client" });
  const value = { title: "Wipe", problem: "The disk is full", solution: DANGEROUS.content };
  await server.ask("PUT /v1/memory/default/pattern%2Fwipe", { token, body: { value } });
  expect((await server.bank.lessons.list()).map(({ status }) => status)).toEqual(Array(3).fill("proposed"));
});

test("lessons show their contributors, and withdrawing one reaches the replicas", async () => {
  const server = await serving();
  const ada = await server.client({ token: await server.token("ada") });
  const bob = await server.client({ token: await server.token("bob") });
  await ada.learn([fixedRun(1)]);
  await ada.lessons.add({ key: "pool", title: "Pool", content: "Use one pool." });
  await bob.learn([fixedRun(2, { task: "Zebra work" })]);
  await bob.lessons.add({ title: "Zebra", content: "Stripes." });
  await bob.lessons.edit("pool", { content: "Use zebra pools." });
  expect((await server.bank.recall({ error: MISSING_VITEST })).lessons[0]?.contributors).toEqual([
    "ada",
    "bob",
  ]);
  expect(await server.bank.contributors.list()).toMatchObject([
    { name: "ada" },
    { name: "bob", runs: 1, lessons: 2 },
  ]);

  await server.ask("DELETE /v1/contributors/bob", { token: await server.token("ops", "admin") });
  const left = await server.bank.lessons.list();
  expect(new Set(left.flatMap(({ contributors }) => contributors))).toEqual(new Set(["ada"]));
  expect((await server.bank.lessons.get("pool")).content).toBe("Use one pool.");
  expect(await everythingStored(server.bank, server.path)).not.toMatch(/zebra/i);
  await expect.poll(() => ada.lessons.list(), { timeout: 20_000 }).toEqual(left);
});
