// Whether a change that made a call pass cured its error, or only got round it.

import { isUnknownOption } from "../../../../analysis/errors/missing.ts";
import {
  type ChangeShape,
  classifyRefusal,
  findBypass,
  findRiskInName,
  type Refusal,
} from "../../../../analysis/lessons/bypass.ts";
import { findDanger } from "../../../../analysis/lessons/danger.ts";
import type { Failure } from "../../../../model/failure.ts";
import type { Fix } from "../../../../model/fix.ts";
import type { AttemptedChange } from "./recovery.ts";
import { isCheck } from "./shell-preparation.ts";
import { findFailingAction, isQuery, mentions, outputOf, type ParsedStep } from "./steps.ts";

/** A longer output is a log, in which any word may occur. */
const MAX_REFUSAL_CHARS = 1000;
const ON_OR_OFF = /^['"]?(?:[01]|true|false|yes|no|on|off|always)?['"]?(?: |$)/i;

/** Adds what the error says about a change: that it needs a person's consent, or that the error advised it. */
export function judgeChange(tried: AttemptedChange, failed: ParsedStep, failure: Failure): AttemptedChange {
  const said = mentions(outputOf(failed), wordsOfAdvice(tried));
  const risk =
    tried.risk ??
    findDanger(tried.text) ??
    findRiskOfEdit(tried, failed, failure) ??
    findBypass(refusalOf(tried, failed, failure), shapeOf(tried));
  return { ...tried, ...(risk && { risk }), ...(said && { said }) };
}

/** Whether a fix says no more than this error does: it names what the error advises, or drops what the error rejects. */
export function isAdvisedByError({ change, works }: Fix, error: string): boolean {
  if (!change) return false;
  return change[0] === "drop" ? !works : mentions(error, wordsOfAdvice({ change, text: works ?? "" }));
}

/** What an error would have to print to have advised a change: the option, the option's value or the command. */
function wordsOfAdvice({
  change: [kind, , detail],
  direct,
  text,
}: Pick<AttemptedChange, "change" | "direct" | "text">): string {
  if (kind === "flag" || kind === "pass") return detail;
  if (kind === "vary") return /^-\S{1,80} (.+)/.exec(detail)?.[1] ?? "";
  return kind === "run" && !direct ? text.replace(/ 2>&1$/, "") : "";
}

/** The kind of "no" that a change answered. Supplying what was missing, or the right value, answers none. */
function refusalOf(tried: AttemptedChange, failed: ParsedStep, failure: Failure): Refusal | undefined {
  const { message, expected } = failure;
  // What follows such an error is a list of all the options, in which any word may occur.
  if (isUnknownOption(message)) return undefined;
  const output = outputOf(failed);
  const isCorrection = (tried.named || tried.from || tried.rule) && shapeOf(tried) !== "switch";
  if (isCorrection)
    return failure.class !== "missing_dependency" && classifyRefusal(message) === "guard"
      ? "guard"
      : undefined;
  if (expected) return "check";
  // A program that asks for a switch could have done without one, so it is asking for consent.
  const [kind, target, detail] = tried.change;
  const isOffered = mentions(output, kind === "env" ? target : detail);
  return (
    classifyRefusal(output.length > MAX_REFUSAL_CHARS ? message : output) ??
    (isOffered ? "objection" : undefined)
  );
}

/** The risk of a change to a shell command itself, whatever its error said. */
function findRiskOfEdit(
  tried: AttemptedChange,
  failed: ParsedStep,
  { message }: Failure,
): string | undefined {
  const [kind, target, detail] = tried.change;
  const culprit = findFailingAction(failed)?.action;
  if (!culprit || !tried.direct) return undefined;
  if (kind === "escalate") return "leaves the sandbox";
  if (kind === "drop")
    return detail.startsWith("-") && !isUnknownOption(message) ? "may check less than before" : undefined;
  if (kind === "wrap") return findRiskInName(target);
  if (!/^(?:env|flag|vary)$/.test(kind) || (isQuery(culprit) && !isCheck(culprit))) return undefined;
  const isSwitch = shapeOf(tried) === "switch";
  if (isSwitch && /^-[fD]$/.test(detail)) return "forces its way";
  const isAsked = kind === "env" || tried.named || (kind === "flag" && mentions(outputOf(failed), detail));
  const checksLess = isCheck(culprit) && (isSwitch || !isAsked);
  return (
    findRiskInName(kind === "env" ? target : detail) ??
    (checksLess ? "may check less than before" : undefined)
  );
}

function shapeOf({
  change: [kind, target, detail],
  text,
  direct,
  setup,
  rule = "",
}: AttemptedChange): ChangeShape {
  const isSwitch =
    (kind === "env" && ON_OR_OFF.test(text.split(/= ?/)[1] ?? "")) ||
    (kind === "flag" && (text.endsWith(detail) || text.includes(`${detail} -`))) ||
    (kind === "pass" && ["true", "false"].some((value) => text.includes(`${detail}: ${value}`))) ||
    /`(?:true|false)`/.test(rule);
  if (isSwitch) return "switch";
  if (direct || kind === "env") return target === "cd" ? "setup" : "setting";
  // Configuration can turn a guard off, and so can any mode but the one that lets a script run. A pull or a rebase
  // changes the branch's history, which is right only on the branch for which it was meant.
  return setup && !/\bconfig\b|^git (?:pull|rebase)\b|^chmod (?![ua]?\+x )/.test(text) ? "setup" : "command";
}
