// The kinds of work that come back in every project, as a rule names them, a request asks for them and a call does them.
import type { Call } from "../../model/call.ts";
import { shellCommandOf } from "../calls/shell-call.ts";
import { commandName, isInstallCommand, parseActions, type ShellAction } from "../shell/action.ts";
import { memoizeByText } from "../shell/memoize.ts";
import { detectPurpose } from "../shell/purpose.ts";

interface WorkKind {
  /** Completes "At…" and "On a request for…". */
  doing: string;
  /** In a rule. */
  named: RegExp;
  /** In a request. */
  asked: RegExp;
  /** A command's name, or an MCP tool's with spaces for its underscores. */
  done?: RegExp;
}

const PR = "(?:prs?|mrs?|(?:pull|merge)[ -]requests?)";
/** Where an order can start. Anywhere else, "commit" and "release" are as often nouns. */
const BEFORE_ORDER =
  "(?<=^|[\\n.,;:!?&+] {0,2}|\\b(?:and|then|please|pls|let'?s|you|we|now|just|also|ok|okay|yes|so|ahead|git|force|to) )";
const verb = (words: string) => `${BEFORE_ORDER}(?<!\\w[.:])(?:${words})(?![\\w/-]|\\.\\w)`;
const making = (things: string, verbs = "") =>
  `\\b(?:creat(?:e|ing)|open(?:ing)?|mak(?:e|ing)${verbs}) (?:\\S{1,20} ){0,3}(?:${things})\\b`;
const anyOf = (...patterns: string[]) => new RegExp(patterns.join("|"), "i");

const REVIEW_COMMENTS = anyOf(
  `\\b(?:review(?:er)?s?|${PR})(?:'s)? (?:comments?|threads?|feedback|findings)\\b`,
  "\\b(?:address|handl|repl[yi]|resolv|respond|poll|watch)\\w{0,4} (?:\\S{1,20} ){0,3}reviews?\\b",
  "\\b(?:has|have|got|new|more) (?:\\S{1,20} )?reviews\\b",
);
const WRITING_TESTS =
  /\b(?:add|writ|includ|creat|missing|new)\w{0,3} (?:\S{1,20} ){0,2}(?:tests?|specs? for)\b|\btest coverage\b/i;

const KINDS = {
  branch: {
    doing: "starting a branch",
    named:
      /\b(?:feature|new|own|separate|topic|a) branch(?:es)?\b|\bbranch (?:nam|from|off|prefix)|\bworktrees?\b/i,
    asked: anyOf(making("branch|worktree", "|start|cut"), "\\bnew branch\\b"),
    done: /^git worktree add|\bcreate branch$/,
  },
  commit: {
    doing: "a commit",
    named: /(?<!-)\bcomm?it(?:s|t?ing|t?ed)?\b(?! to (?:an?|the|it)\b)|\bco-?author/i,
    asked: anyOf(`${verb("commit")}(?! (?:hash|sha|id|history|[0-9a-f]{7}))`, making("commits?")),
    done: /^(?:git|jj|hg|sl) commit\b/,
  },
  push: {
    doing: "a push",
    named: /\bpush(?:es|ing|ed)?\b(?! (?:back|notif))/i,
    asked: anyOf(`${verb("push")}(?! (?:back|notif))`),
    done: /^(?:git|hg|sl|jj git) push\b/,
  },
  pr: {
    doing: "a pull request",
    named: anyOf(`(?<!\\b(?:same|this|open|merge an?|merge the) )\\b${PR}\\b(?! (?:comment|review|thread))`),
    asked: anyOf(making(PR, "|push|raise|submit|send|file|prepare|put up"), `\\b(?:and|then) ${PR}\\b`),
    done: /^(?:gh pr|glab mr|tea pr|az repos pr) (?:create|new)\b|^gt submit|\bcreate (?:pull|merge) request$/,
  },
  review: {
    doing: "answering a review",
    named: REVIEW_COMMENTS,
    asked: REVIEW_COMMENTS,
    done: /^(?:gh pr|glab mr) (?:comment|review|note)\b|\b(?:pull|merge) request (?:review|comment)s?$/,
  },
  merge: {
    doing: "a merge",
    named: anyOf(`\\bmerg(?:e|ing) (?:\\S{1,20} ){0,2}(?:${PR}|branch|into|main|master)\\b`, "\\bmerging\\b"),
    asked: anyOf(`${verb("merge")} (?:\\S{1,20} ){0,2}(?:${PR}|branch|into|main|master|it)\\b`),
    done: /^(?:gh pr|glab mr|git) merge$|\bmerge (?:pull|merge) request$/,
  },
  release: {
    doing: "a release",
    named: /(?<!-)\b(?:releas(?:e|es|ing)|publish(?:ing)?|version bump)\b(?![/.-]\w)/i,
    asked: anyOf(
      verb("release|publish"),
      making("release", "|cut|do|prepare"),
      "\\bbump (?:\\S{1,20} ){0,2}version",
    ),
    done: /^\S{1,30} (?:run )?(?:publish|release)$|^(?:gh|glab) release create|^twine upload|^gem push/,
  },
  deploy: {
    doing: "a deployment",
    named: /\bdeploy(?:s|ing|ments?)?\b/i,
    asked: anyOf(verb("(?:re)?deploy")),
    done: /\bdeploy\b|^(?:terraform|tofu|kubectl) apply|^helm (?:install|upgrade)/,
  },
  issue: {
    doing: "filing an issue",
    named: anyOf(making("issues?|tickets?", "|fil(?:e|ing)")),
    asked: anyOf(making("issues?|tickets?", "|file|raise")),
    done: /^(?:gh|glab|jira) issue (?:create|new)\b|\b(?:create|save) (?:jira )?issue$/,
  },
  plan: {
    doing: "planning",
    named: /(?<!\b(?:execut|implement|follow)\w{0,3} (?:the |an? )?)\b(?:plans?|planning|design docs?)\b/i,
    asked: anyOf(verb("plan|brainstorm"), making("plan", "|write|draft|prepare|come up with")),
  },
  "write-tests": { doing: "writing tests", named: WRITING_TESTS, asked: WRITING_TESTS },
  "run-tests": {
    doing: "running tests",
    named: /\b(?:run|running) (?:\S{1,20} ){0,2}tests\b/i,
    asked: /\b(?:re-?)?run (?:\S{1,20} ){0,2}tests\b/i,
  },
  install: {
    doing: "adding a dependency",
    named: /\b(?:add|install|introduc|new)\w{0,3} (?:\S{1,20} ){0,2}(?:dependenc(?:y|ies)|deps)\b/i,
    asked: /\b(?:add|install|upgrade|bump) (?:\S{1,20} ){0,2}(?:dependenc(?:y|ies)|deps)\b/i,
  },
} satisfies Record<string, WorkKind>;

export type Work = keyof typeof KINDS;
export const WORK = Object.keys(KINDS) as Work[];

const kindOf = (work: Work): WorkKind => KINDS[work];
const isWork = (name: string): name is Work => Object.hasOwn(KINDS, name);

/** Steps that are no kind of work of their own, but show that one is near. */
type Sign = "stage" | "diff" | "first-push" | "tag";

/**
 * What a hook adds to a call arrives with its result, too late for that call. So a rule is told at the step before.
 * The nearest step comes first, and the others count only where the project's history bears them out.
 */
const STEPS_BEFORE: Partial<Record<Work, (Work | Sign)[]>> = {
  commit: ["stage", "diff"],
  push: ["commit"],
  pr: ["first-push", "push", "commit"],
  release: ["tag"],
};

/** Asking for the first means doing the others too. */
const IMPLIED: Partial<Record<Work, Work[]>> = { pr: ["push", "commit"], push: ["commit"] };

export const requestKey = (work: Work): string => `request:${work}`;
export const workKey = (work: Work): string => `work:${work}`;
const aheadKey = (work: Work, step: string) => `ahead:${work}:${step}`;

/** The triggers of a lesson about a kind of work. */
export function workTriggers(work: Work): string[] {
  const ahead = (STEPS_BEFORE[work] ?? []).map((step) => aheadKey(work, step));
  return [requestKey(work), ...ahead, ...(work === "plan" ? [] : [workKey(work)])];
}

/** The work that a trigger is about, and for one that comes ahead of it, whether its step is the nearest. */
export function parseWorkTrigger(trigger: string) {
  if (!/^(?:request|work|ahead):/.test(trigger)) return undefined;
  const [moment = "", work = "", step] = trigger.split(":");
  if (!isWork(work)) return undefined;
  return { moment, work, doing: KINDS[work].doing, isNearest: step === STEPS_BEFORE[work]?.[0] };
}

export const workNamedIn = (rule: string): Work[] => WORK.filter((work) => KINDS[work].named.test(rule));

export function workKeysOfRequest(request: string): string[] {
  const asked = WORK.filter((work) => KINDS[work].asked.test(request));
  return [...new Set(asked.flatMap((work) => [work, ...(IMPLIED[work] ?? [])]))].map(requestKey);
}

const workCalled = memoizeByText((name) => WORK.filter((work) => kindOf(work).done?.test(name)));
const workOfTool = memoizeByText((tool) =>
  workCalled(tool.replace(/(?<=[a-z])(?=[A-Z])|[_-]{1,4}/g, " ").toLowerCase()),
);

/** The triggers for the requests that a command, given by its name, carries out. */
export const requestTriggersOf = (command: string): string[] => workCalled(command).map(requestKey);

function stepsOfAction(action: ShellAction): (Work | Sign)[] {
  const { head, flags, operands, command } = action;
  const has = (...some: string[]) => flags.some((flag) => some.includes(flag));
  if (has("--help", "-h", "--dry-run", "--abort")) return [];
  // It only catches up with the remote.
  if (head === "git merge" && operands.some((branch) => /^(?:origin|upstream)\//.test(branch))) return [];
  const steps: (Work | Sign | false)[] = [
    head === "git add" && "stage",
    head === "git diff" && has("--cached", "--staged") && "diff",
    head === "git push" && has("-u", "--set-upstream") && "first-push",
    head === "git tag" && operands.length > 0 && !has("-l", "--list", "-d", "--sort", "--contains") && "tag",
    /^git (?:checkout|switch)$/.test(head) && has("-b", "-B", "-c") && "branch",
    isInstallCommand(head) && operands.length > 0 && "install",
    detectPurpose(command)?.purpose === "test" && "run-tests",
  ];
  const name = head === "git worktree" ? `${head} ${operands[0]}` : commandName(action);
  return [...workCalled(name), ...steps.filter((step) => step !== false)];
}

/** The keys of the work that a call does, and of the work that it comes ahead of. */
export function workKeysOfCall(call: Call): string[] {
  const line = shellCommandOf(call);
  const actions = parseActions(line ?? "");
  // A repository that is made on the spot is an experiment.
  if (actions.some(({ head }) => head === "git init")) return [];
  const steps = line === undefined ? workOfTool(call.tool) : actions.flatMap(stepsOfAction);
  if (steps.length === 0) return [];
  const ahead = WORK.filter((work) => !steps.includes(work)).flatMap((work) =>
    steps.filter((step) => STEPS_BEFORE[work]?.includes(step)).map((step) => aheadKey(work, step)),
  );
  return [...new Set([...steps.filter(isWork).map(workKey), ...ahead])];
}
