import { cpSync, rmSync, symlinkSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { BIN, node } from "../../support/cli.ts";
import { scratch } from "../../support/scratch.ts";

it("fails a large job when the thread's file is missing, and reads a small one", async ({ skip }) => {
  skip(availableParallelism() < 2, "this machine has one core");
  const run = JSON.stringify({ task: "Seed the data", steps: [{ tool: "bash", input: "make seed" }] });
  const folder = scratch({ "small.jsonl": run, "large.jsonl": run.padEnd(5 * 2 ** 20) });
  const root = dirname(dirname(BIN));
  for (const name of ["dist", "package.json"])
    cpSync(join(root, name), join(folder, name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"), "junction");
  const learn = (file: string) =>
    node([join(folder, "dist", "bin.cjs"), "learn", file, "--bank", ":memory:"], { cwd: folder });
  expect((await learn("large.jsonl")).status).toBe(0);

  rmSync(join(folder, "dist", "reading-thread.js"));
  expect(await learn("large.jsonl")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("reading-thread.js"),
  });
  expect((await learn("small.jsonl")).status).toBe(0);
});
