import { sameCall } from "../../../model/call.ts";
import { actionForm, isEveryday, programForm, programsOf } from "../../../model/call-forms.ts";
import { type Change, changeKey, changesInAction, namesInCode } from "../../../model/change.ts";
import { type Missing, missingIn } from "../../../model/errors/missing.ts";
import type { Failure } from "../../../model/failure.ts";
import { type Action, runsInline } from "../../../model/shell/action.ts";
import { baseName } from "../../../model/shell/parse.ts";
import { acts, culpritOf, type Move } from "./moves.ts";
import type { Reading, Trail, Tried } from "./recovery.ts";

/** The command that failed, and all that the agent had already written when it did. */
interface Failed {
  move: Move;
  failure: Failure;
  culprit: Action;
  missing: Missing | undefined;
  /** The keys of the changes that the failed step already held. */
  had: Set<string>;
  /** The names in the code that it ran. */
  names: Set<string>;
  /** The latest text of each file that the agent has written. */
  files: Map<string, string>;
}

/** A stand-in for a missing command comes at once, if it comes at all. */
const SUBSTITUTE_WITHIN = 3;
/** Inline code is another try when it keeps this share of the failed code's names. */
const SAME_CODE = 0.6;

/** Reads the steps after a failed shell command. */
export function shellTrail(move: Move, failure: Failure, files: Map<string, string>): Trail | undefined {
  const culprit = culpritOf(move);
  if (!culprit) return undefined;
  const missing = missingIn(failure.message);
  const had = new Set(move.actions.flatMap(changesInAction).map(changeKey));
  const names = new Set(namesInCode(culprit.code ?? files.get(baseName(culprit.head)) ?? "").keys());
  const failed: Failed = { move, failure, culprit, missing, had, names, files };
  const absent = missing && programsOf(culprit).includes(missing.name) ? missing.name : undefined;
  const ownCode = runsInline(culprit) || files.has(baseName(culprit.head)) || isEveryday(culprit);
  const form = absent ? programForm(absent) : ownCode ? undefined : actionForm(culprit);
  return {
    call: culprit.command.text,
    head: absent ?? culprit.head,
    ...(form && { form }),
    read: (later) => read(failed, later),
    standsAlone: ({ change, direct, step }) =>
      change[0] === "run" &&
      (direct === true || (!!absent && !change[2] && step - move.index <= SUBSTITUTE_WITHIN)),
  };
}

function read(failed: Failed, move: Move): Reading {
  const retry = move.actions.findLast((action) => isRetry(failed, action, move));
  const retries = retry !== undefined && reached(failed, retry, move);
  const upTo =
    retry && !failed.missing ? move.actions.slice(0, move.actions.indexOf(retry) + 1) : move.actions;
  const tried = upTo.flatMap((action) => triedIn(failed, action, action === retry, move));
  if (failed.missing?.sort !== "command" || retry) tried.push(...newCode(failed, move, retry));
  const next = move.index === failed.move.index + 1;
  if (retries && sameCall(move.step, failed.move.step) && (next || failed.failure.class !== "other"))
    tried.push({ change: ["retry", "", ""], text: failed.culprit.command.text, step: move.index });
  return { tried, retries, acts: !retry && (move.writes.length > 0 || move.actions.some(acts)) };
}

/** A retry that another command's error cut short, or that did not parse, shows nothing either way. */
function reached({ failure, culprit }: Failed, retry: Action, move: Move): boolean {
  const met = move.failure;
  if (!met || met.expected || met.signature === failure.signature) return true;
  if (/Syntax|Indentation/.test(met.message)) return false;
  const own = culpritOf(move) === retry;
  if (missingIn(met.message)?.sort === "command") return !own && retry.head === culprit.head;
  return (own && retry.head === culprit.head && met.class !== failure.class) || (own && !!failure.template);
}

function isRetry(
  { culprit, missing, names, had, files, move: origin }: Failed,
  action: Action,
  move: Move,
): boolean {
  if (missing && programsOf(action).includes(missing.name)) return true;
  const inline = runsInline(action)
    ? action.code
    : (files.get(baseName(action.head)) ?? move.writes.find(([file]) => file === baseName(action.head))?.[1]);
  if (runsInline(culprit) && missing?.sort !== "command") {
    if (inline === undefined) return false;
    return missing ? inline.includes(missing.name) : keeps(names, inline);
  }
  if (action.head === culprit.head) return acts(culprit) || sharesOperand(culprit, action);
  if (had.has(changeKey(["run", action.head, ""])) || isEveryday(action)) return false;
  const standsIn = missing !== undefined && programsOf(culprit).includes(missing.name);
  if (standsIn && sameNeighbour(origin, culprit, move, action)) return true;
  return (
    (standsIn || (acts(action) && acts(culprit))) &&
    sharesOperand(culprit, action) &&
    !/^git |^chmod/.test(action.head)
  );
}

function keeps(names: Set<string>, code: string): boolean {
  const kept = [...namesInCode(code).keys()].filter((name) => names.has(name));
  return kept.length >= names.size * SAME_CODE;
}

function sharesOperand(a: Action, b: Action): boolean {
  const things = ({ operands, head }: Action) =>
    [...operands, head].map((word) => baseName(word.split("::", 1)[0] ?? word));
  const others = things(b);
  return things(a).some((thing) => thing.length > 2 && !/^\d+$/.test(thing) && others.includes(thing));
}

/** `head -c 64 f | xxd` and `head -c 64 f | od` are fed by the same program. */
function sameNeighbour(origin: Move, culprit: Action, move: Move, action: Action): boolean {
  const feeder = ({ actions }: Move, fed: Action) => {
    const before = actions[actions.indexOf(fed) - 1];
    return before?.command.operator === "|" ? before.head : undefined;
  };
  return feeder(origin, culprit) !== undefined && feeder(origin, culprit) === feeder(move, action);
}

function triedIn(failed: Failed, action: Action, isTheRetry: boolean, move: Move): Tried[] {
  const { culprit, failure, missing, had, files } = failed;
  const base = { text: action.command.text, step: move.index };
  const fresh = changesInAction(action).filter((change) => !had.has(changeKey(change)));
  const own =
    files.has(baseName(action.head)) || move.writes.some(([file]) => file === baseName(action.head));
  if (isTheRetry && action.head === culprit.head) {
    const respelled = fresh.filter(([sort]) => sort !== "run");
    return [...respelled, ...dropped(culprit, action, failure)].map((change) => ({
      ...base,
      change,
      direct: true,
    }));
  }
  if (own || (runsInline(action) && missing?.sort !== "command")) return [];
  if (isTheRetry)
    return fresh
      .filter(([sort, , detail]) => sort !== "flag" && !detail)
      .map((change) => ({ ...base, change, direct: true, instead: true }));
  const mayHelp =
    action.head === "cd" ||
    (!isEveryday(action) && (acts(action) || missing?.sort === "command")) ||
    /^(?:rm|cp|mv|)$/.test(action.head);
  if (!mayHelp) return [];
  // The options of a command that is itself new say nothing more, and some commands mean nothing without an operand.
  const needsOperand =
    action.operands.length > 0 && /(?:^(?:cd|rm|cp|mv|source|\.)| install| add| get)$/.test(action.head);
  return fresh
    .filter(([sort, , detail]) => sort === "env" || (sort === "run" && (detail !== "" || !needsOperand)))
    .map((change) => ({ ...base, change, ...(acts(action) && names(change, failure) && { direct: true }) }));
}

/** Whether a change's operand or variable is the very thing that the error is about. */
function names([sort, target, detail]: Change, { subject, message }: Failure): boolean {
  if (sort === "env") return target.length > 3 && message.includes(target);
  return (
    subject !== undefined &&
    detail
      .toLowerCase()
      .split(/[/_-](?=.)/)
      .concat(detail.toLowerCase())
      .includes(subject.toLowerCase())
  );
}

/** What the error complains of, and the retry leaves out. */
function dropped(culprit: Action, retry: Action, { message }: Failure): Change[] {
  const parts = ({ flags, command }: Action) => [...flags, ...command.wrappers];
  return parts(culprit)
    .filter(
      (part) =>
        !parts(retry).includes(part) &&
        new RegExp(`(?<![\\w-])-*${part.replace(/^-+|[^\w-]/g, "")}(?![\\w-])`).test(message),
    )
    .map((part) => ["drop", culprit.head, part]);
}

/** A rewritten script is compared with its last version, so that its boilerplate is no change. */
function newCode({ names: known, files, culprit }: Failed, move: Move, retry: Action | undefined): Tried[] {
  const scripts = move.writes.filter(
    ([file]) => file === baseName(culprit.head) || !files.has(baseName(culprit.head)),
  );
  if (retry && runsInline(retry)) scripts.push(["", retry.code ?? ""]);
  return scripts.flatMap(([file, code]) => {
    const before = namesInCode(files.get(file) ?? "");
    return [...namesInCode(code)]
      .filter(([name]) => !known.has(name) && !before.has(name))
      .map(([name, text]): Tried => ({ change: ["code", name, ""], text, step: move.index }));
  });
}
