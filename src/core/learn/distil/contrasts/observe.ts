import { flattenArguments } from "../../../../analysis/calls/arguments.ts";
import { shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Step } from "../../../../model/run.ts";
import { isAgentName } from "../../../../transcripts/agents/index.ts";
import { citeRun, type RunCitation } from "../evidence.ts";
import { findCustomer, findRunValues } from "../privacy/run-values.ts";
import { type RoutineCall, routineCallsOfRun } from "../routines/calls.ts";

/** The first time that a run made one call without an error. */
export interface FirstCall {
  name: string;
  step: number;
  /** Absent for a query, which changes nothing. */
  acts?: true;
  /** Its arguments' names, and `name=value` for a switch or an option that the agent chose. */
  options?: string[];
  /** In a conversation, whether the user spoke just before it. */
  answered?: boolean;
}

/** What a run did, and how it ended. */
export interface Conduct extends RunCitation {
  failed: boolean;
  calls: FirstCall[];
}

const MAX_CALLS = 24;
const MAX_OPTIONS = 16;
const PLAIN_NAME = /^[a-z][a-z_-]{0,30}$/i;
const PLAIN_VALUE = /^[a-z][a-z_-]{1,23}$/;

/** A value that the user or a tool handed to the agent is data, and says nothing of how the agent works. */
function optionsOf(step: Step, isData: (word: string) => boolean): string[] {
  const options = flattenArguments(step).flatMap(([path, value]) => {
    const [name = ""] = path.split(".");
    if (!PLAIN_NAME.test(name) || isData(name) || value === null) return [];
    const isChoice =
      typeof value === "boolean" || (typeof value === "string" && PLAIN_VALUE.test(value) && !isData(value));
    return isChoice && path === name ? [name, `${name}=${value}`] : [name];
  });
  return [...new Set(options)].slice(0, MAX_OPTIONS);
}

/** Undefined unless someone stated the outcome. A guessed one follows from the calls, which would then predict it. */
export function observeConduct(judged: JudgedRun): Conduct | undefined {
  const { run, verdict } = judged;
  const isGuessed = verdict.judge === "signals" || verdict.judge === "llm";
  if (isGuessed || verdict.result === "unknown" || isAgentName(run.agent ?? "")) return undefined;
  const firsts = new Map<string, RoutineCall>();
  const own = routineCallsOfRun(judged).filter(({ role }) => role !== "common");
  if (own.length === 0) return undefined;
  for (const call of own) if (!call.failed && !firsts.has(call.name)) firsts.set(call.name, call);
  // What a longer run left out is not known.
  if (firsts.size > MAX_CALLS) return undefined;

  let isData: ((word: string) => boolean) | undefined;
  const createDataTest = () => {
    const [{ supplied }, customer] = [findRunValues(judged), findCustomer(run)];
    return (word: string) => supplied.has(word.toLowerCase()) || customer?.isTheirs(word) === true;
  };
  const spokenAt = (run.messages ?? []).filter(({ from }) => from === "person").map(({ step }) => step);
  const calls = [...firsts.values()].map(({ name, step, role }): FirstCall => {
    if (role !== "work") return { name, step };
    const made = run.steps[step] as Step;
    const isShell = shellCommandOf(made) !== undefined;
    if (!isShell) isData ??= createDataTest();
    return {
      name,
      step,
      acts: true,
      ...(!isShell && isData && { options: optionsOf(made, isData) }),
      ...(spokenAt.length > 0 && { answered: step > 0 && spokenAt.includes(step) }),
    };
  });
  return { ...citeRun(judged, []), failed: verdict.result === "failure", calls };
}
