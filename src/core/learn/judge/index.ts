// Every way in which a verdict is made or ranked. From the most trusted judge to the least: an outcome that was stated,
// a domain's judge, a language model (llm.ts), and the signals in the run itself (signals.ts). The first three
// are recorded as facts. Signals are computed again whenever the run is projected.

import { detectFailure } from "../../../analysis/errors/detect.ts";
import { factsOfKind, standingFacts } from "../../../analysis/facts.ts";
import { exposuresAroundGap, limitRun } from "../../../analysis/runs/limit.ts";
import { assembleRun } from "../../../analysis/runs/run-parts.ts";
import { digest } from "../../../analysis/text/digest.ts";
import type { Fact, FactDraft } from "../../../model/fact.ts";
import type { JudgedRun } from "../../../model/judged-run.ts";
import { LOCAL_USER } from "../../../model/owner.ts";
import type { Outcome, Run } from "../../../model/run.ts";
import { JUDGES, type JudgeKind, type Result, type Verdict } from "../../../model/verdict.ts";
import type { Reader } from "../../../store/port.ts";
import type { Context } from "../../context.ts";
import { ownerOfRun } from "../../facts/owners.ts";
import { followMerges } from "../../projects.ts";
import { judgeBySignals } from "./signals.ts";

/** Weights are whole hundredths, so that their sums do not depend on the order of learning. */
export const WEIGHT_SCALE = 100;
/** How much each judge's verdict counts in a lesson's credit. These are priors: a stated outcome is taken as true. */
const JUDGE_WEIGHTS: Record<Exclude<JudgeKind, "llm">, number> = { stated: 100, domain: 100, signals: 50 };

/**
 * The result that a run credits to its lessons, and its weight. A model has not been seen to judge better than
 * always giving the commoner result, so its verdict credits nothing, and the run's own signals count in its place.
 */
export function creditedResult({ run, failures, verdict }: JudgedRun): { result: Result; weight: number } {
  if (verdict.judge !== "llm") return { result: verdict.result, weight: JUDGE_WEIGHTS[verdict.judge] };
  return { result: judgeBySignals(run, failures).result, weight: JUDGE_WEIGHTS.signals };
}

const RESULT_RANKS: Record<Result, number> = { success: 2, unknown: 1, failure: 0 };

/** Sorts the verdicts of different runs, the best first. */
export function compareVerdicts(a: Verdict, b: Verdict): number {
  return RESULT_RANKS[b.result] - RESULT_RANKS[a.result] || b.score - a.score;
}

export function statedVerdict({ success, score, reason }: Outcome, redact: Context["redact"]): Verdict {
  return {
    result: success ? "success" : "failure",
    score: score ?? Number(success),
    reasons: reason ? [redact(reason)] : [],
    judge: "stated",
  };
}

/** The verdict to record with a run: its stated outcome, or else that of the first domain judge that gives one. */
export async function initialVerdict(
  { judges, redact }: Pick<Context, "judges" | "redact">,
  run: Run,
  outcome: Outcome | undefined,
  redactOutcome: Context["redact"],
): Promise<Verdict | undefined> {
  if (outcome) return statedVerdict(outcome, redactOutcome);
  for (const judge of judges) {
    const verdict = await judge(run);
    if (verdict) return { ...verdict, reasons: verdict.reasons.map(redact), judge: "domain" };
  }
  return undefined;
}

/** The latest verdict of the most trusted judge that reached a result. */
export function recordedVerdict(facts: readonly Fact[]): Verdict | undefined {
  const verdicts = standingFacts(facts, "verdict").map(({ payload }) => payload);
  return JUDGES.map((judge) => verdicts.findLast((verdict) => verdict.judge === judge)).find(
    (verdict) => verdict && verdict.result !== "unknown",
  );
}

/** A domain's judge may score a run as neither good nor bad. That says more than signals that found nothing. */
function fallbackVerdict(facts: readonly Fact[], signalled: Verdict): Verdict {
  if (signalled.result !== "unknown") return signalled;
  return (
    factsOfKind(facts, "verdict").findLast(({ payload }) => payload.judge === "domain")?.payload ?? signalled
  );
}

/** A run with its errors, its exposures and its verdict: a recorded one, or else what its signals say. */
export function judgeRun(run: Run, facts: readonly Fact[]): JudgedRun {
  const failures = run.steps.map((step) => detectFailure(step));
  return {
    run,
    failures,
    verdict: recordedVerdict(facts) ?? fallbackVerdict(facts, judgeBySignals(run, failures)),
    exposures: factsOfKind(facts, "exposure").flatMap(({ payload }) => payload),
    ...(facts.some(({ kind }) => kind === "exposure") && { guided: true }),
  };
}

/** A verdict's fact. Its id comes from its content, so that reading a file again undoes no correction. */
export function verdictFact(
  { id, project }: Pick<Run, "id" | "project">,
  verdict: Verdict,
  salt = "",
): FactDraft {
  const subject = `run:${id}` as const;
  return {
    id: digest(subject, JSON.stringify(verdict), salt),
    kind: "verdict",
    subject,
    project,
    payload: verdict,
  };
}

/** A run's project is the one after merges. */
async function assemble(reader: Reader, facts: Fact[]) {
  const stored = assembleRun(facts);
  if (!stored) return undefined;
  // A run that was stored step by step, or came from another bank, may be of any length.
  const limited = limitRun({ ...stored, project: (await followMerges(reader, stored.project)).project });
  return { ...limited, owner: await ownerOfRun(reader, facts) };
}

/** Assembles a run from its facts and judges it. */
export async function judge(reader: Reader, facts: Fact[]): Promise<JudgedRun | undefined> {
  const assembled = await assemble(reader, facts);
  if (!assembled) return undefined;
  const { run, gap, owner } = assembled;
  const judged = { ...judgeRun(run, facts), ...(owner !== LOCAL_USER && { owner }) };
  if (!gap) return judged;
  return { ...judged, exposures: exposuresAroundGap(judged.exposures, gap), droppedSteps: gap.count };
}

/** One run, whole, or nothing when the bank does not hold it. */
export async function loadRun(reader: Reader, id: string): Promise<JudgedRun | undefined> {
  const [facts = []] = (await reader.facts([`run:${id}`])).values();
  return judge(reader, facts);
}

/** The same without its errors and verdict, which take most of the time. */
export async function loadUnjudgedRun(
  reader: Reader,
  id: string,
): Promise<{ run: Run; owner: string } | undefined> {
  const [facts = []] = (await reader.facts([`run:${id}`])).values();
  return assemble(reader, facts);
}
