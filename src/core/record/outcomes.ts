// A person's word on how a run went, and taking it back.
import { standingFacts, undoneIds } from "../../analysis/facts.ts";
import { BankError } from "../../model/error.ts";
import type { FactDraft } from "../../model/fact.ts";
import type { DecisionOptions } from "../../model/revision.ts";
import type { Outcome } from "../../model/run.ts";
import type { RunSummary } from "../../model/run-summary.ts";
import type { Verdict } from "../../model/verdict.ts";
import { parseOutcome } from "../../transcripts/native.ts";
import type { Context } from "../context.ts";
import { appendFacts, uniqueId } from "../facts/append.ts";
import { readRunFacts } from "../facts/copies.ts";
import { asOneDecision, decisionFactId, isDecisionRecorded } from "../facts/decisions.ts";
import { findRun, getRun } from "../find.ts";
import { loadRun, statedVerdict, verdictFact } from "../learn/judge/index.ts";
import { updateProjections } from "../learn/update.ts";
import { checkOwnDecision, isOwnFact, undoFact } from "../lessons/undo.ts";
import { reviseUsedPatterns } from "../lessons/uses.ts";
import { lastStatedVerdict } from "./verdicts.ts";

/** Only a stated verdict is someone's word, which must not be lost unread. A judge's may be overruled unseen. */
function checkVerdictUnchanged(id: string, seen: Verdict, { judge, result, reasons }: Verdict): void {
  if (judge !== "stated" || (seen.result === result && seen.reasons.join() === reasons.join())) return;
  const why = reasons.length > 0 ? ` ("${reasons.join(" ")}")` : "";
  throw new BankError(
    "conflict",
    `Since you read it, run ${id} has been called a ${result}${why}. Nothing was saved. Decide again.`,
  );
}

/** States how a run went. This beats any judge and any earlier statement, and corrects the lessons' credit. */
export async function setRunOutcome(
  context: Context,
  id: string,
  stated: Outcome,
  { seen, decision }: DecisionOptions<Verdict> = {},
): Promise<RunSummary> {
  const verdict = statedVerdict(parseOutcome(stated), context.redact);
  const run = await findRun(context, id);
  await updateProjections(context, async (writer) => {
    if (await isDecisionRecorded(writer, decision)) return;
    const current = seen && (await loadRun(writer, run.id));
    if (current) checkVerdictUnchanged(run.id, seen, current.verdict);
    await appendFacts(
      writer,
      asOneDecision([verdictFact(run, verdict, uniqueId())], decision),
      context.now(),
    );
  });
  await reviseUsedPatterns(context, (await getRun(context, run.id)).exposures);
  return findRun(context, run.id);
}

/** Takes back the outcome that was stated under this name, so that the verdict before it holds again. */
export async function undoRunOutcome(
  context: Context,
  id: string,
  { decision }: { decision: string },
): Promise<RunSummary> {
  const { run, exposures } = await getRun(context, id);
  await updateProjections(context, async (writer) => {
    const facts = await readRunFacts(writer, run.id);
    const stated = facts.find((fact) => fact.id === decisionFactId(decision));
    if (!stated) throw new BankError("conflict", `No such outcome of run ${run.id} is left to undo.`);
    if (undoneIds(facts).has(stated.id)) return;
    checkOwnDecision(context, stated, run.id);
    if (lastStatedVerdict(facts)?.id !== stated.id)
      throw new BankError(
        "conflict",
        `Nothing was undone, because another outcome of run ${run.id} has been stated since. Open it, and decide again.`,
      );
    const payload = { result: "unknown", score: 0.5, reasons: [], judge: "stated" } satisfies Verdict;
    const undo: FactDraft = {
      id: uniqueId(),
      kind: "verdict",
      subject: stated.subject,
      project: stated.project,
      payload: { ...payload, undoes: stated.id },
    };
    // The versions of patterns that only reported this outcome go with it.
    const used = await writer.facts([...new Set(exposures.map(({ lesson }) => `lesson:${lesson}` as const))]);
    const reported = [...used.values()]
      .flatMap((ofLesson) => standingFacts(ofLesson, "revision").slice(-1))
      .filter((fact) => fact.clock > stated.clock && fact.payload.reports?.includes(run.id))
      .filter((fact) => isOwnFact(context, fact));
    await appendFacts(writer, [undo, ...reported.map(undoFact)], context.now());
  });
  await reviseUsedPatterns(context, exposures);
  return findRun(context, run.id);
}
