// One conversation, as Gemini CLI, Cursor, Copilot CLI, OpenCode and pi each write it.
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { lines } from "./readings.ts";

interface Call {
  command?: string;
  output?: string;
  exitCode?: number;
  /** The path of a file to edit, instead of a command. */
  edit?: string;
}

export interface Talk {
  session: string;
  cwd: string;
  start?: number;
  turns: { prompt: string; calls?: Call[] }[];
}

export const START = Date.UTC(2026, 0, 5, 9);
export const iso = (at: number) => new Date(at).toISOString();

/** Each turn, with its time and its calls' ids. */
function turnsOf({ session, start = START, turns }: Talk) {
  return turns.map(({ prompt, calls = [] }, turn) => ({
    prompt,
    id: `${session}-turn-${turn}`,
    at: start + turn * 10_000,
    calls: calls.map((call, n) => ({ output: "", exitCode: 0, ...call, id: `${session}-call-${turn}-${n}` })),
  }));
}

export const geminiHeader = (sessionId: string, cwd: string) => ({
  sessionId,
  projectHash: createHash("sha256").update(cwd).digest("hex"),
  startTime: iso(START),
  kind: "main",
});

export const geminiCall = (id: string, name: string, args: object, response: object, status = "success") => ({
  id,
  name,
  args,
  status,
  result: [{ functionResponse: { id, name, response } }],
});

export function geminiRecords(talk: Talk): object[] {
  const model = { type: "gemini", model: "gemini-3-flash" };
  const messages = turnsOf(talk).flatMap(({ prompt, id, at, calls }) => [
    { id, timestamp: iso(at), type: "user", content: [{ text: prompt }] },
    ...calls.flatMap(({ id, edit, command, output, exitCode }) => {
      const message = { id: `of-${id}`, timestamp: iso(at + 1000), ...model, content: "" };
      const shown = `Output: ${output}\n${exitCode ? `Exit Code: ${exitCode}\n` : ""}Process Group PGID: 7`;
      const call = edit
        ? geminiCall(id, "replace", { file_path: edit, old_string: "a", new_string: "b" }, { output: "Done" })
        : geminiCall(id, "run_shell_command", { command }, { output: shown });
      return [
        message,
        { ...message, toolCalls: [{ ...call, timestamp: iso(at + 2000) }] },
        { id: `after-${id}`, timestamp: iso(at + 2000), type: "user", content: call.result },
      ];
    }),
    { id: `end-${id}`, timestamp: iso(at + 3000), ...model, content: "Done." },
    { $set: { lastUpdated: iso(at + 3000) } },
  ]);
  return [geminiHeader(talk.session, talk.cwd), ...messages];
}

export const cursorSays = (role: string, ...content: (string | object)[]) => ({
  role,
  message: { content: content.map((one) => (typeof one === "string" ? { type: "text", text: one } : one)) },
});

function cursorTime(at: number): string {
  const write = (options: object) => new Date(at).toLocaleString("en-US", { ...options, timeZone: "UTC" });
  return `${write({ weekday: "long" })}, ${write({ dateStyle: "medium" })}, ${write({ timeStyle: "short" })} (UTC)`;
}

export function cursorRecords(talk: Talk): object[] {
  return turnsOf(talk).flatMap(({ prompt, at, calls }) => [
    cursorSays("user", `<timestamp>${cursorTime(at)}</timestamp>\n<user_query>\n${prompt}\n</user_query>`),
    ...calls.map(({ edit, command }) =>
      cursorSays("assistant", {
        type: "tool_use",
        name: edit ? "StrReplace" : "Shell",
        input: edit ? { path: edit, old_string: "a", new_string: "b" } : { command },
      }),
    ),
    cursorSays("assistant", "Done."),
    { type: "turn_ended", status: "success" },
  ]);
}

export function copilotRecords(talk: Talk): object[] {
  const event = (type: string, id: string, at: number, data: object) => ({
    type,
    data,
    id,
    timestamp: iso(at),
  });
  const { session: sessionId, cwd, start = START } = talk;
  return [
    event("session.start", sessionId, start, { sessionId, context: { cwd } }),
    ...turnsOf(talk).flatMap(({ prompt, id, at, calls }) => [
      event("user.message", id, at, { content: prompt, transformedContent: `<x>now</x>\n${prompt}` }),
      ...calls.flatMap(({ id: toolCallId, edit, command, output, exitCode }) => {
        const [name, input] = edit ? ["create", { path: edit, file_text: "b" }] : ["bash", { command }];
        const content = edit ? "Created" : `${output}\n<shellId: 0 completed with exit code ${exitCode}>`;
        return [
          event("assistant.message", `of-${toolCallId}`, at + 1000, {
            toolRequests: [{ toolCallId, name, arguments: input }],
          }),
          event("tool.execution_start", `in-${toolCallId}`, at + 1000, {
            toolCallId,
            toolName: name,
            arguments: input,
          }),
          event("tool.execution_complete", `after-${toolCallId}`, at + 2000, {
            toolCallId,
            success: true,
            result: { content },
          }),
        ];
      }),
      event("assistant.message", `end-${id}`, at + 3000, { content: "Done.", toolRequests: [] }),
    ]),
  ];
}

export const openCodeMessage = (id: string, role: string, created: number, parts: object[], more = {}) => ({
  info: { id, role, time: { created }, ...more },
  parts,
});

export function openCodeExport(talk: Talk) {
  const messages = turnsOf(talk).flatMap(({ prompt, id, at, calls }) => [
    openCodeMessage(id, "user", at, [{ type: "text", text: prompt }]),
    openCodeMessage(`end-${id}`, "assistant", at + 1000, [
      ...calls.map(({ id: callID, edit, command, output, exitCode: exit }) => ({
        type: "tool",
        callID,
        tool: edit ? "edit" : "bash",
        state: {
          status: "completed",
          input: edit ? { filePath: edit, oldString: "a", newString: "b" } : { command },
          output,
          metadata: edit ? {} : { exit },
          time: { start: at + 1000, end: at + 2000 },
        },
      })),
      { type: "text", text: "Done." },
    ]),
  ]);
  return { info: { id: `ses_${talk.session}`, directory: talk.cwd, time: { created: START } }, messages };
}

/** Adds a session to OpenCode's database, and leaves that open. */
export function writeOpenCodeDatabase(path: string, { info, messages }: ReturnType<typeof openCodeExport>) {
  const db = new DatabaseSync(path);
  db.exec(`PRAGMA journal_mode = WAL;
    CREATE TABLE IF NOT EXISTS session (id TEXT PRIMARY KEY, parent_id, directory, revert, time_created);
    CREATE TABLE IF NOT EXISTS message (id TEXT PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE IF NOT EXISTS part (id TEXT PRIMARY KEY, message_id, session_id, data)`);
  db.prepare("INSERT INTO session VALUES (?, NULL, ?, NULL, ?)").run(info.id, info.directory, START);
  for (const { info: message, parts } of messages) {
    const { id, ...data } = message;
    db.prepare("INSERT INTO message VALUES (?, ?, ?, ?)").run(
      id,
      info.id,
      data.time.created,
      JSON.stringify(data),
    );
    for (const [n, part] of parts.entries())
      db.prepare("INSERT INTO part VALUES (?, ?, ?, ?)").run(`${id}-${n}`, id, info.id, JSON.stringify(part));
  }
  return db;
}

export function piRecords(talk: Talk): object[] {
  const messages = turnsOf(talk).flatMap(({ prompt, at, calls }) => [
    { role: "user", content: [{ type: "text", text: prompt }], timestamp: at },
    ...calls.flatMap(({ id, edit, command, output, exitCode }) => {
      const input = edit ? { path: edit, edits: [{ oldText: "a", newText: "b" }] } : { command };
      const call = { type: "toolCall", id, name: edit ? "edit" : "bash", arguments: input };
      const text = exitCode ? `${output}\n\nCommand exited with code ${exitCode}` : output;
      const result = { toolCallId: id, content: [{ type: "text", text }], isError: exitCode !== 0 };
      return [
        { role: "assistant", content: [call], stopReason: "toolUse", timestamp: at + 1000 },
        { role: "toolResult", ...result, timestamp: at + 2000 },
      ];
    }),
    {
      role: "assistant",
      content: [{ type: "text", text: "Done." }],
      stopReason: "stop",
      timestamp: at + 3000,
    },
  ]);
  return [
    { type: "session", version: 3, id: talk.session, timestamp: iso(START), cwd: talk.cwd },
    ...messages.map((message, n) => ({
      type: "message",
      id: `e${n}`,
      parentId: n === 0 ? null : `e${n - 1}`,
      timestamp: iso(message.timestamp),
      message,
    })),
  ];
}

export function writeFile(path: string, text: string): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

export const cursorStore = (home: string, cwd: string) =>
  join(home, ".cursor/projects", cwd.replace(/[^a-zA-Z0-9]+/g, "-").replace(/^-/, ""));

/** Each writes a conversation where its agent would, beside files that are none, and returns its path. */
export const WRITE_HISTORY = {
  gemini(home: string, talk: Talk) {
    writeFile(join(home, ".gemini/tmp/shop/logs.json"), "[]");
    writeFile(join(home, ".gemini/tmp/shop/.project_root"), talk.cwd);
    return writeFile(
      join(home, `.gemini/tmp/shop/chats/session-${talk.session}.jsonl`),
      lines(geminiRecords(talk)),
    );
  },
  cursor(home: string, talk: Talk) {
    const store = cursorStore(home, talk.cwd);
    writeFile(join(store, "mcps/server/tool.json"), "{}");
    return writeFile(
      join(store, "agent-transcripts", talk.session, `${talk.session}.jsonl`),
      lines(cursorRecords(talk)),
    );
  },
  copilot(home: string, talk: Talk) {
    const folder = join(home, ".copilot/session-state", talk.session);
    writeFile(join(folder, "rewind-snapshots/index.json"), "{}");
    return writeFile(join(folder, "events.jsonl"), lines(copilotRecords(talk)));
  },
  opencode(home: string, talk: Talk, data = join(home, ".local/share")) {
    writeFile(join(data, "opencode/auth.json"), "{}");
    writeOpenCodeDatabase(join(data, "opencode/opencode.db"), openCodeExport(talk)).close();
    return join(data, "opencode/opencode.db");
  },
  pi: (home: string, talk: Talk) =>
    writeFile(join(home, `.pi/agent/sessions/--shop--/2026_${talk.session}.jsonl`), lines(piRecords(talk))),
};
