import { standingFacts, subjectName } from "../../analysis/facts.ts";
import { forkMarks, isForkCopy } from "../../analysis/runs/identity.ts";
import { assembleRun } from "../../analysis/runs/run-parts.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { Lesson } from "../../model/lesson.ts";
import type { Run } from "../../model/run.ts";
import type { Reader, Writer } from "../../store/port.ts";
import type { Context } from "../context.ts";
import { appendFacts, eraseCopies, tombstone } from "../facts/append.ts";
import { type ForgottenRun, readRunFacts, rememberForgottenMarks, scanFacts } from "../facts/copies.ts";
import { entryFact } from "../facts/entries.ts";
import { dropsText, type PeerReport, REPORT_PREFIX, reportLessonId } from "../facts/peer-reports.ts";
import { storedBacklog } from "../learn/backlog.ts";
import { runPipeline } from "../learn/pipeline.ts";

/** A lesson that forgetting removes, or that loses a version which a person wrote. */
export interface LostLesson {
  id: string;
  title: string;
  /** What a person had done to it, if anything. */
  personal?: "written" | "edited" | "pinned";
  /** Whether the lesson itself stays, in another version. */
  stays?: boolean;
}

/** The runs with these ids, and their copies in forks of their conversations. */
export async function readWithForks(reader: Reader, ids: Set<string>): Promise<Run[]> {
  const runs = new Map<string, Run>();
  for (const id of ids) {
    const run = assembleRun(await readRunFacts(reader, id));
    if (run) runs.set(id, run);
  }
  const named = [...runs.values()];
  const tasks = new Set(named.flatMap(({ session, task }) => (session === undefined ? [] : task)));
  const alike = new Set<string>();
  for await (const fact of tasks.size > 0 ? scanFacts(reader, ["run"]) : [])
    if (fact.kind === "run" && tasks.has(fact.payload?.head?.task ?? ""))
      alike.add(subjectName(fact.subject));
  for (const id of alike) {
    const run = runs.has(id) ? undefined : assembleRun(await readRunFacts(reader, id));
    if (run && named.some((one) => isForkCopy(one, run))) runs.set(id, run);
  }
  return [...runs.values()];
}

export const runTombstone = (run: Run, edits?: string[]): FactDraft =>
  tombstone(`run:${run.id}`, forkMarks(run), edits);

async function countPersonalVersions(reader: Reader, id: string): Promise<number> {
  const [facts = []] = (await reader.facts([`lesson:${id}`])).values();
  return standingFacts(facts, "revision").filter(({ payload }) => payload.source === "person").length;
}

async function describeLoss(
  reader: Reader,
  { id, title, pinned }: Lesson,
  stays: boolean,
): Promise<LostLesson> {
  const [facts = []] = (await reader.facts([`lesson:${id}`])).values();
  const own = standingFacts(facts, "revision").find(({ payload }) => payload.source === "person")?.payload;
  const personal = own ? (own.edit || own.amendsMined ? "edited" : "written") : pinned ? "pinned" : undefined;
  return { id, title, ...(personal && { personal }), ...(stays && { stays }) };
}

/** The lessons that these erasures would take. It applies them and rolls back, so that the list is exact. */
export function findLostLessons(context: Context, erasures: FactDraft[]): Promise<LostLesson[]> {
  return context.namespace.write(async (writer) => {
    const removed = new Set<string>();
    const versionsLeft = new Map<string, number>();
    const rollBack = new Error("rolled back");
    const trial = await writer.attempt(async () => {
      await appendFacts(writer, erasures, context.now());
      for (let done = false; !done; ) {
        const backlog = storedBacklog(writer);
        for (const changes of await runPipeline(context, writer, backlog)) {
          for (const id of changes.removed) removed.add(id);
          for (const id of changes.updated) versionsLeft.set(id, await countPersonalVersions(writer, id));
        }
        done = !backlog.timedOut;
      }
      throw rollBack;
    });
    if (trial.status === "rejected" && trial.reason !== rollBack) throw trial.reason;

    const ids = [...removed];
    for (const [id, left] of versionsLeft) if (left < (await countPersonalVersions(writer, id))) ids.push(id);
    const lost: LostLesson[] = [];
    for (const lesson of ids.length > 0 ? await writer.lessons({ ids }) : [])
      lost.push(await describeLoss(writer, lesson, !removed.has(lesson.id)));
    return lost;
  });
}

/** Withdraws this bank's reports to peers that say more than its lessons now do. The next sync writes them anew. */
export async function withdrawOutdatedReports(writer: Writer, now: number): Promise<void> {
  const drafts = [];
  for await (const fact of scanFacts(writer, ["entry"])) {
    const name = subjectName(fact.subject);
    if (fact.kind !== "entry" || fact.contributor || !name.startsWith(REPORT_PREFIX)) continue;
    const reported = (fact.payload?.value as PeerReport | undefined)?.candidate;
    const id = reportLessonId(name);
    if (reported && dropsText(reported, (await writer.candidates([id])).get(id)))
      drafts.push({ ...entryFact(name, undefined), project: fact.project });
  }
  await appendFacts(writer, drafts, now);
}

/**
 * Erases the copies of forgotten runs that were just read again, from their conversations and from the runs read
 * with them. Those may be new to the bank, such as a subagent's or a fork's.
 */
export async function eraseRereadCopies(
  writer: Writer,
  reread: ForgottenRun[],
  readWith: string[],
  now: number,
): Promise<void> {
  if (reread.length === 0) return;
  const among = [...readWith];
  for (const session of new Set(reread.flatMap(({ run }) => run.session ?? [])))
    for (const { id } of await writer.runs({ session })) among.push(id);
  await rememberForgottenMarks(
    writer,
    reread.flatMap(({ run }) => forkMarks(run)),
  );
  await eraseCopies(writer, reread, { among, now });
}
