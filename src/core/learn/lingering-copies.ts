// Release 0.1.0 erased a run and left its copies, and the text to find them by is gone. What is left is the order of
// the log: a request was stored right after the run that holds it as a reaction, and a subagent beside its parent.
import { subjectName } from "../../analysis/facts.ts";
import { openingOf } from "../../analysis/runs/copies.ts";
import { ERASED_TEXT } from "../../analysis/runs/erasure.ts";
import { assembleRun } from "../../analysis/runs/run-parts.ts";
import { isObject } from "../../model/json.ts";
import type { Run } from "../../model/run.ts";
import type { Reader, Writer } from "../../store/port.ts";
import { COPIES_ERASED, eraseCopies, leftCopies, UPKEEP_RECORDS } from "../facts/append.ts";
import { type ForgottenRun, readRunFacts, scanFacts } from "../facts/copies.ts";
import { DERIVED_ID_SUFFIX } from "../facts/keyed-values.ts";

/** The tools with which coding agents start a subagent, and the argument that holds its task. */
const DELEGATIONS = new Map([
  ["Task", "prompt"],
  ["Agent", "prompt"],
  ["task", "prompt"],
  ["subagent", "prompt"],
  ["invoke_agent", "prompt"],
  ["spawn_agent", "message"],
]);

type Head = Omit<Run, "steps">;

/** The runs that were stored around each forgotten one, the tasks of all that stay, and each conversation's runs. */
async function readNeighbours(reader: Reader, forgotten: Set<string>) {
  const around = new Map<string, { before?: Head; after?: Head }>();
  const tasks = new Set<string>();
  const conversations = new Map<string | undefined, Set<string>>();
  let before: Head | undefined;
  let waiting: { after?: Head }[] = [];
  for await (const fact of scanFacts(reader, ["run"])) {
    const id = subjectName(fact.subject);
    const head = fact.kind === "run" ? fact.payload?.head : undefined;
    if (forgotten.has(id) && !around.has(id)) {
      const neighbours = { before: before?.project === fact.project ? before : undefined, after: undefined };
      around.set(id, neighbours);
      waiting.push(neighbours);
    }
    if (!head) continue;
    for (const neighbours of waiting) neighbours.after = head;
    [before, waiting] = [head, []];
    tasks.add(openingOf(head.task));
    if (head.session) conversations.set(head.session, (conversations.get(head.session) ?? new Set()).add(id));
  }
  return { around, tasks, conversations };
}

async function readDelegations(reader: Reader, parents: Iterable<string>) {
  const delegations: Pick<Run, "task" | "project">[] = [];
  for (const parent of parents) {
    const { project = "", steps = [] } = assembleRun(await readRunFacts(reader, parent)) ?? {};
    for (const { tool, input } of steps) {
      const task = isObject(input) ? input[DELEGATIONS.get(tool) ?? ""] : undefined;
      if (typeof task === "string") delegations.push({ task, project });
    }
  }
  return delegations;
}

/** What can be told of the forgotten runs: the requests and delegations near them that are no stored run's task. */
async function reconstructRuns(reader: Reader, forgotten: Set<string>): Promise<ForgottenRun[]> {
  const { around, tasks, conversations } = await readNeighbours(reader, forgotten);
  const isOrphan = (text: unknown): text is string =>
    typeof text === "string" && text !== ERASED_TEXT && !tasks.has(openingOf(text));
  const runs: Run[] = [];
  const gaps = new Map<string | undefined, string[]>();
  for (const [id, { before, after }] of around) {
    if (before && isOrphan(before.reaction)) {
      const { project, session, startedAt, reaction: task } = before;
      runs.push({ id, taskId: id, task, project, session, startedAt, steps: [] });
    }
    for (const session of new Set([before?.session, after?.session]))
      gaps.set(session, [...(gaps.get(session) ?? []), id]);
  }
  for (const [session, ids] of gaps) {
    const orphans = (await readDelegations(reader, conversations.get(session) ?? [])).filter(({ task }) =>
      isOrphan(task),
    );
    // With more of them than forgotten runs, the subagents' files were simply never learned.
    if (orphans.length > ids.length) continue;
    for (const [index, orphan] of orphans.entries()) {
      const id = ids[index] ?? "";
      runs.push({ ...orphan, id, taskId: id, session, context: { subagent: true }, steps: [] });
    }
  }
  return runs.map((run) => ({ run }));
}

export async function mayHaveLingeringCopies(reader: Reader): Promise<boolean> {
  return (await reader.records(UPKEEP_RECORDS, [COPIES_ERASED])).size === 0;
}

/** Erases the copies of runs that release 0.1.0 forgot. It is done once, and again when more such tombstones arrive. */
export async function eraseLingeringCopies(writer: Writer): Promise<void> {
  if (!(await mayHaveLingeringCopies(writer))) return;
  const forgotten = new Set<string>();
  for await (const fact of scanFacts(writer, ["forget"]))
    if (leftCopies(fact) && !fact.subject.endsWith(DERIVED_ID_SUFFIX))
      forgotten.add(subjectName(fact.subject));
  if (forgotten.size > 0) await eraseCopies(writer, await reconstructRuns(writer, forgotten));
  await writer.putRecords(UPKEEP_RECORDS, new Map([[COPIES_ERASED, true]]));
}
