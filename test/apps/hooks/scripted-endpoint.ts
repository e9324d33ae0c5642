import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** What a scripted model does next: run a command, or with none, end its turn. */
type Move = { id: string; command?: string };

/** A provider's streamed answer, as server-sent events. */
export type Dialect = (move: Move) => object[];

export const anthropic: Dialect = ({ id, command }) => [
  {
    type: "message_start",
    message: {
      id: `msg_${id}`,
      type: "message",
      role: "assistant",
      model: "scripted",
      content: [],
      usage: { input_tokens: 1, output_tokens: 1 },
    },
  },
  {
    type: "content_block_start",
    index: 0,
    content_block: command
      ? { type: "tool_use", id: `toolu_${id}`, name: "Bash", input: {} }
      : { type: "text", text: "" },
  },
  {
    type: "content_block_delta",
    index: 0,
    delta: command
      ? { type: "input_json_delta", partial_json: JSON.stringify({ command }) }
      : { type: "text_delta", text: "Done." },
  },
  { type: "content_block_stop", index: 0 },
  {
    type: "message_delta",
    delta: { stop_reason: command ? "tool_use" : "end_turn" },
    usage: { output_tokens: 1 },
  },
  { type: "message_stop" },
];

export const responses: Dialect = ({ id, command }) => [
  { type: "response.created", response: { id } },
  {
    type: "response.output_item.done",
    item: command
      ? {
          // In code mode, Codex's tools are called from a script.
          type: "custom_tool_call",
          call_id: `call_${id}`,
          name: "exec",
          input: `text((await tools.exec_command(${JSON.stringify({ cmd: command, login: false })})).output)`,
        }
      : { type: "message", role: "assistant", id, content: [{ type: "output_text", text: "Done." }] },
  },
  { type: "response.completed", response: { id } },
];

export const completions: Dialect = ({ id, command }) => {
  const call = { name: "bash", arguments: JSON.stringify({ command, description: "Run it" }) };
  const delta = command
    ? { tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }] }
    : { content: "Done." };
  return [
    { index: 0, delta: { role: "assistant", ...delta } },
    { index: 0, delta: {}, finish_reason: command ? "tool_calls" : "stop" },
  ].map((choice) => ({
    id,
    object: "chat.completion.chunk",
    created: 1,
    model: "scripted",
    choices: [choice],
  }));
};

export const google: Dialect = ({ command }) => {
  const part = command
    ? { functionCall: { name: "run_shell_command", args: { command } } }
    : { text: "Done." };
  return [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }];
};

/** A model on loopback that runs the commands it is given, one for each request that offers it tools. */
export async function scriptedEndpoint(dialect: Dialect) {
  let commands: string[] = [];
  let requests: string[] = [];
  let moves = 0;
  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.method !== "POST" || /count_?tokens/i.test(request.url ?? ""))
      return response.writeHead(404).end();
    const isTurn = /"(?:[Bb]ash|exec|run_shell_command)"/.test(body);
    if (isTurn) requests.push(body);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of dialect({ id: `scripted${moves++}`, command: isTurn ? commands.shift() : undefined }))
      response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
    response.end();
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** Sets the next conversation's commands. The list returned fills with the bodies of its requests. */
    script(next: string[]): string[] {
      [commands, requests] = [[...next], []];
      return requests;
    },
  };
}
