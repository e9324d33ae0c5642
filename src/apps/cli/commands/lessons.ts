import { type Command, InvalidArgumentError, Option } from "commander";
import { CHECK_FORMS, deriveCheck } from "../../../analysis/checks/derive.ts";
import type { Bank } from "../../../bank.ts";
import { LESSON_SYNTAXES, type LessonSyntax } from "../../../features/library/formats/names.ts";
import type { Check } from "../../../model/check.ts";
import {
  FEEDBACK_INPUT,
  LESSON_INPUT,
  LIST_LESSONS_INPUT,
  PAGE_INPUT,
  REVIEW_INPUT,
} from "../../../model/schemas/inputs.ts";
import type { InputOf } from "../../../model/schemas/shape.ts";
import { bankAction, defineCommand } from "../command.ts";
import { editInEditor } from "../editor.ts";
import { buildFlag, parseWholeNumber } from "../flags.ts";
import { commandOutput } from "../output.ts";
import {
  formatLessonDetails,
  formatLessonHistory,
  formatLessonStatus,
  formatLessonTable,
} from "../views/lessons.ts";
import { reportImportedLessons } from "../views/library.ts";
import { formatRuleTimeline } from "../views/rules.ts";

const EXAMPLE_ID = "3fa9c1d2";

/** The review actions that take only a lesson, each with its help and its confirmation. */
const REVIEW_ACTIONS = [
  ["accept", "let a proposed lesson, or a pending version, be recalled", undefined],
  ["restore", "undo a retirement, a rejection or a merge", undefined],
  ["pin", "keep a lesson from fading, and from being changed by evidence", "Pinned"],
  ["unpin", "undo a pin", "No longer pinned"],
  ["unenforce", "switch a rule's check off for your agents", "No longer checked"],
  ["unshare", "undo a share", "No longer shared"],
] as const;

type ListOptions = InputOf<typeof LIST_LESSONS_INPUT & typeof PAGE_INPUT>;
type EditOptions = InputOf<typeof LESSON_INPUT> & { check?: Check };
type FeedbackOptions = Partial<InputOf<typeof FEEDBACK_INPUT>>;

function parseCheck(text: string): Check {
  const check = deriveCheck(text);
  if (check) return check;
  throw new InvalidArgumentError(`Expected one of these forms:\n  ${CHECK_FORMS.join("\n  ")}`);
}

function edit(
  bank: Bank,
  name: string,
  { title, error, when, content, exceptions, example, key, kind, tags, check, changes }: EditOptions,
) {
  const fields = {
    title,
    error,
    when,
    content,
    exceptions: exceptions?.filter(Boolean),
    example,
    key,
    kind,
    tags,
    check,
  };
  const hasFields = Object.values(fields).some((value) => value !== undefined);
  return hasFields ? bank.lessons.edit(name, { ...fields, changes }) : editInEditor(bank, name);
}

function registerReading(lessons: Command): void {
  defineCommand(
    lessons,
    "list [glob]",
    "list lessons, or those whose keys match",
    "lessons list --project shop --status active",
    "lessons list 'pattern/auth/*'",
  )
    .addOption(buildFlag(LIST_LESSONS_INPUT, "kind"))
    .addOption(buildFlag(LIST_LESSONS_INPUT, "status"))
    .addOption(buildFlag(LIST_LESSONS_INPUT, "stage"))
    .addOption(buildFlag(PAGE_INPUT, "limit"))
    .action(
      bankAction(
        async (bank, key: string | undefined, { project, kind, status, stage, limit }: ListOptions) =>
          commandOutput(await bank.lessons.list({ key, project, kind, status, stage, limit }), (found) =>
            found.length === 0 && (key ?? kind ?? status ?? stage)
              ? "No lesson matches."
              : formatLessonTable(found, key !== undefined),
          ),
      ),
    );

  defineCommand(
    lessons,
    "show <lesson>",
    "show a lesson and its evidence, by key or id",
    `lessons show ${EXAMPLE_ID}`,
  ).action(
    bankAction(async (bank, name: string) => {
      const lesson = await bank.lessons.get(name);
      const sources = await bank.lessons.sources(lesson.id);
      const value = lesson.kind === "rule" ? { ...lesson, sources } : lesson;
      return commandOutput(value, () => formatLessonDetails(lesson, sources));
    }),
  );

  defineCommand(
    lessons,
    "history <lesson>",
    "compare a lesson's versions",
    `lessons history ${EXAMPLE_ID}`,
  ).action(
    bankAction(async (bank, name: string) =>
      commandOutput(await bank.lessons.history(name), async (versions) => {
        const lesson = await bank.lessons.get(name);
        const timeline =
          lesson.kind === "rule" ? formatRuleTimeline(lesson, await bank.lessons.sources(name)) : [];
        return [formatLessonHistory(versions, name), ...timeline].join("\n");
      }),
    ),
  );
}

function registerWriting(lessons: Command): void {
  defineCommand(
    lessons,
    "add <file>",
    "add lessons to this project, from JSON, JSON Lines, YAML, Markdown or CSV (- for stdin)",
    "lessons add team.yaml",
    "lessons add notes.md --project shop",
  )
    .addOption(new Option("--format <format>", "default: from the file").choices(LESSON_SYNTAXES))
    .action(
      bankAction(async (bank, file: string, { format }: { format?: LessonSyntax }) =>
        reportImportedLessons(await bank.library.importLessons(file, { format, source: "person" })),
      ),
    );

  defineCommand(
    lessons,
    "edit <lesson>",
    "write a new version, in your editor or from options",
    `lessons edit ${EXAMPLE_ID}`,
    `lessons edit ${EXAMPLE_ID} --content "Run pnpm install." --changes "we moved to pnpm"`,
  )
    .addOption(buildFlag(LESSON_INPUT, "title"))
    .addOption(buildFlag(LESSON_INPUT, "error", 'the error on which it is recalled ("" for none)'))
    .addOption(buildFlag(LESSON_INPUT, "when"))
    .addOption(buildFlag(LESSON_INPUT, "content"))
    .addOption(buildFlag(LESSON_INPUT, "exceptions", 'the cases in which it does not hold ("" for none)'))
    .addOption(buildFlag(LESSON_INPUT, "example"))
    .addOption(buildFlag(LESSON_INPUT, "key"))
    .addOption(buildFlag(LESSON_INPUT, "kind"))
    .addOption(buildFlag(LESSON_INPUT, "tags"))
    .option("--check <words>", "a rule's check, such as 'never edit dist/'", parseCheck)
    .addOption(buildFlag(LESSON_INPUT, "changes"))
    .action(
      bankAction(async (bank, name: string, options: EditOptions) =>
        commandOutput(await edit(bank, name, options), formatLessonStatus),
      ),
    );

  defineCommand(
    lessons,
    "rollback <lesson>",
    "activate an earlier version",
    `lessons rollback ${EXAMPLE_ID} 2`,
  )
    .argument("[version]", "default: the one before", parseWholeNumber)
    .action(
      bankAction(async (bank, name: string, version?: number) =>
        commandOutput(await bank.lessons.rollback(name, version), formatLessonStatus),
      ),
    );

  defineCommand(
    lessons,
    "merge <lesson> <into>",
    "supersede a lesson by another, which gains its evidence",
    `lessons merge ${EXAMPLE_ID} 77b0e4aa`,
  ).action(
    bankAction(async (bank, name: string, into: string) =>
      commandOutput(await bank.lessons.merge(name, into), ({ title }) => `Merged into: ${title}`),
    ),
  );

  const feedback = defineCommand(
    lessons,
    "feedback <lesson>",
    "say whether a lesson helped",
    `lessons feedback ${EXAMPLE_ID} --helpful --followed --run build-1041`,
  )
    .addOption(buildFlag(FEEDBACK_INPUT, "helpful", "it helped").conflicts("unhelpful"))
    .option("--unhelpful", "it did not")
    .addOption(buildFlag(FEEDBACK_INPUT, "followed"))
    .option("--no-followed", "it applied, and the run did otherwise")
    .addOption(buildFlag(FEEDBACK_INPUT, "run"))
    .addOption(buildFlag(FEEDBACK_INPUT, "note"))
    .hook("preAction", () => {
      const { helpful, unhelpful } = feedback.opts();
      if (!helpful && !unhelpful) feedback.error("error: give --helpful or --unhelpful");
    });
  feedback.action(
    bankAction(async (bank, name: string, { helpful = false, followed, run, note }: FeedbackOptions) =>
      commandOutput(
        await bank.lessons.feedback(name, { helpful, followed, run, note }),
        ({ title, stage }) => `Noted. At the ${stage} stage: ${title}`,
      ),
    ),
  );
}

function registerReviewActions(lessons: Command): void {
  for (const [action, description, confirmation] of REVIEW_ACTIONS) {
    defineCommand(lessons, `${action} <lesson>`, description, `lessons ${action} ${EXAMPLE_ID}`).action(
      bankAction(async (bank, name: string) =>
        commandOutput(await bank.lessons[action](name), (lesson) =>
          confirmation ? `${confirmation}: ${lesson.title}` : formatLessonStatus(lesson),
        ),
      ),
    );
  }
  defineCommand(
    lessons,
    "enforce <lesson>",
    "turn your agents back, once, when they break a rule's check",
    `lessons enforce ${EXAMPLE_ID}`,
  )
    .option("-y, --yes", "ask no questions")
    .action(
      bankAction(async (bank, name: string, options: { yes?: boolean }) =>
        (await import("../check-offer.ts")).offerCheck(bank, name, options),
      ),
    );
  defineCommand(
    lessons,
    "share <lesson>",
    "make a lesson apply in every project, and give a rule of yours to the team",
    `lessons share ${EXAMPLE_ID}`,
  )
    .option("--in-project", "give a rule to the team in its own project only")
    .action(
      bankAction(async (bank, name: string, { inProject }: { inProject?: boolean }) =>
        commandOutput(await bank.lessons.share(name, { inProject }), (lesson) => {
          if (lesson.status === "proposed") return formatLessonStatus(lesson);
          const where = lesson.project === null ? "every project" : "its project";
          return `Now applies in ${where}${lesson.sharedBy ? ", for everyone" : ""}: ${lesson.title}`;
        }),
      ),
    );
  const withReason = [
    ["reject", "reject a proposed lesson, or a pending version, permanently"],
    ["retire", "stop a lesson from being recalled"],
  ] as const;
  for (const [action, description] of withReason) {
    defineCommand(
      lessons,
      `${action} <lesson>`,
      description,
      `lessons ${action} ${EXAMPLE_ID} --reason "we moved to pnpm"`,
    )
      .addOption(buildFlag(REVIEW_INPUT, "reason", "why"))
      .action(
        bankAction(async (bank, name: string, { reason }: InputOf<typeof REVIEW_INPUT>) =>
          commandOutput(await bank.lessons[action](name, reason), formatLessonStatus),
        ),
      );
  }
}

export function registerLessons(program: Command): void {
  const lessons = defineCommand(
    program,
    "lessons",
    "list, write and curate lessons",
    "lessons list --kind fix",
  );
  registerReading(lessons);
  registerWriting(lessons);
  registerReviewActions(lessons);
}
