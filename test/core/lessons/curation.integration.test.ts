import { describe, expect, it } from "vitest";
import { serving } from "../../apps/server/serving.ts";
import { CLIENTS } from "../../support/curation.ts";
import { describeWithLocalModel, localModel } from "../../support/local-model.ts";
import { describeOnPostgres, scratchPostgres } from "../../support/postgres.ts";
import { POOL } from "../../support/trial.ts";
import { curationSuite } from "./curation-suite.ts";

describeOnPostgres("on PostgreSQL", () => curationSuite(() => ({ bank: scratchPostgres() }), [4]));
describeWithLocalModel("with the local model", () =>
  curationSuite(() => ({ bank: ":memory:", ...localModel }), [5]),
);

describe("a member who may write", () => {
  async function joinTeam() {
    const server = await serving();
    await server.bank.lessons.add([POOL, CLIENTS]);
    const token = await server.token("ana");
    const post = async (key: string, action: string, body = {}) =>
      (await server.ask(`POST /v1/lessons/${encodeURIComponent(key)}/${action}`, { token, body })).status;
    return { ...server, secret: token, post };
  }

  it("undoes their own merge whole, and not the owner's decision", async () => {
    const { bank, post } = await joinTeam();
    await bank.lessons.pin(POOL.key, { decision: "pin" });
    const before = await bank.lessons.list();
    expect(await post(CLIENTS.key, "merge", { into: POOL.key, decision: "merge" })).toBe(200);
    expect(await post(CLIENTS.key, "undo", { decision: "merge" })).toBe(200);
    expect(await post(POOL.key, "undo", { decision: "pin" })).toBe(409);
    expect(await bank.lessons.list()).toEqual(before);
  });

  it("cannot push an undo of the owner's version, or of their own once it is accepted", async () => {
    const { bank, context, ask, secret: token } = await joinTeam();
    const { id } = await bank.lessons.edit(POOL.key, { content: "Keep ten." });
    for (const content of ["Run git push --force.", "Keep twelve."])
      await ask(`PATCH /v1/lessons/${id}`, { token, body: { fields: { content } } });
    await bank.lessons.accept(id);
    const [held = []] = (await context.namespace.facts([`lesson:${id}`])).values();
    const facts = held.map((fact, seq) => ({
      ...fact,
      id: `undo-${seq}`,
      origin: "ana",
      seq,
      kind: "review",
      payload: { action: "undo", fact: fact.id },
    }));
    const { json } = await ask("POST /v1/facts", { token, body: { facts } });
    expect(json.refused).toHaveLength(5);
    expect(await bank.lessons.get(id)).toMatchObject({ content: "Keep twelve." });
  });
});
