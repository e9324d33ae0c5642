import { expect, it } from "vitest";
import { appendFacts } from "../../../src/core/facts/append.ts";
import { runPartFact } from "../../../src/core/record/live-facts.ts";
import { revokeTokens } from "../../../src/features/sync/access/tokens.ts";
import { groupCommitNamespaces } from "../../../src/store/group-commit.ts";
import { fixedRun, MISSING_VITEST } from "../../support/bank.ts";
import { gate } from "../../support/gate.ts";
import { describeOnPostgres, scratchPostgres } from "../../support/postgres.ts";
import { served, serving } from "./serving.ts";

/** In two processes, so that they share nothing but the database. */
async function twoServers() {
  const bank = scratchPostgres();
  return Promise.all([serving({ bank }), served(bank)]);
}

const step = (input: string) => ({ step: { tool: "bash", input, output: "", exitCode: 0 } });

describeOnPostgres("two servers on one database", () => {
  it("share tokens, events and lessons", async () => {
    const [one, other] = await twoServers();
    const token = await one.token("ada");
    const news = other.ask("GET /v1/facts?wait=25", { token });
    await one.ask("POST /v1/learn", { token, body: { runs: [fixedRun(1), fixedRun(2)] } });
    expect((await news).json.facts[0]).toMatchObject({ subject: "run:run-1", contributor: "ada" });
    const recall = () =>
      other.ask("POST /v1/recall", { token, body: { project: "shop", error: MISSING_VITEST } });
    expect((await recall()).json.text).toContain("npm ci");
    await revokeTokens(one.context, "ada");
    expect((await recall()).status).toBe(401);
  });

  it("record in one project while the other is stuck in a write to another, and in its learning", async () => {
    const [one, other] = await twoServers();
    await other.ask("POST /v1/learn", { body: { runs: [fixedRun(1)] } });
    const namespace = groupCommitNamespaces(one.context.store)("default");
    const [learning, writing, resumed] = [gate(), gate(), gate()];
    const head = { id: "stuck", task: "Ship", taskId: "ship", project: "shop" };
    const stuck = [
      namespace.writeProjections(["run-1"], async () => {
        learning.open();
        await resumed.opened;
      }),
      namespace.write(
        async (writer) => {
          await appendFacts(writer, [runPartFact(head, { head, from: 0, steps: [] })], Date.now());
          writing.open();
          await resumed.opened;
        },
        { optimistic: true },
      ),
    ];
    await Promise.all([learning.opened, writing.opened]);

    // Any of these that waited would never end.
    const post = async (path: string, body: object) =>
      (await other.ask(`POST ${path}`, { body, headers: { "Idempotency-Key": path } })).status;
    const statuses = [
      await post("/v1/runs", { id: "free", task: "Ship", project: "web" }),
      await post("/v1/runs/free/recall", { error: MISSING_VITEST }),
      await post("/v1/runs/free/steps", step("ls")),
      await post("/v1/runs/free/finish", { success: true }),
    ];
    resumed.open();
    await Promise.all(stuck);
    expect(statuses).toEqual([200, 200, 200, 200]);
    expect((await one.bank.runs.list()).map(({ id }) => id).sort()).toEqual(["free", "run-1", "stuck"]);
  });

  it("are seen to contend only while one waits for the other's learning", async () => {
    const bank = scratchPostgres();
    const servers = [await serving({ bank }), await serving({ bank })];
    const [one, other] = servers.map(({ context }) => context.store.namespace("default"));
    const [learning, resumed] = [gate(), gate()];
    const stuck = one.writeProjections([], async () => {
      learning.open();
      await resumed.opened;
    });
    await learning.opened;
    expect(await other.isContended()).toBe(false);
    const waiting = other.writeProjections([], async () => undefined);
    await expect.poll(() => other.isContended(), { timeout: 60_000 }).toBe(true);
    resumed.open();
    await Promise.all([stuck, waiting]);
    expect(await other.isContended()).toBe(false);
  });

  it("execute once a write that is sent to both under one key", async () => {
    const servers = await twoServers();
    await servers[0].ask("POST /v1/runs", { body: { id: "r", task: "Ship" } });
    const request = { body: step("ls"), headers: { "Idempotency-Key": "k" } };
    const answers = await Promise.all(servers.map(({ ask }) => ask("POST /v1/runs/r/steps", request)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect((await servers[0].bank.runs.get("r")).run.steps).toHaveLength(1);
  });

  it("keep every step of one run that reaches both at once", async () => {
    const servers = await twoServers();
    await servers[0].ask("POST /v1/runs", { body: { id: "r", task: "Ship" } });
    const inputs = [..."abcdefgh"].map((name) => `cat ${name}`);
    const answers = await Promise.all(
      inputs.map((input, n) => servers[n % 2].ask("POST /v1/runs/r/steps", { body: step(input) })),
    );
    expect(answers.map(({ status }) => status)).toEqual(inputs.map(() => 200));
    expect((await servers[1].ask("POST /v1/runs/r/finish", { body: { success: true } })).status).toBe(200);
    const { run } = await servers[0].bank.runs.get("r");
    expect(run.steps.map(({ input }) => input).sort()).toEqual(inputs);
  });
});
