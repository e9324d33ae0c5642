// OpenTelemetry traces as OTLP JSON. One trace is one run.

import { pluralise } from "../../analysis/text/format.ts";
import { asText, tryParseJson } from "../../analysis/text/json.ts";
import { truncateJson, truncateText } from "../../analysis/text/truncate.ts";
import { isObject } from "../../model/json.ts";
import { MAX_RUN_LENGTH } from "../../model/limits.ts";
import type { MessageKind } from "../../model/message.ts";
import type { Step } from "../../model/run.ts";
import { type CallResult, RunDraft, type RunMetadata } from "../builder/draft.ts";
import {
  asFields,
  asId,
  asString,
  contentText,
  type Fields,
  messageRole,
  omitUndefined,
  parseIfJson,
} from "../builder/fields.ts";
import type { ReadResult, RecordReader, TranscriptFormat } from "../builder/format.ts";
import { parseToolResult } from "../builder/tool-result.ts";
import { runIdFromCalls } from "../chat/calls.ts";
import { Dialogue } from "../chat/dialogue.ts";
import { isGenAiAttribute, type OtelSpan, readSpans, spanAttribute, spanMessages } from "./spans.ts";

/** Spans come in no order, so traces are held to the end of the file, or until they are this large. */
const MAX_BUFFERED_LENGTH = 4 * MAX_RUN_LENGTH;
/** What a span costs to hold, besides its text. */
const SPAN_OVERHEAD = 500;
const CAPTURE_CONTENT =
  "content is opt-in: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT when recording";

export const otelFormat: TranscriptFormat = {
  emptyReason: "no trace in it has a GenAI tool call, or a request with its reply",
  companions: () => [],
  recognises: (record) =>
    Array.isArray(unwrapDocument(record).resourceSpans ?? unwrapDocument(record).batches),
  open: () => new OtelReader(),
};

/** The runs in one OTLP JSON document, such as the body of a request to `/v1/traces`. */
export function readOtlp(document: unknown): ReadResult[] {
  const traces = new OtelReader();
  return [...traces.read(asFields(document)), ...traces.end()];
}

export const defaultTraceTask = (traceId: string): string => `Trace ${traceId}`;

/** Tempo's second API wraps the document. */
function unwrapDocument(record: Fields): Fields {
  return isObject(record.trace) ? record.trace : record;
}

interface ToolSpan extends Pick<Step, "id" | "tool" | "input"> {
  start: number | undefined;
  end: number | undefined;
  result: CallResult;
}

interface Trace {
  metadata: Omit<RunMetadata, "task">;
  tools: Map<string, ToolSpan>;
  /** The earliest request in the trace. */
  request?: { task: string; at: number; kind: MessageKind };
  /** The turn as given by the model span with the most messages. */
  fromMessages?: { draft: RunDraft; messages: number };
  length: number;
}

class OtelReader implements RecordReader {
  /** The trace that was added to last comes last. */
  #traces = new Map<string, Trace>();
  #length = 0;
  #withoutContent = 0;

  *read(record: Fields): Generator<ReadResult> {
    for (const span of readSpans(unwrapDocument(record))) {
      if (![...span.attributes.keys()].some(isGenAiAttribute)) continue;
      const trace = this.#traces.get(span.traceId) ?? { metadata: {}, tools: new Map(), length: 0 };
      this.#traces.delete(span.traceId);
      this.#traces.set(span.traceId, trace);
      const added = addSpan(trace, span) + SPAN_OVERHEAD;
      trace.length += added;
      this.#length += added;
    }
    for (const [id, trace] of this.#traces) {
      if (this.#length <= MAX_BUFFERED_LENGTH) break;
      yield* this.#finish(id, trace);
    }
  }

  *end(): Generator<ReadResult> {
    for (const [id, trace] of this.#traces) yield* this.#finish(id, trace);
    if (this.#withoutContent === 0) return;
    const reason = `${pluralise(this.#withoutContent, "trace")} recorded no request or no tool arguments; ${CAPTURE_CONTENT}`;
    yield { type: "warning", reason };
  }

  *#finish(traceId: string, trace: Trace): Generator<ReadResult> {
    this.#traces.delete(traceId);
    this.#length -= trace.length;
    const draft = trace.tools.size > 0 ? draftFromToolSpans(trace) : trace.fromMessages?.draft;
    if (!draft) return;
    const hasCalls = draft.steps.length > 0;
    if (!hasCalls && !(trace.request && draft.answer)) return;
    if (hasCalls && (!trace.request || draft.steps.every((step) => step.input === undefined)))
      this.#withoutContent++;
    const task = trace.request?.task ?? defaultTraceTask(traceId);
    // With no span around them, the model calls of one turn are separate traces, each repeating the last.
    const id = (trace.tools.size === 0 && runIdFromCalls(task, draft.steps)) || traceId;
    yield* draft.finish({ ...trace.metadata, id, task, answer: trace.fromMessages?.draft.answer });
  }
}

/** Returns how much more text the trace now holds. */
function addSpan(trace: Trace, span: OtelSpan): number {
  const { metadata } = trace;
  metadata.agent ??= asString(spanAttribute(span, "gen_ai.agent.name", "agent.name", "service.name"));
  metadata.project ??= asString(
    asString(spanAttribute(span, "service.name"))?.replace(/^unknown_service.*/s, ""),
  );
  metadata.model ??= asString(spanAttribute(span, "gen_ai.request.model", "llm.model_name", "ai.model.id"));
  metadata.session ??= asId(
    spanAttribute(span, "gen_ai.conversation.id", "session.id", "ai.telemetry.metadata.sessionId"),
  );
  if (span.start) metadata.startedAt = Math.floor(Math.min(span.start, metadata.startedAt ?? span.start));
  if (span.end) metadata.endedAt = Math.floor(Math.max(span.end, metadata.endedAt ?? span.end));
  const kind = spanAttribute(span, "openinference.span.kind");
  const isTool = spanAttribute(span, "gen_ai.operation.name") === "execute_tool";
  if (isTool || kind === "TOOL" || span.attributes.has("ai.toolCall.name")) {
    const call = parseToolSpan(span);
    // ADK adds one such span over calls that ran side by side, each of which has its own.
    if (!call.tool.startsWith("(merged")) trace.tools.set(span.spanId || String(trace.tools.size), call);
    return asText(call).length;
  }
  const messages = spanMessages(span);
  // What precedes the user's last message is earlier turns, which have traces of their own.
  const turn = messages.slice(
    Math.max(
      0,
      messages.findLastIndex((message) => messageRole(message) === "user"),
    ),
  );
  const { task, draft } = new Dialogue().read(turn);
  const asked = task || (kind === "AGENT" && asString(parseIfJson(spanAttribute(span, "input.value"))));
  const at = span.start ?? 0;
  if (asked && at < (trace.request?.at ?? Number.POSITIVE_INFINITY))
    trace.request = { task: truncateText(asked), at, kind: draft.messages.at(-1)?.kind ?? "request" };
  if (turn.length <= (trace.fromMessages?.messages ?? 0)) return 0;
  const before = trace.fromMessages ? asText(trace.fromMessages.draft.steps).length : 0;
  trace.fromMessages = { draft, messages: turn.length };
  return asText(draft.steps).length - before + task.length;
}

function parseToolSpan(span: OtelSpan): ToolSpan {
  const tool =
    asString(spanAttribute(span, "gen_ai.tool.name", "tool.name", "ai.toolCall.name")) ??
    span.name.replace(/^execute_tool /, "");
  const input = spanAttribute(
    span,
    "gen_ai.tool.call.arguments",
    "gcp.vertex.agent.tool_call_args",
    "input.value",
    "ai.toolCall.args",
  );
  const returned =
    spanAttribute(span, "gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value") ??
    parseAiSdkResult(span);
  // An MCP tool reports its failure in its result, and leaves the span's status alone.
  const { content, isError } = asFields(parseIfJson(returned));
  const text = contentText(Array.isArray(content) ? content : returned);
  const flagged = isError === true || span.error !== undefined;
  const result =
    flagged || returned !== undefined
      ? parseToolResult(tool, truncateText(text || (span.error ?? "")), flagged)
      : {};
  const id = asId(spanAttribute(span, "gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id"));
  const truncated = input === undefined ? undefined : truncateJson(parseIfJson(input));
  return { id, tool, input: truncated, start: span.start, end: span.end, result };
}

/** The AI SDK writes every result as JSON, text included. */
function parseAiSdkResult(span: OtelSpan): unknown {
  const result = spanAttribute(span, "ai.toolCall.result");
  return typeof result === "string" && result.startsWith('"') ? (tryParseJson(result) ?? result) : result;
}

/** The tools' own spans say what ran. Where they lack content, the model's messages may have it. */
function draftFromToolSpans(trace: Trace): RunDraft {
  const { request, fromMessages } = trace;
  const draft = new RunDraft();
  if (request)
    draft.addMessage({ kind: request.kind, text: request.task, at: Math.floor(request.at) || undefined });
  for (const { id, tool, input, start, end, result } of listCalls(trace)) {
    const fromModel = id === undefined ? undefined : fromMessages?.draft.find(id);
    draft.addThought(fromModel?.thought ?? "");
    const step = draft.addCall({
      id,
      tool,
      input: input ?? fromModel?.input,
      at: start && Math.floor(start),
    });
    const modelResult = result.error ? {} : { output: fromModel?.output, exitCode: fromModel?.exitCode };
    draft.setResult(step, { ...modelResult, ...omitUndefined(result) }, end && Math.floor(end));
  }
  const answer = fromMessages?.draft.answer;
  // What the model said before a call is that step's thought, and more spans are to come.
  if (answer && !draft.steps.some(({ thought }) => thought?.endsWith(answer))) draft.addAnswer(answer);
  return draft;
}

/** A call that was refused, or that the client or the provider ran, has no span: only the model's messages show it. */
function listCalls({ tools, fromMessages }: Trace): ToolSpan[] {
  const spans = [...tools.values()].sort((a, b) => (a.start ?? 0) - (b.start ?? 0));
  const asked = fromMessages?.draft.steps ?? [];
  const byId = new Map(spans.map((span) => [span.id, span]));
  const canPair = spans.every(({ id }) => id !== undefined && fromMessages?.draft.find(id));
  if (!canPair || byId.size < spans.length || asked.length <= spans.length) return spans;
  return asked.map(
    ({ id, tool, input, error, skipped }) =>
      byId.get(id) ?? { id, tool, input, start: undefined, end: undefined, result: { error, skipped } },
  );
}
