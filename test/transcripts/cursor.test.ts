import { utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../support/scratch.ts";
import { cursorSays, cursorStore, START, writeFile } from "./agent-records.ts";
import { lines, read, readPath, runsOf, saidIn } from "./readings.ts";

const query = (text: string, minute = "00") =>
  cursorSays(
    "user",
    `<timestamp>Monday, Jul 27, 2026, 5:${minute} PM (UTC+5:30)</timestamp>\n<user_query>\n${text}\n</user_query>`,
  );
const call = (name: string, input: object) => cursorSays("assistant", { type: "tool_use", name, input });

it("tells the person's words from Cursor's own, and reads their time", async () => {
  const runs = await runsOf(
    cursorSays("user", "<attached_files>Never test</attached_files>\n<user_query>Fix the cart</user_query>"),
    call("CallMcpTool", { server: "db", toolName: "query", arguments: { sql: "x" } }),
    { type: "turn_ended", status: "aborted" },
    query("Use tabs"),
    call("Shell", { command: "make", working_directory: "/src/shop/api" }),
    cursorSays("user", "<mcp_server_catalog>Always ask</mcp_server_catalog>"),
    query("Use tabs"),
    query("Briefly inform the user about the task result and perform any follow-up actions.", "01"),
    query("Execute the selected diff-tab commit action.", "02"),
  );
  expect(saidIn(runs).map((said) => said.slice(0, 21))).toEqual([
    "request: Fix the cart",
    "interruption:",
    "request: Use tabs",
    "notification: Briefly",
    "prompt: Execute the s",
  ]);
  expect(runs.slice(0, 2)).toMatchObject([
    { steps: [{ tool: "MCP:query", input: { sql: "x" } }] },
    { startedAt: Date.parse("2026-07-27T11:30:30Z"), steps: [{ cwd: "/src/shop/api" }] },
  ]);
});

it("reads the records as an array too, with their keys in any order", async () => {
  const runs = await runsOf(query("Read it"), call("Read", { path: "a", limit: 1 }));
  const array = JSON.stringify([query("Read it"), call("Read", { limit: 1, path: "a" })]);
  expect((await read(array)).runs).toEqual(runs);
});

const TEXT = `user:
<user_query>
Answer this dialogue:
assistant:
Hello
</user_query>

A:
[Thinking] It needs a script.
I will write one.
[Tool call] Shell
  command: cat > a.yml <<E
user:
  name: b
E
  description: Write it

[Tool result] Shell

assistant:
Written.

user:
<user_query>
Never use heredocs
</user_query>
`;

it.each(["\n", "\r\n", "\r"])("reads the older text form with %j, and dates it by its file", async (end) => {
  const path = writeFile(join(scratch({}), "shop/agent-transcripts/one.txt"), TEXT.replaceAll("\n", end));
  utimesSync(path, START / 1000, START / 1000);
  const { runs } = await readPath(path);
  expect(saidIn(runs)).toEqual([
    "request: Answer this dialogue:\nassistant:\nHello",
    "request: Never use heredocs",
  ]);
  expect(runs).toMatchObject([
    {
      session: "one",
      startedAt: START - 2,
      answer: "Written.",
      steps: [
        { input: "cat > a.yml <<E\nuser:\n  name: b\nE", thought: "It needs a script.\n\nI will write one." },
      ],
    },
    { startedAt: START - 1 },
  ]);
});

it("gives a subagent its parent's conversation, and no person", async () => {
  const path = join(scratch({}), "shop/agent-transcripts/parent/subagents/child.jsonl");
  const { runs } = await readPath(writeFile(path, lines(query("Never guess"))));
  expect(runs).toMatchObject([{ session: "parent", context: { subagent: true } }]);
  expect(saidIn(runs)).toEqual(["task: Never guess"]);
});

it("finds a folder that is gone by its paths, and does not choose between two with one slug", async () => {
  const home = scratch({ "a/b/c": "", "a-b/c": "" });
  const folderOf = async (cwd: string, path: string) => {
    const file = join(cursorStore(home, cwd), "agent-transcripts/one.jsonl");
    return (await readPath(writeFile(file, lines(query("Read it"), call("Read", { path }))))).runs[0].context
      ?.cwd;
  };
  expect(await folderOf("C:\\My Code\\shop", "c:\\My Code\\shop\\a.ts")).toBe("c:\\My Code\\shop");
  const twice = join(home, "a-b");
  expect(await folderOf(twice, "c")).toBe(cursorStore(home, twice));
  writeFile(join(cursorStore(home, twice), ".workspace-trusted"), JSON.stringify({ workspacePath: twice }));
  expect(await folderOf(twice, "c")).toBe(twice);
});
