import { once } from "node:events";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ServerLearner } from "../../../src/features/serve/learning/learner.ts";
import { fixedRun, MISSING_VITEST, scratchBank, scratchBankPath } from "../../support/bank.ts";
import { gate } from "../../support/gate.ts";
import { served, serving } from "./serving.ts";

type Server = Awaited<ReturnType<typeof serving>>;
const QUESTION = { error: MISSING_VITEST, project: "shop" };

async function recordSteps({ ask }: Pick<Server, "ask">, n: number, token?: string) {
  const { id, task, steps } = fixedRun(n);
  await ask("POST /v1/runs", { token, body: { id, task, project: "shop" } });
  for (const step of steps) await ask(`POST /v1/runs/${id}/steps`, { token, body: { step } });
  return (body: object = { success: true }) => ask(`POST /v1/runs/${id}/finish`, { token, body });
}

/** Holds the server's learning at its next transaction, until `resume`. */
function holdLearning({ context: { store } }: Server) {
  const [reached, resumed] = [gate(), gate()];
  const open = store.namespace.bind(store);
  store.namespace = (name) => ({
    ...open(name),
    async writeProjections(runs, work) {
      reached.open();
      await resumed.opened;
      return open(name).writeProjections(runs, work);
    },
  });
  return { reached: reached.opened, resume: resumed.open };
}

test("a finish is answered with its verdict before it is learned, and its caller then recalls the lesson", async () => {
  const server = await serving();
  const [ada, bob] = [await server.token("ada"), await server.token("bob")];
  const finish = await recordSteps(server, 1, ada);
  // So that the server has no upkeep left, which would wait behind the held transaction.
  await server.ask("GET /v1/stats", { token: bob });
  const learning = holdLearning(server);
  expect((await finish({ success: true, score: 0.8 })).json).toMatchObject({
    result: "success",
    score: 0.8,
    judge: "stated",
  });
  await learning.reached;
  expect((await server.ask("GET /metrics", { token: bob })).text).toContain(
    "reasoningbank_learning_backlog 1",
  );
  expect((await server.ask("POST /v1/recall", { token: bob, body: QUESTION })).status).toBe(200);
  const own = server.ask("POST /v1/recall", { token: ada, body: QUESTION });
  learning.resume();
  expect((await own).json.text).toContain("npm ci");
});

test("with `wait`, a finish is learned when it is answered, and gives the same verdict as without", async () => {
  const server = await serving();
  const waited = await (await recordSteps(server, 1))({ wait: true });
  expect(await server.context.namespace.runs({ ids: ["run-1"] })).toMatchObject([{ verdict: waited.json }]);
  expect((await server.bank.recall(QUESTION)).text).toContain("npm ci");
  expect((await (await recordSteps(server, 2))({})).json).toEqual(waited.json);
});

test("concurrent runs are all learned by the time the server has stopped, as a rebuild would learn them", async () => {
  const server = await serving();
  await Promise.all([1, 2, 3, 4, 5, 6].map(async (n) => (await recordSteps(server, n))()));
  await server.stop();
  const { namespace } = server.context;
  expect((await namespace.runs()).map(({ verdict }) => verdict.judge)).toEqual(Array(6).fill("stated"));
  const learned = await namespace.lessons();
  expect(learned).not.toEqual([]);
  await server.bank.rebuild();
  expect(await namespace.lessons()).toEqual(learned);
});

test("forgetting a run that was only just finished takes its lesson and its text", async () => {
  const server = await serving();
  await server.ask("POST /v1/runs", { body: { id: "open", task: "Still at work" } });
  await (await recordSteps(server, 1))();
  expect((await server.ask("DELETE /v1/runs/run-1")).json.retracted).not.toEqual([]);
  expect((await server.ask("POST /v1/recall", { body: QUESTION })).json.text).toBe("");
  expect(readFileSync(server.path).includes("vitest")).toBe(false);
  expect((await server.ask("POST /v1/runs/run-1/finish", { body: {} })).status).toBe(404);
});

test("a server learns, unasked, what was stored and not learned before it started", async () => {
  const bank = scratchBankPath();
  const killed = await served(bank);
  await (await recordSteps(killed, 1))();
  killed.child.kill("SIGKILL");
  await once(killed.child, "exit");
  const server = await serving({ bank });
  await server.stop();
  // Whatever the killed server got done, this leaves nothing but the facts and their marks.
  await server.context.namespace.write(async (writer) => {
    await writer.putLessons(new Map((await writer.lessons()).map(({ id }) => [id, undefined])));
    await writer.markAllStale();
  });
  await server.restart();
  await expect
    .poll(async () => (await server.bank.recall(QUESTION)).text, { timeout: 60_000 })
    .toContain("npm ci");
  expect((await (await scratchBank({ bank })).runs.get("run-1")).verdict.judge).toBe("stated");
});

test("once the backlog is full, a write waits until it is learned", async () => {
  const { context } = await serving();
  const resumed = gate();
  const run = async () => {
    await resumed.opened;
    return { changes: [], urgent: [], distilled: [], hasStaleLessons: false };
  };
  const learner = new ServerLearner(
    context,
    () => context,
    { run, close: async () => undefined },
    (commit) => commit(),
  );
  for (let n = 0; n < 2000; n++) await learner.learnBehind(context, ["run"]);
  const backlogOnAnswer = learner.learnBehind(context, ["run"]).then(() => learner.backlog);
  await new Promise(setImmediate);
  resumed.open();
  expect(await backlogOnAnswer).toBe(0);
});
