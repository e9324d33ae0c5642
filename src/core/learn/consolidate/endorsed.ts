// A person's word on a lesson outlives the mining that gave it, whether the miner changed or its project joined another.
import { undoneIds } from "../../../analysis/facts.ts";
import { pickAdvice } from "../../../analysis/lessons/advice.ts";
import { withoutTaskExcerpts } from "../../../analysis/lessons/ownership.ts";
import { digest } from "../../../analysis/text/digest.ts";
import type { Fact, FactDraft } from "../../../model/fact.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Reader, Writer } from "../../../store/port.ts";
import { appendFacts, findForgotten } from "../../facts/append.ts";
import { readMinedCandidates } from "../../facts/peer-reports.ts";
import { listReviews } from "./versions.ts";

type Endorsement = "accept" | "pin" | "share";

/** The decisions for a lesson that still stand, if one of this bank's own people made them. */
function listEndorsements({ pinned, approvedAt, project }: Lesson, facts: Fact[]): Endorsement[] {
  const own = listReviews(facts).filter(({ fromPeer, reflected }) => !fromPeer && !reflected);
  const made = new Set(own.map(({ action }) => (action === "restore" ? "accept" : action)));
  const stands = { accept: approvedAt !== undefined, pin: pinned, share: project === null };
  return (["accept", "pin", "share"] as const).filter((action) => made.has(action) && stands[action]);
}

/** A lesson that went with a forgotten or withdrawn run may quote it, and must not be kept. */
async function hasAllItsRuns(reader: Reader, { evidence }: Lesson): Promise<boolean> {
  const ids = [...new Set(evidence.flatMap(({ run }) => run ?? []))];
  if (ids.length === 0 || (await reader.runs({ ids })).length < ids.length) return false;
  const forgotten = await findForgotten(
    reader,
    ids.map((id) => `run:${id}` as const),
  );
  return forgotten.size === 0;
}

/** A version in the lesson's words, and its endorsements again, since they may be of a former id or an earlier version. */
function keepingFacts(lesson: Lesson, facts: Fact[], endorsements: Endorsement[]): FactDraft[] {
  const { id, owner, evidence } = lesson;
  // A shared lesson goes back to its project when it is unshared.
  const project = lesson.project ?? facts.find((fact) => fact.project)?.project;
  const about = { subject: `lesson:${id}`, project } as const;
  const advice = pickAdvice(withoutTaskExcerpts({ ...lesson, example: undefined, project: project ?? null }));
  const changes = "Kept in these words, though it is no longer mined.";
  const payload = { advice, source: "mined", amendsMined: true, changes, evidence, owner } as const;
  return [
    { ...about, id: digest("kept", id), kind: "revision", payload },
    ...endorsements.map(
      (action): FactDraft => ({
        ...about,
        id: digest("kept", id, action),
        kind: "review",
        payload: { action },
      }),
    ),
  ];
}

/** Writes down the words of those active lessons that a person endorsed, and that mining no longer gives. */
export async function keepEndorsedLessons(writer: Writer, stale: string[], now: number): Promise<void> {
  const decided = (await writer.lessons({ ids: stale, statuses: ["active"] })).filter(
    ({ source, pinned, approvedAt, project }) =>
      source === "mined" && (pinned || approvedAt !== undefined || project === null),
  );
  if (decided.length === 0) return;
  const mined = await readMinedCandidates(writer, stale);
  const continued = new Set([...mined.values()].flatMap(({ id, formerIds = [] }) => [id, ...formerIds]));
  for (const lesson of decided.filter(({ id }) => !continued.has(id))) {
    const ids = [lesson.id, ...(lesson.formerIds ?? [])];
    const facts = [...(await writer.facts(ids.map((id) => `lesson:${id}` as const))).values()].flat();
    const undone = undoneIds(facts);
    const hasVersion = facts.some(({ id, kind }) => kind === "revision" && !undone.has(id));
    const endorsements = hasVersion ? [] : listEndorsements(lesson, facts);
    if (endorsements.length > 0 && (await hasAllItsRuns(writer, lesson)))
      await appendFacts(writer, keepingFacts(lesson, facts, endorsements), now);
  }
}
