import type { Step } from "../../model/run.ts";
import { filesChangedByStep } from "../calls/changed-files.ts";
import { isSameCall, shellCommandOf } from "../calls/shell-call.ts";
import { purposeOfTool } from "../calls/tools.ts";

const isEdit = (step: Step) => (step.edits ?? filesChangedByStep(step)).length > 0;

/** Cursor's transcripts hold no results. */
const isResultless = ({ pending, output }: Step) => pending === true && output === undefined;

/** Cursor's hooks give a tool other arguments than its transcripts do, and name every edit `Write`. */
function isSameKindOfCall(hooked: Step, written: Step): boolean {
  if (!isResultless(written) || shellCommandOf(written) !== undefined) return false;
  return (
    hooked.tool === written.tool || [hooked, written].every(({ tool }) => purposeOfTool(tool) === "edit")
  );
}

/** Hooks and transcripts share a call's id, except where one of them has none, or shows the call inside a script. */
function pairSteps(written: Step[], observed: Step[]): Map<Step, Step> {
  const byId = new Map(written.map((step) => [step.id, step]));
  const observedIds = new Set(observed.map(({ id }) => id));
  const free = written.filter(({ id }) => !observedIds.has(id));
  const pairs = new Map<Step, Step>();
  for (const step of observed) {
    const index = byId.has(step.id)
      ? -1
      : free.findIndex((other) => isSameCall(step, other) || isSameKindOfCall(step, other));
    const copy = index < 0 ? byId.get(step.id) : free.splice(index, 1)[0];
    if (copy) pairs.set(step, copy);
  }
  return pairs;
}

/** A transcript's steps, with what only hooks saw: edits, and the results and last calls that had not reached it. */
export function mergeHookSteps(written: Step[], observed: Step[]): Step[] {
  const pairs = pairSteps(written, observed);
  const lastShared = observed.findLastIndex((step) => pairs.has(step));
  const replacing = new Map<Step, Step[]>();
  let edits: Step[] = [];
  for (const step of observed.slice(0, lastShared + 1)) {
    const copy = pairs.get(step);
    if (copy) {
      replacing.set(copy, [...edits, copy.skipped === "unanswered" || isResultless(copy) ? step : copy]);
      edits = [];
    } else if (isEdit(step)) edits.push(step);
  }
  return [...written.flatMap((step) => replacing.get(step) ?? step), ...observed.slice(lastShared + 1)];
}

/** `read` with the steps of `mergeHookSteps`, if it would otherwise lose an edit or a result that `stored` holds. */
export function keepHookEdits(stored: Step[], read: Step[]): Step[] {
  if (read.some(isResultless)) return mergeHookSteps(read, stored);
  // An older copy replaces nothing.
  if (read.every(({ id }, index) => id === stored[index]?.id)) return read;
  const pairs = pairSteps(read, stored);
  return stored.some((step) => !pairs.has(step) && isEdit(step)) ? mergeHookSteps(read, stored) : read;
}

/** `run` with `steps`, which hold its own and more. Each message stays after the step that it followed. */
export function withSteps<T extends { steps: Step[]; messages?: { step: number }[] }>(
  run: T,
  steps: Step[],
): T {
  if (steps === run.steps || !run.messages) return { ...run, steps };
  const positions = new Map(steps.map(({ id }, index) => [id, index + 1]));
  const messages = run.messages.map((message) => {
    const before = run.steps[message.step - 1];
    return { ...message, step: (before && positions.get(before.id)) ?? message.step };
  });
  return { ...run, steps, messages };
}
