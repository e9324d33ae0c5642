// Whether a call or a stop keeps a check. Where that cannot be told, it is never said to be broken.

import type { Call } from "../../model/call.ts";
import type { CallCheck, Check, PassedCheck, PathCheck } from "../../model/check.ts";
import type { Step } from "../../model/run.ts";
import { filesEditedByHand, projectFiles } from "../calls/edited-files.ts";
import { isPending, ranToEnd } from "../calls/status.ts";
import { detectFailure } from "../errors/detect.ts";
import { hasTrait } from "../shell/programs.ts";
import { detectPurpose } from "../shell/purpose.ts";
import { isReadOnlyCommand } from "../shell/read-only.ts";
import { globMatcher } from "../text/glob.ts";
import { isProseFile } from "../text/paths.ts";
import { judgeBranch } from "./branch.ts";
import { hasPart, type Invocation, listInvocations, runsCommand } from "./invocations.ts";

/** What a check is compared with. */
export interface CheckSituation {
  /** Absent when the agent is about to stop. */
  call?: Call;
  /** The conversation's steps so far. Absent when they are not known. */
  steps?: Step[];
  /** The branch that is checked out. */
  branch?: string;
  /** The top of the working tree. Files outside it are not the project's. */
  root?: string;
}

/** `unknown`: the check is about this call, but the call does not show enough. Undefined: it is about others. */
export type CheckResult = "broken" | "kept" | "unknown" | undefined;

/** Its text comes from a file, a variable or an earlier commit. */
const HIDDEN_TEXT =
  /\s(?:-F|-C|--file|--body-file|--fill|--no-edit|--amend|--fixup|--reuse-message)\b|\$\{?[A-Za-z_]|\$\((?!cat <<)/;

function judgeInvocation({ has, lacks }: CallCheck, invocation: Invocation): CheckResult {
  const isGiven = (part: string) => hasPart(invocation, part);
  if ((has && !has.some(isGiven)) || lacks?.some(isGiven)) return "kept";
  const needsText = lacks?.some((part) => !part.startsWith("-"));
  const isHidden = HIDDEN_TEXT.test(invocation.text) && invocation.action?.command.heredoc === undefined;
  return needsText && isHidden ? "unknown" : "broken";
}

/** Words that go on with, or look at, what a command has begun. */
const FOLLOWS_UP = /^(?:--(?:abort|continue|skip|quit)|list|show|pop|drop)$/;

/** A rule against `git stash` is not about `git stash list`, and must not strand what was stashed. */
function onlyFollowsUp({ command }: CallCheck, { readings: [words = []] }: Invocation): boolean {
  const named = command.split(" ");
  const next = words[words.indexOf(named.at(-1) ?? "") + 1] ?? "";
  return named[0] === "git" && named.length === 2 && FOLLOWS_UP.test(next);
}

function judgeCall(check: CallCheck, call: Call): CheckResult {
  const results = listInvocations(call)
    .filter((invocation) => runsCommand(invocation, check.command) && !onlyFollowsUp(check, invocation))
    .map((invocation) => judgeInvocation(check, invocation));
  return (["broken", "unknown", "kept"] as const).find((result) => results.includes(result));
}

function judgePath({ paths }: PathCheck, call: Call, root?: string): CheckResult {
  // A file outside the root may be in another worktree of the project.
  const files = filesEditedByHand(call).map(
    (file) => projectFiles([file], root)[0] ?? file.replaceAll("\\", "/"),
  );
  if (files.length === 0) return undefined;
  const matchers = paths.map((path) => globMatcher(`**/${path.replace(/^\.?\//, "")}`));
  return files.some((file) => matchers.some((matches) => matches(file))) ? "broken" : "kept";
}

const ALL_CHECKS = /(?:ci|check|verify)\b/;

function isRequired({ command, purpose }: PassedCheck, invocation: Invocation): boolean {
  if (command !== undefined) return runsCommand(invocation, command);
  const { action } = invocation;
  if (!action || isReadOnlyCommand(action.command)) return false;
  // A task such as `make check` may well include it, and so may a project's own, whose name only hints at it.
  const found = detectPurpose(action.command)?.purpose;
  if (found) return found === purpose || found === "check";
  const [program = "", task = ""] = action.head.split(" ");
  return (
    hasTrait(program, "taskRunner") &&
    task !== "ci" &&
    (task.includes(purpose ?? "") || ALL_CHECKS.test(task))
  );
}

/** The index of the step whose edit has not been followed by a pass, or -1. */
export function findUncheckedEdit(check: PassedCheck, steps: Step[], root?: string): number {
  const readsProse = /format|fmt|prettier|doc|spell|markdown/.test(check.purpose ?? check.command ?? "");
  for (let index = steps.length - 1; index >= 0; index--) {
    const step = steps[index] as Step;
    const ran = listInvocations(step).some((invocation) => isRequired(check, invocation));
    // How a run in the background ended is not known.
    if (ran && (isPending(step) || (ranToEnd(step) && !detectFailure(step)))) return -1;
    if (projectFiles(filesEditedByHand(step), root).some((file) => readsProse || !isProseFile(file)))
      return index;
  }
  return -1;
}

function judgePassed(check: PassedCheck, { call, steps, root }: CheckSituation): CheckResult {
  const { before } = check;
  if ((before === undefined) !== (call === undefined)) return undefined;
  if (call && before !== undefined) {
    const invocations = listInvocations(call);
    const at = invocations.findIndex((invocation) => runsCommand(invocation, before));
    if (at < 0) return undefined;
    if (invocations.slice(0, at).some((invocation) => isRequired(check, invocation))) return "kept";
  }
  if (!steps) return "unknown";
  return findUncheckedEdit(check, steps, root) < 0 ? "kept" : "broken";
}

export function evaluateCheck(check: Check, situation: CheckSituation): CheckResult {
  const { call, branch, root } = situation;
  if (check.type === "passed") return judgePassed(check, situation);
  if (!call) return undefined;
  if (check.type === "branch") return judgeBranch(check, call, branch, root);
  return check.type === "call" ? judgeCall(check, call) : judgePath(check, call, root);
}

export const breaksCheck = (check: Check, situation: CheckSituation): boolean =>
  evaluateCheck(check, situation) === "broken";
