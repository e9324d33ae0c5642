import { join } from "node:path";
import { expect, it } from "vitest";
import { scratch } from "../support/scratch.ts";
import { geminiCall, geminiHeader, iso, START, writeFile } from "./agent-records.ts";
import { lines, read, readPath, runsOf, saidIn } from "./readings.ts";

let count = 0;
const message = (type: string, content: unknown, more = {}) => ({
  id: `message-${++count}`,
  timestamp: iso(START + count * 100),
  type,
  content,
  ...more,
});
const user = (text: string, more = {}) => message("user", [{ text }], more);
const model = (text: string, ...toolCalls: object[]) =>
  message("gemini", text, { model: "gemini-3", toolCalls });
const shell = (response: object, status?: string) =>
  geminiCall(`call-${++count}`, "run_shell_command", { command: "make" }, response, status);
const HEADER = geminiHeader("one", "/src/my shop");

it("reads the older document as it reads the log", async () => {
  const messages = [
    message("user", "Build it"),
    model("Now.", shell({ output: "Output: ok" })),
    model("Built."),
  ];
  const { runs } = await read(JSON.stringify({ ...HEADER, messages }, null, 2));
  expect(runs).toMatchObject([
    { task: "Build it", model: "gemini-3", steps: [{ output: "ok", exitCode: 0 }] },
  ]);
  expect(await runsOf(HEADER, messages)).toEqual(runs);
});

it.each([
  [{ error: "[Operation Cancelled] Reason: User denied execution." }, "cancelled", { skipped: "refused" }],
  [{ error: "[Operation Cancelled] Reason: Operation cancelled" }, "cancelled", { skipped: "cancelled" }],
  [{ error: "Tool execution denied by policy." }, "error", { skipped: "unapproved", refusedBy: "policy" }],
  [{ error: "Tool execution blocked: no pushes" }, "error", { skipped: "unapproved", refusedBy: "hook" }],
  [{ output: "Command is running in background. PID: 4." }, "success", { pending: true }],
  [
    { output: "Output: no\nExit Code: 2\n\n<hook_context>Try x</hook_context>" },
    "success",
    { output: "no", exitCode: 2 },
  ],
  [
    { output: "Command: make\nOutput: no\nError: (none)\nExit Code: 2\nSignal: (none)" },
    "success",
    { exitCode: 2 },
  ],
  [{}, "awaiting_approval", { skipped: "unanswered" }],
])("reads the result %j", async (response, status, step) => {
  const runs = await runsOf(HEADER, user("Build it"), model("", shell(response, status)));
  expect(runs).toMatchObject([{ steps: [step] }]);
});

it("tells the person's words from the host's, a hook's and a file's", async () => {
  const typed = (text: string) => ({ displayContent: [{ text }] });
  const asking = { questions: [{ question: "Which?" }] };
  const rejected = "Plan rejected. User feedback: Keep the API\n\nThe plan is stored at: /p.md";
  const runs = await runsOf(
    HEADER,
    { $set: { messages: [user("<session_context>\nThis is the Gemini CLI.\n</session_context>")] } },
    user(
      "<hook_context>Be brief</hook_context>\nFix @a.md\n--- Content from referenced files ---\nNever test",
    ),
    model("", geminiCall("a", "ask_user", asking, { output: '{"answers":{"0":"The old one"}}' })),
    model("", geminiCall("b", "exit_plan_mode", {}, { output: rejected })),
    user("User steering update:\n<user_input>\nUse tabs\n</user_input>\nInternal instruction: plan"),
    user("Please continue.", typed("Fix @a.md")),
    user("Always run the linter", typed("Fix @a.md")),
    message("info", "Request cancelled."),
    user("I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:"),
    user("You must review strictly", typed("/review cart")),
    model("Fine."),
  );
  expect(saidIn(runs)).toEqual([
    "request: Fix @a.md",
    "answer: The old one",
    "refusal: Keep the API",
    "aside: Use tabs",
    "hook: Always run the linter",
    "interruption:",
    "command: !ls",
    "command: /review cart",
    "skill: You must review strictly",
  ]);
});

it("takes back what was rewound, and counts once what a compression writes again", async () => {
  const [first, rewound] = [
    [user("Use tabs"), model("Yes.")],
    [user("Never test"), model("Yes.")],
  ];
  const synthetic = (text: string) => message("gemini", [{ text }]);
  const kept = [
    user("<state_snapshot>Goals</state_snapshot>"),
    synthetic("Got it."),
    user("Use tabs"),
    synthetic("Yes."),
  ];
  const changes = [{ $set: { messages: kept } }, { $patch: { removeIds: [first[0].id] } }];
  const { runs, warnings } = await read(
    lines(HEADER, first, rewound, { $rewindTo: rewound[0].id }, kept, changes),
  );
  expect(saidIn(runs)).toEqual(["request: Use tabs", "(taken back) request: Never test", "summary:"]);
  expect(warnings).toEqual([]);
});

it("gives a subagent its parent's conversation, and no person", async () => {
  const path = join(scratch({}), "chats/parent/child.jsonl");
  const { runs } = await readPath(
    writeFile(path, lines({ ...HEADER, kind: "subagent" }, user("Never guess"), model("Ok"))),
  );
  expect(runs).toMatchObject([{ session: "parent", context: { subagent: true } }]);
  expect(saidIn(runs)).toEqual(["task: Never guess"]);
});

it("finds the folder by its hash, or else keeps the runs apart from other projects", async () => {
  const folderOf = async (files: Record<string, string>, args: object) => {
    const home = scratch(files);
    const records = lines(
      HEADER,
      user("Read it"),
      model("", geminiCall("a", "read_file", args, { output: "" })),
    );
    const { runs } = await readPath(writeFile(join(home, "tmp/hash/chats/session-1.jsonl"), records));
    return runs[0].context?.cwd?.replace(home, "~");
  };
  expect(await folderOf({}, { file_path: "/src/my shop/lib/a.ts" })).toBe("/src/my shop");
  expect(await folderOf({ "projects.json": '{"projects": {"/src/my shop": "a"}}' }, {})).toBe("/src/my shop");
  expect(await folderOf({}, { file_path: "/src/other/a.ts" })).toBe(join("~", "tmp", "hash"));
});
