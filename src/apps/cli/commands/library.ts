import { type Command, Option } from "commander";
import { pluralise } from "../../../analysis/text/format.ts";
import type { Bank } from "../../../bank.ts";
import type { Context } from "../../../core/context.ts";
import type { PublishOptions } from "../../../features/library/publish.ts";
import { BUNDLE_INPUT, REVIEW_INPUT } from "../../../model/schemas/inputs.ts";
import type { InputOf } from "../../../model/schemas/shape.ts";
import { bankAction, contextAction, defineCommand, type GlobalOptions } from "../command.ts";
import { buildFlag, parseWholeNumber } from "../flags.ts";
import { type CommandOutput, commandOutput } from "../output.ts";
import { editAndAccept, formatPendingLesson, reviewInteractively } from "../review.ts";
import { warn } from "../terminal.ts";
import { formatLessonStatus, formatLessonTable } from "../views/lessons.ts";
import {
  formatBlockSummary,
  formatHealthReport,
  formatMinedPatterns,
  formatPublishSummary,
  formatSkillsSummary,
  reportRulesPatch,
} from "../views/library.ts";

interface ReviewOptions extends GlobalOptions {
  accept?: boolean;
  edit?: boolean;
  merge?: string;
  reject?: boolean;
  reason?: string;
}

const REVIEW_ACTIONS = ["accept", "edit", "merge", "reject"];
const reviewFlag = (flags: string, description: string) => {
  const option = new Option(flags, description);
  return option.conflicts(REVIEW_ACTIONS.filter((name) => name !== option.name()));
};

function applyReview(bank: Bank, name: string, { accept, edit, merge, reject, reason }: ReviewOptions) {
  if (accept) return bank.lessons.accept(name);
  if (edit) return editAndAccept(bank, name);
  if (merge !== undefined) return bank.lessons.merge(name, merge);
  return reject ? bank.lessons.reject(name, reason) : undefined;
}

async function review(
  context: Context,
  name: string | undefined,
  options: ReviewOptions,
): Promise<CommandOutput | undefined> {
  const bank = new (await import("../../../bank.ts")).Bank(context);
  const decided = name === undefined ? undefined : await applyReview(bank, name, options);
  if (decided) return commandOutput(decided, formatLessonStatus);
  const named = name === undefined ? undefined : await bank.lessons.get(name);
  const proposals = named ? [named] : await bank.lessons.waiting({ project: options.project });
  if (proposals.length > 0 && process.stdin.isTTY && process.stdout.isTTY && !options.json) {
    const here = await bank.projects.current();
    proposals.sort((a, b) => Number(b.project === here) - Number(a.project === here));
    await reviewInteractively(bank, proposals);
    return undefined;
  }
  if (named) return commandOutput(named, () => formatPendingLesson(bank, named));
  const hint =
    "Read one with `reasoningbank review ID`, then add --accept, --edit, --merge OTHER or --reject.";
  return commandOutput(proposals, () =>
    proposals.length === 0 ? "Nothing waits for review." : `${formatLessonTable(proposals)}\n\n${hint}`,
  );
}

interface PublishFlags extends PublishOptions {
  block?: string;
  budget?: number;
  skills?: string;
  patch?: string | true;
}

async function publish(
  bank: Bank,
  folder: string | undefined,
  options: PublishFlags,
): Promise<CommandOutput> {
  const { allProjects, force, budget, patch } = options;
  if (patch) return reportRulesPatch(await bank.library.rulesPatch(patch === true ? undefined : patch));
  const pages = folder === undefined ? undefined : await bank.library.publish(folder, { allProjects, force });
  const block =
    options.block === undefined ? undefined : await bank.library.publishBlock(options.block, { budget });
  const skills = options.skills === undefined ? undefined : await bank.library.publishSkills(options.skills);
  const lines = [
    pages && formatPublishSummary(folder ?? "", pages),
    block && formatBlockSummary(options.block ?? "", block),
    skills && formatSkillsSummary(options.skills ?? "", skills),
  ];
  return commandOutput({ ...pages, block, skills }, () => lines.filter(Boolean).join("\n"));
}

async function bundle(
  bank: Bank,
  runs: string[],
  { session, last, maxTokens }: InputOf<typeof BUNDLE_INPUT>,
): Promise<CommandOutput> {
  return commandOutput(await bank.library.bundle({ runs, session, last, maxTokens }), (bundled) => {
    const { text, tokens, sourceTokens } = bundled;
    const source = `${pluralise(bundled.runs.length, "run")} of about ${pluralise(sourceTokens, "token")}`;
    warn(
      text === ""
        ? `${source}: too little to condense. See \`reasoningbank runs show\`.`
        : `${source}, condensed to ${tokens}.`,
    );
    return text;
  });
}

export function registerLibrary(program: Command): void {
  defineCommand(
    program,
    "mine [repo]",
    "propose patterns from a git history: reverts, files that change together, conventions and notes",
    "mine",
    "mine ../shop --min 2",
  )
    .option(
      "--min <commits>",
      "how many notes or fixes must say much the same (default: 3)",
      parseWholeNumber,
    )
    .action(
      bankAction(async (bank, repository: string | undefined, { min }: { min?: number }) =>
        commandOutput(await bank.library.mine(repository, { minCommits: min }), formatMinedPatterns),
      ),
    );

  defineCommand(
    program,
    "review [lesson]",
    "accept, edit, merge or reject what is proposed, a key each",
    "review",
    "review 3fa9c1d2 --accept",
  )
    .addOption(reviewFlag("--accept", "let it be recalled"))
    .addOption(reviewFlag("--edit", "open it in your editor, and accept what you save"))
    .addOption(reviewFlag("--merge <into>", "give its evidence to another lesson"))
    .addOption(reviewFlag("--reject", "reject it permanently"))
    .addOption(buildFlag(REVIEW_INPUT, "reason", "why it is rejected"))
    .hook("preAction", (command) => {
      if (command.args.length === 0 && REVIEW_ACTIONS.some((name) => command.opts()[name]))
        command.error("error: name the lesson");
    })
    .action(contextAction(review));

  defineCommand(
    program,
    "publish [dir]",
    "write the library as Markdown, a block for agents or skills, or print a patch of your rules",
    "publish --patch | git apply",
    "publish docs/lessons",
    "publish --block AGENTS.md --skills .claude/skills",
  )
    .addOption(
      new Option(
        "--patch [file]",
        "print a patch that adds your rules to CLAUDE.md, AGENTS.md or this file, and write nothing",
      ).conflicts(["block", "budget", "skills", "allProjects", "force"]),
    )
    .option("--block <file>", "keep a marked block of the best lessons in this file")
    .option("--budget <tokens>", "the block's size (default: 800)", parseWholeNumber)
    .option("--skills <dir>", "write a SKILL.md for each pattern, strategy, routine and decision")
    .option("--all-projects", "inside a repository, write other projects' lessons too")
    .option("--force", "replace published files even when they hold what the bank does not")
    .hook("preAction", (command) => {
      const { block, skills, patch } = command.opts();
      if (command.args.length > 0 && patch) command.error("error: give a folder or --patch, not both");
      if (command.args.length === 0 && !block && !skills && !patch)
        command.error("error: name a folder, --patch, --block or --skills");
    })
    .action(bankAction(publish));

  defineCommand(
    program,
    "health",
    "find what is wrong with the library, and how to fix it",
    "health --project shop",
  ).action(
    bankAction(async (bank, { project }: GlobalOptions) =>
      commandOutput(await bank.library.health({ project }), formatHealthReport),
    ),
  );

  defineCommand(
    program,
    "bundle [runs...]",
    "condense runs for the next one to start from (default: the latest conversation)",
    "bundle > handover.md",
    "bundle --last 5",
  )
    .addOption(buildFlag(BUNDLE_INPUT, "session"))
    .addOption(buildFlag(BUNDLE_INPUT, "last"))
    .addOption(buildFlag(BUNDLE_INPUT, "maxTokens"))
    .action(bankAction(bundle));
}
