import type { Lesson } from "../../../model/lesson.ts";
import type { Reader } from "../../../store/port.ts";
import type { Context } from "../../context.ts";
import { readCopiedLessons, readCopiedProjects } from "../../facts/copied-lessons.ts";
import { readPeerReports } from "../../facts/peer-reports.ts";
import { CONTRIBUTED } from "../../learn/attribution.ts";
import { NAMED_RUNS } from "../../learn/credit/voters.ts";
import type { LessonMatch } from "../match/index.ts";
import { countBallots, isRejected } from "./poll.ts";

/** A poll reads runs, so only the closest matches get one. */
const MAX_POLLED = 6;

/** Whether more than one agent may have a say on these lessons. */
export async function hasVoters(reader: Reader, ids: string[]): Promise<boolean> {
  return (
    (await reader.tallies([NAMED_RUNS, CONTRIBUTED])).size > 0 ||
    (await readPeerReports(reader, ids)).size > 0
  );
}

export const isPutToVote = ({ kind, pinned }: Lesson): boolean => kind !== "rule" && !pinned;

/** Marks the matches that a swarm's agents agree on or reject. A rule is its user's word, and is not put to a vote. */
export async function withSwarmVerdicts(
  { namespace, settings, replica }: Context,
  matches: LessonMatch[],
): Promise<LessonMatch[]> {
  const polled = matches
    .filter(({ lesson, fit }) => fit >= settings["recall.threshold"] && isPutToVote(lesson))
    .sort((a, b) => b.fit - a.fit)
    .slice(0, MAX_POLLED)
    .map(({ lesson }) => lesson);
  // A fix's poll is the slowest, and a lone fix has no rank to lose.
  if (polled.length === 0 || (matches.length === 1 && polled[0]?.fix)) return matches;
  const ids = polled.map(({ id }) => id);
  const copied =
    replica && (await readCopiedProjects(namespace)) ? await readCopiedLessons(namespace, ids) : undefined;
  if (!copied && !(await hasVoters(namespace, ids))) return matches;

  const { readAllBallots } = await import("./ballots.ts");
  const thresholds = { agreement: settings["swarm.agreement"], quality: settings["swarm.quality"] };
  const [origins, verdicts] = [new Map(), new Map<string, LessonMatch["swarm"]>()];
  for (const lesson of polled) {
    const ballots = copied
      ? (copied.get(lesson.id)?.ballots ?? [])
      : await readAllBallots(namespace, lesson, origins);
    const poll = countBallots(ballots, thresholds);
    if (poll.agreed || isRejected(poll, thresholds))
      verdicts.set(lesson.id, poll.agreed ? "agreed" : "rejected");
  }
  return matches.map((match) => ({ ...match, swarm: verdicts.get(match.lesson.id) }));
}
