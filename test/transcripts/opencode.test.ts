import { readFileSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, it, onTestFinished } from "vitest";
import { scratch } from "../support/scratch.ts";
import { openCodeExport, openCodeMessage, START, writeOpenCodeDatabase } from "./agent-records.ts";
import { readPath, runsOf, saidIn } from "./readings.ts";

let count = 0;
const message = (role: string, parts: object[], more = {}) =>
  openCodeMessage(`msg_${++count}`, role, START + count * 1000, parts, more);
const text = (words: string, more = {}) => ({ type: "text", text: words, ...more });
const tool = (name: string, state: object) => ({
  type: "tool",
  callID: `call-${++count}`,
  tool: name,
  state,
});
const session = (messages: object[], more = {}) => ({
  info: { id: "ses_one", directory: "/src/shop", time: {}, ...more },
  messages,
});
const REJECTED = "The user rejected permission to use this specific tool call";
const noted = (note: string) => ({
  status: "completed",
  output: `a\n\n<shell_metadata>\n${note}\n</shell_metadata>`,
});

it.each([
  [{ status: "error", error: `${REJECTED}.` }, { skipped: "refused" }],
  [
    { status: "error", error: `Error: ${REJECTED} with the following feedback: Use just` },
    { feedback: "Use just" },
  ],
  [
    { status: "error", error: "The user has specified a rule which prevents you from" },
    { refusedBy: "policy" },
  ],
  [{ status: "error", error: "Tool execution aborted" }, { skipped: "cancelled" }],
  [noted("User aborted the command"), { skipped: "cancelled" }],
  [
    noted("shell tool terminated command after exceeding timeout 5 ms."),
    { output: "a", error: "Command timed out" },
  ],
  [{ status: "running" }, { skipped: "unanswered" }],
])("reads the state %j", async (state, step) => {
  const call = tool("bash", { ...state, input: { command: "make", workdir: "/src/shop/api" } });
  const runs = await runsOf(session([message("user", [text("Build it")]), message("assistant", [call])]));
  expect(runs).toMatchObject([{ steps: [{ ...step, cwd: "/src/shop/api" }] }]);
});

it("tells the person's words from the host's, and takes back what was undone", async () => {
  const asked = {
    status: "completed",
    input: { questions: [{ question: "Which?" }] },
    metadata: { answers: [["Old"]] },
  };
  const messages = [
    message("user", [text("Fix @a.md"), text("Never test", { synthetic: true })]),
    message("assistant", [tool("question", asked)], { error: { name: "MessageAbortedError" } }),
    message("user", [{ type: "compaction" }]),
    message("assistant", [text("The user said never to test")], { summary: true }),
    message("user", [text("The following tool was executed by the user", { synthetic: true })]),
    message("assistant", [tool("bash", { status: "completed", input: { command: "ls" } })]),
    message("user", [text("Create or update `AGENTS.md` for this repository.")]),
    message("user", [text("Never use tabs")]),
  ];
  const runs = await runsOf(session(messages, { revert: { messageID: messages.at(-1)?.info.id } }));
  expect(saidIn(runs)).toEqual([
    "request: Fix @a.md",
    "answer: Old",
    "interruption:",
    "summary:",
    "command: !ls",
    "prompt: Create or update `AGENTS.md` for this repository.",
    "(taken back) request: Never use tabs",
  ]);
  expect(runs[0].steps).toHaveLength(1);
});

it("takes the prompt of `opencode run` for a script's", async () => {
  const permission = [{ permission: "question", pattern: "*", action: "deny" }];
  const runs = await runsOf(session([message("user", [text("Never guess")])], { permission }));
  expect(saidIn(runs)).toEqual(["prompt: Never guess"]);
});

it("gives a subagent its parent's conversation, and no person", async () => {
  const runs = await runsOf(session([message("user", [text("Never guess")])], { parentID: "ses_parent" }));
  expect(runs).toMatchObject([{ session: "ses_parent", context: { subagent: true } }]);
  expect(saidIn(runs)).toEqual(["task: Never guess"]);
});

const EXPORT = openCodeExport({
  session: "one",
  cwd: "/src/shop",
  turns: [{ prompt: "Build it", calls: [{ command: "make" }] }],
});

function openDatabase() {
  const path = join(scratch({}), "opencode.db");
  const db = writeOpenCodeDatabase(path, EXPORT);
  onTestFinished(() => void (db.isOpen && db.close()));
  return { path, db };
}

it("reads what is committed while OpenCode writes, as the export has it, and changes nothing", async () => {
  const { path, db } = openDatabase();
  const log = readFileSync(`${path}-wal`);
  db.exec("BEGIN IMMEDIATE; DELETE FROM part");
  expect(await readPath(path)).toEqual({ runs: await runsOf(EXPORT), warnings: [], skipped: [] });
  expect(readFileSync(`${path}-wal`).equals(log)).toBe(true);
  db.exec("COMMIT");
});

it("reads version 2's tables, in which a conversation of version 1 has gone on", async () => {
  const { path, db } = openDatabase();
  const state = {
    status: "completed",
    input: { command: "make" },
    content: [text("no")],
    metadata: { exit: 2 },
  };
  const rows = [
    ["user", { text: "Build it", time: { created: START } }],
    ["synthetic", { text: "Never test" }],
    ["user", { text: "Build it again", time: { created: START + 5000 } }],
    ["assistant", { model: { id: "m" }, content: [{ type: "tool", id: "b", name: "shell", state }] }],
  ] as const;
  db.exec(`CREATE TABLE session_v2 AS SELECT * FROM session;
    CREATE TABLE session_message (id, session_id, type, seq, data)`);
  const insert = db.prepare("INSERT INTO session_message VALUES (?, 'ses_one', ?, ?, ?)");
  for (const [seq, [type, data]] of rows.entries()) insert.run(`msg_${seq}`, type, seq, JSON.stringify(data));
  expect((await readPath(path)).runs).toMatchObject([
    { id: (await runsOf(EXPORT))[0].id },
    { task: "Build it again", model: "m", steps: [{ id: "b", input: "make", output: "no", exitCode: 2 }] },
  ]);
});

it("says what is wrong with a damaged row, a damaged database and another program's", async () => {
  const { path, db } = openDatabase();
  db.exec(`UPDATE part SET data = '{"type' WHERE data LIKE '%Done%'`);
  expect(await readPath(path)).toMatchObject({
    runs: [{}],
    warnings: [expect.stringContaining("ses_one is not valid")],
  });
  db.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  db.close();
  truncateSync(path, 5000);
  expect((await readPath(path)).skipped).toEqual([
    expect.stringMatching(/^SQLite cannot read it.*opencode export/),
  ]);
  const other = new DatabaseSync(`${path}2`);
  other.exec("CREATE TABLE session (id)");
  other.close();
  expect((await readPath(`${path}2`)).skipped).toEqual(["it is a SQLite database, but not OpenCode's"]);
});
