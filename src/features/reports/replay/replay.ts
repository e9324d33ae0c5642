import { detectFailure } from "../../../analysis/errors/detect.ts";
import { describeGap, limitRun } from "../../../analysis/runs/limit.ts";
import { compareText, estimateTokens } from "../../../analysis/text/format.ts";
import type { Context } from "../../../core/context.ts";
import { updateProjections } from "../../../core/learn/update.ts";
import { type BankOptions, openOffline } from "../../../core/open.ts";
import { buildBrief } from "../../../core/recall/brief.ts";
import { openGate } from "../../../core/record/gate.ts";
import { type FileNote, findRunFiles, readFoundFiles } from "../../../core/record/learn-files.ts";
import { type PreparedRun, prepareRun } from "../../../core/record/prepare.ts";
import { recordRun } from "../../../core/record/record.ts";
import type { Run } from "../../../model/run.ts";
import { IN_MEMORY } from "../../../settings/bank-address.ts";
import { conversationOf } from "../sayings.ts";
import { scoreBaselines } from "./baselines.ts";
import { type ReplayedConversation, toPastRule } from "./conversation.ts";
import { countCorrections } from "./corrections.ts";
import { deferRules } from "./defer-rules.ts";
import { addToErrorHistory, emptyErrorHistory } from "./error-history.ts";
import { type FixOffer, replayRun } from "./replay-run.ts";
import {
  buildReplayCurve,
  type ReplayCounts,
  type ReplayedFix,
  type ReplayReport,
  sumReplayCounts,
} from "./report.ts";
import { scheduleReplay } from "./schedule.ts";

export interface ReplayOptions extends Omit<BankOptions, "bank" | "namespace" | "embedder" | "llm" | "now"> {
  /** Called with how many runs have been read, and then with how many of them have been replayed. */
  onProgress?: (progress: { replayed: number; runs: number }) => void;
}

export interface ReplayResult extends ReplayReport {
  /** Files that gave no run. */
  skipped: FileNote[];
}

/**
 * Reports what a bank would have told the agents of recorded runs, knowing only what came before each run.
 * With no paths it reads the history of the user's coding agents. It uses a bank in memory and calls no model.
 *
 * @example
 * ```ts
 * const { corrections } = await replay(["./transcripts"]);
 * console.log(`Of ${corrections.repeated} repeated corrections, ${corrections.told} would have been told first.`);
 * ```
 */
export async function replay(paths: string[] = [], options: ReplayOptions = {}): Promise<ReplayResult> {
  const { onProgress, ...bankOptions } = options;
  const scratch = await openOffline({ ...bankOptions, bank: IN_MEMORY, embedder: "none", llm: "none" });
  try {
    const { runs, report } = readFoundFiles(await findRunFiles(scratch, paths), scratch.env, {
      onProgress: ({ runs }) => onProgress?.({ replayed: 0, runs }),
    });
    const gate = openGate(scratch);
    // A run that is in two files, as a resumed conversation is, happened once.
    const distinct = new Map<string, PreparedRun>();
    for await (const run of runs) {
      const admitted = await gate.admit(run);
      if (!admitted) continue;
      const prepared = await prepareRun(scratch, admitted.run, admitted.placement);
      const { run: limited, gap } = limitRun(prepared.run);
      const { id, fingerprint, steps } = limited;
      if (gap) scratch.warn(describeGap(id, gap));
      const key = JSON.stringify([id, fingerprint]);
      if (steps.length >= (distinct.get(key)?.run.steps.length ?? 0))
        distinct.set(key, { ...prepared, run: limited });
    }
    return { ...(await replayRuns(scratch, [...distinct.values()], onProgress)), skipped: report.skipped };
  } finally {
    await scratch.close();
  }
}

/** Begins a conversation with its brief. Returns the brief's tokens too. */
async function beginConversation(context: Context, run: Run) {
  const { project } = run;
  const { guidance } = await buildBrief(context, {
    project,
    subagent: run.context?.subagent ? "" : undefined,
  });
  const known = await context.namespace.lessons({ projects: [project, null], kinds: ["rule"] });
  // Only its rules count as told, so that the warnings which it would suppress are still tested.
  const told = guidance.lessons
    .filter(({ kind }) => kind === "rule")
    .map((rule) => ({ rule: toPastRule(rule), moment: "brief" as const, turn: 0, step: 0 }));
  const conversation: ReplayedConversation = { runs: [], known: known.map(toPastRule), told };
  return { conversation, tokens: estimateTokens(guidance.text) };
}

async function replayRuns(
  scratch: Context,
  runs: PreparedRun[],
  onProgress: ReplayOptions["onProgress"],
): Promise<ReplayReport> {
  const history = emptyErrorHistory();
  const baselines = { nextSuccess: { offered: 0, agreed: 0 }, similarRun: { offered: 0, agreed: 0 } };
  const perRun: ReplayCounts[] = [];
  const offers: FixOffer[] = [];
  const conversations = new Map<string, ReplayedConversation>();
  const stored = new Map<string, Run>();
  const withFailures = (run: Run) => ({ run, failures: run.steps.map(detectFailure) });

  const { deferring, distilRules } = deferRules(scratch);

  for (const { at, learn, ask } of scheduleReplay(runs)) {
    // As on a server, the working folder is not looked at: its files are today's, and not those of the time.
    const context = { ...scratch, serving: true, now: () => at };
    for (const { run } of learn) addToErrorHistory(history, withFailures(run));
    if (learn.length > 0)
      await updateProjections({ ...context, namespace: deferring.namespace }, async (writer) => {
        for (const one of learn) stored.set((await recordRun(writer, one, at)).id, one.run);
      });
    for (const { run } of ask) {
      // What a subagent is told does not reach the agent that the user talks to.
      const key = run.context?.subagent ? `subagent ${run.id}` : conversationOf(run);
      const begun = conversations.get(key);
      if (!begun && !run.context?.subagent) await distilRules();
      const { conversation, tokens } = begun
        ? { conversation: begun, tokens: 0 }
        : await beginConversation(context, run);
      conversations.set(key, conversation);
      const result = await replayRun(context, withFailures(run), conversation, (signature) =>
        history.anywhere.has(signature),
      );
      await scoreBaselines(context, { run, failures: result.failures }, history, baselines);
      perRun.push({ ...result.counts, tokensInjected: result.counts.tokensInjected + tokens });
      offers.push(...result.offers);
      onProgress?.({ replayed: perRun.length, runs: runs.length });
    }
  }
  await distilRules();
  const rules = await scratch.namespace.lessons({ kinds: ["rule"] });
  return {
    corrections: countCorrections(rules, stored, conversations),
    conversations: new Set(runs.map(({ run }) => conversationOf(run))).size,
    ...sumReplayCounts(perRun),
    baselines,
    curve: buildReplayCurve(perRun),
    fixes: summariseOffers(offers),
  };
}

function summariseOffers(offers: FixOffer[]): ReplayedFix[] {
  const fixes = new Map<string, ReplayedFix>();
  for (const { lesson, between } of offers) {
    const { offered = 0, agreed = 0, stepsSpent = 0 } = fixes.get(lesson.id) ?? {};
    fixes.set(lesson.id, {
      title: lesson.title,
      project: lesson.project,
      offered: offered + 1,
      agreed: agreed + Number(between !== undefined),
      stepsSpent: stepsSpent + (between?.length ?? 0),
    });
  }
  return [...fixes.values()].sort((a, b) => b.offered - a.offered || compareText(a.title, b.title));
}
