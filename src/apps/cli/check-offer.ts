// Asks for the user's agreement to checks, for one rule or for all, after showing what they would have done.
import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Bank } from "../../bank.ts";
import { type CheckPreview, previewCheck } from "../../core/lessons/check-preview.ts";
import { listLessons } from "../../core/lessons/operations.ts";
import type { BankOptions } from "../../core/open.ts";
import { isEnforced } from "../../core/recall/broken-rules.ts";
import type { Lesson } from "../../model/lesson.ts";
import { saveSetting } from "../../settings/edit.ts";
import { canAsk } from "./model-offer.ts";
import { type CommandOutput, commandOutput } from "./output.ts";
import { bold, print, warn, wrapText } from "./terminal.ts";
import { formatCheckPreview, formatCheckSwitch } from "./views/checks.ts";

/** Each is tried on its project's history, which takes about a second. */
const MAX_SHOWN_CHECKS = 8;
const ABOUT_CHECKS =
  'Some rules can be checked, such as "never push to main". A call or a stop that breaks one is turned back once, with the rule, and goes through if it is made again.';
const NO_CHECKS = "None of your rules has a check yet.";

async function confirm(message: string): Promise<boolean> {
  return (await (await import("@clack/prompts")).confirm({ message, initialValue: false })) === true;
}

const formatRuleCheck = ({ title }: Lesson, check?: CheckPreview) =>
  `${bold(wrapText(title))}\n${check ? wrapText(formatCheckPreview(check), 2) : ""}`;

/** Asks only in a terminal. Elsewhere the command itself is the agreement. */
export async function offerCheck(
  bank: Bank,
  name: string,
  options: { yes?: boolean; json?: boolean },
): Promise<CommandOutput> {
  const { check } = await bank.lessons.sources(name);
  const seen = await bank.lessons.get(name);
  if (check && !options.json) print(formatRuleCheck(seen, check));
  if (
    check &&
    !options.yes &&
    canAsk(options) &&
    !(await confirm("Turn your agents back once when they break it?"))
  )
    return commandOutput(null, () => "Nothing was changed.");
  const rule = await bank.lessons.enforce(name, { seen });
  const { installCallHooks } = await import("../../features/hooks/install/turn-back.ts");
  installCallHooks({ cwd: process.cwd(), env: process.env }).forEach(warn);
  return commandOutput({ ...rule, preview: check && { ...check, enforced: true } }, () =>
    wrapText(formatCheckSwitch(rule, true)),
  );
}

/** Prints the checks that agreeing to all switches on, in every project. It creates no bank. */
export async function printOwnChecks(options: BankOptions, location: string): Promise<void> {
  print(`\n${wrapText(ABOUT_CHECKS)}`);
  if (isAbsolute(location) && !existsSync(location)) return print(NO_CHECKS);
  const context = await (await import("../../bank/open.ts")).openContext(options);
  try {
    const agreeing = { ...context, settings: { ...context.settings, "hooks.checks": true } };
    const rules = (await listLessons(context, { kind: "rule", status: "active" }))
      .filter((rule) => isEnforced(rule, agreeing))
      .sort((a, b) => b.support.tasks - a.support.tasks);
    for (const rule of rules.slice(0, MAX_SHOWN_CHECKS))
      print(formatRuleCheck(rule, await previewCheck(context, rule)));
    const more = rules.slice(MAX_SHOWN_CHECKS).map(({ id }) => id.slice(0, 8));
    if (more.length > 0)
      print(wrapText(`\`reasoningbank lessons show\` shows the others: ${more.join(", ")}.`));
    if (rules.length === 0) print(NO_CHECKS);
  } finally {
    await context.close();
  }
}

/** Asks whether to check all the user's own rules, and on a yes sees to it. */
export async function offerAllChecks(options: BankOptions, location: string): Promise<boolean> {
  await printOwnChecks(options, location);
  if (!(await confirm("Check all your own rules, now and as they are learned?"))) return false;
  const here = { cwd: options.cwd ?? process.cwd(), env: options.env ?? process.env };
  saveSetting(here, "user", "hooks.checks", true);
  const { installCallHooks } = await import("../../features/hooks/install/turn-back.ts");
  for (const note of installCallHooks(here)) print(wrapText(note));
  print("`reasoningbank init --no-checks` turns them off again.");
  return true;
}
