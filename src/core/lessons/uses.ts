import { pickAdvice } from "../../analysis/lessons/advice.ts";
import { groupReports } from "../../analysis/lessons/experience.ts";
import type { Exposure } from "../../model/exposure.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Lesson } from "../../model/lesson.ts";
import type { Reader } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts } from "../facts/append.ts";
import { readPatternUses, usesAsTold } from "../learn/credit/pattern-uses.ts";
import { updateProjections } from "../learn/update.ts";
import { readStoredLessons, revisionFact } from "./revise.ts";

/** A pinned pattern keeps its version, and a new one must not hide a version that waits for review. */
const takesReports = ({ pinned, pendingVersion, source, owner }: Lesson) =>
  !pinned && pendingVersion === undefined && source !== "mined" && owner === undefined;

/** The version names the runs and does not quote them, so that forgetting a run takes its words along. */
async function reportVersionFacts(reader: Reader, lesson: Lesson): Promise<FactDraft[]> {
  const { id, version } = lesson;
  const stored = (await readStoredLessons(reader, [id])).get(id);
  const current = stored?.versions.find((one) => one.version === version);
  if (!stored || !current) return [];
  const known = new Set(stored.versions.flatMap(({ reports = [] }) => reports));
  const fresh = groupReports(usesAsTold(await readPatternUses(reader, id), lesson)).filter(
    ({ uses }) => !uses.some(({ run }) => known.has(run)),
  );
  const reports = [...new Set(fresh.flatMap(({ uses }) => uses[0]?.run ?? []))];
  if (reports.length === 0) return [];
  return [
    revisionFact(id, stored, pickAdvice(current.advice), { reports, evidence: current.evidence }, "agent"),
  ];
}

export const findUsedPatterns = (exposures: Exposure[]): string[] =>
  exposures.flatMap(({ lesson, kind = "pattern" }) => (kind === "pattern" ? lesson : []));

/** Gives each pattern that a run used a new version, if its uses have reported something new. */
export async function reviseUsedPatterns(context: Context, exposures: Exposure[]): Promise<void> {
  const ids = findUsedPatterns(exposures);
  if (ids.length === 0) return;
  await updateProjections(context, async (writer) => {
    for (const lesson of await writer.lessons({ ids, kinds: ["pattern"], statuses: ["active"] }))
      if (takesReports(lesson))
        await appendFacts(writer, await reportVersionFacts(writer, lesson), context.now());
  });
}
