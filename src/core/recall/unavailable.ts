// For a person who asks why nothing was said: the lessons that fit, but that recall may not give. Hooks never load this.
import { shortProjectName } from "../../analysis/text/project-name.ts";
import type { UnavailableLesson } from "../../model/guidance.ts";
import type { Lesson, Status } from "../../model/lesson.ts";
import { oneLine } from "../../model/text.ts";
import type { LessonFilter, Namespace } from "../../store/port.ts";
import { lessonTerms } from "../../store/search.ts";
import type { Context } from "../context.ts";
import { chooseWithDue } from "./choose/due.ts";
import { applyChecks } from "./match/checks.ts";
import { findMatches } from "./match/index.ts";
import type { ParsedQuestion } from "./question.ts";

const INACTIVE: Status[] = ["proposed", "retired", "rejected"];
/** Only active lessons are in the text index, so this many of the others are read and compared. */
const MAX_INACTIVE = 1000;
const MAX_REPORTED = 3;

/** The namespace as it would be if the unavailable lessons, and no others, were active in `project`. */
async function asIfAvailable(namespace: Namespace, project: string, originals: Map<string, Lesson>) {
  const here = [project, null];
  const counts = await namespace.countLessons();
  const elsewhere = [...new Set(counts.map((count) => count.project))].filter((one) => !here.includes(one));
  const inactive = await namespace.lessons({ projects: here, statuses: INACTIVE, limit: MAX_INACTIVE });
  const disguise = (lessons: Lesson[]) =>
    lessons
      .filter((one) => (here.includes(one.project) ? INACTIVE.includes(one.status) : one.status === "active"))
      .map((lesson): Lesson => {
        originals.set(lesson.id, lesson);
        return { ...lesson, status: "active", project };
      });
  return {
    ...namespace,
    lessons: async ({ triggers }: LessonFilter = {}) => disguise(await namespace.lessons({ triggers })),
    async searchLessons(search) {
      const matches = await namespace.searchLessons({ ...search, projects: [...here, ...elsewhere] });
      const sharing = inactive.filter(
        (one) =>
          (one.source === "mined") === search.mined &&
          lessonTerms(one).some((term) => search.terms.includes(term)),
      );
      return { ...matches, found: disguise([...sharing, ...matches.found]) };
    },
  } satisfies Namespace;
}

function toUnavailable({ id, title, status, statusReason, project }: Lesson): UnavailableLesson {
  const name = id.slice(0, 8);
  const because = statusReason ? ` (${oneLine(statusReason).replace(/\.$/, "")})` : "";
  if (status === "active")
    return {
      id,
      title,
      reason: "elsewhere",
      project: project ?? undefined,
      note: `Lesson ${name} fits, but belongs to the project ${shortProjectName(project ?? "")}. \`reasoningbank lessons share ${name}\` makes it apply in every project.`,
    };
  if (status === "proposed")
    return {
      id,
      title,
      reason: "proposed",
      note: `Lesson ${name} fits, but waits for review${because}. \`reasoningbank lessons show ${name}\` shows it, and \`lessons accept ${name}\` puts it to use.`,
    };
  const reason = status === "rejected" ? "rejected" : "retired";
  return {
    id,
    title,
    reason,
    note: `Lesson ${name} fits, but was ${reason}${because}. \`reasoningbank lessons restore ${name}\` brings it back.`,
  };
}

/** Within its conversation, a withheld lesson is not named, since a title often gives the advice away. */
export function describeWithheld(lesson?: Lesson): UnavailableLesson {
  const name = lesson?.id.slice(0, 8);
  const wayOut = lesson
    ? `\`reasoningbank lessons pin ${name}\` has it always told, and \`config set holdout 0\` stops all withholding.`
    : "`reasoningbank config set holdout 0` stops all withholding.";
  return {
    ...(lesson && { id: lesson.id, title: lesson.title }),
    reason: "withheld",
    note: `${lesson ? `Lesson ${name}` : "A lesson"} fits, but was withheld from the conversation, at random, to measure its effect. ${wayOut}`,
  };
}

/** The lessons that would answer a question if they were active and this project's. They are not matched by vector. */
export async function findUnavailable(
  context: Context,
  question: ParsedQuestion,
): Promise<UnavailableLesson[]> {
  const originals = new Map<string, Lesson>();
  const settings = { ...context.settings, embedder: "none" };
  const namespace = await asIfAvailable(context.namespace, question.project, originals);
  const supposed = { ...context, namespace, settings, embedder: undefined };
  const matches = await applyChecks(supposed, question, await findMatches(supposed, question));
  const isElsewhere = ({ id }: Lesson) => originals.get(id)?.status === "active";
  // Chosen apart, so that another project's lesson does not hide one that was retired here.
  return [false, true]
    .flatMap((wanted) => {
      const some = matches.filter(({ lesson }) => isElsewhere(lesson) === wanted);
      return chooseWithDue(some, question, { settings, now: context.now() }).lessons;
    })
    .slice(0, MAX_REPORTED)
    .map((lesson) => toUnavailable(originals.get(lesson.id) ?? lesson));
}
