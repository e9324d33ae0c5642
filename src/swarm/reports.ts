// Mined lessons are worked out from runs. For a peer that is given no runs, they are written down as reports.
import type { Context } from "../context.ts";
import { appendFacts } from "../learn/admit.ts";
import { entryFact } from "../learn/projections/entries.ts";
import { REPORT, type Report } from "../learn/reported.ts";
import { catchUp, settle } from "../learn/settle.ts";
import { digest } from "../model/digest.ts";
import type { FactDraft } from "../model/fact.ts";
import type { Json } from "../model/json.ts";
import type { Candidate, Lesson } from "../model/lesson.ts";
import type { Reader } from "../store/port.ts";
import { ownBallots, type Voters } from "./ballots.ts";
import { identityOf } from "./identity.ts";
import { advance, type PeerRecord, progressOf } from "./peers.ts";
import { covers } from "./sharing.ts";

/** Lessons to a transaction. Each may need a few hundred runs read, and an urgent step waits meanwhile. */
const LESSONS_AT_ONCE = 16;

function withoutQuotations({ example: _, tasks: __, ...candidate }: Candidate): Candidate {
  return { ...candidate, evidence: [] };
}

async function reportOf(reader: Reader, lesson: Lesson, voters: Voters): Promise<Report | undefined> {
  const candidate = (await reader.candidates([lesson.id])).get(lesson.id);
  const ballots = await ownBallots(reader, lesson, voters);
  if (!candidate && ballots.length === 0) return undefined;
  return { candidate: candidate && withoutQuotations(candidate), ballots };
}

async function needsReport(reader: Reader, peer: PeerRecord, { project, source }: Lesson): Promise<boolean> {
  if (peer.steps) return false;
  if (project) return covers(reader, peer, project);
  return source === "mined" ? peer.projects === "all" : peer.general;
}

async function reportedUpTo(reader: Reader, peer: PeerRecord, sharing: string): Promise<number> {
  const { reported } = await progressOf(reader, peer.key);
  return reported?.sharing === sharing ? reported.revision : 0;
}

/** How many lessons that were mined here have changed since they were last reported on for a peer. */
export async function owesReports(reader: Reader, peer: PeerRecord, sharing: string): Promise<number> {
  let owed = 0;
  for (let after = await reportedUpTo(reader, peer, sharing); !peer.steps; ) {
    const changes = await reader.lessonChanges(after, 32 * LESSONS_AT_ONCE);
    if (changes.length === 0) break;
    const mined = await reader.candidates(changes.map(({ id }) => id));
    for (const { id, lesson, revision } of changes) {
      if (lesson && mined.has(id) && (await needsReport(reader, peer, lesson))) owed++;
      after = revision;
    }
  }
  return owed;
}

/** Returns a step that reports on the next few lessons that changed, and says whether there were any. */
export function writeReports(context: Context, peer: PeerRecord, sharing: string): () => Promise<boolean> {
  const { namespace } = context;
  const bank = digest(identityOf(context).key);
  const voters: Voters = new Map();
  let revision: number | undefined;

  /** A report that exists is kept true, even when no peer needs new ones. */
  const draftFor = async (reader: Reader, id: string, lesson?: Lesson): Promise<FactDraft[]> => {
    const name = `${REPORT}${id}/${bank}`;
    const [facts = []] = (await reader.facts([`entry:${name}`])).values();
    const last = facts.findLast((fact) => fact.kind === "entry");
    if (!last && !(lesson && (await needsReport(reader, peer, lesson)))) return [];
    const report = lesson && (await reportOf(reader, lesson, voters));
    if (JSON.stringify(report) === JSON.stringify(last?.payload?.value)) return [];
    const project = report ? ((report.candidate ?? lesson)?.project ?? undefined) : last?.project;
    return [{ ...entryFact(name, report as Json | undefined), project }];
  };

  return async () => {
    if (revision === undefined) {
      await catchUp(context);
      revision = await reportedUpTo(namespace, peer, sharing);
    }
    const after = revision;
    if ((await namespace.lessonChanges(after, 1)).length === 0) return false;
    const drafts: FactDraft[] = [];
    await namespace.write(async (writer) => {
      const changes = await writer.lessonChanges(after, LESSONS_AT_ONCE);
      for (const { id, lesson } of changes) drafts.push(...(await draftFor(writer, id, lesson)));
      await appendFacts(writer, drafts, context.now());
      revision = changes.at(-1)?.revision ?? after;
      await advance(writer, peer.key, { reported: { revision, sharing } });
    });
    // Settling erases the reports that these replace.
    if (drafts.length > 0) await settle(context);
    return true;
  };
}
