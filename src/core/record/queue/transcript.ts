// Hooks do not see refusals, invalid calls, what the user typed mid-turn or, in Codex, exit codes. The
// agent's transcript has them, but may lag behind.

import { statSync } from "node:fs";
import { isSameCall } from "../../../analysis/calls/shell-call.ts";
import { mergeHookSteps, withSteps } from "../../../analysis/runs/hook-steps.ts";
import { isSameText, MAX_OPENING_CALLS } from "../../../analysis/runs/identity.ts";
import { withKnownSender } from "../../../analysis/runs/messages.ts";
import { requestOf } from "../../../analysis/runs/user-words.ts";
import type { Exposure } from "../../../model/exposure.ts";
import { MEGABYTE } from "../../../model/limits.ts";
import type { RecordedRun } from "../../../model/run.ts";
import { AGENTS, isAgentName } from "../../../transcripts/agents/index.ts";
import { readRuns } from "../../../transcripts/read.ts";
import { MAX_PROMPT_SKEW_MS } from "../anchors.ts";
import type { ObservedRun } from "./turns.ts";

/** The whole file is read after every turn. Past this, about a second's work, the hooks' own record is kept. */
const MAX_TRANSCRIPT_BYTES = 64 * MEGABYTE;

const callIds = ({ steps }: RecordedRun) => steps.flatMap(({ id }) => id ?? []);

const sharesCall = (a: RecordedRun, b: RecordedRun) =>
  b.steps.slice(0, MAX_OPENING_CALLS).some((step) => a.steps.some((other) => isSameCall(step, other)));

/** Hooks' text is redacted, and a transcript's is not yet. */
function holdsRequestOf(written: RecordedRun, observed: RecordedRun, isLast: boolean): boolean {
  const { text = observed.task, at = observed.startedAt ?? 0 } = requestOf(observed) ?? {};
  return (written.messages ?? []).some(
    (message) =>
      message.kind !== "reply" &&
      isSameText(message.text, text) &&
      // The same words may have been said earlier too.
      (message.at === undefined ? isLast : Math.abs(message.at - at) <= MAX_PROMPT_SKEW_MS),
  );
}

/** Finds the transcript's version of each run that hooks saw: by a call that both hold, or else by its request. */
export async function readTranscriptRuns(
  path: string | undefined,
  observed: ObservedRun[],
): Promise<Map<ObservedRun, RecordedRun>> {
  const found = new Map<ObservedRun, RecordedRun>();
  if (path === undefined || observed.length === 0) return found;
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file?.isFile() || file.size > MAX_TRANSCRIPT_BYTES) return found;
  const written: RecordedRun[] = [];
  for await (const result of readRuns(path)) if (result.type === "run") written.push(result.run);
  const byCall = new Map(written.flatMap((run) => callIds(run).map((id) => [id, run])));
  const free = new Set(written);
  for (const one of observed) {
    const { run } = one;
    const distance = ({ startedAt = 0 }: RecordedRun) => Math.abs(startedAt - (run.startedAt ?? 0));
    const byRequest = written
      .filter((other) => (other.context?.subagent ?? false) === (run.context?.subagent ?? false))
      .filter((other) => holdsRequestOf(other, run, other === written.at(-1)))
      .filter((other) => run.steps.length === 0 || sharesCall(other, run))
      .sort((a, b) => Number(free.has(b)) - Number(free.has(a)) || distance(a) - distance(b));
    const match = byCall.get(callIds(run).findLast((id) => byCall.has(id)) ?? "") ?? byRequest[0];
    if (!match) continue;
    found.set(one, match);
    free.delete(match);
  }
  return found;
}

/** The transcript's messages, with the senders that only hooks were told and the reply that had not reached it. */
function mergeHookMessages(written: RecordedRun, observed: RecordedRun): RecordedRun["messages"] {
  const heard = observed.messages ?? [];
  const messages = written.messages?.map((message) =>
    withKnownSender(
      message,
      heard.find(({ text }) => isSameText(text, message.text)),
      observed.agent,
    ),
  );
  const reply = heard.at(-1);
  const last = messages?.at(-1);
  if (reply?.kind !== "reply" || (last?.kind === "reply" && last.step === written.steps.length))
    return messages;
  return [...(messages ?? []), { ...reply, step: written.steps.length }];
}

/** Replaces a run that hooks saw with the transcript's fuller version. Undefined if the transcript lacks it. */
export function mergeWithTranscript(
  observed: ObservedRun,
  written: RecordedRun | undefined,
): ObservedRun | undefined {
  if (!written) return undefined;
  const steps = mergeHookSteps(written.steps, observed.run.steps);
  const reindex = (exposure: Exposure): Exposure => {
    // A fix follows the call that it is about. Anything else comes before the next one.
    const follows = exposure.moment === "error" ? 1 : 0;
    const call = exposure.call ?? observed.run.steps[exposure.step - follows]?.id;
    const index = steps.findIndex(({ id }) => id === call);
    return index < 0 ? exposure : { ...exposure, step: index + follows };
  };
  const fuller = withSteps(written, steps);
  const messages = mergeHookMessages(fuller, observed.run);
  const { agent = "", session, context } = observed.run;
  const hidesFolder = isAgentName(agent) && AGENTS[agent].history?.hidesFolder;
  // The transcript may show that the next prompt was no person's.
  const run = {
    ...observed.run,
    taskId: undefined,
    reaction: undefined,
    reactionAt: undefined,
    ...fuller,
    ...(hidesFolder && { session, context: { ...fuller.context, ...context } }),
    messages,
  };
  return { ...observed, run, exposures: observed.exposures.map(reindex) };
}
