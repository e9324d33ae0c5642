// The extension that runs inside pi. The types are the parts of its `ExtensionAPI` that are used.
import { asFields, asObjects, contentText, type Fields } from "../../builder/fields.ts";
import type { PluginLink } from "../descriptor.ts";

interface PiContext {
  cwd: string;
  mode?: string;
  model?: { id: string };
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
}

interface Pi {
  on(event: string, handler: (event: Fields, context: PiContext) => unknown): void;
  sendMessage(message: object, options: { triggerTurn: false }): void;
  /** Older versions have no MCP. */
  registerMcpServer?(name: string, server: object): void;
}

/** The model reads it as a message of its own, which pi's history does not take for the user's. */
const toMessage = (content: string) => ({ customType: "reasoningbank", content, display: false });

export function startPiExtension(pi: Pi, link: PluginLink): void {
  /** Where the brief is due from. It is asked for with the first prompt, so that an idle pi records nothing. */
  let start: string | undefined = "resume";
  let input: Fields = {};
  let isPromptSent = false;
  let answer: string | undefined;
  let isOver = true;

  const on = (name: string, handler: (event: Fields, context: PiContext) => unknown) =>
    pi.on(name, link.guard(handler));
  const send = (event: string, { cwd, model, sessionManager: session }: PiContext, fields?: Fields) =>
    link.send(event, {
      session_id: session.getSessionId(),
      transcript_path: session.getSessionFile(),
      cwd,
      model: model?.id,
      ...fields,
    });
  /** A tool's result is left alone, since a script may be reading it. */
  const tell = (text: string | undefined) => text && pi.sendMessage(toMessage(text), { triggerTurn: false });
  const describeCall = (event: Fields) => ({
    tool_name: event.toolName,
    tool_input: event.input,
    tool_use_id: event.toolCallId,
  });

  async function sendPrompt(prompt: string, context: PiContext) {
    const isScripted = input.source === "extension" || context.mode === "print" || context.mode === "json";
    const isTemplate = contentText(input.text).startsWith("/") && input.text !== prompt;
    const source = start;
    [start, answer, isOver] = [undefined, undefined, false];
    const replies = [
      source && (await send("start", context, { source })),
      await send("prompt", context, { prompt, sent_as: isScripted || isTemplate ? "prompt" : undefined }),
    ];
    return replies.flatMap((reply) => (reply ? reply.text : [])).join("\n");
  }

  on("session_start", ({ reason }) => {
    start = reason === "fork" ? "fork" : "resume";
  });
  on("session_compact", async (_, context) => {
    start = undefined;
    tell((await send("start", context, { source: "compact" }))?.text);
  });
  on("input", (event) => {
    input = event;
  });
  on("before_agent_start", async ({ prompt }, context) => {
    // Another extension's message has started the run.
    isOver = false;
    if (typeof prompt !== "string") return undefined;
    isPromptSent = true;
    const text = await sendPrompt(prompt, context);
    return text ? { message: toMessage(text) } : undefined;
  });
  on("message_end", async ({ message }, context) => {
    const { role, content } = asFields(message);
    if (role === "assistant") answer = contentText(content);
    if (role !== "user") return;
    // What is typed while pi works starts no run of its own.
    if (!isPromptSent) tell(await sendPrompt(contentText(content), context));
    isPromptSent = false;
  });
  on("tool_call", async (event, context) => {
    const reply = await send("call", context, describeCall(event));
    return reply?.deny ? { block: true, reason: reply.text } : undefined;
  });
  on("tool_result", async (event, context) => {
    const result = { text: contentText(event.content), isError: event.isError };
    tell((await send("result", context, { ...describeCall(event), result }))?.text);
  });
  on("agent_before_settle", async (event, context) => {
    // Another extension may have asked it to go on.
    if (event.continue === true || event.outcome !== "completed") return undefined;
    const reply = await send("end", context, { answer, can_turn_back: true });
    isOver = !reply?.deny;
    if (!reply?.deny) return undefined;
    const entry = { type: "custom_message", ...toMessage(reply.text) };
    return { entries: [...asObjects(event.entries), entry], continue: true };
  });
  on("agent_settled", async (_, context) => {
    if (!isOver) await send("end", context, { answer });
    isOver = true;
  });
  on("session_shutdown", async ({ reason }, context) => {
    if (start === undefined && reason !== "reload") await send("close", context);
  });
  if (link.mcp) pi.registerMcpServer?.("reasoningbank", link.mcp);
}
