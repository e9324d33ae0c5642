// What the real agents' tests do not reach. The events have the shapes that OpenCode 1.19.5 and pi 1.11.0 send.
import { describe, expect, it } from "vitest";
import type { HookReply } from "../../src/model/hook-event.ts";
import type { PluginLink } from "../../src/transcripts/agents/descriptor.ts";
import { startOpenCodePlugin } from "../../src/transcripts/agents/plugins/opencode.ts";
import { startPiExtension } from "../../src/transcripts/agents/plugins/pi.ts";
import type { Fields } from "../../src/transcripts/builder/fields.ts";

type Handlers = Record<string, (...args: object[]) => unknown>;

function recordingLink(replies: Record<string, HookReply>) {
  const sent: Fields[] = [];
  const link: PluginLink = {
    async send(event, fields) {
      sent.push({ event, ...fields });
      return event === "end" && !fields.can_turn_back ? undefined : replies[event];
    },
    guard:
      (handler) =>
      async (...args) =>
        handler(...args),
    mcp: { command: "node", args: ["bin.cjs", "mcp"] },
  };
  return { link, sent };
}

describe("the plugin of OpenCode", () => {
  const sessionID = "ses_1";
  function start(replies: Record<string, HookReply>, record: object = {}) {
    const { link, sent } = recordingLink(replies);
    const prompted: object[] = [];
    const session = {
      get: async () => ({ data: record }),
      promptAsync: async ({ body }: { body: object }) => prompted.push(body),
    };
    const hooks = startOpenCodePlugin({ directory: "/shop", client: { session } }, link) as Handlers;
    const emit = (type: string, properties?: object) =>
      hooks.event?.({ event: { type, properties: { sessionID, ...properties } } });
    return {
      hooks,
      sent,
      prompted,
      emit,
      say: (...parts: object[]) =>
        hooks["chat.message"]?.({ sessionID }, { message: { id: "msg_1", agent: "plan" }, parts }),
      async finish(info: object = { finish: "stop" }) {
        await emit("message.updated", { info: { role: "assistant", ...info } });
        await emit("session.idle");
      },
    };
  }
  const REQUEST = { id: "prt_1", type: "text", text: "Raise the price" };
  const TURN_BACK = { end: { text: "Run the tests.", deny: "check" } } as const;

  it("records a tool that threw once, and gives the model its fix with the error", async () => {
    const { hooks, sent, say, emit } = start({ result: { text: "The fix." } });
    await say(REQUEST);
    const part = { type: "tool", tool: "edit", callID: "c1", state: { status: "error", error: "No match" } };
    await emit("message.part.updated", { part });
    await hooks["experimental.chat.messages.transform"]?.(
      {},
      { messages: [{ info: { sessionID }, parts: [part] }] },
    );
    expect(part.state.error).toBe("No match\n\nThe fix.");
    expect(sent.map(({ event }) => event)).toEqual(["start", "prompt", "result"]);
  });

  it("takes neither an attached file nor a command's template for the user's words", async () => {
    const { hooks, sent, say } = start({});
    await say(REQUEST, { type: "text", text: "Always use tabs", synthetic: true });
    await hooks["command.execute.before"]?.({ sessionID });
    await say(REQUEST);
    expect(sent.slice(1).map(({ prompt, sent_as }) => [prompt, sent_as])).toEqual([
      [REQUEST.text, undefined],
      [REQUEST.text, "prompt"],
    ]);
  });

  it("turns a stop back as the agent that the user chose", async () => {
    const { prompted, say, finish } = start(TURN_BACK);
    await say(REQUEST);
    await finish();
    expect(prompted).toMatchObject([{ agent: "plan", parts: [{ text: "Run the tests.", synthetic: true }] }]);
  });

  it.each([
    ["an interruption", {}, { error: { name: "MessageAbortedError" } }],
    ["a refusal", {}, { finish: "tool-calls" }],
    ["a subagent's work", { parentID: "ses_0" }, undefined],
    ["`opencode run`", { permission: [{ permission: "question", action: "deny" }] }, undefined],
  ])("ends the turn, and does not go on, after %s", async (_, record, info) => {
    const { sent, prompted, say, finish } = start(TURN_BACK, record);
    await say(REQUEST);
    await finish(info);
    expect([sent.at(-1)?.event, prompted]).toEqual(["end", []]);
  });

  it("gives the brief again after a compaction", async () => {
    const { hooks, say, emit } = start({ start: { text: "The brief." } });
    const system: string[] = [];
    const buildPrompt = () => hooks["experimental.chat.system.transform"]?.({ sessionID }, { system });
    await say(REQUEST);
    await buildPrompt();
    await emit("session.compacted");
    await buildPrompt();
    expect(system).toEqual(["The brief."]);
  });

  it("adds the MCP server, unless the user has one of that name", async () => {
    const configs = [{}, { mcp: { reasoningbank: { enabled: false } } }];
    for (const config of configs) await start({}).hooks.config?.(config);
    expect(configs).toEqual([
      { mcp: { reasoningbank: { type: "local", command: ["node", "bin.cjs", "mcp"] } } },
      { mcp: { reasoningbank: { enabled: false } } },
    ]);
  });
});

describe("the extension of pi", () => {
  function start(replies: Record<string, HookReply>, mode = "tui") {
    const { link, sent } = recordingLink(replies);
    const handlers = new Map<string, (event: Fields, context: never) => unknown>();
    const told: object[] = [];
    startPiExtension(
      { on: (name, handler) => handlers.set(name, handler), sendMessage: (one) => told.push(one) },
      link,
    );
    const sessionManager = { getSessionId: () => "one", getSessionFile: () => undefined };
    const emit = (name: string, event: Fields = {}) =>
      handlers.get(name)?.(event, { cwd: "/shop", mode, sessionManager } as never);
    const say = async (text: string, prompt = text, source = "interactive") => {
      await emit("input", { text, source });
      await emit("before_agent_start", { prompt });
      await emit("message_end", { message: { role: "user", content: prompt } });
    };
    return { sent, told, emit, say };
  }

  it.each([
    ["a person", "tui", "Use tabs", "interactive", undefined],
    ["a script", "print", "Use tabs", "interactive", "prompt"],
    ["another extension", "tui", "Use tabs", "extension", "prompt"],
    ["a template", "tui", "/tabs", "interactive", "prompt"],
  ])("sends the prompt of %s once, with its sender", async (_, mode, typed, source, sent_as) => {
    const { sent, say } = start({}, mode);
    await say(typed, "Use tabs", source);
    expect(sent).toMatchObject([{ event: "start" }, { event: "prompt", prompt: "Use tabs", sent_as }]);
  });

  it("gives rules for what is typed while it works, and the brief after a compaction", async () => {
    const { told, emit, say } = start({ start: { text: "The brief." }, prompt: { text: "A rule." } });
    await say("Raise the price");
    await emit("message_end", { message: { role: "user", content: "And push it" } });
    await emit("session_compact");
    expect(told).toMatchObject([{ content: "A rule." }, { content: "The brief." }]);
  });

  it("ends an interrupted turn without turning it back", async () => {
    const { sent, emit, say } = start({ end: { text: "Run the tests.", deny: "check" } });
    await say("Raise the price");
    await emit("agent_settled", { aborted: true });
    expect(sent.filter(({ event }) => event === "end").map(({ can_turn_back }) => can_turn_back)).toEqual([
      undefined,
    ]);
  });
});
