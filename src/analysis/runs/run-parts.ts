import type { Fact, RunPart } from "../../model/fact.ts";
import type { Run, Step } from "../../model/run.ts";
import { factsOfKind } from "../facts.ts";
import { isFirstCopy, withTimesOf } from "./first-times.ts";
import { mergeMessages } from "./messages.ts";
import { isPrunedFrom } from "./pruning.ts";

/** The run that a subject's facts describe, or nothing when it is unknown or forgotten. */
export function assembleRun(facts: readonly Fact[]): Run | undefined {
  let head: RunPart["head"];
  const steps: Step[] = [];
  for (const { payload: part } of factsOfKind(facts, "run")) {
    head = part.head ?? head;
    // A part that came ahead of an earlier one waits until the gap is filled.
    if (part.from > steps.length) continue;
    if (part.truncates) steps.length = part.from;
    for (const [offset, step] of part.steps.entries()) steps[part.from + offset] = step;
  }
  return head && { ...head, steps };
}

const isSameJson = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);
const isSameStepCall = (a: Step, b: Step | undefined): boolean =>
  a.id === b?.id && a.tool === b?.tool && isSameJson(a.input, b.input);

/** Whether two conversations share a request, and each then made calls that the other did not. */
export function isFork(a: Run, b: Run): boolean {
  if (a.session === undefined || b.session === undefined || a.session === b.session) return false;
  const hasOwnCalls = (one: Run, other: Run) => {
    const theirs = new Set(other.steps.map(({ id }) => id));
    return one.steps.some(({ id }) => id !== undefined && !theirs.has(id));
  };
  return hasOwnCalls(a, b) && hasOwnCalls(b, a);
}

/**
 * The part that a newly read copy adds to a stored run, if any. A resumed conversation's older copy adds
 * nothing.
 */
export function diffRun(known: Run | undefined, copy: Run): RunPart | undefined {
  const { steps: read, ...incoming } = known && isFirstCopy(known, copy) ? withTimesOf(known, copy) : copy;
  if (!known) return { head: incoming, from: 0, steps: read };
  const { steps: storedSteps, ...oldHead } = known;
  const stored = isFirstCopy(copy, known) ? withTimesOf(copy, known) : known;
  // Reading a run again does not bring back what retention dropped.
  const steps = read.map((step, index) =>
    isPrunedFrom(storedSteps[index], step) ? (storedSteps[index] as Step) : step,
  );

  const messages = mergeMessages(stored.messages, incoming.messages, stored.agent);

  const isOlderCopy =
    steps.length < storedSteps.length &&
    steps.every((step, index) => isSameStepCall(step, storedSteps[index]));
  if (isOlderCopy) {
    const head = { ...oldHead, startedAt: stored.startedAt, project: incoming.project };
    // A part of the messages would be taken for all of them.
    if (stored.messages) head.messages = messages;
    return isSameJson(head, oldHead) ? undefined : { head, from: 0, steps: [] };
  }

  const given = Object.entries(incoming).filter(([, value]) => value !== undefined);
  const head = {
    ...oldHead,
    ...Object.fromEntries(given),
    session: stored.session ?? incoming.session,
    // A run that was stored without messages may have a program's words as its reaction.
    ...(!stored.messages && incoming.messages && { reaction: incoming.reaction }),
    messages,
  };
  const changed = steps.findIndex(
    (step, index) =>
      !isSameJson(step, storedSteps[index]) &&
      !(step.skipped === "unanswered" && isSameStepCall(step, storedSteps[index])),
  );
  if (changed < 0) return isSameJson(head, oldHead) ? undefined : { head, from: steps.length, steps: [] };
  return {
    head,
    from: changed,
    steps: steps.slice(changed),
    ...(steps.length < storedSteps.length && { truncates: true }),
  };
}
