// Whether a call ran to its end. Harnesses say so only in prose, in the place of the call's result.
import { isObject } from "../../model/json.ts";
import type { Step } from "../../model/run.ts";
import { shellCommandOf } from "./shell-call.ts";

/** A harness states what became of a call within this much of its result. */
const MAX_NOTICE_CHARS = 600;
/** The status of a command that Ctrl-C ended. */
const INTERRUPTED_EXIT_CODE = 130;

/** Why a call did not run to its end, and who said what about it. */
export type NotRun = Pick<Step, "refusedBy" | "refusal" | "feedback"> & Required<Pick<Step, "skipped">>;

/** The first match wins. */
const NOTICES: [RegExp, NonNullable<Step["refusedBy"]> | "cancelled" | "unanswered" | "unapproved"][] = [
  [/^The user (?:doesn't|does not) want to (?:proceed|take this action)|^User (?:rejected|denied)/, "person"],
  [/^Permission for this .{0,300}\bthe user said:/is, "person"],
  [
    /^The user (?:rejected (?:this tool call|permission to use)|dismissed this question)|^Blocked by user\b/,
    "person",
  ],
  [/^\[Operation Cancelled\] Reason: User (?:denied|did not allow)/, "person"],
  [
    /^Denied by preToolUse hook|^Tool execution (?:blocked: |was blocked)|^Agent execution stopped by hook/,
    "hook",
  ],
  [/^The user has specified a rule which prevents you|^Permission to run this tool was denied/, "policy"],
  [/^patch rejected: .{0,200}approval settings/, "policy"],
  [/^(?:(?:exec command|patch) )?rejected by user|^[\w ]{1,30} failed.{0,300}rejected by user/, "person"],
  [/^(?:Command|Tool call) blocked by PreToolUse hook|^Hook PreToolUse\S{0,100} denied/, "hook"],
  [/^PreToolUse:\S{1,100} hook (?:blocking )?error|^\w{1,40} operation blocked by hook/, "hook"],
  [/^Permission (?:to use|for this) .{0,400}denied|^.{0,300} was blocked\. For security/s, "policy"],
  [/^approval policy is |^Blocked: |^Tool execution (?:for \S{1,100} )?denied by policy/, "policy"],
  [/^(?:[\w ]{1,30} failed.{0,400})?This action was rejected due to unacceptable risk/s, "policy"],
  [/^[\w ]{1,30} failed.{0,500}\brejected: blocked by policy/s, "policy"],
  [
    /^(?:failed in sandbox|sandbox denied)\b|^[\w ]{1,30} failed.{0,300}\bSandbox(?:Denied|\(Denied)/s,
    "sandbox",
  ],
  // Nobody was there to ask.
  [/^Claude requested permissions to |^Permission for this action was not settled/, "unapproved"],
  [/^Permission denied and could not request permission from user/, "unapproved"],
  [/^Tool execution for .{1,100} requires user confirmation/, "unapproved"],
  [/^.{1,100} is temporarily unavailable, so auto mode cannot determine/, "unapproved"],
  [/^This (?:Bash |PowerShell )?command .{0,200}requires? (?:\w+ )?approval/s, "unapproved"],
  [/^(?:Command|This command) contains .{0,80}(?:substitution|approval)/, "unapproved"],
  [/^\[Tool call (?:interrupted|result not in this copy)/, "unanswered"],
  [/^Sibling tool call errored|^Cancelled: parallel tool call|^\[Tool call skipped|^Not run: /, "cancelled"],
  [/^\[Request interrupted by user|^Interrupted by user/, "cancelled"],
  [
    /^\[Operation Cancelled\]|^(?:Tool execution|Operation) aborted$|^Skipped due to queued user message/,
    "cancelled",
  ],
  [/^Tool call "[^"]{1,100}" was not executed: /, "cancelled"],
  [/^(?:Wall time: [\d.]+ seconds\n)?aborted(?: by user|$)/, "cancelled"],
];
const PERSONS_REASON =
  /reason for the rejection:|the user said:|user feedback:|with the following feedback:/i;
/** Where the host's own instructions to the agent start, in or after a person's reason. */
const HOSTS_WORDS = /^Note: The user's next message may|^The user wants to clarify these questions/m;

/** Why a call did not run, if that is what its result says. */
export function parseNotRun(text: string): NotRun | undefined {
  const start = text.slice(0, MAX_NOTICE_CHARS);
  const cause = NOTICES.find(([pattern]) => pattern.test(start))?.[1];
  if (cause === undefined) return undefined;
  if (cause === "cancelled" || cause === "unanswered" || cause === "unapproved") return { skipped: cause };
  if (cause !== "person") return { skipped: "unapproved", refusedBy: cause, refusal: text.trim() };
  const mark = PERSONS_REASON.exec(start);
  const feedback =
    mark &&
    text
      .slice(mark.index + mark[0].length)
      .trim()
      .split(HOSTS_WORDS, 1)[0]
      ?.trim();
  return { skipped: "refused", refusedBy: cause, ...(feedback && { feedback }) };
}

const STILL_RUNNING =
  /^Command (?:is )?(?:running in|was manually backgrounded|moved to|did not complete .{0,60}moved to)(?: the)?(?: background| by user)|^Script running with cell ID|^<retrieval_status>.{0,300}<status>running</s;
const ASKS_FOR_CHECKS = /\bgh pr checks\b/;
/** `gh pr checks` has a status of its own for checks that have not finished. */
const CHECKS_PENDING_EXIT_CODE = 8;

/** A row of `gh pr checks` for a check that failed. */
export const FAILED_CHECK = /^[^\t\n]{1,200}\tfail\t/m;

/** Whether a call came back before the work that it started or asked about had ended. */
export function isPending(step: Step): boolean {
  if (step.skipped) return false;
  if (step.pending !== undefined) return step.pending;
  const { input, output = "", error, exitCode } = step;
  if (STILL_RUNNING.test(output.slice(0, MAX_NOTICE_CHARS))) return true;
  if (isObject(input) && (input.run_in_background ?? input.is_background) === true)
    return !error && !exitCode;
  const command = shellCommandOf(step) ?? "";
  if (!ASKS_FOR_CHECKS.test(command) || FAILED_CHECK.test(output)) return false;
  if (exitCode === CHECKS_PENDING_EXIT_CODE || /^no (?:required )?checks reported/m.test(output)) return true;
  // A watch or a loop also prints the states that the checks went through.
  const waited = exitCode === 0 && /--watch(?!=false)|\b(?:until|while)\b/.test(command);
  return !waited && output.includes("\tpending\t");
}

/** Whether the agent or the user stopped a command that was running. */
function wasInterrupted({ exitCode, output = "" }: Step): boolean {
  if (exitCode === INTERRUPTED_EXIT_CODE) return true;
  return (
    Boolean(exitCode) &&
    /\n(?:(?:error: )?interrupted|KeyboardInterrupt)$/i.test(`\n${output.slice(-80).trim()}`)
  );
}

/** Whether a call ran to its end, and so either failed or succeeded. */
export function ranToEnd(step: Step): boolean {
  if (step.skipped || isPending(step) || wasInterrupted(step)) return false;
  // A program that records its own runs may pass a harness's notice on as the call's error.
  return !(step.error && parseNotRun(step.error));
}

/** Whether a shell tool's arguments ask to run outside the sandbox. */
export function asksToLeaveSandbox(input: unknown): boolean {
  return (
    isObject(input) &&
    (input.dangerouslyDisableSandbox === true ||
      (Array.isArray(input.required_permissions) && input.required_permissions.includes("all")) ||
      input.with_escalated_permissions === true ||
      input.sandbox_permissions === "require_escalated")
  );
}
