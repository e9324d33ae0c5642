// The plugin that runs inside OpenCode. The types are the parts of `@opencode-ai/plugin` that are used.
import type { HookReply } from "../../../model/hook-event.ts";
import { asFields, asString, contentText, type Fields } from "../../builder/fields.ts";
import { isHeadlessSession } from "../../opencode/headless.ts";
import type { PluginLink } from "../descriptor.ts";

interface OpenCode {
  directory: string;
  client: {
    session: {
      get(request: { path: { id: string } }): Promise<{ data?: SessionRecord }>;
      promptAsync(request: { path: { id: string }; body: object }): Promise<unknown>;
    };
  };
}

interface SessionRecord {
  parentID?: string;
  title?: string;
  directory?: string;
  permission?: unknown;
}

interface UserMessage {
  id: string;
  agent?: string;
  model?: { providerID: string; modelID: string; variant?: string };
}

interface CallId {
  tool: string;
  sessionID: string;
  callID: string;
}

/** One conversation, or one subagent's. Its events are sent one at a time, in order. */
class Session {
  /** The turn's request. Undefined between turns. */
  request: UserMessage | undefined;
  isStarted = false;
  /** Whether the next message is a command's template. */
  isCommand = false;
  /** Whether the model's last message ended the turn, which an error, a refusal or an interruption does not. */
  hasFinished = false;
  answer: string | undefined;
  /** The brief that was asked for again after a compaction. */
  brief: string | undefined;
  /** The calls that threw or were turned back, each with what to add to its error. */
  readonly failures = new Map<string, Promise<HookReply | undefined>>();
  #last: Promise<unknown> = Promise.resolve();
  readonly record: SessionRecord;
  readonly #link: PluginLink;
  readonly #names: Fields;

  constructor(id: string, record: SessionRecord, directory: string, link: PluginLink) {
    this.record = record;
    this.#link = link;
    const { parentID } = record;
    this.#names = {
      session_id: parentID ?? id,
      agent_id: parentID && id,
      cwd: record.directory ?? directory,
    };
  }

  send(event: string, fields?: Fields): Promise<HookReply | undefined> {
    const payload = { ...this.#names, model: this.request?.model?.modelID, ...fields };
    const sent = this.#last.then(() => this.#link.send(event, payload));
    this.#last = sent;
    return sent;
  }

  async drained(): Promise<void> {
    await this.#last;
  }

  readMessage({ role, finish, error }: Fields): void {
    if (role === "assistant") this.hasFinished = finish === "stop" && !error;
  }

  readPart(part: Fields): void {
    // Only the model's text has a time.
    if (part.type === "text" && part.time) this.answer = asString(part.text);
    this.sendFailure(part);
  }

  /** No hook follows a tool that throws, so its failure is read from the message. */
  sendFailure(part: Fields): void {
    const { status, input, error } = asFields(part.state);
    const id = asString(part.callID);
    if (status !== "error" || id === undefined || this.failures.has(id) || !this.request) return;
    const call = { tool_name: part.tool, tool_input: input, tool_use_id: id };
    this.failures.set(id, this.send("result", { ...call, result: { status, error } }));
  }

  /** Returns what to add to the message. */
  async sendPrompt(message: UserMessage, prompt: string): Promise<string> {
    const { parentID, title = "" } = this.record;
    const sent_as = this.isCommand || isHeadlessSession(this.record.permission) ? "prompt" : undefined;
    const start = {
      source: title.includes(" (fork #") ? "fork" : "resume",
      agent_type: parentID && message.agent,
    };
    const starting = this.isStarted ? undefined : this.send("start", start);
    [this.isStarted, this.isCommand] = [true, false];
    const replies = await Promise.all([starting, this.send("prompt", { prompt, sent_as })]);
    return replies.flatMap((reply) => (reply ? reply.text : [])).join("\n");
  }
}

export function startOpenCodePlugin({ client, directory }: OpenCode, link: PluginLink): object {
  const sessions = new Map<unknown, Session>();
  let isDisposed = false;

  async function openSession(id: string): Promise<Session> {
    const record = sessions.has(id) ? {} : ((await client.session.get({ path: { id } })).data ?? {});
    const session = sessions.get(id) ?? new Session(id, record, directory, link);
    sessions.set(id, session);
    return session;
  }

  /** OpenCode has no hook that holds a stop, so a stop is turned back with a new message. */
  async function endTurn(id: string, session: Session): Promise<void> {
    const { request, record, answer } = session;
    if (!request) return;
    // A parent has gone on by now, and `opencode run` exits.
    const can_turn_back = session.hasFinished && !record.parentID && !isHeadlessSession(record.permission);
    const ending = session.send("end", { answer, can_turn_back });
    session.request = undefined;
    const reply = await ending;
    if (!reply?.deny || isDisposed) return;
    // Left out, these would be OpenCode's defaults, which may allow more than the user chose.
    const { agent, model } = request;
    const parts = [{ type: "text", text: reply.text, synthetic: true }];
    await client.session.promptAsync({
      path: { id },
      body: { agent, model, variant: model?.variant, parts },
    });
  }

  async function handleEvent({ event }: { event: { type: string; properties: Fields } }): Promise<void> {
    const { sessionID, part, info } = event.properties;
    const id = asString(sessionID ?? asFields(part ?? info).sessionID) ?? "";
    const session = sessions.get(id);
    if (!session) return;
    if (event.type === "message.part.updated") session.readPart(asFields(part));
    else if (event.type === "message.updated") session.readMessage(asFields(info));
    else if (event.type === "session.compacted")
      session.brief = (await session.send("start", { source: "compact" }))?.text;
    else if (event.type === "session.idle") await endTurn(id, session);
  }

  async function handleMessage(
    { sessionID }: { sessionID: string },
    { message, parts }: { message: UserMessage; parts: Fields[] },
  ): Promise<void> {
    const session = await openSession(sessionID);
    [session.request, session.answer, session.hasFinished] = [message, undefined, false];
    // The others are attached files, or what a plugin or OpenCode itself has written.
    const prompt = contentText(parts.filter((part) => part.type === "text" && !part.synthetic));
    const text = prompt && (await session.sendPrompt(message, prompt));
    // Parts are read in the order of their ids.
    const id = `${parts.at(-1)?.id}r`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  async function checkCall({ tool, sessionID, callID }: CallId, { args }: Fields) {
    const session = await openSession(sessionID);
    const reply = await session.send("call", { tool_name: tool, tool_input: args, tool_use_id: callID });
    // The hook has recorded it.
    if (reply?.deny) session.failures.set(callID, Promise.resolve(undefined));
    return reply;
  }

  async function handleResult({ tool, sessionID, callID, args }: CallId & Fields, given: Fields) {
    // An MCP tool's result has `content` in place of `output`.
    const { content, output = contentText(content), metadata } = given;
    const result = { status: "completed", output, metadata: { exit: asFields(metadata).exit } };
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    const reply = await (await openSession(sessionID)).send("result", { ...call, result });
    if (!reply) return;
    if (Array.isArray(content)) content.push({ type: "text", text: reply.text });
    else given.output = `${output}\n\n${reply.text}`;
  }

  /** Adds each fix to its call's error, in what is about to be sent to the model. */
  async function addFixes(_: unknown, { messages }: { messages: { info: Fields; parts: Fields[] }[] }) {
    const last = messages.at(-1);
    const session = sessions.get(last?.info.sessionID);
    if (!last || !session) return;
    for (const part of last.parts) session.sendFailure(part);
    for (const part of messages.flatMap(({ parts }) => parts)) {
      const reply = await session.failures.get(asString(part.callID) ?? "");
      const state = asFields(part.state);
      if (reply) part.state = { ...state, error: `${state.error}\n\n${reply.text}` };
    }
  }

  const { guard, mcp } = link;
  return {
    config: guard((config: { mcp?: Fields }) => {
      const server = mcp && { type: "local", command: [mcp.command, ...(mcp.args ?? [])] };
      if (server) config.mcp = { reasoningbank: server, ...config.mcp };
    }),
    event: guard(handleEvent),
    "command.execute.before": guard(async ({ sessionID }: { sessionID: string }) => {
      (await openSession(sessionID)).isCommand = true;
    }),
    "chat.message": guard(handleMessage),
    async "tool.execute.before"(call: CallId, given: Fields) {
      const reply = await guard(checkCall)(call, given);
      // This is how a plugin turns a call back.
      if (reply?.deny) throw new Error(reply.text);
    },
    "tool.execute.after": guard(handleResult),
    "experimental.chat.messages.transform": guard(addFixes),
    "experimental.chat.system.transform": guard(
      async ({ sessionID }: Fields, { system }: { system: string[] }) => {
        const session = sessions.get(sessionID);
        await session?.drained();
        if (session?.brief) system.push(session.brief);
      },
    ),
    dispose: guard(async () => {
      isDisposed = true;
      // A server may have held hundreds, whose turns are stored already.
      const all = [...sessions.values()];
      const needsClosing = (session: Session) => session.request !== undefined || session === all.at(-1);
      await Promise.all(all.map((one) => (needsClosing(one) ? one.send("close") : one.drained())));
    }),
  };
}
