import { type Command, Option } from "commander";
import type { LessonQuery } from "../../../bank/lessons.ts";
import { KINDS, type Lesson, STATUSES } from "../../../model/lesson.ts";
import { answer, define, onBank, wholeNumber } from "../command.ts";
import { lessonPage, lessonTable } from "../views/lessons.ts";

const standing = ({ title, status }: Lesson): string => `Now ${status}: ${title}`;

export function register(program: Command): void {
  const lessons = define(program, "lessons", "list, show and curate lessons", "lessons list --kind fix");

  define(lessons, "list", "list lessons", "lessons list --project shop --status active")
    .addOption(new Option("--kind <kind>", "only this kind").choices(KINDS))
    .addOption(new Option("--status <status>", "only this status").choices(STATUSES))
    .option("--limit <count>", "at most this many", wholeNumber)
    .action(
      onBank(async (bank, { project, kind, status, limit }: LessonQuery) =>
        answer(await bank.lessons.list({ project, kind, status, limit }), lessonTable),
      ),
    );

  define(
    lessons,
    "show <lesson>",
    "show a lesson and its evidence, by key or id",
    "lessons show 3fa9c1d2",
  ).action(onBank(async (bank, name: string) => answer(await bank.lessons.get(name), lessonPage)));

  define(lessons, "accept <lesson>", "let a proposed lesson be recalled", "lessons accept 3fa9c1d2").action(
    onBank(async (bank, name: string) => answer(await bank.lessons.accept(name), standing)),
  );

  define(
    lessons,
    "retire <lesson>",
    "stop a lesson from being recalled",
    'lessons retire 3fa9c1d2 --reason "we moved to pnpm"',
  )
    .option("--reason <text>", "why")
    .action(
      onBank(async (bank, name: string, { reason }: { reason?: string }) =>
        answer(await bank.lessons.retire(name, reason), standing),
      ),
    );

  define(lessons, "restore <lesson>", "bring a retired lesson back", "lessons restore 3fa9c1d2").action(
    onBank(async (bank, name: string) => answer(await bank.lessons.restore(name), standing)),
  );

  define(lessons, "share <lesson>", "make a lesson hold in every project", "lessons share 3fa9c1d2").action(
    onBank(async (bank, name: string) =>
      answer(await bank.lessons.share(name), ({ title }) => `Now holds in every project: ${title}`),
    ),
  );
}
