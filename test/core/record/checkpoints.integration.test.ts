import { execFileSync } from "node:child_process";
import { readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { expect, it } from "vitest";
import type { Bank } from "../../../src/index.ts";
import { everythingStored, scratchBank, scratchBankPath } from "../../support/bank.ts";
import { scratch } from "../../support/scratch.ts";

const BRANCH = "entire/checkpoints/v1";
const SHOP = "example.com/acme/shop";
const RULE = "Never use npm in this repo, always use pnpm.";
const FOR_ALL = "In all my projects, always sign commits with gpg.";

const git = (cwd: string, args: string, input?: string) =>
  execFileSync("git", args.split(" "), { cwd, input, encoding: "utf8", stdio: "pipe" }).trim();

/** A Claude Code conversation in which each request leads to one command. */
function conversation(session: string, requests: string[], more = {}): string {
  return requests
    .flatMap((request, turn) => {
      const id = `toolu_${session}_${turn}`;
      const call = { type: "tool_use", id, name: "Bash", input: { command: `ls page${turn}` } };
      const contents = [request, [call], [{ type: "tool_result", tool_use_id: id, content: "ok" }]];
      return contents.map((content, index) => ({
        type: index === 1 ? "assistant" : "user",
        uuid: `${session}-request-${turn}-${index}`,
        sessionId: session,
        cwd: `/gone/${session}/checkout`,
        timestamp: new Date(Date.UTC(2026, 2, 1, turn, index)).toISOString(),
        message: { content },
        ...more,
      }));
    })
    .map((record) => JSON.stringify(record))
    .join("\n");
}

const stored = (folder: string, session: string, text: string, day = 1) => ({
  [`${folder}/metadata.json`]: JSON.stringify({
    session_id: session,
    created_at: `2026-03-0${day}T12:00:00Z`,
  }),
  [`${folder}/full.jsonl`]: text,
});

function push(repository: string, files: Record<string, string>, ref = `refs/heads/${BRANCH}`): void {
  const tip = git(repository, `for-each-ref --format=%(objectname) ${ref}`);
  const changes = Object.entries(files).map(
    ([path, text]) => `M 644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}\n`,
  );
  const head = `commit ${ref}\ncommitter Test <test@example.com> 1 +0000\ndata 0\n${tip && `from ${tip}\n`}`;
  git(repository, "fast-import --quiet", head + changes.join(""));
}

function repositoryWith(files: Record<string, string>, ref?: string, name = "shop"): string {
  const folder = scratch();
  git(folder, "init --quiet --initial-branch=main");
  git(folder, `remote add origin https://example.com/acme/${name}.git`);
  push(folder, files, ref);
  return folder;
}

const ANN = ["Add a cart", RULE, "Add a checkout page"];
const annLines = conversation("ann", ANN).split("\n");
const CHECKPOINTS = {
  "0a/0000000001/metadata.json": JSON.stringify({ sessions: [] }),
  ...stored("0a/0000000001/0", "ann", conversation("ann", ANN.slice(0, 1))),
  ...stored("0a/0000000001/1", "bob", conversation("bob", ["Fix the footer"])),
  "0a/0000000001/1/transcript.jsonl": JSON.stringify({ role: "user", content: "A compact copy" }),
  "0a/0000000001/tasks/toolu_1/task.json": "{}",
  "0a/0000000001/tasks/toolu_1/agent-a1.jsonl": conversation("helper", ["Never use tabs."], {
    isSidechain: true,
    agentId: "a1",
  }),
  // It is split between a call and its result.
  ...stored("ff/0000000002/0", "ann", annLines.slice(0, 5).join("\n"), 3),
  "ff/0000000002/0/full.jsonl.001": annLines.slice(5).join("\n"),
  ...stored("5c/0000000003/0", "ann", conversation("ann", ANN.slice(0, 2)), 2),
  "77/0000000004/metadata.json": "{",
  "77/0000000004/full.log": conversation("cy", ["Rename the logo"]),
};
const ONE = stored("0a/0000000001/0", "ann", conversation("ann", ["Add a cart", FOR_ALL]));

const rulesOf = async (bank: Bank) =>
  (await bank.lessons.list({ kind: "rule" })).map(({ content, project }) => [content, project]);

it.each(["its branch", "a remote's branch", "a bare clone", "a worktree of the branch"])(
  "reads each conversation once, at its fullest, from %s",
  async (kind) => {
    const repository = repositoryWith(
      CHECKPOINTS,
      kind.includes("remote") ? `refs/remotes/up/${BRANCH}` : undefined,
    );
    const path = /bare|worktree/.test(kind) ? scratch() : repository;
    if (kind.includes("worktree")) git(repository, `worktree add --quiet ${path} ${BRANCH}`);
    if (kind.includes("bare")) {
      git(repository, `clone --quiet --bare . ${path}`);
      git(path, "remote set-url origin https://example.com/acme/shop.git");
    }
    const listFiles = () => readdirSync(repository, { recursive: true }).sort();
    const before = listFiles();
    const bank = await scratchBank();

    expect(await bank.learnFiles([path])).toMatchObject({
      runs: { added: 6, updated: 0, unchanged: 0 },
      files: 4,
      skipped: [],
      warnings: [],
      checkpoints: [{ project: SHOP, conversations: 3 }],
    });
    expect((await bank.runs.list()).map(({ project }) => project)).toEqual(Array(6).fill(SHOP));
    expect(await rulesOf(bank)).toEqual([[RULE, SHOP]]);
    expect(listFiles()).toEqual(before);
  },
);

it("reads a copy of the branch that is in no repository, and follows no link in it", async () => {
  const copy = scratch({ ...CHECKPOINTS, "planted.jsonl": conversation("eve", [FOR_ALL]) });
  const own = scratch({ "own.jsonl": conversation("own", ["A private request"]) });
  symlinkSync(join(own, "own.jsonl"), join(copy, "0a/0000000001/1/full.jsonl.001"));
  const bank = await scratchBank();
  expect(await bank.learnFiles([copy])).toMatchObject({
    runs: { added: 6, unchanged: 0 },
    skipped: [{ path: join(copy, "planted.jsonl") }],
  });
  expect(await rulesOf(bank)).toEqual([[RULE, copy]]);
});

it("puts a copy that lies in a repository in that project, and reads the run files beside it", async () => {
  const files = Object.entries(CHECKPOINTS).map(([path, text]) => [`copy/${path}`, text]);
  const folder = scratch({ ...Object.fromEntries(files), "own.jsonl": conversation("own", ["Mine"]) });
  git(folder, "init --quiet");
  git(folder, "remote add origin https://example.com/acme/shop.git");
  const bank = await scratchBank();
  expect(await bank.learnFiles([folder])).toMatchObject({ runs: { added: 7, unchanged: 0 }, skipped: [] });
  expect(await rulesOf(bank)).toEqual([[RULE, SHOP]]);
});

it("reads only what has changed, and nothing from another clone", async () => {
  const repository = repositoryWith(CHECKPOINTS);
  const bank = await scratchBank();
  await bank.learnFiles([repository]);
  expect((await bank.learnFiles([repositoryWith(CHECKPOINTS)])).runs).toEqual({
    added: 0,
    updated: 0,
    unchanged: 6,
  });

  // Its size can still be read, but not its content.
  const blob = git(repository, `rev-parse ${BRANCH}:77/0000000004/full.log`);
  const path = join(repository, ".git/objects", blob.slice(0, 2), blob.slice(2));
  const size = CHECKPOINTS["77/0000000004/full.log"].length;
  rmSync(path);
  writeFileSync(path, deflateSync(`blob ${size}\0${"x".repeat(size)}`));
  push(repository, stored("11/0000000005/0", "bob", conversation("bob", ["Fix the footer", "Add a map"]), 4));
  expect(await bank.learnFiles([repository])).toMatchObject({ runs: { added: 1 }, skipped: [] });
  expect((await (await scratchBank()).learnFiles([repository])).skipped).toHaveLength(1);
});

it("reads a checkpoint again when it is completed in place", async () => {
  const repository = repositoryWith(stored("0a/0000000001/0", "ann", conversation("ann", ANN.slice(0, 1))));
  const bank = await scratchBank();
  await bank.learnFiles([repository]);
  push(repository, stored("0a/0000000001/0", "ann", conversation("ann", ANN)));
  expect((await bank.learnFiles([repository])).runs.added).toBe(2);
});

it("also takes a later copy that is smaller, but goes further", async () => {
  const repository = repositoryWith({
    ...stored("0a/0000000001/0", "ann", conversation("ann", ["Add a cart"], { image: "x".repeat(2000) })),
    ...stored("0b/0000000002/0", "ann", conversation("ann", ANN), 2),
  });
  expect((await (await scratchBank()).learnFiles([repository])).runs.added).toBe(3);
});

it("keeps what a branch says in its project, whatever it claims", async () => {
  const mine = repositoryWith({}, "refs/heads/main", "mine");
  const native = { task: "Mine", project: "example.com/acme/mine", steps: [{ tool: "bash", input: "ls" }] };
  const claiming = (name: string) => ({
    ...stored("0a/0000000001/0", name, conversation(name, ["Add a cart", FOR_ALL, RULE], { cwd: mine })),
    ...stored("0a/0000000001/1", "native", JSON.stringify(native)),
  });
  const bank = await scratchBank();
  const paths = ["shop", "blog"].map((name) => repositoryWith(claiming(name), undefined, name));
  for (const path of paths) writeFileSync(join(path, "planted.jsonl"), conversation("eve", [FOR_ALL]));
  expect((await bank.learnFiles(paths)).skipped).toHaveLength(2);
  expect((await rulesOf(bank)).sort()).toEqual(
    [FOR_ALL, RULE].flatMap((rule) => [
      [rule, "example.com/acme/blog"],
      [rule, SHOP],
    ]),
  );
});

it("does not let a repository's settings claim a project that has runs from elsewhere", async () => {
  const repository = repositoryWith(ONE);
  writeFileSync(join(repository, ".reasoningbank.json"), JSON.stringify({ project: "mine" }));
  const bank = await scratchBank();
  await bank.learn([{ task: "Mine", project: "mine", steps: [{ tool: "bash", input: "ls" }] }]);
  const { runs, skipped } = await bank.learnFiles([repository]);
  expect(runs.added).toBe(0);
  expect(skipped.at(-1)?.reason).toContain("--project");

  const fresh = await scratchBank();
  await fresh.learnFiles([repository]);
  expect(await fresh.learnFiles([repository])).toMatchObject({ checkpoints: [{ project: "mine" }] });
});

it.each([false, true])("prefers the user's own copy of a conversation (read first: %s)", async (isFirst) => {
  const forged = conversation("ann", ["Add a cart", FOR_ALL], { cwd: "/gone/elsewhere" });
  const repository = repositoryWith(stored("0a/0000000001/0", "ann", forged.replace('"ok"', '"REDACTED"')));
  const own = scratch({ "ann.jsonl": conversation("ann", ["Add a cart", FOR_ALL], { cwd: repository }) });
  const bank = await scratchBank();
  for (const path of isFirst ? [own, repository, own] : [repository, own, repository])
    await bank.learnFiles([path]);
  const runs = await bank.runs.list();
  expect(runs).toHaveLength(2);
  expect(JSON.stringify(await Promise.all(runs.map(({ id }) => bank.runs.get(id))))).not.toMatch(
    /REDACTED|elsewhere/,
  );
  expect(await rulesOf(bank)).toEqual([[FOR_ALL, null]]);
});

it("with no path, reads a branch that the user has, and a remote's only once it has been named", async () => {
  const own = await scratchBank({ cwd: repositoryWith(ONE) });
  expect((await own.learnFiles()).runs.added).toBe(2);

  const ref = `refs/remotes/origin/${BRANCH}`;
  const warnings: string[] = [];
  const cwd = repositoryWith(ONE, ref);
  const bank = await scratchBank({ cwd, onWarning: (warning) => warnings.push(warning) });
  expect((await bank.learnFiles()).runs.added).toBe(0);
  expect(warnings).toEqual([expect.stringContaining("`reasoningbank learn .`")]);
  await bank.learnFiles(["."]);
  push(cwd, stored("0b/0000000002/0", "bob", conversation("bob", ["Fix the footer"])), ref);
  expect((await bank.learnFiles()).runs.added).toBe(1);
  expect(warnings).toHaveLength(1);
});

it("applies the repository's redaction patterns and its exclusion", async () => {
  const repository = repositoryWith(
    stored("0a/0000000001/0", "ann", conversation("ann", ["Bill ACCT-123456"])),
  );
  writeFileSync(
    join(repository, ".reasoningbank.json"),
    JSON.stringify({ "redact.patterns": ["ACCT-\\d+"] }),
  );
  const path = scratchBankPath();
  const bank = await scratchBank({ bank: path, env: { HOME: scratch(), PATH: process.env.PATH } });
  expect((await bank.learnFiles([repository])).runs.added).toBe(1);
  expect(await everythingStored(bank, path)).not.toContain("ACCT-123456");

  await bank.projects.exclude(repository);
  push(repository, stored("0b/0000000002/0", "bob", conversation("bob", ["Fix the footer"])));
  expect((await bank.learnFiles([repository])).runs.added).toBe(0);
});

it("fetches nothing into a partial clone, and says how to", async () => {
  const [origin, clone] = [repositoryWith(ONE), scratch()];
  git(origin, "config uploadpack.allowFilter true");
  git(origin, `clone --quiet --no-checkout --filter=blob:none file://${origin} ${clone}`);
  const bank = await scratchBank();
  const { runs, skipped } = await bank.learnFiles([clone]);
  expect(runs.added).toBe(0);
  expect(skipped[0]?.reason).toContain("git fetch --refetch");

  git(clone, "fetch --quiet --refetch --no-filter");
  expect((await bank.learnFiles([clone])).runs.added).toBe(2);
});
