import { getRun } from "../core/find.ts";
import { findSimilarRuns } from "../core/recall/similar-runs.ts";
import { setRunOutcome, undoRunOutcome } from "../core/record/outcomes.ts";
import { forgetRuns, listRuns, recordUsedLessons } from "../core/record/run-operations.ts";
import { pruneRuns } from "../features/maintenance/retention.ts";

/** The methods of `bank.runs`. */
export const runOperations = {
  /**
   * Runs without their steps, newest first.
   *
   * @example
   * const failed = await bank.runs.list({ result: "failure", limit: 10 });
   */
  list: listRuns,

  /**
   * One run with its steps, their errors, its verdict and the lessons that it was shown. The start of its id
   * is enough.
   *
   * @example
   * const { run, verdict } = await bank.runs.get("build-1041");
   */
  get: getRun,

  /**
   * Past successes and failures on similar tasks, with what distinguished them.
   *
   * @example
   * const { successes, failures, differences } = await bank.runs.similar("Add a health route");
   */
  similar: findSimilarRuns,

  /**
   * States how a run went. This overrides any judge and any earlier statement, and corrects the credit of its
   * lessons.
   *
   * @example
   * await bank.runs.outcome("build-1041", { success: false, reason: "Reverted in review." });
   */
  outcome: setRunOutcome,

  /**
   * Takes back an outcome that you stated under a `decision`. Throws `conflict` if another has been stated since.
   *
   * @example
   * const decision = crypto.randomUUID();
   * await bank.runs.outcome("build-1041", { success: false }, { decision });
   * await bank.runs.undoOutcome("build-1041", { decision });
   */
  undoOutcome: undoRunOutcome,

  /**
   * States that a run used lessons which it fetched itself, and was not given by recall. Its outcome then counts in
   * their records, and its failures and adaptations reach those that are patterns.
   *
   * @example
   * await bank.runs.used("build-1041", ["pattern/auth/refresh"]);
   */
  used: recordUsedLessons,

  /**
   * Erases runs for good, with every copy of their text and the lessons that only they supported. They are never
   * learned again. `dryRun` lists what would go, and erases nothing.
   *
   * @example
   * const { lessons } = await bank.runs.forget("build-1041", { dryRun: true });
   * const { retracted } = await bank.runs.forget("build-1041");
   */
  forget: forgetRuns,

  /**
   * Shrinks the bank by dropping the raw text of old runs' steps. Errors and the steps that lessons cite are
   * kept, so no lesson changes.
   *
   * @example
   * const { bytes } = await bank.runs.prune({ olderThanDays: 90 });
   */
  prune: pruneRuns,
};
