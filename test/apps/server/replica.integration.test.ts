import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Bank } from "../../../src/bank.ts";
import { openOffline } from "../../../src/core/open.ts";
import { revokeTokens } from "../../../src/features/sync/access/tokens.ts";
import { openBank } from "../../../src/index.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";
import { serving } from "./serving.ts";

const SOON = { timeout: 20_000 };

test("what one client learns, another that is already open recalls", async () => {
  const server = await serving();
  const [ada, bob] = [await server.client(), await server.client()];
  await ada.learn([fixedRun(1)]);
  await expect.poll(async () => (await bob.recall({ error: MISSING_VITEST })).text, SOON).toContain("npm ci");
  await ada.runs.forget("run-1");
  await expect.poll(() => bob.lessons.list(), SOON).toEqual([]);
});

test("while the server is away, recall goes on and writes wait on disk for the next process", async () => {
  const server = await serving();
  await server.bank.learn([fixedRun(1)]);
  const warnings: string[] = [];
  const machine = { env: { HOME: scratch() }, onWarning: (text: string) => warnings.push(text) };
  await (await server.client(machine)).close();
  await server.stop();

  const offline = await server.client(machine);
  expect((await offline.recall({ error: MISSING_VITEST })).text).toContain("npm ci");
  await offline.learn([fixedRun(2)]);
  await offline.close();
  expect(warnings).toEqual([expect.stringMatching(/cannot be reached.*waits/)]);

  await server.bank.learn([fixedRun(3)]);
  await server.restart();
  const back = await server.client(machine);
  expect((await server.bank.stats()).runs).toBe(3);
  expect(await back.lessons.list()).toEqual(await server.bank.lessons.list());
});

test("a client that stays open sends what waited, without being asked", async () => {
  const server = await serving();
  const client = await server.client({ onWarning: () => undefined });
  await server.stop();
  await client.learn([fixedRun(1)]);
  await server.restart();
  await expect.poll(async () => (await server.bank.stats()).runs, SOON).toBe(1);
});

const OUTPUT = "the raw output of a colleague's step";

/** A server with two runs that each hold `OUTPUT`, and a new client of it. */
async function newClient() {
  const server = await serving();
  const withOutput = (n: number) => ({
    ...fixedRun(n),
    steps: [{ tool: "bash", input: "ls", output: OUTPUT }, ...fixedRun(n).steps],
  });
  await server.bank.learn([withOutput(1), withOutput(2)]);
  const env = { HOME: scratch() };
  const client = await server.client({ env, onWarning: () => undefined });
  const holdsOutput = () =>
    readdirSync(env.HOME, { recursive: true, withFileTypes: true }).some(
      (entry) => entry.isFile() && readFileSync(join(entry.parentPath, entry.name)).includes(OUTPUT),
    );
  /** The replica as a hook reads it. */
  const hooks = new Bank(await openOffline({ bank: server.url, project: "shop", env }));
  onTestFinished(() => hooks.close());
  return { server, client, hooks, holdsOutput };
}

test("a new client copies no steps, and its hooks recall what the server does", async () => {
  const { server, client, hooks, holdsOutput } = await newClient();
  expect((await client.learn([fixedRun(3)])).lessons.updated).toBeGreaterThan(0);
  expect((await client.stats()).runs).toBe(3);
  expect(await client.findings()).toEqual(JSON.parse(JSON.stringify(await server.bank.findings())));
  expect(await client.runs.list()).toEqual(await server.bank.runs.list());
  expect(await client.lessons.list()).toEqual(await server.bank.lessons.list());
  const [here, there] = await Promise.all(
    [hooks, server.bank].map((bank) => bank.recall({ error: MISSING_VITEST })),
  );
  expect(here?.text).toContain("npm ci");
  expect(here?.text).toBe(there?.text);
  expect((await hooks.brief()).text).toBe((await server.bank.brief()).text);
  expect(holdsOutput()).toBe(false);

  expect((await client.runs.get("run-1")).run.steps[0]?.output).toBe(OUTPUT);
  expect(holdsOutput()).toBe(true);
  expect(await client.lessons.list()).toEqual(await server.bank.lessons.list());
});

test("a new client's export is whole, and is refused while the server is away", async () => {
  const { server, client } = await newClient();
  const [file, own] = [join(scratch(), "bank.jsonl"), join(scratch(), "own.jsonl")];
  const away = await server.client({ onWarning: () => undefined });
  expect(await client.export(file)).toEqual(await server.bank.export(own));
  expect(readFileSync(file, "utf8")).toContain(OUTPUT);
  expect(await client.lessons.list()).toEqual(await server.bank.lessons.list());
  await server.stop();
  await expect(away.export(file)).rejects.toMatchObject({ code: "bank_unavailable" });
});

test("offline, a new client keeps the team's evidence, and can retire a mined lesson", async () => {
  const { server, client, hooks } = await newClient();
  const [fix] = (await hooks.recall({ error: MISSING_VITEST })).lessons;
  await server.stop();
  await client.learn([fixedRun(3)]);
  expect((await hooks.recall({ error: MISSING_VITEST })).lessons[0]?.support).toEqual(fix?.support);
  await client.lessons.retire(fix?.id ?? "");
  expect((await hooks.recall({ error: MISSING_VITEST })).text).toBe("");
});

test("what was pulled is not sent back", async () => {
  const server = await serving();
  await server.bank.learn([fixedRun(1)]);
  await (await server.client()).stats();
  expect(server.log.join()).toContain("readChanges");
  expect(server.log.join()).not.toContain("addFacts");
});

test("another bank at the same address replaces the replica", async () => {
  const first = await serving();
  const machine = { env: { HOME: scratch() } };
  const client = await first.client(machine);
  await client.learn([fixedRun(1)]);
  await client.close();
  await first.stop();
  const second = await serving({}, first.port);
  await second.bank.learn([fixedRun(2), fixedRun(3)]);
  expect((await (await second.client(machine)).runs.list()).map(({ id }) => id)).toEqual(["run-3", "run-2"]);
  expect((await second.bank.stats()).runs).toBe(2);
});

test("a server that never answered, and a revoked token, are errors that quote no credentials", async () => {
  const server = await serving();
  const token = await server.token("ada");
  const options = { bank: server.url.replace("//", `//ada:${token}@`), env: { HOME: scratch() } };
  await (await openBank(options)).close();
  await revokeTokens(server.context, "ada");
  const revoked = await openBank(options).catch((error) => error);
  await server.stop();
  const away = await openBank({ ...options, env: { HOME: scratch() } }).catch((error) => error);
  expect([revoked.code, away.code]).toEqual(["unauthorized", "bank_unavailable"]);
  expect(away.message).toContain(server.url);
  expect([revoked.message, away.message, ...server.log].join()).not.toContain(token);
});

test("a web server that is no bank is named as such", async () => {
  const other = createServer((_, response) => response.end("<html>")).listen(0, "127.0.0.1");
  onTestFinished(() => void other.close());
  await new Promise((listening) => other.once("listening", listening));
  const bank = `http://127.0.0.1:${(other.address() as AddressInfo).port}`;
  await expect(openBank({ bank })).rejects.toThrow(/not a ReasoningBank server/);
});

test("a client redacts before it sends, with patterns that the server lacks", async () => {
  const server = await serving();
  const client = await server.client({ settings: { "redact.patterns": ["ACME-\\d+"] } });
  await client.learn([fixedRun(1, { task: "Rotate ACME-4711" })]);
  expect((await server.bank.runs.get("run-1")).run.task).toMatch(/^Rotate (?!ACME)/);
});

test("what a token may not do is refused at once, and leaves nothing behind", async () => {
  const server = await serving();
  await server.bank.lessons.add({ key: "a", title: "A", content: "Do a.", proposed: true });
  const reader = await server.client({ token: await server.token("eve", "read") });
  const writer = await server.client({ token: await server.token("bob") });
  await expect(reader.learn([fixedRun(1)])).rejects.toMatchObject({ code: "forbidden" });
  await expect(writer.lessons.accept("a")).rejects.toThrow(/scope admin/);
  expect((await reader.stats()).runs).toBe(0);
  expect((await writer.lessons.get("a")).status).toBe("proposed");
});

test("a change that the server turns down is undone in the replica", async () => {
  const server = await serving();
  await server.bank.lessons.add({ key: "a", title: "A", content: "Do a.", proposed: true });
  const warnings: string[] = [];
  const machine = { env: { HOME: scratch() }, onWarning: (text: string) => warnings.push(text) };
  const admin = await server.client({ ...machine, token: await server.token("ada", "admin") });
  await server.stop();
  await admin.lessons.accept("a");
  await admin.close();
  await server.restart();
  const demoted = await server.client({ ...machine, token: await server.token("ada") });
  expect((await demoted.lessons.get("a")).status).toBe("proposed");
  expect(warnings.at(-1)).toContain("turned down 1 change");
});

test("export and import stay within the client's namespace", async () => {
  const server = await serving();
  await server.ask("POST /v1/learn?namespace=other", { body: { runs: [fixedRun(1)] } });
  const client = await server.client({ token: await server.token("ada", "admin") });
  const file = join(scratch(), "bank.jsonl");
  expect(await client.export(file)).toEqual({ facts: 0 });
  const elsewhere = await scratchBank({ namespace: "other" });
  await elsewhere.learn([fixedRun(2)]);
  await elsewhere.export(file);
  await expect(client.import(file)).rejects.toThrow(/one namespace at a time/);
});
