import type { Evidence, Lesson } from "../../../model/lesson.ts";
import { shortName } from "../../../model/project.ts";
import { counted } from "../../../model/text.ts";
import { bold, dim, table, wrap } from "../terminal.ts";

const ID_LENGTH = 8;

export function lessonTable(lessons: Lesson[]): string {
  if (lessons.length === 0) return "No lessons. `reasoningbank learn` reads the transcripts that you have.";
  return table(
    ["ID", "KIND", "PROJECT", "STATUS", "TASKS", "TITLE"],
    lessons.map(({ id, kind, project, status, support, title }) => [
      id.slice(0, ID_LENGTH),
      kind,
      project === null ? "(all)" : shortName(project),
      status,
      support.tasks,
      title,
    ]),
  );
}

function evidenceLine({ stance, run, steps = [], commit, person }: Evidence): string {
  const at =
    steps.length > 0
      ? `, ${steps.length === 1 ? "step" : "steps"} ${steps.map((step) => step + 1).join(", ")}`
      : "";
  return `  ${stance === "supports" ? "+" : "-"} ${run ? `run ${run}${at}` : commit ? `commit ${commit}` : person}`;
}

export function lessonPage(lesson: Lesson): string {
  const { support, evidence } = lesson;
  const section = (name: string, text?: string) => (text ? ["", bold(name), wrap(text, 2)] : []);
  const against = support.against > 0 ? `, failed in ${support.against}` : "";
  return [
    bold(lesson.title),
    dim(`${lesson.key} · ${lesson.id} · version ${lesson.version}`),
    dim([lesson.kind, lesson.project ?? "all projects", lesson.stage, lesson.status].join(" · ")),
    ...section(`Why it is ${lesson.status}`, lesson.statusReason),
    ...section("When", lesson.when),
    ...section("What", lesson.content),
    ...section("Example", lesson.example),
    ...(evidence.length > 0
      ? [
          "",
          `${bold("Evidence")} ${dim(`held in ${counted(support.tasks, "task")}${against}`)}`,
          ...evidence.map(evidenceLine),
        ]
      : []),
  ].join("\n");
}
