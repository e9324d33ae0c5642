import { appendFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { Bank, BankOptions, LearnFilesOptions } from "../../../src/index.ts";
import { claudeCodeFormat } from "../../../src/transcripts/claude-code.ts";
import { everythingStored, fixedRun, scratchBank, scratchBankPath } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";
import { openCodeMessage, START, writeOpenCodeDatabase } from "../../transcripts/agent-records.ts";
import { bash, user } from "../../transcripts/claude-records.ts";

const toLines = (records: unknown[]) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

/** Learns as if the files had been written a minute ago, since one that was just written gets no receipt. */
async function learn(bank: Bank, paths: string[], options?: LearnFilesOptions) {
  const clock = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 60_000);
  try {
    return await bank.learnFiles(paths, options);
  } finally {
    clock.mockRestore();
  }
}

/** A bank that has learned a folder with one conversation in a repository. */
async function setUp(options: BankOptions = {}, visited?: string) {
  const cwd = scratch({
    ".git/HEAD": "",
    ".git/config": '[remote "origin"]\n\turl = https://example.com/acme/shop.git\n',
  });
  const records = [
    user("Close CASE-1234 today", { cwd }),
    ...bash("npm test", "1 passed", false, { cwd }),
    ...bash("ls", "a.txt", false, { cwd: visited ?? cwd }),
  ];
  const folder = scratch({ "s1.jsonl": `${toLines(records)}{"type":\n`, "notes.json": "[1]" });
  const home = scratch();
  const path = scratchBankPath();
  const env = { HOME: home, USERPROFILE: home };
  const bank = await scratchBank({ bank: path, env, ...options });
  if (visited) await bank.projects.exclude(visited);
  const first = await learn(bank, [folder]);
  const opened = vi.spyOn(claudeCodeFormat, "open");
  onTestFinished(() => opened.mockRestore());
  const reopen = (more: BankOptions) => scratchBank({ bank: path, env, ...more });
  return { bank, path, cwd, folder, file: join(folder, "s1.jsonl"), first, opened, reopen };
}

const onlyRun = async (bank: Bank) => (await bank.runs.get((await bank.runs.list())[0].id)).run;

describe("a file that was learned before", () => {
  it("is not read again, and is reported as if it were", async () => {
    const { bank, folder, first, opened } = await setUp();
    expect([first.warnings.length, first.skipped.length]).toEqual([1, 1]);
    expect(await learn(bank, [folder])).toEqual({
      ...first,
      runs: { added: 0, updated: 0, unchanged: 1 },
      lessons: { added: 0, updated: 0 },
    });
    expect(opened).not.toHaveBeenCalled();
  });

  it("is read when it has grown", async () => {
    const { bank, cwd, folder, file } = await setUp();
    appendFileSync(file, toLines(bash("npm run lint", "ok", false, { cwd })));
    expect((await learn(bank, [folder])).runs).toEqual({ added: 0, updated: 1, unchanged: 0 });
  });

  it("is read when it has changed and kept its size", async () => {
    const { bank, folder, file } = await setUp();
    writeFileSync(file, readFileSync(file, "utf8").replace("1 passed", "2 passed"));
    utimesSync(file, 1000, 1000);
    await learn(bank, [folder]);
    expect((await onlyRun(bank)).steps[0].output).toBe("2 passed");
  });

  it("is read when it may still have been changing", async () => {
    const { bank, folder, file, opened } = await setUp();
    const later = Date.now() / 1000 + 3600;
    utimesSync(file, later, later);
    for (let times = 0; times < 2; times++) await learn(bank, [folder]);
    expect(opened).toHaveBeenCalledTimes(2);
  });

  it("leaves nothing of a forgotten run, which stays out", async () => {
    const { bank, folder, path, first } = await setUp();
    const { id } = await onlyRun(bank);
    await bank.runs.forget(id);
    for (let times = 0; times < 2; times++)
      expect(await learn(bank, [folder])).toMatchObject({ leftOut: 1, warnings: first.warnings });
    expect(await everythingStored(bank, path)).not.toContain('"places":[{');
  });

  it("is left out once its project is excluded", async () => {
    const { bank, cwd, folder } = await setUp();
    await bank.projects.exclude(cwd);
    expect((await learn(bank, [folder])).leftOut).toBe(1);
  });

  it("does not name an excluded folder that it visited, and is read whole once that is included", async () => {
    const visited = scratch();
    const { bank, folder, path } = await setUp({}, visited);
    expect(await everythingStored(bank, path)).not.toContain(visited);
    await bank.projects.include(visited);
    await learn(bank, [folder]);
    expect((await onlyRun(bank)).steps).toHaveLength(2);
  });

  it.each(["repository", "user"])("is redacted again with a new pattern of its %s", async (whose) => {
    const { cwd, folder, reopen } = await setUp();
    const patterns = ["CASE-\\d+"];
    if (whose === "repository")
      writeFileSync(join(cwd, ".reasoningbank.json"), JSON.stringify({ redact: { patterns } }));
    const bank = await reopen(whose === "user" ? { settings: { "redact.patterns": patterns } } : {});
    await learn(bank, [folder]);
    expect((await onlyRun(bank)).task).toBe("Close [redacted] today");
  });

  it("moves to a project that is named, also after a copy has moved it away", async () => {
    const { bank, folder, file, reopen } = await setUp();
    const copy = scratch({ "s1.jsonl": readFileSync(file) });
    const moves = { one: folder, two: copy };
    for (const project of ["one", "two", "one"] as const) {
      await learn(await reopen({ project }), [moves[project]]);
      expect((await onlyRun(bank)).project).toBe(project);
    }
  });

  it("is shown to a judge that was added since", async () => {
    const { folder, reopen } = await setUp();
    const bank = await reopen({ judges: [() => ({ result: "failure", score: 0, reasons: [] })] });
    await learn(bank, [folder]);
    expect((await bank.runs.list())[0].verdict.judge).toBe("domain");
  });

  it("stores no secret from its folder's name", async () => {
    const secret = `ghp_${"a1B2".repeat(9)}`;
    const folder = scratch({ "runs.jsonl": toLines([fixedRun(1, { context: { cwd: `/gone/${secret}` } })]) });
    const path = scratchBankPath();
    const bank = await scratchBank({ bank: path });
    await learn(bank, [folder]);
    expect(await everythingStored(bank, path)).not.toContain(secret);
  });

  it("takes the results of an outcomes file that is new or has changed", async () => {
    const folder = scratch({ "runs.jsonl": toLines([fixedRun(1, { taskId: "task-1" })]) });
    const outcomes = join(scratch(), "outcomes.csv");
    const onWarning = vi.fn();
    const bank = await scratchBank({ onWarning });
    await learn(bank, [folder]);
    for (const success of [false, false, true]) {
      writeFileSync(outcomes, `id,success\ntask-1,${success}\n`);
      await learn(bank, [folder], { outcomes });
      expect((await bank.runs.list())[0].verdict).toMatchObject({ judge: "stated", score: Number(success) });
    }
    expect(onWarning).not.toHaveBeenCalled();
  });

  it("is read when a trial's result or its next part has appeared beside it", async () => {
    const part = (command: string) =>
      JSON.stringify({
        schema_version: "ATIF-v1.5",
        session_id: "trial-1",
        continued_trajectory_ref: "next",
        steps: [
          { source: "user", message: "Build it" },
          {
            source: "agent",
            tool_calls: [{ tool_call_id: command, function_name: "bash", arguments: { command } }],
          },
        ],
      });
    const folder = scratch({ "agent/trajectory.json": part("make") });
    const file = join(folder, "agent/trajectory.json");
    const bank = await scratchBank();
    await learn(bank, [file]);
    writeFileSync(join(folder, "result.json"), '{"verifier_result": {"rewards": {"reward": 0}}}');
    await learn(bank, [file]);
    writeFileSync(join(folder, "agent/trajectory.cont-1.json"), part("ls"));
    expect((await bank.runs.list())[0]).toMatchObject({ steps: 1, verdict: { judge: "stated" } });
    await learn(bank, [file]);
    expect((await bank.runs.list())[0].steps).toBe(2);
  });

  it("is read when only the log of its database has grown", async () => {
    const path = join(scratch(), "opencode.db");
    const messages = [openCodeMessage("msg_1", "user", START, [{ type: "text", text: "Rename the flag" }])];
    const info = { id: "ses_one", directory: "/src/shop", time: { created: START } };
    const db = writeOpenCodeDatabase(path, { info, messages });
    onTestFinished(() => db.close());
    const bank = await scratchBank();
    await learn(bank, [path]);
    db.exec("UPDATE part SET data = replace(data, 'the flag', 'the flag today')");
    expect((await learn(bank, [path])).runs.unchanged).toBe(0);
    expect((await bank.runs.list()).map(({ task }) => task)).toContain("Rename the flag today");
  });

  it("still leads to the memory folder beside it", async () => {
    const records = [user("Archive the invoices"), ...bash("npm test", "1 passed")];
    const home = scratch({
      ".claude/projects/-src-shop/s1.jsonl": toLines(records),
      ".claude/projects/-src-shop/memory/a.md": "- Use tabs.",
    });
    const bank = await scratchBank({ env: { HOME: home, USERPROFILE: home } });
    await learn(bank, []);
    const memory = join(home, ".claude/projects/-src-shop/memory");
    rmSync(join(memory, "a.md"));
    writeFileSync(join(memory, "b.md"), "- Use spaces.");
    await learn(bank, []);
    expect((await bank.runs.list()).map(({ steps }) => steps).sort()).toEqual([0, 1, 1]);
  });
});
