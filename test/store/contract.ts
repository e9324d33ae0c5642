import { describe, expect, it, onTestFinished } from "vitest";
import { digest } from "../../src/analysis/text/digest.ts";
import type { FactDraft } from "../../src/model/fact.ts";
import type { Lesson } from "../../src/model/lesson.ts";
import { groupCommitNamespaces } from "../../src/store/group-commit.ts";
import type { RunProjection, Store } from "../../src/store/port.ts";

function entry(id: string, value: string, subject = "entry:a"): FactDraft {
  return { id, kind: "entry", subject, payload: { value } } as FactDraft;
}

function run(id: string, startedAt: number, more: Partial<RunProjection> = {}): [string, RunProjection] {
  const verdict = { result: "unknown", score: 0.5, reasons: [], judge: "signals" } as const;
  const summary = {
    id,
    task: `task ${id}`,
    taskId: id,
    project: "shop",
    startedAt,
    verdict,
    steps: 1,
    errors: 0,
  };
  return [id, { summary, notes: [], tallies: new Map(), ...more } as RunProjection];
}

function lesson(id: string, more: Partial<Lesson> = {}): Lesson {
  return {
    id,
    key: `fix/${id}`,
    kind: "fix",
    title: id,
    when: "always",
    content: "do it",
    project: "shop",
    source: "mined",
    stage: "discovery",
    status: "active",
    version: 1,
    pinned: false,
    confidence: 0.5,
    support: { tasks: 1, against: 0, contexts: 1 },
    usage: { uses: 0, successes: 0, failures: 0, applied: 0, followed: 0, helpful: 0, unhelpful: 0 },
    evidence: [],
    ...more,
  } as Lesson;
}

const projections = (...lessons: Lesson[]) =>
  new Map(lessons.map((item) => [item.id, { lesson: item, cites: [] }]));
const ids = (items: { id: string }[]) => items.map(({ id }) => id);

/** What every store must do. `open` gives a new, empty one. */
export function storeContract(open: () => Promise<Store>): void {
  async function fresh() {
    const store = await open();
    onTestFinished(() => store.close());
    return { store, space: store.namespace("default") };
  }

  describe("facts", () => {
    it("numbers its own facts without gaps, on a clock that never runs back", async () => {
      const { space } = await fresh();
      const first = await space.write((writer) => writer.append([entry("1", "a"), entry("2", "b")], 5000));
      const second = await space.write((writer) => writer.append([entry("2", "again"), entry("3", "c")], 10));
      expect([...first, ...second].map(({ id, seq, clock }) => [id, seq, clock])).toEqual([
        ["1", 1, 5000],
        ["2", 2, 5001],
        ["3", 3, 5002],
      ]);
      expect(await space.knownFacts(["2", "4"])).toEqual(new Set(["2"]));
    });

    it("merges another store's facts unchanged and once, and orders its next after them", async () => {
      const [theirs, ours] = [await fresh(), await fresh()];
      const facts = await theirs.space.write((writer) => writer.append([entry("1", "a")], 9000));
      expect(await ours.space.write((writer) => writer.merge([...facts, ...facts]))).toEqual(facts);
      const [own] = await ours.space.write((writer) => writer.append([entry("0", "b")], 1));
      expect(own.origin).not.toBe(facts[0].origin);
      expect((await ours.space.facts(["entry:a"])).get("entry:a")).toEqual([...facts, own]);
    });

    it("returns long and unusual text whole, and keeps the envelope of an erased fact", async () => {
      const { space } = await fresh();
      const value = "界\u2028\0'\"😀".repeat(5000);
      const [fact] = await space.write((writer) => writer.append([entry("1", value)], 1));
      expect((await space.log(0, 10))[0].fact).toEqual(fact);
      await space.write((writer) => writer.erase(["1"]));
      expect((await space.log(0, 10))[0].fact).toEqual({ ...fact, payload: undefined });
    });

    it("rewrites a payload where it stands in the log, unless it was erased", async () => {
      const { space } = await fresh();
      await space.write((writer) => writer.append([entry("1", "a".repeat(9000)), entry("2", "b")], 9));
      await space.write((writer) => writer.erase(["2"]));
      const before = await space.log(0, 9);
      const payload = { value: "less" };
      await space.write((writer) =>
        writer.rewrite(before.map(({ fact }) => ({ ...fact, payload }) as never)),
      );
      expect(await space.log(0, 9)).toEqual([
        { ...before[0], fact: { ...before[0].fact, payload } },
        before[1],
      ]);
    });

    it("replaces a fact at the end of the log, and never brings an erased payload back", async () => {
      const { space } = await fresh();
      const own = await space.write((writer) => writer.append([entry("1", "a"), entry("2", "b")], 9));
      const cursor = (await space.log(0, 9))[1].position;
      const [erased, last] = own.map((fact) => ({ ...fact, origin: "theirs", clock: 1 }));
      await space.write(async (writer) => {
        await writer.erase(["1"]);
        await writer.replace([last, erased]);
      });
      expect(await space.log(0, 9)).toEqual(await space.log(cursor, 9));
      expect((await space.log(0, 9)).map(({ fact }) => fact)).toEqual([
        last,
        { ...erased, payload: undefined },
      ]);
    });

    it("pages the log from a position, by kind", async () => {
      const { space } = await fresh();
      await space.write((writer) =>
        writer.append(
          ["1", "2", "3"].map((id) => entry(id, id)),
          1,
        ),
      );
      const page = await space.log(0, 2);
      expect(ids((await space.log(page[1].position, 2)).map(({ fact }) => fact))).toEqual(["3"]);
      expect(await space.log(0, 10, ["run"])).toEqual([]);
    });
  });

  describe("transactions", () => {
    it("keeps nothing of a write that fails, and goes on working", async () => {
      const { space } = await fresh();
      const failing = space.write(async (writer) => {
        await writer.append([entry("1", "a")], 1);
        throw new Error("midway");
      });
      await expect(failing).rejects.toThrow("midway");
      await space.write((writer) => writer.append([entry("2", "b")], 1));
      expect((await space.log(0, 10)).map(({ fact }) => [fact.id, fact.seq])).toEqual([["2", 1]]);
    });

    it("hides a write from readers until it ends", async () => {
      const { space } = await fresh();
      await space.write(async (writer) => {
        await writer.append([entry("1", "a")], 1);
        expect([(await writer.log(0, 9)).length, (await space.log(0, 9)).length]).toEqual([1, 0]);
      });
    });

    it("runs writes given at once one after another", async () => {
      const { space } = await fresh();
      const increment = () =>
        space.write(async (writer) => {
          const count = (await writer.records<number>("test", ["n"])).get("n") ?? 0;
          await new Promise((resume) => setImmediate(resume));
          await writer.putRecords("test", new Map([["n", count + 1]]));
        });
      await Promise.all(Array.from({ length: 20 }, increment));
      expect((await space.records("test", ["n"])).get("n")).toBe(20);
    });

    it("commits writes together, of which each fails alone", async () => {
      const { store, space } = await fresh();
      const grouped = groupCommitNamespaces(store)("default");
      const writers = new Set();
      const ids = Array.from({ length: 100 }, (_, n) => String(n));
      const results = await Promise.allSettled(
        ids.map(async (id) => {
          await grouped.write(async (writer) => {
            writers.add(writer);
            await writer.append([entry(id, "a")], 1);
            if (id.endsWith("7")) throw new Error("midway");
          });
          return [...(await space.knownFacts([id]))];
        }),
      );
      const kept = ids.filter((id) => !id.endsWith("7"));
      expect(results.flatMap((result) => (result.status === "fulfilled" ? result.value : []))).toEqual(kept);
      expect((await space.log(0, 999)).map(({ fact }) => [fact.id, fact.seq])).toEqual(
        kept.map((id, index) => [id, index + 1]),
      );
      expect(writers.size).toBeLessThan(ids.length);
    });

    it("acknowledges none of a group whose commit fails", async () => {
      const { store, space } = await fresh();
      const write: typeof space.write = (work) =>
        space.write((writer) => work(writer).then(() => Promise.reject(new Error("disk"))));
      const grouped = groupCommitNamespaces({ ...store, namespace: () => ({ ...space, write }) })("default");
      const writes = ["1", "2"].map((id) => grouped.write((writer) => writer.append([entry(id, "a")], 1)));
      expect((await Promise.allSettled(writes)).map(({ status }) => status)).toEqual([
        "rejected",
        "rejected",
      ]);
      expect(await space.log(0, 9)).toEqual([]);
    });

    const part = (id: string, run = "r"): FactDraft => ({
      id,
      kind: "run",
      subject: `run:${run}`,
      payload: { from: 0, steps: [] },
    });

    it("numbers optimistic writes as it does others, and marks their runs", async () => {
      const { store, space } = await fresh();
      const grouped = groupCommitNamespaces(store)("default");
      const foreign = { ...part("far", "c"), origin: "other", seq: 7, clock: 50, at: 40 };
      await space.write((writer) => writer.append([entry("0", "a")], 1));
      await grouped.write((writer) => writer.merge([foreign]), { optimistic: true });
      // A name that PostgreSQL cannot index whole takes the locked way.
      const runs = ["a", "b", "long".repeat(300)];
      for (const [n, run] of runs.entries())
        await grouped.write(
          async (writer) => {
            await writer.append([part(`${n + 1}`, run)], 2);
            await writer.markStale("run", [run]);
          },
          { optimistic: true },
        );
      const [, merged, ...own] = (await space.log(0, 9)).map(({ fact }) => fact);
      expect(merged).toEqual(foreign);
      expect(own).toMatchObject(
        runs.map((run, n) => ({ ...part(`${n + 1}`, run), seq: n + 2, clock: 51 + n, at: 2 })),
      );
      expect(await space.stale("run", 9)).toEqual(["a", "b", "c", runs[2]]);
    });

    it("runs an optimistic write again when another has touched its run or taken its record", async () => {
      const { store, space } = await fresh();
      const open = groupCommitNamespaces(store);
      const addCounted = (id: string) =>
        open("default").write(
          async (writer) => {
            const { length } = (await writer.facts(["run:r"])).get("run:r") ?? [];
            await writer.append([{ ...part(id), kind: "run", payload: { from: length, steps: [] } }], 1);
            return length;
          },
          { optimistic: true },
        );
      expect((await Promise.all([..."abcd"].map(addCounted))).sort()).toEqual([0, 1, 2, 3]);
      const takeKey = (run: string) =>
        open("default", { cachesReads: true }).write(
          async (writer) => {
            if ((await writer.records("test", ["key"])).size > 0) return false;
            await writer.putRecords("test", new Map([["key", run]]));
            await writer.append([part(run, run)], 1);
            return true;
          },
          { optimistic: true },
        );
      expect((await Promise.all(["x", "y"].map(takeKey))).sort()).toEqual([false, true]);
      expect(await space.log(0, 9)).toHaveLength(5);
    });

    it("keeps the mark of a run that gains a fact while it is projected", async () => {
      const { space } = await fresh();
      const append = (id: string, run: string) =>
        space.appendToRuns([
          { subjects: [], after: 0, merged: [], drafts: [part(id, run)], now: 1, records: [] },
        ]);
      await Promise.all([append("1", "a"), append("2", "b")]);
      let during: Promise<unknown> | undefined;
      await space.writeProjections(["a", "b"], async () => {
        during = append("3", "b");
        // Only a store that servers share lets it through meanwhile.
        if (space.claim) await during;
      });
      await during;
      expect(await space.stale("run", 9)).toEqual(["b"]);
    });

    it("keeps namespaces apart", async () => {
      const { store, space } = await fresh();
      await store.namespace("other").write(async (writer) => {
        await writer.append([entry("1", "a")], 1);
        await writer.putRuns(
          new Map([run("r", 1, { notes: [{ topic: "t", data: 1 }], tallies: new Map([["n/", 1]]) })]),
        );
        await writer.putLessons(projections(lesson("l", { triggers: ["x"] })));
        await writer.putRecords("test", new Map([["k", 1]]));
      });
      const seen = [
        space.log(0, 9),
        space.runs(),
        space.observations("t"),
        space.lessons(),
        space.lessons({ triggers: ["x"] }),
      ];
      expect((await Promise.all(seen)).flat()).toEqual([]);
      expect([...(await space.tallies(["n/"])), ...(await space.records("test", ["k"]))]).toEqual([]);
      expect(await store.namespaces()).toEqual(["other"]);
    });
  });

  describe("projections", () => {
    it("lists runs newest first, filtered and paged", async () => {
      const { space } = await fresh();
      await space.write((writer) => writer.putRuns(new Map([run("a%1", 1), run("ab2", 3), run("c", 2)])));
      expect(ids(await space.runs())).toEqual(["ab2", "c", "a%1"]);
      expect(ids(await space.runs({ limit: 1, offset: 1 }))).toEqual(["c"]);
      expect(ids(await space.runs({ idPrefix: "a%" }))).toEqual(["a%1"]);
      expect(ids(await space.runs({ ids: ["c", "x"], project: "shop", result: "unknown" }))).toEqual(["c"]);
      expect(await space.runs({ project: "blog" })).toEqual([]);
    });

    it("takes back what a run added when it is replaced or removed", async () => {
      const { space } = await fresh();
      const adds = (topic: string, count: number) => ({
        notes: [{ topic, data: count }],
        tallies: new Map([["n/x", count]]),
      });
      await space.write((writer) =>
        writer.putRuns(new Map([run("a", 1, adds("old", 2)), run("b", 2, adds("old", 3))])),
      );
      const touched = await space.write((writer) => writer.putRuns(new Map([run("a", 9, adds("new", 1))])));
      expect(touched).toEqual({
        topics: new Set(["old", "new"]),
        tallies: new Map([["n/x", { before: 5, after: 4 }]]),
      });
      expect(await space.observations("old")).toEqual([
        { run: "b", taskId: "b", project: "shop", at: 2, data: 3 },
      ]);
      await space.write((writer) =>
        writer.putRuns(
          new Map([
            ["a", undefined],
            ["b", undefined],
          ]),
        ),
      );
      expect(await space.tallies({ prefix: "n/" })).toEqual(new Map());
    });

    it("samples a topic's oldest and newest observations, each once", async () => {
      const { space } = await fresh();
      const runs = [3, 1, 5, 2, 4].map((at) => run(`r${at}`, at, { notes: [{ topic: "t", data: at }] }));
      await space.write((writer) => writer.putRuns(new Map(runs)));
      const sample = async (edge?: number) => (await space.observations("t", edge)).map(({ data }) => data);
      expect([await sample(2), await sample(3), await sample()]).toEqual([
        [1, 2, 4, 5],
        [1, 2, 3, 4, 5],
        [1, 2, 3, 4, 5],
      ]);
    });

    it("says which of a topic's candidates changed, and who watches a tally", async () => {
      const { space } = await fresh();
      await space.write(async (writer) => {
        await writer.putTopic("t", [lesson("a"), lesson("b"), lesson("c")], ["f/1", "f/2"]);
        const changed = await writer.putTopic("t", [lesson("a"), lesson("b", { title: "new" })], ["f/2"]);
        expect(changed.sort()).toEqual(["b", "c"]);
        expect([await writer.watchers(["f/1"]), await writer.watchers(["f/2"])]).toEqual([[], ["t"]]);
      });
      expect([...(await space.candidates(["a", "c"])).keys()]).toEqual(["a"]);
    });

    it("finds lessons by project, status, key and trigger", async () => {
      const { space } = await fresh();
      const all = [
        lesson("a", { triggers: ["x"] }),
        lesson("b", { project: null, triggers: ["x", "y"] }),
        lesson("c", { project: "blog", status: "retired" }),
      ];
      await space.write((writer) => writer.putLessons(projections(...all)));
      expect(await space.lessons()).toEqual(all);
      expect(ids(await space.lessons({ projects: ["blog", null] }))).toEqual(["b", "c"]);
      expect(ids(await space.lessons({ triggers: ["x", "y"], statuses: ["active"] }))).toEqual(["a", "b"]);
      expect(ids(await space.lessons({ keyPrefix: "fix/c" }))).toEqual(["c"]);
      expect(await space.countLessons()).toContainEqual({
        project: null,
        kind: "fix",
        status: "active",
        count: 1,
      });
    });

    it("gives the top lessons of each part of a brief, and follows their changes", async () => {
      const { space } = await fresh();
      const briefed = (id: string, tasks: number, more = {}) =>
        lesson(id, { tags: ["brief"], support: { ...lesson(id).support, tasks }, ...more });
      const put = (...lessons) => space.write((writer) => writer.putLessons(projections(...lessons)));
      const best = async () =>
        ids(await space.lessons({ projects: [lesson("a").project, null], briefed: 2 }));
      await put(
        briefed("a", 2),
        briefed("b", 9),
        briefed("c", 10),
        briefed("d", 1, { pinned: true }),
        briefed("e", 1, { project: null }),
        briefed("f", 99, { project: "blog" }),
        briefed("g", 99, { tags: [] }),
      );
      expect(await best()).toEqual(["b", "c", "d", "e"]);
      await put(briefed("c", 10, { status: "retired" }));
      expect(await best()).toEqual(["a", "b", "d", "e"]);
    });

    it("reports each change to a lesson once, removals too", async () => {
      const { space } = await fresh();
      await space.write((writer) =>
        writer.putLessons(projections(lesson("a"), lesson("b", { triggers: ["x"] }), lesson("c"))),
      );
      const seen = await space.lessonRevision();
      const next = new Map([
        ...projections(lesson("a"), lesson("c", { title: "new" }), lesson("d")),
        ["b", undefined],
      ]);
      expect(await space.write((writer) => writer.putLessons(next))).toEqual({
        added: ["d"],
        updated: ["c"],
        removed: ["b"],
      });
      const changes = await space.lessonChanges(seen, 10);
      expect(changes.map(({ id, lesson }) => [id, lesson?.title])).toEqual([
        ["c", "new"],
        ["d", "d"],
        ["b", undefined],
      ]);
      expect(await space.lessons({ triggers: ["x"] })).toEqual([]);
    });

    it("remembers what is stale until it is marked fresh", async () => {
      const { space } = await fresh();
      await space.write(async (writer) => {
        await writer.append([entry("1", "a", "entry:notes/a:b")], 1);
        await writer.markStale("run", ["a", "b", "a"]);
        await writer.markFresh("run", ["a"]);
        await writer.markAllStale();
      });
      expect([await space.stale("run", 9), await space.stale("entry", 9)]).toEqual([["b"], ["notes/a:b"]]);
    });
  });

  describe("names", () => {
    const long = Array.from({ length: 900 }, (_, at) => digest(`${at}`)).join("界");

    it.each([
      ["NUL and other control characters", "a\0b\x01\x02\x01\x04c"],
      ["quotes and wildcards", `'"\\{,}%_?$1 NULL`],
      ["thousands of characters", long],
    ])("keeps one with %s, wherever a name goes", async (_, name) => {
      const { store } = await fresh();
      const space = store.namespace(name);
      const [id, projection] = run(name, 1.5, {
        notes: [{ topic: name, data: name }],
        tallies: new Map([[name, 1]]),
      });
      const taught = lesson(name, { project: name, triggers: [name] });
      const [fact] = await space.write(async (writer) => {
        await writer.putRuns(new Map([[id, projection], run(`${name}2`, 1)]));
        await writer.putLessons(projections(taught));
        await writer.putRecords(name, new Map([[name, name]]));
        const added = await writer.append([entry(name, name, `entry:${name}`)], 1.5);
        await writer.markAllStale();
        return added;
      });
      await store.purge();
      expect(await store.namespaces()).toEqual([name]);
      expect([...(await space.facts([`entry:${name}`])).values()]).toEqual([[fact]]);
      expect(await space.runs({ ids: [name], taskId: name })).toEqual([projection.summary]);
      expect(await space.observations(name)).toMatchObject([{ run: name, at: 1.5, data: name }]);
      expect(await space.tallies([name])).toEqual(new Map([[name, 1]]));
      expect(await space.lessons({ triggers: [name], projects: [name] })).toEqual([taught]);
      expect(await space.records(name, { prefix: name.slice(0, 200) })).toEqual(new Map([[name, name]]));
      expect(await space.stale("entry", 9)).toEqual([name]);
      await space.write((writer) => writer.markFresh("entry", [name]));
      expect(await space.stale("entry", 9)).toEqual([]);
    });

    it("orders them by code point, whatever the language", async () => {
      const { space } = await fresh();
      const keys = ["A", "B", "_", "a", "a\0", "a\x01", "a b", "a-c", "ab", "b", "é", "界", "😀"];
      await space.write((writer) =>
        writer.putRecords("test", new Map(keys.toReversed().map((key) => [key, 1]))),
      );
      expect([...(await space.records("test", { prefix: "" })).keys()]).toEqual(keys);
    });

    it("can mark fresh one that was cut inside a character", async () => {
      const { space } = await fresh();
      await space.write(async (writer) => {
        await writer.markStale("topic", ["a\ud83d", "a\ud83e"]);
        await writer.markFresh("topic", await writer.stale("topic", 9));
      });
      expect(await space.stale("topic", 9)).toEqual([]);
    });
  });

  it("keeps records by key, lists them by prefix, and clears a collection", async () => {
    const { space } = await fresh();
    await space.write(async (writer) => {
      await writer.putRecords(
        "test",
        new Map<string, unknown>([
          ["a/1", null],
          ["a/2", { n: 2 }],
          ["a/3", 3],
          ["b", 4],
        ]),
      );
      await writer.putRecords("test", new Map([["a/3", undefined]]));
    });
    expect([...(await space.records("test", { prefix: "a/" }))]).toEqual([
      ["a/1", null],
      ["a/2", { n: 2 }],
    ]);
    await space.write((writer) => writer.clearRecords("test"));
    expect((await space.records("test", { prefix: "" })).size).toBe(0);
  });
}
