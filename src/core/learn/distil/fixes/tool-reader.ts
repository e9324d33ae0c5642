import {
  type CallArgument,
  flattenArguments,
  serializeArgument,
  valueShape,
} from "../../../../analysis/calls/arguments.ts";
import { argumentForm, programForm } from "../../../../analysis/calls/forms.ts";
import { SHELL_FAMILY, toolFamily } from "../../../../analysis/calls/shell-call.ts";
import { purposeOfTool } from "../../../../analysis/calls/tools.ts";
import { findRiskInName } from "../../../../analysis/lessons/bypass.ts";
import { splitNameWords } from "../../../../analysis/lessons/triggers.ts";
import type { Call } from "../../../../model/call.ts";
import type { Change } from "../../../../model/change.ts";
import { isObject } from "../../../../model/json.ts";
import { clip } from "../../../../model/text.ts";
import type { AttemptedChange, RecoveryReader, RecoveryStep } from "./recovery.ts";
import { changesProject, hasSideEffect, isFileTool, type ParsedStep } from "./steps.ts";

const MAX_VALUE_CHARS = 40;
/** A shorter value occurs in any result by chance. */
const MIN_ID_CHARS = 4;
const MAX_SOURCE_DISTANCE = 20;
const MAX_FORMER_CHANGES = 8;
/** A tool that only talks, thinks or plans changes nothing about an error. */
const NO_EFFECT_TOOL = /think|todo|plan|transfer|human|ask|respond|message|calculat/i;

const LOOKUP_TOOL = /^(?:list|get|search|find|read|describe|fetch|check|view|wait)|(?:status|search)$/i;

/** A tool's name without that of its server. */
const ownName = (tool: string) => tool.split("__").at(-1) ?? tool;

/** Reads the steps after a failed structured call. */
export function createToolRecoveryReader(
  failed: ParsedStep,
  run: ParsedStep[],
  position: number,
): RecoveryReader {
  const steps = run.slice(Math.max(0, position - MAX_SOURCE_DISTANCE), position + MAX_SOURCE_DISTANCE);
  return {
    call: formatCall(failed.step),
    head: failed.step.tool,
    read: (parsed) => readStep(failed, parsed, steps),
    formFor(worked) {
      const { tool } = failed.step;
      if (worked.some(({ change }) => change[0] === "pass")) return programForm(tool);
      const wrong = worked
        .find(({ change, rule }) => change[0] === "shape" || rule)
        ?.change[2].split("=", 1)[0];
      const value = flattenArguments(failed.step).find(([name]) => name === wrong)?.[1];
      const shape = value === undefined ? undefined : valueShape(value);
      return wrong && shape && argumentForm(tool, wrong, shape);
    },
  };
}

function readStep(failed: ParsedStep, parsed: ParsedStep, steps: ParsedStep[]): RecoveryStep {
  const { step } = parsed;
  if (step.tool === failed.step.tool) return readRetry(failed, parsed, steps);
  if (toolFamily(step.tool) === SHELL_FAMILY)
    return { tried: [], unexplained: changesProject(parsed) || parsed.actions.some(hasSideEffect) };
  if (NO_EFFECT_TOOL.test(step.tool) || purposeOfTool(step.tool) === "talk" || isFileTool(step.tool))
    return { tried: [] };
  const risk = findRiskInName(ownName(step.tool));
  const call: AttemptedChange = {
    change: ["call", step.tool, ""],
    text: formatCall(step),
    step: parsed.index,
    ...(risk && { risk }),
  };
  if (!parsed.failure && isSubstitute(failed.step, step))
    return { tried: [{ ...call, direct: true, instead: true }], retry: "equal" };
  // A look-up changes nothing. If its answer was used, the retry shows that.
  return { tried: LOOKUP_TOOL.test(ownName(step.tool)) ? [] : [call] };
}

function readRetry(failed: ParsedStep, parsed: ParsedStep, steps: ParsedStep[]): RecoveryStep {
  const { step } = parsed;
  const changes = diffArguments(failed.step, step);
  const edits = changes.map((change): AttemptedChange => {
    const [kind, , detail] = change;
    const from = kind === "vary" && findValueSource(detail, failed, parsed, steps);
    const rule = kind === "vary" && findValueRule(detail, failed, step);
    const risk = kind !== "drop" && findRiskInName(detail);
    return {
      change,
      text: formatCall(step, detail),
      step: parsed.index,
      direct: true,
      ...(from && { from, former: [["call", from, ""]] }),
      ...(rule && { rule, former: changes.slice(0, MAX_FORMER_CHANGES) }),
      ...(risk && { risk }),
    };
  });
  // Another value makes it another request, unless it is the same one rewritten, or the right one looked up.
  const varied = edits.filter(({ change }) => change[0] === "vary");
  const isRewritten = ({ change }: AttemptedChange) => isReformatted(failed.step, step, change[2]);
  const corrected = varied.filter((edit) => edit.from || edit.rule);
  if (corrected.length === 0 && !varied.every(isRewritten)) return { tried: [], retry: "related" };
  const reshaped = varied.filter(isRewritten).map(({ change }) => change[2]);
  const tried = edits.filter((edit) => {
    const [kind, , detail] = edit.change;
    if (kind === "shape")
      return reshaped.includes(detail.split("=", 1)[0] ?? "") && !corrected.some(({ rule }) => rule);
    return kind !== "vary" || corrected.includes(edit);
  });
  // Beside a value that was put right by a rule, whatever else changed came with it.
  const byRule = tried.filter(({ rule }) => rule);
  if (byRule.length > 0) return { tried: byRule, retry: "equal" };
  return { tried, retry: tried.length > 0 || edits.length === 0 ? "equal" : "related" };
}

function isReformatted(before: Call, after: Call, name: string): boolean {
  const parts = (call: Call): string[] =>
    serializeArgument(call, name)
      .toLowerCase()
      .match(/\d+|\p{L}+/gu) ?? [];
  const [was, is] = [parts(before), parts(after)];
  return was.every((part) => is.includes(part)) || is.every((part) => was.includes(part));
}

/** How a value was corrected, where that does not depend on the task. */
function findValueRule(name: string, { step, failure }: ParsedStep, retry: Call): string | undefined {
  const [was, is] = [serializeArgument(step, name), serializeArgument(retry, name)];
  if (was === '["*"]') return "naming one at a time, not `*`";
  if (is === was.toLowerCase()) return "in lower case";
  if (is === was.toUpperCase()) return "in upper case";
  const setting = /^\[(-?[\d.]+|true|false)\]$/.exec(is)?.[1];
  const isNamedInError = [name, setting].some((word) => word && failure?.message.includes(word));
  return setting && isNamedInError ? `set to \`${setting}\`` : undefined;
}

/** The last tool whose result held a value that the retry passes and the failed call did not. */
function findValueSource(
  name: string,
  failed: ParsedStep,
  retry: ParsedStep,
  steps: ParsedStep[],
): string | undefined {
  const texts = ({ step }: ParsedStep) =>
    flattenArguments(step).flatMap(([other, value]) =>
      other === name && typeof value === "string" ? value : [],
    );
  const value = texts(retry).find((text) => text.length >= MIN_ID_CHARS && !texts(failed).includes(text));
  const wrong = texts(failed).filter((text) => text.length >= MIN_ID_CHARS && !texts(retry).includes(text));
  // An earlier result that also holds the wrong value did not tell which to take.
  const isSource = ({ step: { tool, output = "" }, failure, index }: ParsedStep) =>
    !failure &&
    tool !== retry.step.tool &&
    output.includes(value ?? "") &&
    (index > failed.index || !wrong.some((text) => output.includes(text)));
  return value && steps.slice(0, steps.indexOf(retry)).findLast(isSource)?.step.tool;
}

/** Another tool is a substitute when it has a similar name, or shares several arguments. */
function isSubstitute(failed: Call, other: Call): boolean {
  const [verb, ...rest] = splitNameWords(ownName(failed.tool));
  const [otherVerb, ...otherRest] = splitNameWords(ownName(other.tool));
  if (verb === otherVerb && rest.length > 0 && rest[0] === otherRest[0]) return true;
  if (LOOKUP_TOOL.test(ownName(other.tool)) !== LOOKUP_TOOL.test(ownName(failed.tool))) return false;
  const given = new Set(flattenArguments(other).map((argument) => JSON.stringify(argument)));
  const own = flattenArguments(failed);
  const shared = own.filter((argument) => given.has(JSON.stringify(argument)));
  return shared.length >= 2 && shared.length * 2 >= own.length;
}

function diffArguments(before: Call, after: Call): Change[] {
  const [old, now] = [flattenArguments(before), flattenArguments(after)];
  const shapes = (list: CallArgument[], name: string) =>
    list.flatMap(([other, value]) => (other === name ? [valueShape(value)] : []));
  return [...new Set([...old, ...now].map(([name]) => name))].flatMap((name): Change[] => {
    const [was, is] = [shapes(old, name), shapes(now, name)];
    if (was.length === 0) return [["pass", after.tool, name]];
    if (is.length === 0) return [["drop", after.tool, name]];
    if (serializeArgument(before, name) === serializeArgument(after, name)) return [];
    const shape = is.find((one) => one !== undefined && !was.includes(one));
    const varied: Change = ["vary", after.tool, name];
    return shape ? [["shape", after.tool, `${name}=${shape}`], varied] : [varied];
  });
}

/** A call as a programmer would write it, with long values and lists cut, and the argument that matters first. */
function formatCall({ tool, input }: Call, first = ""): string {
  const cut = (value: unknown) =>
    JSON.stringify(value, (_, part) =>
      typeof part === "string" ? clip(part, MAX_VALUE_CHARS) : Array.isArray(part) ? part.slice(0, 1) : part,
    );
  if (!isObject(input)) return `${tool}(${cut(input) ?? ""})`;
  const entries = Object.entries(input).sort(
    ([a], [b]) => Number(first.startsWith(b)) - Number(first.startsWith(a)),
  );
  return `${tool}(${entries.map(([name, value]) => `${name}: ${cut(value)}`).join(", ")})`;
}
