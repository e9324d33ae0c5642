import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, it, onTestFinished } from "vitest";
import { unit } from "../../src/model/vector.ts";
import type { Namespace } from "../../src/store/port.ts";
import { openSqlite } from "../../src/store/sqlite/index.ts";
import { native } from "../../src/store/sqlite/vectors/native.ts";
import { scratch } from "../support/scratch.ts";
import { exactly, point, putPoints, SPACE } from "./vector-points.ts";

const LARGE = 4500;
const WRITER = ["--import", "tsx", fileURLToPath(new URL("vector-writer.ts", import.meta.url))];

async function open(path = join(scratch(), "bank.db")) {
  const store = await openSqlite(path);
  onTestFinished(() => store.close());
  const graphs = () => readdirSync(`${path}-vectors`).map((name) => join(`${path}-vectors`, name));
  return { path, store, graphs, space: store.namespace("default") };
}

async function large() {
  const bank = await open();
  await putPoints(bank.space, 0, LARGE);
  await bank.space.indexVectors(SPACE);
  return bank;
}

async function ids(space: Namespace, vector: Float32Array, limit = 1, projects?: (string | null)[]) {
  return (await space.nearest(SPACE, vector, { limit, projects })).map(({ id }) => id);
}

const item = (...vectors: number[][]) => ({
  project: null,
  vectors: vectors.map((values) => ({ source: "", vector: unit(values) })),
});
const remove = (space: Namespace, gone: string[]) =>
  space.write((writer) => writer.putVectors(SPACE, new Map(gone.map((id) => [id, undefined]))));

describe("a small space", () => {
  it.each([50, 2000])("is searched exactly at %i items", async (count) => {
    const { space } = await open();
    await putPoints(space, 0, count);
    for (const query of [point(-1), point(-2)]) {
      expect(await ids(space, query, 10)).toEqual(exactly(query, 0, count, 10));
    }
  });

  it("finds an item once, by the nearest of its vectors, however many it has", async () => {
    const { space } = await open();
    const many = item(...Array.from({ length: 40 }, (_, at) => [1, at / 100]));
    const items = new Map([
      ["many", many],
      ["far", item([0, 1])],
    ]);
    await space.write((writer) => writer.putVectors(SPACE, items));
    expect(await space.nearest(SPACE, unit([1, 0]), { limit: 2 })).toEqual([
      { id: "many", similarity: 1 },
      { id: "far", similarity: 0 },
    ]);
    expect((await space.vectors(SPACE, ["many", "absent"])).get("many")).toEqual(many);
  });

  it("keeps spaces, namespaces and projects apart", async () => {
    const { store, space } = await open();
    await putPoints(space, 0, 1, "shop");
    await putPoints(space, 1, 2, null);
    await putPoints(space, 2, 3, "ledger");
    await putPoints(store.namespace("other"), 3, 4, "shop");
    await space.write((writer) => writer.putVectors("prices", new Map([["0", item([1, 2, 3])]])));
    expect((await ids(space, point(2), 9, ["shop", null])).sort()).toEqual(["0", "1"]);
    expect((await ids(space, point(3), 9)).sort()).toEqual(["0", "1", "2"]);
    expect(await ids(space, point(0), 9, [])).toEqual([]);
  });

  it("follows an item that moves to another project", async () => {
    const { space } = await open();
    await putPoints(space, 0, 2, "shop");
    expect(await ids(space, point(0), 1, ["shop"])).toEqual(["0"]);
    await putPoints(space, 0, 1, "ledger");
    expect(await ids(space, point(0), 2, ["shop"])).toEqual(["1"]);
    expect(await ids(space, point(0), 2, ["ledger"])).toEqual(["0"]);
  });

  it("refuses a vector of another length", async () => {
    const { space } = await open();
    await putPoints(space, 0, 1);
    const put = space.write((writer) => writer.putVectors(SPACE, new Map([["short", item([1, 0])]])));
    await expect(put).rejects.toThrow(/vectors of 128 numbers.*one of 2/);
    await expect(ids(space, unit([1, 0]))).rejects.toThrow(/vectors of 128 numbers/);
  });

  it("in memory, forgets a write that was rolled back while it was being searched", async () => {
    const { space } = await open(":memory:");
    const failing = space.write(async (writer) => {
      await writer.putVectors(SPACE, new Map([["lost", item([...point(-1)])]]));
      await ids(space, point(0));
      throw new Error("stop");
    });
    await expect(failing).rejects.toThrow("stop");
    await putPoints(space, 0, 100);
    expect(await ids(space, point(0))).toEqual(["0"]);
  });
});

describe.skipIf(!native())("a large space", () => {
  it("is indexed, and finds nearly all that an exact search does", async () => {
    const { space } = await large();
    expect(await space.vectorSpaces()).toEqual([{ name: SPACE, vectors: LARGE, indexed: LARGE }]);
    let agreed = 0;
    for (let query = -1; query >= -20; query--) {
      const exact = exactly(point(query), 0, LARGE, 10);
      agreed += (await ids(space, point(query), 10)).filter((id) => exact.includes(id)).length;
    }
    expect(agreed / 200).toBeGreaterThanOrEqual(0.95);
  });

  it("searches a project with a tiny share exactly", async () => {
    const { space } = await large();
    await putPoints(space, LARGE, LARGE + 20, "tiny");
    expect(await ids(space, point(7), 10, ["tiny"])).toEqual(exactly(point(7), LARGE, LARGE + 20, 10));
  });

  it("sees what was added and removed since it was indexed", async () => {
    const { space } = await large();
    const gone = await ids(space, point(7), 200);
    await remove(space, gone);
    await putPoints(space, LARGE, LARGE + 1);
    const found = await ids(space, point(7), 10);
    expect(found.filter((id) => !gone.includes(id))).toHaveLength(10);
    expect(await ids(space, point(LARGE))).toEqual([`${LARGE}`]);
  });

  it("stays right while another process replaces the index that it has mapped", async () => {
    const { space, path, graphs } = await large();
    expect(await ids(space, point(7))).toEqual(["7"]);
    const before = graphs();
    let running = true;
    const writer = promisify(execFile)(process.execPath, [...WRITER, path, `${LARGE}`, `${2 * LARGE}`]);
    const finished = writer.finally(() => {
      running = false;
    });
    while (running) {
      expect(await ids(space, point(7))).toEqual(["7"]);
      await new Promise((resume) => setTimeout(resume, 20));
    }
    await finished;
    expect(await ids(space, point(2 * LARGE - 1))).toEqual([`${2 * LARGE - 1}`]);
    expect(graphs()).toHaveLength(1);
    expect(graphs()).not.toEqual(before);
  });

  it("is right after a process is killed while indexing", async () => {
    const { space, path } = await large();
    const writer = spawn(process.execPath, [...WRITER, path, `${LARGE}`, `${2 * LARGE}`]);
    await once(writer.stdout, "data");
    writer.kill("SIGKILL");
    await once(writer, "exit");
    expect(await ids(space, point(2 * LARGE - 1))).toEqual([`${2 * LARGE - 1}`]);
    await space.indexVectors(SPACE);
    expect((await space.vectorSpaces())[0]?.indexed).toBe(2 * LARGE);
  });

  it.each([
    ["deleted", (file: string) => rmSync(file)],
    ["cut short", (file: string) => truncateSync(file, 5000)],
    ["zeroed", (file: string) => writeFileSync(file, Buffer.alloc(statSync(file).size))],
  ])("answers from its rows when the index was %s, and builds it again", async (_, damage) => {
    const { path, graphs } = await large();
    const [file = ""] = graphs();
    damage(file);
    const { space } = await open(path);
    expect(await ids(space, point(-1), 10)).toEqual(exactly(point(-1), 0, LARGE, 10));
    await space.indexVectors(SPACE);
    expect(graphs()).toHaveLength(1);
    expect(graphs()).not.toContain(file);
  });

  it("keeps what it had indexed when it is stopped", async () => {
    const { space } = await open();
    await putPoints(space, 0, LARGE);
    const stop = new AbortController();
    await space.indexVectors(SPACE, { signal: stop.signal, onProgress: () => stop.abort() });
    const [{ indexed = 0 } = {}] = await space.vectorSpaces();
    expect(indexed).toBeGreaterThan(0);
    expect(indexed).toBeLessThan(LARGE);
    expect([await ids(space, point(0)), await ids(space, point(LARGE - 1))]).toEqual([
      ["0"],
      [`${LARGE - 1}`],
    ]);
  });

  it("keeps no trace of a purged vector, even in an index that was being built", async () => {
    const { space, store, path, graphs } = await large();
    const bytes = Buffer.from(point(7).buffer).subarray(0, 64);
    expect(readFileSync(path).includes(bytes) || readFileSync(`${path}-wal`).includes(bytes)).toBe(true);
    await putPoints(space, LARGE, 2 * LARGE);
    let purging: Promise<void> | undefined;
    await space.indexVectors(SPACE, {
      onProgress() {
        purging ??= remove(space, ["7"]).then(() => space.purgeVectorIndexes());
      },
    });
    await purging;
    await store.purge();
    expect(graphs()).toEqual([]);
    expect(readFileSync(path).includes(bytes)).toBe(false);
    expect(await ids(space, point(8))).toEqual(["8"]);
  });
});
