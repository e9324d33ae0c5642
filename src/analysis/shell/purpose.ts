import { memoizeByObject } from "./memoize.ts";
import { baseName, type SimpleCommand } from "./parse.ts";
import { findNontrivialSegments } from "./prefilter.ts";
import {
  COMMAND_PURPOSES,
  type CommandPurpose,
  hasTrait,
  programPattern,
  SUBCOMMANDS,
  subcommandHasTrait,
} from "./programs.ts";

/** What a command is for, and how many of its words (the program is the first) name it. The rest are arguments. */
export interface PurposeMatch {
  purpose: CommandPurpose;
  length: number;
}

const OPTION_WITH_VALUE =
  /^(?:-[CFnpwWX]|--(?:filter|prefix|workspace|cwd|dir|directory|project|with|extra|group|python|name|manifest-path))$/;

const TASK_NAMES: [CommandPurpose, RegExp][] = [
  ["typecheck", /^(?:type[-_:]?check|check[-_:]types|types|tsc|mypy|dialyzer)(?:[:_-]|$)/],
  ["format", /^(?:format|fmt|prettier|spotlessApply)(?:[:_.-]|$)/],
  ["lint", /^(?:lint|clippy|vet|credo|analyze|eslint)(?:[:_.-]|$)/],
  ["test", /^(?:[\w:-]{0,40}:)?(?:run[_-]?)?(?:unit[_-]?)?(?:tests?|spec|e2e|eunit)(?:[:-]|[A-Z]|$)/],
  ["build", /^(?:[\w:-]{0,40}:)?(?:build|compile|assemble|package)(?:[:_.-]|[A-Z]|$)/],
  ["check", /^(?:check|verify|validate|ci|pre-?commit|qa|quality)(?:[:_.-]|$)/],
];
/** A project's own script. `test_parser.py` does not match: it is one test, or an agent's scratch file. */
const SCRIPT = /^(?:run[_-]?)?(tests?|build|lint|format|fmt|check|ci|typecheck)(?:\.(?:sh|py|bash|ps1))?$/;
const NOT_A_RUN =
  /^(?:--(?:help|version|collect-only|co|list|listTests|dry-run|init|watch|showConfig)|-h|install|autoupdate)$/;

/** Whether a command builds, tests, lints or formats, in any ecosystem. */
export const detectPurpose = memoizeByObject(({ program, args }: SimpleCommand): PurposeMatch | undefined => {
  if (args.some((arg) => NOT_A_RUN.test(arg))) return undefined;
  const words = [program, ...args];
  const name = baseName(program);
  if (name === "cmake") return args[0] === "--build" ? { purpose: "build", length: 3 } : undefined;
  if (name === "node" && args[0] === "--test") return { purpose: "test", length: 2 };
  return recognise(words, 0);
});

function recognise(words: string[], at: number): PurposeMatch | undefined {
  const word = words[at] ?? "";
  const name = baseName(word);
  const fixed = COMMAND_PURPOSES.find((purpose) => hasTrait(name, purpose));
  if (fixed) return { purpose: fixed, length: at + (words[at + 1] === "run" ? 2 : 1) };
  if (hasTrait(name, "taskRunner")) return recogniseTask(words, at);
  if (hasTrait(name, "launcher")) return recogniseLaunched(words, at);
  const script = /[/.]/.test(word) && !word.startsWith("/tmp/") ? SCRIPT.exec(name)?.[1] : undefined;
  // A `test.py` or `check.py` at the top of the working folder is usually the agent's scratch file.
  if (
    !script ||
    (/^(?:\.\/)?(?:test|check)\b|^\/[^/]*\/(?:test|check)\b/.test(word) &&
      !word.includes("s/") &&
      word !== "./test.sh")
  )
    return undefined;
  const purpose = taskPurpose(script);
  return purpose && { purpose, length: at + 1 };
}

function taskPurpose(name: string): CommandPurpose | undefined {
  return TASK_NAMES.find(([, pattern]) => pattern.test(name))?.[0];
}

/** The index of the first word after `at` that is neither an option nor a word such as `run`. */
function nextOperand(words: string[], at: number): number {
  let index = at + 1;
  for (; index < words.length; index++) {
    const word = words[index] ?? "";
    if (OPTION_WITH_VALUE.test(word) || word === "workspace") index++;
    else if (!/^[-+]|=|^\d+$|^\$\(/.test(word) && !SUBCOMMANDS.launch.has(word) && word !== "clean") break;
  }
  return Math.min(index, words.length);
}

function recogniseTask(words: string[], at: number): PurposeMatch | undefined {
  const runner = baseName(words[at] ?? "");
  const index = nextOperand(words, at);
  const task = words[index];
  if (words[at + 1] === "nextest") return { purpose: "test", length: index };
  if (hasTrait(runner, "buildsByDefault") && (task ?? "all") === "all")
    return task || !words.includes("clean")
      ? { purpose: "build", length: task ? index + 1 : at + 1 }
      : undefined;
  if (task === undefined || (task === "ci" && index === at + 1 && runner === "npm")) return undefined;
  const purpose =
    COMMAND_PURPOSES.find((fixed) => subcommandHasTrait(runner, task, fixed)) ?? taskPurpose(task);
  if (purpose) return /watch/.test(task) ? undefined : { purpose, length: index + 1 };
  return hasTrait(runner, "runsBinaries") ? recognise(words, index) : undefined;
}

function recogniseLaunched(words: string[], at: number): PurposeMatch | undefined {
  const launcher = baseName(words[at] ?? "");
  const index = nextOperand(words, at);
  if (index > 12 || (words.slice(at, index).includes("-c") && launcher !== "nix")) return undefined;
  const hasTarget = hasTrait(launcher, "namesTarget");
  if (hasTarget && !words.slice(at, index).some((word) => word === "run" || word === "exec"))
    return undefined;
  return recognise(words, hasTarget ? index + 1 : index);
}

/** Every command that `detectPurpose` recognises has a word that starts like one of these. */
const HINT = new RegExp(
  `[\\s/:](?:${programPattern(...COMMAND_PURPOSES)}|(?:run|unit|run_unit)?[_-]?test|[cg]?make|build|lint|check|format|fmt|compile|clippy|vet|credo|analyze|type|dialyzer|spotless|spec|e2e|eunit|nextest|assemble|package|verify|validate|ci\\b|pre-?commit|qa|quality)|--(?:test|build)`,
);

/** A quick test, so that most command lines need not be parsed. */
export function mayContainCheck(line: string): boolean {
  return findNontrivialSegments(line).some((part) => HINT.test(` ${part}`));
}
