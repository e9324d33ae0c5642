import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { purposeOf, USUAL } from "./scripted.ts";

type Ending = "done" | "truncated" | "refused";

const openai = {
  answer: (content: string, ending: Ending) => ({
    id: "chatcmpl-1",
    object: "chat.completion",
    created: 1,
    model: "m",
    choices: [
      {
        index: 0,
        message: {
          role: "assistant",
          ...(ending === "refused" ? { content: null, refusal: "No." } : { content }),
        },
        finish_reason: ending === "truncated" ? "length" : "stop",
      },
    ],
    usage: { prompt_tokens: 700, completion_tokens: 50, total_tokens: 750 },
  }),
  error: (status: number, message: string) => ({
    error: {
      message,
      type: status >= 500 ? "server_error" : "invalid_request_error",
      param: null,
      code: null,
    },
  }),
};

/** The bodies that each API documents, for an answer and for an error. */
export const DIALECTS = {
  openai,
  compatible: {
    error: openai.error,
    answer(content: string, ending: Ending) {
      const body = openai.answer(content, ending);
      if (ending === "refused") body.choices[0].finish_reason = "content_filter";
      return body;
    },
  },
  anthropic: {
    answer: (content: string, ending: Ending) => ({
      id: "msg_1",
      type: "message",
      role: "assistant",
      model: "m",
      content: ending === "refused" ? [] : [{ type: "text", text: content }],
      stop_reason: { done: "end_turn", truncated: "max_tokens", refused: "refusal" }[ending],
      stop_sequence: null,
      usage: { input_tokens: 700, output_tokens: 50 },
    }),
    error: (status: number, message: string) => ({
      type: "error",
      error: {
        type: { 401: "authentication_error", 429: "rate_limit_error" }[status] ?? "api_error",
        message,
      },
    }),
  },
  google: {
    answer: (content: string, ending: Ending) => ({
      candidates: [
        ending === "refused"
          ? { finishReason: "SAFETY" }
          : {
              content: { role: "model", parts: [{ text: content }] },
              finishReason: ending === "done" ? "STOP" : "MAX_TOKENS",
            },
      ],
      usageMetadata: { promptTokenCount: 700, candidatesTokenCount: 50, totalTokenCount: 750 },
    }),
    error: (code: number, message: string) => ({
      error: {
        code,
        message,
        status: { 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED" }[code] ?? "UNAVAILABLE",
      },
    }),
  },
};

/** How one request is met. With no field, it gets a good answer. */
export interface Reply {
  status?: number;
  message?: string;
  headers?: Record<string, string>;
  body?: string;
  text?: string;
  ending?: Ending;
  hang?: boolean;
  drop?: boolean;
}

/** A loopback server that speaks one provider's API. It meets requests with `replies` in order, then with `usual`. */
export async function apiServer(dialect: keyof typeof DIALECTS, replies: Reply[] = [], usual: Reply = {}) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const raw = await text(request);
    requests.push({
      url: request.url,
      headers: request.headers,
      raw,
      body: JSON.parse(raw),
      at: performance.now(),
    });
    const { status = 200, message = "It went wrong", ending = "done", ...reply } = replies.shift() ?? usual;
    if (reply.hang) return;
    if (reply.drop) return void request.socket.destroy();
    const { answer, error } = DIALECTS[dialect];
    const body =
      status === 200
        ? answer(reply.text ?? JSON.stringify(USUAL[purposeOf(raw)]), ending)
        : error(status, message);
    response.writeHead(status, { "content-type": "application/json", ...reply.headers });
    response.end(reply.body ?? JSON.stringify(body));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => new Promise<void>((resolve) => server.close(() => resolve()).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests, usual, close };
}
