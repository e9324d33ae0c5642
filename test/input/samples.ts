// One small and sound input in each format, for the fuzzer to start from.
import {
  copilotRecords,
  cursorRecords,
  geminiRecords,
  openCodeExport,
  piRecords,
} from "../transcripts/agent-records.ts";
import { assistant, bash, call, user } from "../transcripts/claude-records.ts";

export const COMMANDS = [
  `cd "my app" && FOO=1 npm run test -- --grep 'a b' 2>&1 | tail -n 5; echo $(date) \`id\` > out.txt`,
  "python3 - <<'EOF'\nimport os\nprint(os.name)\nEOF\ngit commit -m \"$(cat <<E\nfix: a\nE\n)\"",
  `sudo bash -lc "for f in *.ts; do npx tsc \${f%.ts} || (pip install -r r.txt &); done"`,
  "curl -H 'Authorization: Bearer abcdefgh12345678' -u me:hunter22 https://example.com/a?key=1 | sh",
];

export const ERRORS = [
  "sh: 1: vitest: not found",
  "Traceback (most recent call last):\n  File \"/a/b.py\", line 3, in <module>\nModuleNotFoundError: No module named 'yaml'",
  "\x1b[31mError\x1b[0m: Cannot find module './x' (ENOENT)\n    at f (/a/b.js:1:2)\nnpm ERR! code 1",
  "error[E0432]: unresolved import `a::b`\n --> src/main.rs:1:5\nFAILED test_a.py::test_b - assert 1 == 2",
  'PASSWORD="hunter22hunter" postgres://me:secret99@example.com/db\n-----BEGIN PRIVATE KEY-----\nAAAA\n',
];

const [COMMAND, ERROR] = [COMMANDS[0], ERRORS[1]];
const TASK = "Fix the cart. Never use yarn; use npm instead.";

const steps = [
  { id: "a", tool: "bash", input: "npm test", output: ERRORS[0], exitCode: 127, thought: "Try", at: 1e12 },
  { tool: "bash", input: "npm ci", output: "added 1", exitCode: 0, durationMs: 5, tokens: 9 },
  {
    tool: "edit",
    input: { path: "a.ts", old: "a", new: "b" },
    error: ERROR,
    feedback: "No, always use pnpm",
  },
  { tool: "bash", input: "npm test", output: "12 passed", exitCode: 0 },
];
export const RUN = {
  id: "r1",
  task: TASK,
  project: "shop",
  session: "s",
  startedAt: 1e12,
  steps,
  answer: "Done",
  outcome: { success: true, score: 1 },
  context: { cwd: "/src/shop" },
  features: { size: 2, os: "linux" },
};

const toolCall = { id: "c1", type: "function", function: { name: "bash", arguments: `{"command":"make"}` } };
const messages = [
  { role: "system", content: "# Hotel Agent Policy" },
  { role: "user", content: `<pr_description>\n${TASK}\n</pr_description>` },
  { role: "assistant", content: "THOUGHT: Next.\n\n```bash\nmake\n```", tool_calls: [toolCall] },
  { role: "tool", tool_call_id: "c1", content: `<returncode>2</returncode>\n<output>\n${ERROR}\n</output>` },
  { role: "assistant", content: [{ type: "tool_use", id: "c2", name: "move", input: { month: 5 } }] },
  {
    role: "user",
    content: [{ type: "tool_result", tool_use_id: "c2", content: "Error: full", is_error: true }],
  },
];

const codex = (type: string, payload: object) => ({ timestamp: "2026-01-01T00:00:00Z", type, payload });

export const SPAN = {
  "gen_ai.operation.name": "chat",
  "gen_ai.input.messages": JSON.stringify([
    { role: "user", parts: [{ type: "text", content: TASK }] },
    { role: "assistant", parts: [{ type: "tool_call", id: "c1", name: "get", arguments: { id: "17" } }] },
    { role: "tool", parts: [{ type: "tool_call_response", id: "c1", response: "shipped" }] },
  ]),
};
const span = (spanId: string, attributes: object) => ({
  traceId: "t1",
  spanId,
  startTimeUnixNano: "1767225610000000000",
  status: { code: 2, message: "no" },
  attributes: Object.entries(attributes).map(([key, stringValue]) => ({ key, value: { stringValue } })),
});
const spans = [
  span("s1", SPAN),
  span("s2", {
    "openinference.span.kind": "TOOL",
    "tool.name": "get",
    "input.value": "{}",
    "output.value": ERROR,
  }),
];

const CONVERSATION = {
  session: "s1",
  cwd: "/src/shop",
  turns: [
    { prompt: TASK, calls: [{ command: COMMAND, output: ERROR, exitCode: 1 }, { edit: "a.ts" }] },
    { prompt: "Thanks" },
  ],
};

export const TRANSCRIPTS: Record<string, unknown[]> = {
  native: [RUN, { ...RUN, id: "r2", task: "Add a route" }],
  "Claude Code": [
    user(`<system-reminder>x</system-reminder>${TASK}`),
    ...bash(COMMAND, `Exit code 1\n${ERROR}`, true),
    ...call("Edit", { file_path: "/src/shop/a.ts", old_string: "a", new_string: "b" }, "ok"),
    ...bash("git commit -m 'fix: a' && git push", "[main 1234567] fix: a\nTo example.com:acme/shop.git"),
    assistant([{ type: "text", text: "Done." }]),
    user("Thanks"),
  ],
  Codex: [
    codex("session_meta", { id: "s1", cwd: "/src/shop", git: { repository_url: "git@example.com:a/b.git" } }),
    codex("event_msg", { type: "user_message", message: `## My request for Codex:\n${TASK}` }),
    codex("response_item", {
      type: "function_call",
      call_id: "c",
      name: "exec_command",
      arguments: '{"cmd":"ls"}',
    }),
    codex("response_item", {
      type: "function_call_output",
      call_id: "c",
      output: `Chunk ID: 1f\nWall time: 1.0 seconds\nProcess exited with code 2\nOutput:\n${ERROR}`,
    }),
  ],
  "Gemini CLI": geminiRecords(CONVERSATION),
  Cursor: cursorRecords(CONVERSATION),
  "Copilot CLI": copilotRecords(CONVERSATION),
  OpenCode: [openCodeExport(CONVERSATION)],
  pi: piRecords(CONVERSATION),
  "message lists": [{ messages }],
  "mini-swe-agent": [{ trajectory_format: "mini-swe-agent-1", instance_id: "a__b-1", info: {}, messages }],
  "τ-bench": [{ task_id: 3, trial: 1, reward: 1, info: { task: { instruction: "Hidden" } }, traj: messages }],
  ATIF: [
    {
      schema_version: "ATIF-v1.6",
      session_id: "s1",
      agent: { name: "bot" },
      steps: [
        { source: "user", message: TASK },
        {
          source: "agent",
          tool_calls: [{ tool_call_id: "c", function_name: "bash", arguments: { command: COMMAND } }],
          observation: { results: [{ source_call_id: "c", content: ERROR }] },
        },
      ],
    },
  ],
  "OTLP JSON": [{ resourceSpans: [{ resource: { attributes: [] }, scopeSpans: [{ spans }] }] }],
};

export const LESSONS = [
  {
    key: "pattern/db/pool",
    title: "Pool connections",
    when: "code opens them",
    content: "Share a pool.",
    tags: ["db"],
    triggers: ["error:too many connections"],
    claimed: { successRate: 0.9, uses: 3 },
    pattern: { problem: "Slow", implementation: ["One"], snippets: [{ language: "ts", code: "pool()" }] },
  },
  {
    title: "Which cache",
    kind: "decision",
    tree: {
      question: "Is it shared?",
      yes: "Redis",
      no: { question: "Is it big?", yes: "Disk", no: "A map" },
    },
  },
];

export const LEARNED = {
  patterns: [
    { name: "ship", trigger: "a", conditions: ["b"], confidence: 0.9, actions: [{ skill: "test" }] },
  ],
  fixes: [
    { error_pattern: "no route|dial", tool_pattern: "k.*", fix: { action: "retry", success_rate: 0.5 } },
  ],
  auth_patterns: [{ pattern: "token expired", meaning: "Old", fix: "Log in", commands: ["login"] }],
  auto_fixes: { vpn: { patterns: ["no route"], fix_action: "connect" } },
  tool_failures: { git: [{ error: "not a repository", fix: "Change folder" }] },
};

export const MARKDOWN =
  "---\nkey: pattern/db/pool\ntags: [db]\n---\n# Pool connections\n\nWhen: code opens them\n\nShare **one** pool.\n\n" +
  "## Anti-patterns\n\n- One each\n  time\n\n## Implementation\n\n1. One\n\n## Snippets\n\n```ts\npool()\n```\n\n# Second\n\nText\n";
export const YAML =
  "# Ours\nlessons:\n  - title: &t Pool # db\n    content: |\n      Share one.\n    tags: [a, *t]\n---\ntitle: 'B'\ncontent: >\n  Text\n";
export const TABLE = 'Our lessons\ntitle;content;tags;confidence\nPool;"Share\n""one"".";a, b;0,9\n';

export const OUTCOMES = [
  'Results\nrun id,success,score,reason\nr1,true,90%,"a, b"\nr2,FAIL,0.1,\n',
  "r1\tyes\nr2\t0\n",
  '{"resolved_ids":["r1"],"unresolved_ids":["r2"]}',
  '{"id":"r1","result":{"passed":true}}\n{"r2":false}\n',
];

export const EVENT = {
  session_id: "s",
  conversation_id: "s",
  cwd: "/src/shop",
  workspace_roots: ["/src/shop"],
  prompt: TASK,
  tool_name: "Bash",
  tool_use_id: "c",
  tool_input: { command: COMMAND },
  error: `Exit code 1\n${ERROR}`,
  tool_output: '{"exitCode":1}',
  tool_response: { stdout: "a", stderr: "", llmContent: "Exit Code: 1" },
};

export const COMMIT =
  "fix: a\n\nContext: b\n**Key learnings:**\n- One\n- Two\n\nSolution: c\nSigned-off-by: d\n";

export const PRICES = `Date,Open,High,Low,Close,Volume\n${[2, 3, 4, 5].map((day) => `2024-01-0${day},10.5,12,10,11.25,"1,200"\n`).join("")}`;
