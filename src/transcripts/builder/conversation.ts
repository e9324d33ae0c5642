import { pluralise } from "../../analysis/text/format.ts";
import { truncateText } from "../../analysis/text/truncate.ts";
import { MAX_RUN_MESSAGES } from "../../model/limits.ts";
import { type Message, type MessageKind, speakerOf } from "../../model/message.ts";
import type { RecordedRun, Step } from "../../model/run.ts";
import { type CallResult, type MessageDraft, RunDraft, type RunMetadata } from "./draft.ts";
import { asFields, asString, omitUndefined } from "./fields.ts";
import type { ReadResult } from "./format.ts";
import { RemoteFinder } from "./remote.ts";
import { isGoAhead } from "./request.ts";

/** Up to this length, words such as "commit and push" get their meaning from the conversation around them. */
const MAX_SHORT_REQUEST_LENGTH = 80;
/** How much of a conversation (about 8 MB) is held back, since later records may show its remote or take it back. */
const MAX_WAITING_TOKENS = 2_000_000;

/** These only come with a prompt, and say little of the task. */
const NO_TASK_KINDS: MessageKind[] = ["reply", "skill", "hook"];

interface Request {
  task: string;
  id?: string;
  at?: number;
}

/** Splits a conversation into runs, one for each request. A turn with no call is a run with no steps. */
export class Conversation {
  /** Updated by the format, and copied to each run as it ends. */
  readonly metadata: Pick<RunMetadata, "agent" | "model" | "session" | "project"> = {};
  readonly context: NonNullable<RunMetadata["context"]> = {};
  readonly remote = new RemoteFinder(this.context);
  draft = new RunDraft();
  #request: Request | undefined;
  /** A slash command that the agent has yet to act on, and the messages since. */
  #unanswered: MessageDraft[] = [];
  #ready: ReadResult[] = [];
  #waitingTokens = 0;
  /** Where the latest request is held: as the last run's reaction, and among the draft's messages. */
  #reactionFrom: RecordedRun["reactionFrom"];
  #requestIndex = 0;
  #identify: (task: string, first?: Step) => string | undefined;

  /** `identify` gives an id to a run whose request has none. */
  constructor(identify: (task: string, first?: Step) => string | undefined = () => undefined) {
    this.#identify = identify;
  }

  /** Someone prompted the agent while it was waiting. That starts a run, unless it only lets the last one go on. */
  addRequest(message: MessageDraft): void {
    const { text, id, at, kind } = message;
    this.#keepUnanswered();
    if (!text) return;
    this.#reactionFrom = undefined;
    if (!this.#continuesRun(text)) {
      const isPerson = speakerOf(kind) === "person";
      const { steps } = this.draft;
      const refused = steps
        .slice(steps.findLastIndex((step) => !step.skipped) + 1)
        .find(isRefusedWithoutFeedback);
      if (refused && isPerson) this.draft.addFeedback(text, refused);
      // What was said before the first request, such as `/model`, goes with that request.
      if (this.#hasBegun) this.#endRun();
      if (isPerson) this.#addReaction(text, at);
      this.#request = { task: text, id, at };
    }
    this.draft.addMessage(message);
    this.#requestIndex = this.draft.messages.length - 1;
  }

  /** Someone spoke without starting a run. */
  addMessage(message: MessageDraft): void {
    if (this.#unanswered.length > 0) this.#unanswered.push({ ...message, cwd: this.draft.cwd });
    else this.draft.addMessage(message);
    if (this.#unanswered.length > MAX_RUN_MESSAGES) this.#keepUnanswered();
  }

  get #hasBegun(): boolean {
    return this.#request !== undefined || this.draft.steps.length > 0 || this.draft.answer !== undefined;
  }

  /** A person's request is also their reaction to the last run that they did not take back. */
  #addReaction(text: string, at: number | undefined): void {
    const last = this.#ready.findLast(
      (held) => held.type === "run" && !held.run.messages?.every(({ takenBack }) => takenBack),
    );
    if (last?.type !== "run" || last.run.reaction) return;
    this.#reactionFrom = { at, cwd: this.draft.cwd };
    // The order of these keys is part of a run's digest.
    const { steps, ...head } = last.run;
    last.run = { ...head, reaction: truncateText(text), reactionFrom: this.#reactionFrom, steps };
  }

  #heldRuns(): RecordedRun[] {
    return this.#ready.flatMap((result) => (result.type === "run" ? result.run : []));
  }

  /** Whether `text` is a go-ahead, or a short answer to the agent's question. The answer is added to the task. */
  #continuesRun(text: string): boolean {
    if (isGoAhead(text)) return this.#hasBegun;
    const { steps, answer } = this.draft;
    if (
      this.#request &&
      steps.length === 0 &&
      text.length <= MAX_SHORT_REQUEST_LENGTH &&
      answer?.endsWith("?")
    ) {
      this.#request.task = truncateText(`${this.#request.task}\n\n${text}`);
      return true;
    }
    return false;
  }

  /** A slash command may be meant for the host alone (`/model`), so it is a request only if the agent replies. */
  addRequestIfAnswered(message: MessageDraft): void {
    this.#keepUnanswered();
    this.#unanswered = [{ ...message, cwd: this.draft.cwd }];
  }

  markAnswered(): void {
    const [command, ...following] = this.#unanswered.splice(0);
    if (command) this.addRequest(command);
    for (const message of following) this.draft.addMessage(message);
  }

  #keepUnanswered(): void {
    for (const message of this.#unanswered.splice(0)) this.draft.addMessage(message);
  }

  /** The messages that can still be changed: those of the runs that are held. */
  heldMessages(): Message[] {
    return [...this.#heldRuns().flatMap(({ messages = [] }) => messages), ...this.draft.messages];
  }

  /** Marks the messages that the user rewound or rolled back, in the runs that are still held. */
  takeBack(isTakenBack: (message: Message) => boolean): void {
    this.#keepUnanswered();
    this.draft.keepReply();
    for (const message of this.heldMessages()) if (isTakenBack(message)) message.takenBack = true;
    const runs = this.#heldRuns();
    for (const [index, run] of runs.entries()) {
      const [request] = (runs[index + 1] ?? this.draft).messages ?? [];
      // Empty, so that it replaces the one in a copy that was stored before the rewind.
      if (request?.takenBack && run.reaction) run.reaction = "";
    }
  }

  /** Sets the task for a file that starts after its request. */
  resume(request: Request): void {
    this.#keepUnanswered();
    this.#request ??= request;
  }

  /** The agent is now in `folder`. The first one is the conversation's own. */
  moveTo(folder: string | undefined): void {
    if (folder === undefined) return;
    this.context.cwd ??= folder;
    this.draft.cwd = folder === this.context.cwd ? undefined : folder;
  }

  /** Puts the latest request, and what came with it, in the present folder. For a format that names the folder late. */
  placeRequest(): void {
    const { cwd, messages } = this.draft;
    for (const said of [this.#reactionFrom ?? {}, ...messages.slice(this.#requestIndex)])
      if (cwd === undefined) delete said.cwd;
      else said.cwd = cwd;
  }

  /** Adds a call. A shell tool's arguments may name the folder that it runs in. */
  addCall(call: Parameters<RunDraft["addCall"]>[0]): Step {
    const step = this.draft.addCall(call);
    const { workdir, working_directory, dir_path, directory } = asFields(call.input);
    const folder = asString(
      workdir ?? (typeof step.input === "string" && (working_directory ?? dir_path ?? directory)),
    );
    if (folder && folder !== "." && folder !== this.context.cwd) step.cwd = folder;
    return step;
  }

  /** Gives a call its result. `folder` is where it ran, if the format says. */
  setResult(step: Step, result: CallResult, { at, folder }: { at?: number; folder?: string } = {}): void {
    this.draft.setResult(step, result, at);
    this.remote.readCall(step, folder);
  }

  /** Takes the finished runs, once too many are held. */
  take(): ReadResult[] {
    return this.#waitingTokens < MAX_WAITING_TOKENS ? [] : this.#release();
  }

  end(): ReadResult[] {
    this.#keepUnanswered();
    if (this.#hasBegun || this.draft.messages.some(({ kind }) => kind === "aside")) this.#endRun();
    return this.#release();
  }

  #release(): ReadResult[] {
    const { remote } = this.context;
    for (const result of this.#ready)
      if (remote && result.type === "run") result.run.context = { ...result.run.context, remote };
    this.#waitingTokens = 0;
    return this.#ready.splice(0);
  }

  #endRun(): void {
    const { draft } = this;
    const [first] = draft.steps;
    this.draft = new RunDraft();
    this.draft.cwd = draft.cwd;
    // Without a request, the agent worked on whatever came last: a teammate's message, say, or `/goal`.
    const said = draft.messages.filter(({ text, kind }) => text && !NO_TASK_KINDS.includes(kind));
    const opening = said.findLast(({ step }) => step === 0) ?? said[0];
    const request = this.#request ?? (opening && { task: opening.text, id: opening.id, at: opening.at });
    if (!first && draft.messages.length === 0) return;
    if (!request) {
      if (!first) return;
      const reason = `${pluralise(draft.steps.length, "call")} before the first request could not be given a task`;
      this.#ready.push({ type: "warning", reason });
      return;
    }
    const { task, at: startedAt, id = this.#identify(task, first) } = request;
    const taskId = task.length <= MAX_SHORT_REQUEST_LENGTH ? id : undefined;
    const known = omitUndefined(this.context);
    const context = Object.keys(known).length > 0 ? known : undefined;
    this.#ready.push(...draft.finish({ ...this.metadata, id, task, taskId, startedAt, context }));
    const messageLength = draft.messages.reduce((sum, { text }) => sum + text.length / 4, task.length);
    this.#waitingTokens += draft.steps.reduce((sum, step) => sum + (step.tokens ?? 0), messageLength);
  }
}

function isRefusedWithoutFeedback(step: Step): boolean {
  return step.skipped === "refused" && !step.feedback;
}
