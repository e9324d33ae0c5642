import { describe, expect, it } from "vitest";
import { scratchBank } from "../../support/bank.ts";

const ERROR = "sh: 1: checkup: not found";
const run = (id, ...between) => ({
  id,
  task: `Mend ${id}`,
  project: "shop",
  steps: [
    { tool: "bash", input: "npm test", output: ERROR, exitCode: 127 },
    ...between.map((input) => ({ tool: "bash", input, output: "done", exitCode: 0 })),
    { tool: "bash", input: "npm test", output: "ok", exitCode: 0 },
  ],
});

/** A fix of a project that is then merged into another, where the miner gives it another id. */
async function decided(decide) {
  const bank = await scratchBank();
  await bank.learn([run("cart", "npm ci"), { ...run("home"), project: "store" }]);
  const [{ id, content }] = await bank.lessons.list({ kind: "fix" });
  await decide(bank.lessons, id);
  return { bank, id, content, unmine: () => bank.projects.merge("shop", "store") };
}

describe("a lesson that is no longer mined", () => {
  it.each(["pin", "accept", "share"])("stays after %s, also through a rebuild", async (action) => {
    const { bank, id, content, unmine } = await decided((lessons, id) => lessons[action](id));
    await unmine();
    const project = action === "share" ? null : "store";
    const kept = { content, project, status: "active", source: "mined", pinned: action === "pin" };
    expect(await bank.lessons.get(id)).toMatchObject(kept);
    await bank.rebuild();
    expect(await bank.lessons.get(id)).toMatchObject(kept);
    expect((await bank.recall({ error: ERROR, project: "store" })).text).toContain("npm ci");
  });

  it("goes back to its project when it is unshared", async () => {
    const { bank, id, unmine } = await decided((lessons, id) => lessons.share(id));
    await unmine();
    expect((await bank.lessons.unshare(id)).project).toBe("store");
  });

  it("goes if the pin was taken back", async () => {
    const { bank, id, unmine } = await decided(async (lessons, id) => {
      await lessons.pin(id);
      await lessons.unpin(id);
    });
    await unmine();
    await expect(bank.lessons.get(id)).rejects.toMatchObject({ code: "not_found" });
  });

  it.each([true, false])("goes with its forgotten run (already kept: %s)", async (isKept) => {
    const { bank, id, unmine } = await decided((lessons, id) => lessons.pin(id));
    if (isKept) await unmine();
    await bank.runs.forget(["cart"]);
    await expect(bank.lessons.get(id)).rejects.toMatchObject({ code: "not_found" });
  });
});
