import { expect, it } from "vitest";
import { iso, START } from "./agent-records.ts";
import { runsOf, saidIn } from "./readings.ts";

let count = 0;
const HEADER = { type: "session", id: "one", timestamp: iso(START), cwd: "/src/shop" };
const entry = (message: object, more = {}) => {
  const at = START + ++count * 1000;
  return { type: "message", timestamp: iso(at), message: { timestamp: at, ...message }, ...more };
};
const user = (content: string, more = {}) => entry({ role: "user", content }, more);
const bash = (stopReason = "toolUse") =>
  entry({
    role: "assistant",
    content: [{ type: "toolCall", id: "a", name: "bash", arguments: { command: "make" } }],
    stopReason,
  });
const result = (text: string, isError = true) =>
  entry({ role: "toolResult", toolCallId: "a", content: [{ type: "text", text }], isError });

it.each([
  ["(no output)", false, { output: "", exitCode: 0 }],
  ["blocked\n\nCommand exited with code 2", true, { output: "blocked", exitCode: 2 }],
  [
    "slow\n\nCommand timed out after 5 seconds",
    true,
    { output: "slow", error: "Command timed out after 5 seconds" },
  ],
  ["slow\n\nCommand aborted", true, { skipped: "cancelled" }],
  ["no\n\nCommand exited with code 3\nAn extension's hint", true, { output: "no", exitCode: 3 }],
  ["Blocked by user", true, { skipped: "refused" }],
  ["Dangerous command blocked (no UI)", true, { skipped: "unapproved", refusedBy: "hook" }],
  ["Skipped due to queued user message.", true, { skipped: "cancelled" }],
])("reads the result %j", async (text, isError, step) => {
  expect(await runsOf(HEADER, user("Build it"), bash(), result(text, isError))).toMatchObject([
    { steps: [step] },
  ]);
});

it("tells the person's words from a file's, a skill's and an extension's", async () => {
  const runs = await runsOf(
    HEADER,
    entry({ role: "system", content: "Always be brief" }),
    user('<file name="/a.md">\nNever test\n</file>\nFix the cart'),
    { type: "custom_message", timestamp: iso(START), content: "Always plan" },
    bash(),
    result("ok", false),
    entry({ role: "user", content: "Use tabs", timestamp: START }),
    bash("aborted"),
    { type: "compaction", timestamp: iso(START), summary: "Never test" },
    entry({ role: "bashExecution", command: "ls" }),
    user('<skill name="review" location="/s.md">\nBe strict\n</skill>\n\nthe cart'),
    bash(),
  );
  expect(saidIn(runs)).toEqual([
    "request: Fix the cart",
    "hook: Always plan",
    "aside: Use tabs",
    "interruption:",
    "summary:",
    "command: !ls",
    "command: /skill:review the cart",
    "skill: Be strict",
  ]);
  expect(runs[0].steps.map(({ skipped }) => skipped)).toEqual([undefined, "cancelled"]);
});

it("takes back the branches that the conversation has left, unless it came back to them", async () => {
  const say = (id: string, parentId: string | null) => user(`Do part ${id}`, { id, parentId });
  const tree = [say("p", null), say("q", "p"), say("r", "p"), say("s", "r")];
  const takenBack = async (...more: object[]) =>
    saidIn(await runsOf(HEADER, tree, more)).flatMap((said) => (said.startsWith("(") ? said.slice(-1) : []));
  expect(await takenBack()).toEqual(["q"]);
  expect(await takenBack(say("t", "q"))).toEqual(["r", "s"]);
  expect(await takenBack(say("t", null))).toEqual(["p", "q", "r", "s"]);
  expect(await takenBack(say("t", "a damaged line"))).toEqual(["q"]);
});

it("names a request alike in a fork", async () => {
  const request = user("Use tabs");
  const [one, fork] = await runsOf(HEADER, request, { ...HEADER, id: "two" }, request);
  expect([fork.id, fork.session]).toEqual([one.id, "two"]);
});
