// Lists of chat messages, in any of the forms that chat/ reads.
import { digest } from "../analysis/text/digest.ts";
import type { Step } from "../model/run.ts";
import { Conversation } from "./builder/conversation.ts";
import { asFields, asId, asObjects, asString, type Fields } from "./builder/fields.ts";
import type { ReadResult, TranscriptFormat } from "./builder/format.ts";
import { extractProblemStatement, splitUserMessage } from "./builder/request.ts";
import { outcomeFromReward } from "./builder/reward.ts";
import { runIdFromCalls } from "./chat/calls.ts";
import { Dialogue, isHarnessPrompt } from "./chat/dialogue.ts";
import { isChatMessage, readChatMessage } from "./chat/message.ts";

function extractMessages(record: Fields): Fields[] {
  const lists = [record.messages, record.input, record.items, record.output].map(asObjects);
  const replies = asObjects(record.choices)
    .slice(0, 1)
    .map((choice) => asFields(choice.message));
  const prompt =
    typeof record.input === "string" && record.output ? [{ role: "user", content: record.input }] : [];
  const messages = [...lists.flat(), ...replies].filter(isChatMessage);
  return messages.length > 0 ? [...prompt, ...messages] : [];
}

/** Splits messages into runs, one for each request. */
class ChatReader {
  readonly conversation = new Conversation((task) => runIdFromCalls(task, this.#steps));
  /** The steps of the run that the latest message was read into. */
  #steps: Step[] = [];
  #isFirst = true;
  #isHarness = false;

  read(message: Fields): ReadResult[] {
    const { conversation } = this;
    this.#steps = conversation.draft.steps;
    const said = readChatMessage(message, conversation.draft);
    if (!said) return [];
    const { text, at, isAside } = said;
    const { own, parts } = splitUserMessage(text);
    for (const part of parts) conversation.draft.addMessage({ ...part, at });
    // Once a harness has the user's role, it keeps it. A person may paste its template later on.
    if (this.#isFirst && own) [this.#isFirst, this.#isHarness] = [false, isHarnessPrompt(text)];
    if (isAside)
      conversation.draft.addMessage({ kind: this.#isHarness ? "notification" : "aside", text: own, at });
    else
      conversation.addRequest({
        kind: this.#isHarness ? "prompt" : "request",
        text: extractProblemStatement(text),
        at,
      });
    return conversation.take();
  }

  end(): ReadResult[] {
    this.#steps = this.conversation.draft.steps;
    return this.conversation.end();
  }
}

/** A list that states an id, a task or an outcome is one run. Any other is a conversation. */
function* readList(record: Fields): Generator<ReadResult> {
  const messages = extractMessages(record);
  const metadata = {
    model: asString(record.model),
    agent: asString(record.agent),
    project: asString(record.project),
  };
  const id = asId(record.id ?? record.instance_id);
  const outcome = outcomeFromReward(
    record.reward ?? record.success ?? record.resolved ?? asFields(record.outcome).success,
  );
  if (id === undefined && !outcome && !asString(record.task)) {
    const chat = new ChatReader();
    Object.assign(chat.conversation.metadata, metadata);
    for (const message of messages) yield* chat.read(message);
    yield* chat.end();
    return;
  }
  const { task: opening, draft } = new Dialogue().read(messages);
  const task = asString(record.task) ?? opening;
  const { steps } = draft;
  const fingerprint =
    steps.length > 0 ? (runIdFromCalls(task, steps) ?? digest(task, metadata.model ?? "")) : undefined;
  if (task) yield* draft.finish({ ...metadata, id, fingerprint, task, outcome });
}

export const messageListFormat: TranscriptFormat = {
  emptyReason: "these messages hold no request",
  companions: () => [],
  recognises: (record) =>
    !Array.isArray(record.steps) && (isChatMessage(record) || extractMessages(record).length > 0),
  open() {
    const chat = new ChatReader();
    return {
      read: (record) => (isChatMessage(record) ? chat.read(record) : readList(record)),
      end: () => chat.end(),
    };
  },
};
