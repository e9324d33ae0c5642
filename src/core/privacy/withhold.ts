// What others may have of a person's runs and lessons. The fields are allow-lists, so a new one is private.

import { noteWrittenByStep } from "../../analysis/calls/memory-notes.ts";
import { purposeOfTool } from "../../analysis/calls/tools.ts";
import { isPrivate, ownershipOfFact, PREFERENCE_TAG } from "../../analysis/lessons/ownership.ts";
import type { Fact, RunPart } from "../../model/fact.ts";
import { isMemoryFileRun } from "../../model/memory-file.ts";
import type { Run, Step } from "../../model/run.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { Verdict } from "../../model/verdict.ts";
import { type PeerReport, REPORT_PREFIX } from "../facts/peer-reports.ts";
import { readWordSignals } from "../learn/judge/signals.ts";

/** Stands for a request that the reader may not see. */
export const WITHHELD_TASK = "(private)";

/** Where and when a run took place, and nothing that was said in it. */
const SHARED_RUN_FIELDS = [
  "id",
  "fingerprint",
  "taskId",
  "project",
  "agent",
  "model",
  "session",
  "startedAt",
  "endedAt",
  "context",
] as const satisfies (keyof Run)[];

/** What the agent did and what came of it, from which fixes, routines and decisions are mined. */
const SHARED_STEP_FIELDS = [
  "id",
  "tool",
  "input",
  "output",
  "error",
  "exitCode",
  "skipped",
  "refusedBy",
  "refusal",
  "pending",
  "escalated",
  "edits",
  "decision",
  "reasoning",
  "alternatives",
  "outcome",
  "state",
  "features",
  "reward",
  "at",
  "durationMs",
  "tokens",
  "pruned",
] as const satisfies (keyof Step)[];

const SHARED_SUMMARY_FIELDS = [
  "id",
  "taskId",
  "project",
  "agent",
  "session",
  "branch",
  "startedAt",
  "contributor",
  "steps",
  "errors",
] as const satisfies (keyof RunSummary)[];

/** Tools whose calls are conversation: questions to the user, plans, and requests passed on to another agent. */
const isConversation = (tool: string) => purposeOfTool(tool) === "talk" || purposeOfTool(tool) === "delegate";

function pick<T extends object, Field extends keyof T>(value: T, fields: readonly Field[]): Pick<T, Field> {
  const shared = Object.entries(value).filter(([name]) => fields.includes(name as Field));
  return Object.fromEntries(shared) as Pick<T, Field>;
}

function withholdStep(step: Step): Step {
  const shared = pick(step, SHARED_STEP_FIELDS);
  const { input, output: _output, error: _error, ...bare } = shared;
  if (isConversation(step.tool)) return bare;
  // An agent's notes retell what its user said, and their files are named after it.
  if (noteWrittenByStep(step) !== undefined) return { ...bare, edits: undefined };
  // The result of a call that did not run is the user's reason for stopping it.
  return step.skipped ? { ...bare, input } : shared;
}

/** `run` in the form in which `stored` is held, so that a colleague's copy can be compared with it. */
export function comparableWith(stored: Run, run: Run): Run {
  if (!stored.wordSignals || stored.taskId !== run.taskId) return run;
  return { ...run, task: WITHHELD_TASK, steps: run.steps.map(withholdStep) };
}

function withholdRunPart({ head, steps, ...part }: RunPart): RunPart {
  const shared = head && {
    ...pick(head, SHARED_RUN_FIELDS),
    task: WITHHELD_TASK,
    wordSignals: readWordSignals(head),
    ...(isMemoryFileRun(head) && { context: { ...head.context, memoryFile: WITHHELD_TASK } }),
  };
  return { ...part, ...(shared && { head: shared }), steps: steps.map(withholdStep) };
}

/** A model's reasons retell the conversation. */
const retellsRun = ({ judge }: Verdict): boolean => judge === "llm";

export function withholdSummary(run: RunSummary): RunSummary {
  const { verdict } = run;
  return {
    ...pick(run, SHARED_SUMMARY_FIELDS),
    task: WITHHELD_TASK,
    verdict: retellsRun(verdict) ? { ...verdict, reasons: [] } : verdict,
  };
}

/** Whether a fact is a lesson's version, a decision or a peer's report that only one person may have. */
export function isAboutPrivateLesson(fact: Fact): boolean {
  if (fact.kind !== "entry") return isPrivate(ownershipOfFact(fact));
  const report = fact.subject.startsWith(`entry:${REPORT_PREFIX}`) ? fact.payload?.value : undefined;
  return (report as PeerReport | undefined)?.candidate?.tags?.includes(PREFERENCE_TAG) ?? false;
}

/** Whether this is a copy that `withholdFact` made. It must never take the place of the whole fact. */
export const isWithheld = ({ payload }: Pick<Fact, "payload">): boolean =>
  payload !== undefined && "withheld" in payload;

/** A fact as anyone but its owner may have it: the same envelope, without the owner's words. */
export function withholdFact(fact: Fact): Fact {
  if (!fact.payload || isWithheld(fact)) return fact;
  const copy = (payload: object): Fact =>
    Object.assign({}, fact, { payload: { ...payload, withheld: true } });
  if (fact.kind === "run") return copy(withholdRunPart(fact.payload));
  if (fact.kind === "verdict")
    return retellsRun(fact.payload) ? copy({ ...fact.payload, reasons: [] }) : fact;
  if (!isAboutPrivateLesson(fact)) return fact;
  if (fact.kind === "review") return copy({ ...fact.payload, reason: undefined });
  if (fact.kind !== "revision") return copy({});
  // A placeholder, so that the lesson's other versions keep their numbers.
  const { advice, source, amendsMined, version } = fact.payload;
  const blank = { key: "private", title: WITHHELD_TASK, when: "", content: WITHHELD_TASK };
  return copy({
    advice: { ...blank, kind: advice.kind, project: advice.project },
    source,
    amendsMined,
    version,
  });
}
