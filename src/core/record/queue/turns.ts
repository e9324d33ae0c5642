import { digest } from "../../../analysis/text/digest.ts";
import type { Exposure } from "../../../model/exposure.ts";
import type { SessionInfo } from "../../../model/hook-event.ts";
import type { RecordedRun, Run, Step } from "../../../model/run.ts";
import { Conversation } from "../../../transcripts/builder/conversation.ts";
import { isSlashCommand, startsRun } from "../../../transcripts/builder/request.ts";
import type { QueuedEvent } from "./event.ts";

/** The task of calls whose request came before the hooks were installed, or went to a subagent. */
const UNSEEN_REQUEST = "(a request that the hooks did not see)";

/** A run as hooks saw it. */
export interface ObservedRun {
  run: RecordedRun;
  /** What it was shown since it was last stored. */
  exposures: Exposure[];
  /** What the conversation was shown before this run began. Empty when a stored run continues. */
  inherited: Exposure[];
}

/** Keeps the latest exposure of each lesson. One that the agent saw takes precedence over a withheld one. */
export function latestExposures(shown: Exposure[], more: Exposure[]): Exposure[] {
  const all = [...shown, ...more].toSorted((a, b) => Number(b.withheld) - Number(a.withheld));
  return [...new Map(all.map((exposure) => [exposure.lesson, exposure])).values()];
}

/**
 * Advice from an earlier turn is still in the agent's context, so a later run that follows it is not
 * independent evidence. It counts as part of that run's brief, and is not a second holdout trial.
 */
function inheritedExposures(shown: Exposure[]): Exposure[] {
  return shown.flatMap(({ call: _, ...exposure }): Exposure[] => {
    if (exposure.moment === "brief") return [{ ...exposure, step: 0 }];
    return exposure.withheld ? [] : [{ ...exposure, step: 0, moment: "brief", holdout: 0 }];
  });
}

/** The brief is a holdout trial only in the conversation's first run, since later runs share its arms. */
function endBriefTrial(shown: Exposure[], { kind }: QueuedEvent, steps: Step[]): Exposure[] {
  const trialIsOver = steps.length > 0 && kind !== "prompt" && shown.some(({ holdout }) => holdout > 0);
  return trialIsOver ? shown.map((exposure) => ({ ...exposure, holdout: 0 })) : shown;
}

function restoreConversation({ agent, session, model, project, cwd, subagent }: SessionInfo, previous?: Run) {
  const conversation = new Conversation();
  Object.assign(conversation.metadata, { agent, session, model, project });
  Object.assign(conversation.context, { cwd }, subagent !== undefined && { subagent: true });
  if (previous) {
    conversation.resume({ task: previous.task, id: previous.id, at: previous.startedAt });
    for (const step of previous.steps) conversation.draft.steps.push(step);
    const messages = (previous.messages ?? []).map((message) => ({ ...message }));
    // Its last reply stays one only if the agent says no more before a person speaks.
    const reply = messages.at(-1)?.kind === "reply" ? messages.pop() : undefined;
    conversation.draft.messages.push(...messages);
    if (reply) conversation.draft.addAnswer(reply.text, reply.at);
    conversation.draft.answer = previous.answer;
  }
  return conversation;
}

/** `id` is for the run that the prompt may start. */
function addPrompt(conversation: Conversation, event: QueuedEvent & { kind: "prompt" }, id: string): void {
  const { text, sentAs, parts = [], at } = event;
  const kind = sentAs ?? (isSlashCommand(text) ? "command" : "request");
  const request = text ? { kind, text } : parts.find((part) => startsRun(part.kind));
  if (request) {
    conversation.addRequest({ ...request, id, at });
    // A message without an id is matched with its transcript's by its text.
    delete conversation.draft.messages.at(-1)?.id;
  }
  for (const part of parts) if (part !== request) conversation.addMessage({ ...part, at });
}

function addStep(conversation: Conversation, seen: Step, at: number): void {
  const step = conversation.draft.addCall({ ...seen, at: seen.at ?? at });
  // The queued input is the bare command, without the options that showed this.
  if (seen.escalated) step.escalated = true;
  conversation.setResult(step, seen, { at });
}

/** An agent that has the hooks in two of its files fires each twice. */
function isRepeat(event: QueuedEvent, last: QueuedEvent | undefined, { draft }: Conversation): boolean {
  if (event.kind === "prompt") {
    const said = (one: typeof event) => JSON.stringify([one.text, one.parts]);
    return last?.kind === "prompt" && said(last) === said(event);
  }
  return "step" in event && event.step.id !== undefined && draft.find(event.step.id) !== undefined;
}

/**
 * Splits one conversation's events into runs, by the same rules as its transcript. `previous` is its latest
 * stored run, and `shown` what it had been shown by then.
 */
export function splitEventsIntoRuns(
  events: [QueuedEvent, ...QueuedEvent[]],
  previous: Run | undefined,
  shown: Exposure[],
): { runs: ObservedRun[]; shown: Exposure[]; warnings: string[] } {
  const [{ speaker: sessionInfo }] = events;
  const conversation = restoreConversation(sessionInfo, previous);
  // Keyed by a draft's array of steps, which becomes the finished run's array.
  const exposuresBySteps = new Map<Step[], Omit<ObservedRun, "run">>();
  const current = () => {
    const { steps } = conversation.draft;
    const inherited = steps.length === 0 ? inheritedExposures(shown) : [];
    const found = exposuresBySteps.get(steps) ?? { exposures: [], inherited };
    exposuresBySteps.set(steps, found);
    return found;
  };

  let last: QueuedEvent | undefined;
  for (const event of events) {
    if (isRepeat(event, last, conversation)) continue;
    if (event.kind !== "shown" && event.kind !== "compact") last = event;
    const { at } = event;
    conversation.moveTo(event.speaker.cwd);
    const { exposures } = current();
    const { draft } = conversation;
    const id = () => digest(sessionInfo.agent, sessionInfo.session, sessionInfo.subagent ?? "", String(at));
    if (event.kind === "prompt") addPrompt(conversation, event, id());
    else if (event.kind === "shown") {
      for (const exposure of event.exposures) exposures.push({ ...exposure, step: draft.steps.length });
      shown = latestExposures(shown, event.exposures);
    } else if (event.kind === "step" || event.kind === "failure") {
      conversation.resume({ task: UNSEEN_REQUEST, id: id(), at });
      addStep(conversation, event.step, at);
    } else if (event.kind !== "compact" && event.answer) draft.addAnswer(event.answer, at);
    shown = endBriefTrial(shown, event, draft.steps);
  }

  const readings = conversation.end();
  const warnings = readings.flatMap((reading) => (reading.type === "warning" ? reading.reason : []));
  const runs = readings.flatMap((reading) => {
    if (reading.type !== "run") return [];
    return [{ run: reading.run, exposures: [], inherited: [], ...exposuresBySteps.get(reading.run.steps) }];
  });
  return { runs, shown, warnings };
}
