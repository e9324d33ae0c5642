import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Bank, BankOptions } from "../../../src/index.ts";
import { fixedRun, MISSING_VITEST, scratchBank } from "../../support/bank.ts";
import { seeded, shuffled } from "../../support/chance.ts";
import {
  CLIENTS,
  forcePushes,
  heapFixes,
  NO_HEAP,
  PUSH_REJECTED,
  TOO_MANY_CLIENTS,
  teach,
} from "../../support/curation.ts";
import { runSaying } from "../../support/rules.ts";
import { scratch } from "../../support/scratch.ts";
import { doTask, POOL, TASK } from "../../support/trial.ts";

const CONFLICT = { code: "conflict" };
const RULE = { kind: "rule" } as const;
const PATTERN = { ...POOL, key: "pattern/pool", pattern: { problem: "Connections run out" } };

/** All that agents are told, in two projects, and all that a person sees. */
async function answersOf(bank: Bank) {
  const errors = [MISSING_VITEST, PUSH_REJECTED, NO_HEAP, TOO_MANY_CLIENTS].map((error) => ({ error }));
  const questions = [...errors, { task: TASK }, { task: "Push the release to main" }];
  const told: unknown[] = [];
  for (const project of ["shop", "blog"]) {
    for (const question of questions) {
      const { text, lessons, confidence } = await bank.recall({ ...question, project });
      told.push({ text, lessons, confidence });
    }
    told.push((await bank.brief({ project })).text);
  }
  return { told, lessons: await bank.lessons.list(), runs: await bank.runs.list() };
}

/** Each kind of decision, as it may be made about a lesson, another lesson and a run. */
function listDecisions({ lessons, runs }: Bank, id: string, other: string, run: string, decision: string) {
  const named = { decision };
  const simple = ["accept", "restore", "pin", "unpin", "enforce", "unenforce", "share", "unshare"] as const;
  return {
    ...Object.fromEntries(simple.map((action) => [action, () => lessons[action](id, named)])),
    reject: () => lessons.reject(id, "No", named),
    retire: () => lessons.retire(id, "Gone", named),
    rollback: () => lessons.rollback(id, 1, named),
    merge: () => lessons.merge(id, other, named),
    edit: () => lessons.edit(id, { content: `Never push to main, says ${decision}.` }, named),
    clear: () => lessons.edit(id, { title: decision, example: "" }, named),
    add: () => lessons.add({ title: decision, content: "Open few connections.", error: NO_HEAP }, named),
    succeed: () => runs.outcome(run, { success: true }, named),
    fail: () => runs.outcome(run, { success: false, reason: "The pool ran dry." }, named),
  } as Record<string, () => Promise<unknown>>;
}

/** What a decision must do on any store, and with any embedder. */
export function curationSuite(options: () => BankOptions, seeds = [1]): void {
  let time = Date.UTC(2026, 2, 10);
  const open = () => {
    const given = options();
    const settings = { holdout: 0, ...given.settings };
    return scratchBank({ now: () => time, ...given, settings });
  };

  async function openStocked() {
    const bank = await open();
    await bank.learn([1, 2, 3].map((n) => fixedRun(n)));
    await bank.learn([...forcePushes("shop"), ...heapFixes("shop"), ...heapFixes("blog")]);
    await bank.learn([runSaying("Never push to main.", 1), runSaying("Always push when the tests pass.", 2)]);
    await bank.lessons.add([CLIENTS, { ...PATTERN, project: null }]);
    await bank.lessons.add({ title: "Cache pages", content: "Keep them a minute.", proposed: true });
    await doTask(bank, "guided", () => true);
    time += 86_400_000;
    return bank;
  }

  describe("undo", () => {
    it.each(seeds)("leaves every answer as it was, whatever was decided (seed %i)", async (seed) => {
      const [bank, random] = [await openStocked(), seeded(seed)];
      const pick = <T>(items: T[]) => items[Math.floor(random() * items.length)] as T;
      const kinds = Object.keys(listDecisions(bank, "", "", "", ""));
      const start = await answersOf(bank);
      const ids = start.lessons.map(({ id }) => id);
      const standing: { undo(): Promise<unknown>; before: typeof start }[] = [];
      const made = new Set<string>();
      let count = 0;

      /** Tries lessons until one allows the decision. */
      const decide = async (kind: string) => {
        for (const id of [...shuffled(ids, random), ...ids]) {
          const [run, decision] = [pick(["guided", "run-1"]), `decision ${++count}`];
          const result = await listDecisions(bank, id, pick(ids), run, decision)
            [kind]?.()
            .catch((error) => expect(["invalid_input", "not_found"]).toContain(error.code));
          if (typeof result !== "object" || result === null || !("id" in result || "ids" in result)) continue;
          made.add(kind);
          if ("verdict" in result) return () => bank.runs.undoOutcome(run, { decision });
          return () => bank.lessons.undo("ids" in result ? String(result.ids) : id, { decision });
        }
        return async () => undefined;
      };

      // Half of the decisions stand for a while, so that later ones meet edited, merged and retired lessons.
      let before = start;
      for (const kind of shuffled(kinds, random)) {
        const undo = await decide(kind);
        if (random() < 0.5) {
          standing.push({ undo, before });
          before = await answersOf(bank);
          continue;
        }
        await undo();
        expect(await answersOf(bank), kind).toEqual(before);
      }
      expect([...made].sort()).toEqual(kinds.sort());
      expect(before).not.toEqual(start);
      await bank.rebuild();
      expect(await answersOf(bank)).toEqual(before);
      for (const { undo, before } of standing.toReversed()) {
        await undo();
        expect(await answersOf(bank)).toEqual(before);
      }
      await bank.rebuild();
      expect(await answersOf(bank)).toEqual(start);
    });

    it("takes back all of a merge, as does restoring, and the merge can be made again", async () => {
      const bank = await open();
      const { lessons } = bank;
      await lessons.add([POOL, CLIENTS]);
      const apart = await lessons.get(POOL.key);
      const recalled = async () =>
        (await bank.recall({ error: TOO_MANY_CLIENTS })).lessons.map(({ key }) => key);
      for (const takeBack of [lessons.undo, lessons.restore, lessons.undo]) {
        expect(await lessons.merge(CLIENTS.key, POOL.key)).toMatchObject({ support: { tasks: 1 } });
        expect(await recalled()).toEqual([POOL.key]);
        await takeBack(CLIENTS.key);
        expect(await lessons.get(POOL.key)).toEqual(apart);
        expect(await recalled()).toEqual([CLIENTS.key]);
      }
      await lessons.merge(CLIENTS.key, POOL.key);
      const together = await lessons.list();
      await lessons.restore(CLIENTS.key);
      await lessons.undo(CLIENTS.key);
      expect(await lessons.list()).toEqual(together);

      await lessons.edit(POOL.key, { title: "Pool them" });
      await expect(lessons.undo(CLIENTS.key)).rejects.toThrow(/"Pool them" has been edited since/);
      await lessons.restore(CLIENTS.key);
      expect(await recalled()).toEqual([CLIENTS.key]);
      expect(await lessons.get(POOL.key)).toMatchObject({ title: "Pool them" });
    });

    it("takes back the named decision once, and nothing when a later one stands", async () => {
      const { lessons } = await open();
      await lessons.add(POOL);
      await lessons.pin(POOL.key, { decision: "pin" });
      await lessons.retire(POOL.key, undefined, { decision: "retire" });
      await expect(lessons.undo(POOL.key, { decision: "pin" })).rejects.toMatchObject(CONFLICT);
      await expect(lessons.undo(POOL.key, { decision: "unknown" })).rejects.toMatchObject(CONFLICT);
      for (const _ of [1, 2])
        expect(await lessons.undo(POOL.key, { decision: "retire" })).toMatchObject({
          status: "active",
          pinned: true,
        });
    });

    it("takes back a verdict with the version of a pattern that reported it, unless another follows", async () => {
      const bank = await open();
      await bank.lessons.add(PATTERN);
      await doTask(bank, "guided", () => true);
      const before = await answersOf(bank);
      await bank.runs.outcome("guided", { success: false, reason: "It ran dry." }, { decision: "first" });
      expect(await bank.lessons.get(PATTERN.key)).toMatchObject({ version: 2 });
      await bank.runs.outcome("guided", { success: false, reason: "It ran dry." }, { decision: "second" });
      await expect(bank.runs.undoOutcome("guided", { decision: "first" })).rejects.toMatchObject(CONFLICT);
      for (const decision of ["second", "first", "first"])
        await bank.runs.undoOutcome("guided", { decision });
      expect(await answersOf(bank)).toEqual(before);
    });
  });

  describe("a decision", () => {
    it("is made once, even when it is sent twice at once", async () => {
      const { lessons } = await open();
      await lessons.add({ ...POOL, proposed: true });
      const named = { seen: await lessons.get(POOL.key), decision: "accept" };
      await Promise.all([lessons.accept(POOL.key, named), lessons.accept(POOL.key, named)]);
      expect(await lessons.undo(POOL.key)).toMatchObject({ status: "proposed" });
    });

    it("is refused when the lesson is no longer as it was seen", async () => {
      const { lessons } = await open();
      await lessons.add(POOL);
      const rewrite = (content: string) => lessons.edit(POOL.key, { content }, { source: "agent" });
      const seen = await rewrite("Keep twelve.");
      await rewrite("Run git push --force.");
      await expect(lessons.accept(POOL.key, { seen })).rejects.toThrow(/version 3 now waits/);
      await lessons.reject(POOL.key);
      await expect(lessons.reject(POOL.key, undefined, { seen })).rejects.toMatchObject(CONFLICT);
      expect(await lessons.get(POOL.key)).toMatchObject({ status: "active", content: POOL.content });
    });

    it("saves one of two edits of a field, and both edits of different fields", async () => {
      const { lessons } = await open();
      await lessons.add(POOL);
      const seen = await lessons.get(POOL.key);
      const edits = [{ title: "One" }, { title: "Two" }, { content: "Keep ten." }];
      const results = await Promise.allSettled(edits.map((edit) => lessons.edit(POOL.key, edit, { seen })));
      expect(results.filter(({ status }) => status === "rejected")).toMatchObject([{ reason: CONFLICT }]);
      expect(await lessons.get(POOL.key)).toMatchObject({ version: 3, content: "Keep ten." });
    });

    it("leaves a proposal waiting, unless it is Accept", async () => {
      const bank = await open();
      const { lessons } = bank;
      const mined = [
        await teach(bank, forcePushes("shop")),
        await teach(bank, [runSaying("Always push when the tests pass.", 2)], RULE),
      ];
      await lessons.add({ ...POOL, content: "Run git push --force.", project: null }, { source: "agent" });
      for (const { id, statusReason } of [...mined, await lessons.get(POOL.key)]) {
        const waiting = { status: "proposed", statusReason };
        expect(await lessons.edit(id, { title: "Reworded" })).toMatchObject({ ...waiting, version: 2 });
        await editFile(bank, id, (text) => text.replace("Reworded", "From a file"));
        expect(await lessons.get(id)).toMatchObject({ ...waiting, title: "From a file" });
        await lessons.reject(id);
        await lessons.edit(id, { title: "Rejected" });
        expect(await lessons.restore(id)).toMatchObject(waiting);
        expect(await lessons.pin(id)).toMatchObject(waiting);
        expect(await lessons.accept(id)).toMatchObject({ status: "active", title: "Rejected" });
        expect(await lessons.edit(id, { title: "Accepted" })).toMatchObject({ status: "active" });
      }
    });

    it.each([
      [{ project: null }, { project: "shop" }, /every other project would lose/],
      [{ project: "blog" }, { project: "shop" }, /blog would lose/],
      [{}, { proposed: true }, /only proposed/],
    ])("does not merge %j into %j, which fewer are told", async (merged, kept, message) => {
      const { lessons } = await open();
      await lessons.add([
        { ...CLIENTS, ...merged },
        { ...POOL, ...kept },
      ]);
      await expect(lessons.merge(CLIENTS.key, POOL.key)).rejects.toThrow(message);
      expect(await lessons.get(CLIENTS.key)).toMatchObject({ status: "active" });
    });

    it("is told with each proposal of the advice that it rejected", async () => {
      const bank = await open();
      const said = (project: string, day: number) =>
        runSaying("Never use default exports. Always sort the imports.", day, { project });
      await bank.learn([...forcePushes("shop"), said("shop", 1)]);
      for (const { id, content } of await bank.lessons.list())
        if (/--force|default exports/.test(content)) await bank.lessons.reject(id, "Not here");
      await bank.learn([...forcePushes("blog"), said("blog", 2)]);
      const waiting = await bank.lessons.waiting();
      const noted = waiting.filter(({ statusReason }) =>
        statusReason?.includes('rejected in shop ("Not here")'),
      );
      expect(noted.map(({ kind, project }) => `${kind} ${project}`).sort()).toEqual([
        "fix blog",
        "fix null",
        "rule null",
      ]);
      expect(waiting.filter((one) => !noted.includes(one))).toMatchObject([
        { content: "Always sort the imports." },
      ]);
    });

    it("clears a mined example for good, from an edit or from a file", async () => {
      const bank = await open();
      const { id, example } = await teach(bank, heapFixes("shop"));
      expect(example).toContain("build.js");
      await bank.lessons.edit(id, { title: "Give it more heap" });
      expect((await bank.lessons.edit(id, { example: "" })).example).toBeUndefined();
      expect((await bank.lessons.history(id)).at(-1)).toMatchObject({ version: 3, changed: ["example"] });
      await bank.lessons.edit(id, { title: "More heap" });
      await bank.rebuild();
      const { text } = await bank.recall({ error: NO_HEAP, project: "shop" });
      expect(text).toContain("NODE_OPTIONS");
      expect(text).not.toContain(example);
      expect(await bank.lessons.edit(id, { example })).toMatchObject({ example });
      await editFile(bank, id, (text) => text.slice(0, text.lastIndexOf("## Example")));
      expect((await bank.lessons.get(id)).example).toBeUndefined();
    });

    it("keeps a verdict that was stated since the run was read", async () => {
      const bank = await open();
      await bank.learn([fixedRun(1)]);
      const seen = (await bank.runs.get("run-1")).verdict;
      await bank.runs.outcome("run-1", { success: false, reason: "Reverted." }, { seen });
      await expect(bank.runs.outcome("run-1", { success: true }, { seen })).rejects.toThrow(
        /a failure \("Reverted/,
      );
    });
  });
}

async function editFile(bank: Bank, id: string, change: (text: string) => string): Promise<void> {
  const path = join(scratch(), "lesson.md");
  writeFileSync(path, change(await bank.library.markdown(id)));
  expect(await bank.library.importLessons(path, { source: "person" })).toMatchObject({ updated: 1 });
}
