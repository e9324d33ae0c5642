import { areTwins } from "../../analysis/lessons/twins.ts";
import { parseWhole } from "../../analysis/rules/statement.ts";
import { sharedShare } from "../../analysis/rules/weights.ts";
import type { Evidence, Lesson } from "../../model/lesson.ts";
import type { Reader } from "../../store/port.ts";

/** Whether two lessons advise the same, in whichever projects: as twins, in the same words, or from one sentence. */
function isSameAdvice(a: Lesson, b: Lesson): boolean {
  if (a.kind !== b.kind) return false;
  if (a.fix?.change && b.fix?.change) return areTwins({ ...a, project: null }, b);
  if (a.content === b.content) return true;
  const isSaidIn = ({ evidence }: Lesson, { run, message }: Evidence) =>
    message !== undefined && evidence.some((one) => one.run === run && one.message === message);
  if (a.kind !== "rule" || a.project === b.project || !a.evidence.some((one) => isSaidIn(b, one)))
    return false;
  // One message may hold several rules.
  const [termsA, termsB] = [parseWhole(a.content).terms, parseWhole(b.content).terms];
  return Math.max(sharedShare(termsA, termsB), sharedShare(termsB, termsA)) > 0.5;
}

function describeRejection(proposal: Lesson, { status, project, statusReason }: Lesson): string {
  const why = statusReason ? ` ("${statusReason}")` : "";
  const effect =
    proposal.project === null && project !== null ? ", where accepting this would bring it back" : "";
  return `The same advice was ${status} ${project === null ? "for all projects" : `in ${project}`}${why}${effect}`;
}

/**
 * Advice that was turned down in one project is proposed under another id when a second project teaches it.
 * This adds the earlier decision to the reason for which each such proposal waits.
 */
export async function noteRejections(reader: Reader, lessons: Lesson[]): Promise<Lesson[]> {
  const kinds = [...new Set(lessons.flatMap(({ status, kind }) => (status === "proposed" ? kind : [])))];
  if (kinds.length === 0) return lessons;
  const refused = await reader.lessons({ kinds, statuses: ["rejected", "retired"] });
  return lessons.map((lesson) => {
    const same = lesson.status === "proposed" && refused.find((other) => isSameAdvice(lesson, other));
    if (!same) return lesson;
    const reasons = [lesson.statusReason?.replace(/\.$/, ""), describeRejection(lesson, same)];
    return { ...lesson, statusReason: reasons.filter(Boolean).join(". ") };
  });
}
