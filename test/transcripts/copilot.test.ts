import { expect, it } from "vitest";
import { iso, START } from "./agent-records.ts";
import { runsOf, saidIn } from "./readings.ts";

let count = 0;
const event = (type: string, data: object, more = {}) => ({
  type,
  data,
  id: `event-${++count}`,
  timestamp: iso(START + count * 1000),
  ...more,
});
const context = {
  cwd: "/src/shop",
  repository: "acme/shop",
  repositoryHost: "github.com",
  hostType: "github",
};
const start = (sessionId = "one") => event("session.start", { sessionId, context });
const user = (content: string, more = {}) => event("user.message", { content, ...more });
const ask = (toolCallId: string, name: string, input: object, more = {}) =>
  event("assistant.message", { toolRequests: [{ toolCallId, name, arguments: input }] }, more);
const done = (toolCallId: string, content: string) =>
  event("tool.execution_complete", { toolCallId, success: true, result: { content } });
const failed = (toolCallId: string, message: string, code: string) =>
  event("tool.execution_complete", { toolCallId, success: false, error: { message, code } });
const REJECTED = "The user rejected this tool call.";

const GUIDANCE = '\n\nTool "bash" succeeded. Additional guidance from postToolUse hooks:\nTry just';

it.each([
  [[done("a", `no\n<shellId: 0 completed with exit code 2>${GUIDANCE}`)], { output: "no", exitCode: 2 }],
  [[done("a", "no\n<exited with exit code 2>")], { output: "no", exitCode: 2 }],
  [[done("a", "<command with shellId: 3 is still running after 30 seconds.>")], { pending: true }],
  [[failed("a", REJECTED, "rejected")], { skipped: "refused", refusedBy: "person" }],
  [
    [failed("a", `${REJECTED} User feedback: Use just`, "denied")],
    { skipped: "refused", feedback: "Use just" },
  ],
  [[failed("a", "Denied by preToolUse hook: no", "denied")], { skipped: "unapproved", refusedBy: "hook" }],
  [
    [failed("a", "Permission denied and could not request permission from user", "denied")],
    { skipped: "unapproved" },
  ],
  [[failed("a", "Path does not exist", "failure")], { error: "Path does not exist" }],
  [[event("abort", { reason: "user_initiated" })], { skipped: "cancelled" }],
  [
    [
      event("permission.completed", { toolCallId: "a", decisionSource: "host_policy" }),
      failed("a", `${REJECTED} User feedback: Never build`, "denied"),
    ],
    { skipped: "unapproved", refusedBy: "policy", refusal: "Never build" },
  ],
  [
    [
      done("a", "<command with shellId: 3 is still running after 30 seconds.>"),
      ask("b", "read_bash", { shellId: "3" }),
      done("b", "no\n<shellId: 3 completed with exit code 1>"),
    ],
    { output: "no", exitCode: 1 },
  ],
])("reads how a call ended (%#)", async (events, step) => {
  const [run] = await runsOf(start(), user("Build it"), ask("a", "bash", { command: "make" }), events);
  expect(run.steps[0]).toMatchObject(step);
  expect(run.context).toEqual({ cwd: "/src/shop", remote: "https://github.com/acme/shop" });
});

it("tells the person's words from the host's", async () => {
  const runs = await runsOf(
    start(),
    user("Fix the cart"),
    user("Always plan", { source: "skill-plan" }),
    ask("a", "ask_user", { question: "Which?" }),
    done("a", "User selected: The old one"),
    user("Use tabs"),
    user("Keep going until done", { isAutopilotContinuation: true }),
    event("session.compaction_complete", { success: true, summaryContent: "Never test" }),
    event("abort", { reason: "user_initiated" }),
    event("tool.user_requested", { toolCallId: "b", toolName: "local_shell", arguments: { command: "ls" } }),
    event("tool.execution_start", { toolCallId: "b", toolName: "local_shell", arguments: { command: "ls" } }),
    user("Add a route"),
    event("hook.end", { hookType: "agentStop", output: { decision: "block", reason: "Always lint" } }),
    user("Always lint"),
    user("Check the build", { source: "schedule-1" }),
  );
  expect(saidIn(runs)).toEqual([
    "request: Fix the cart",
    "skill: Always plan",
    "answer: The old one",
    "aside: Use tabs",
    "notification: Keep going until done",
    "summary:",
    "interruption:",
    "command: !ls",
    "request: Add a route",
    "hook: Always lint",
    "schedule: Check the build",
  ]);
  expect(runs.map(({ steps }) => steps.length)).toEqual([1, 0, 0]);
});

it("gives a subagent a run of its own", async () => {
  const inner = { agentId: "explorer" };
  const runs = await runsOf(
    start(),
    user("Fix the cart"),
    ask("a", "task", { prompt: "Never guess" }),
    event("subagent.started", { toolCallId: "a" }, inner),
    ask("b", "view", { path: "a.ts" }, inner),
    event("tool.execution_complete", { toolCallId: "b", parentToolCallId: "a", result: { content: "text" } }),
    done("a", "Found it"),
  );
  expect(runs).toMatchObject([
    { steps: [{ id: "a" }] },
    { session: "one", context: { subagent: true }, steps: [{ id: "b", output: "text" }] },
  ]);
  expect(saidIn(runs)).toEqual(["request: Fix the cart", "task: Never guess"]);
});

it("takes back what was rewound, and parts conversations that were joined", async () => {
  const [kept, rewound] = [user("Use tabs"), user("Never test")];
  const rewind = event("session.snapshot_rewind", { upToEventId: rewound.id });
  const runs = await runsOf(start(), kept, rewound, rewind, start("two"), user("Add a route"));
  expect(saidIn(runs)).toEqual([
    "request: Use tabs",
    "(taken back) request: Never test",
    "request: Add a route",
  ]);
  expect(runs.map(({ session }) => session)).toEqual(["one", "one", "two"]);
});
