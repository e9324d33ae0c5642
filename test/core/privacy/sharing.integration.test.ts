import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { serving } from "../../apps/server/serving.ts";
import { befriend, member } from "../../features/sync/swarm.ts";
import { scratchBank } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";
import { bytesIn, firstPreference, preferencesOf, wishing } from "./members.ts";

const FRENCH = "Always answer me in French.";

async function team() {
  const server = await serving();
  const tokens = { ada: await server.token("ada"), bob: await server.token("bob") };
  const ada = await server.client({ token: tokens.ada });
  await ada.learn([wishing("a1", FRENCH)]);
  /** What a member's agent is told on a new machine. */
  const briefOf = async (name: keyof typeof tokens, project = "shop") =>
    (await (await server.client({ token: tokens[name] })).brief({ project })).text;
  return { server, tokens, ada, briefOf };
}

describe("on a server", () => {
  test("a member shares a preference under their name, and takes it back", async () => {
    const { server, tokens, ada, briefOf } = await team();
    const id = await firstPreference(ada);
    expect(await briefOf("bob")).not.toContain("French");

    await ada.lessons.share(id, { inProject: true });
    expect(await briefOf("bob")).toContain(`ada: ${FRENCH}`);
    expect(await briefOf("bob", "blog")).not.toContain("French");
    await ada.lessons.share(id);
    expect(await briefOf("bob", "blog")).toContain("ada: Always");
    expect((await server.ask(`POST /v1/lessons/${id}/unshare`, { token: tokens.bob, body: {} })).status).toBe(
      403,
    );

    await ada.lessons.unshare(id);
    expect(await briefOf("bob")).not.toContain("French");
    expect(await briefOf("ada")).toContain("French");
  });

  test("a colleague's opposite wish supersedes nothing, and one's own does", async () => {
    const { server, tokens, ada, briefOf } = await team();
    const opposite = "Never answer me in French.";
    await (await server.client({ token: tokens.bob })).learn([wishing("b1", opposite, 2000)]);
    expect(await briefOf("ada")).toContain(FRENCH);
    expect(await briefOf("bob")).toContain(opposite);
    await ada.learn([wishing("a2", opposite, 3000)]);
    expect(await briefOf("ada")).not.toContain(FRENCH);
  });

  test("an edit stays private, and a colleague cannot write over the preference", async () => {
    const { server, tokens, ada, briefOf } = await team();
    const id = await firstPreference(ada);
    await ada.lessons.edit(id, { content: "Answer in Quebec French." });
    expect((await server.ask("GET /v1/facts", { token: tokens.bob })).text).not.toContain("French");
    const lessons = [{ id, title: "Language", content: "Answer in Latin." }];
    expect((await server.ask("POST /v1/lessons", { token: tokens.bob, body: { lessons } })).status).toBe(403);
    expect(await briefOf("ada")).toContain("Quebec");
  });

  test("a copy without words never replaces the run, and forgetting reaches it", async () => {
    const { server, tokens, ada } = await team();
    const bob = await server.client({ token: tokens.bob });
    expect((await bob.learn([wishing("a1", FRENCH)])).runs).toMatchObject({ unchanged: 1 });
    const { facts } = (await server.ask("GET /v1/facts", { token: tokens.bob })).json;
    const empty = await serving();
    expect((await empty.ask("POST /v1/facts", { body: { facts } })).json.refused).toHaveLength(1);
    expect((await server.bank.runs.get("a1")).run.reaction).toBe(FRENCH);

    await ada.runs.forget("a1");
    await expect.poll(() => bob.runs.list()).toEqual([]);
  });

  test("a replica drops the words that a new token may not read, and fetches those that it may", async () => {
    const { server, tokens } = await team();
    const env = { HOME: scratch() };
    await (await server.client({ token: tokens.ada, env })).close();
    expect(bytesIn(env.HOME)).toContain("French");
    await (await server.client({ token: tokens.bob, env })).close();
    expect(bytesIn(env.HOME).toLowerCase()).not.toContain("french");
    // An export copies every run.
    const admin = await server.client({ token: await server.token("ops", "admin"), env });
    await admin.export(join(scratch(), "bank.jsonl"));
    await admin.close();
    expect(bytesIn(env.HOME)).toContain("French");
    await (await server.client({ token: tokens.bob, env })).close();
    expect(bytesIn(env.HOME).toLowerCase()).not.toContain("french");
    expect((await (await server.client({ token: tokens.ada, env })).brief()).text).toContain(FRENCH);
  });

  test("a bank that is moved to a server keeps its owner's edit", async () => {
    const own = await scratchBank({ project: "shop" });
    await own.learn([wishing("a1", FRENCH)]);
    await own.lessons.edit(await firstPreference(own), { content: "Answer in Quebec French." });
    const file = join(scratch(), "bank.jsonl");
    await own.export(file);
    const server = await serving();
    const ada = await server.client({ token: await server.token("ada", "admin") });
    await ada.import(file, { trust: true });
    expect(await preferencesOf(ada)).toMatchObject([{ owner: "ada", content: "Answer in Quebec French." }]);
    expect((await server.ask("GET /v1/facts", { token: await server.token("bob") })).text).not.toContain(
      "French",
    );
  });

  test("what the server's own user learned is theirs under a token of their name", async () => {
    const server = await serving({ settings: { user: "ada" } });
    await server.bank.learn([wishing("a1", FRENCH)]);
    const briefOf = async (name: string) =>
      (await (await server.client({ token: await server.token(name) })).brief()).text;
    expect(await briefOf("ada")).toContain(FRENCH);
    expect(await briefOf("bob")).not.toContain("French");
  });
});

describe.each([false, true])("by sync, with steps: %s", (steps) => {
  async function pair(own: boolean) {
    const options = { project: "shop", settings: { user: "ada" } };
    const [desk, other] = [await member("desk", options), await member("other", { project: "shop" })];
    await befriend(desk, other, { projects: ["shop"], steps, own });
    await desk.bank.learn([wishing("a1", FRENCH)]);
    await desk.bank.sync.once();
    return [desk, other] as const;
  }

  test("a colleague gets a preference once it is shared, with its author", async () => {
    const [desk, other] = await pair(false);
    expect((await other.bank.brief()).text).not.toContain("French");
    const id = await firstPreference(desk.bank);
    await desk.bank.lessons.share(id, { inProject: true });
    await desk.bank.sync.once();
    expect((await other.bank.lessons.list({ kind: "rule" })).map(({ content }) => content)).toEqual([
      `ada: ${FRENCH}`,
    ]);
    await desk.bank.lessons.unshare(id);
    await desk.bank.sync.once();
    expect((await other.bank.brief()).text).not.toContain("French");
  });

  test("one's own machine gets preferences and edits, also when it is marked as such later", async () => {
    const [desk, laptop] = await pair(false);
    await befriend(desk, laptop, { projects: ["shop"], steps, own: true });
    await desk.bank.sync.once();
    expect((await laptop.bank.brief()).text).toContain(FRENCH);
    await laptop.bank.lessons.edit(await firstPreference(laptop.bank), {
      content: "Answer in Quebec French.",
    });
    await desk.bank.sync.once();
    expect((await desk.bank.brief()).text).toContain("Quebec");
  });
});

test("publish leaves a preference out until it is shared, and then names its author", async () => {
  const bank = await scratchBank({ project: "shop", settings: { user: "ada" } });
  await bank.learn([wishing("a1", FRENCH)]);
  const folder = scratch();
  expect(await bank.library.publish(folder)).toMatchObject({ unshared: 1 });
  expect(bytesIn(folder).toLowerCase()).not.toContain("french");
  const id = await firstPreference(bank);
  await bank.lessons.share(id);
  await bank.library.publish(folder);
  expect(bytesIn(folder)).toContain("ada: Always");
  await bank.lessons.unshare(id);
  await bank.library.publish(folder);
  expect(bytesIn(folder).toLowerCase()).not.toContain("french");
});
