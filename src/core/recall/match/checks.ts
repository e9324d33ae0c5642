// Before a call, a rule's check knows better than its triggers whether the rule needs saying.
import { type CheckSituation, evaluateCheck } from "../../../analysis/checks/evaluate.ts";
import { hasPhrase, listInvocations } from "../../../analysis/checks/invocations.ts";
import { lookupCheckTriggers } from "../../../analysis/checks/triggers.ts";
import type { Call } from "../../../model/call.ts";
import type { Lesson } from "../../../model/lesson.ts";
import { readWorkingTree } from "../../../settings/repository.ts";
import type { Context } from "../../context.ts";
import { currentProject } from "../../projects.ts";
import type { ParsedQuestion } from "../question.ts";
import type { LessonMatch } from "./index.ts";

/** Whether a call runs what a rule asks for in place of the command that it forbids. */
function runsAlternative({ check, content }: Lesson, call: Call): boolean {
  if (check?.type !== "call" || check.has || check.lacks) return false;
  return listInvocations(call).some(({ action }) => action && hasPhrase(content, action.command.program));
}

/** Adds the rules whose checks a call breaks or may break, agreed to or not, and drops those that it keeps. */
export async function applyChecks(
  context: Context,
  { moment, call, project }: ParsedQuestion,
  matches: LessonMatch[],
): Promise<LessonMatch[]> {
  if (moment !== "call" || !call) return matches;
  const triggers = lookupCheckTriggers(call);
  const found =
    triggers.length > 0
      ? await context.namespace.lessons({ triggers, projects: [project, null], statuses: ["active"] })
      : [];
  if (found.length === 0 && !matches.some(({ lesson }) => lesson.check)) return matches;
  const isHere = !context.serving && project === (await currentProject(context));
  const situation: CheckSituation = { call, ...(isHere && readWorkingTree(context.cwd)) };
  const resultOf = ({ check }: Lesson) => check && evaluateCheck(check, situation);
  const due = found.filter((rule) => {
    const result = resultOf(rule);
    return result === "broken" || result === "unknown";
  });
  const isSettled = (rule: Lesson) =>
    due.some(({ id }) => id === rule.id) || resultOf(rule) === "kept" || runsAlternative(rule, call);
  return [
    ...due.map((lesson) => ({
      lesson,
      fits: { signature: 1 },
      fit: 1,
      isDue: true,
      checked: resultOf(lesson),
    })),
    ...matches.filter(({ lesson }) => !isSettled(lesson)),
  ];
}
