// What the API answers with: the core's own types, so that the compiler holds the page to them.

export type { CheckPreview } from "../../../src/core/lessons/check-preview.ts";
export type { Finding, Findings } from "../../../src/core/lessons/findings.ts";
export type { LessonVersion } from "../../../src/core/lessons/history.ts";
export type { LessonOrder } from "../../../src/core/lessons/search.ts";
export type { RuleSources } from "../../../src/core/lessons/sources.ts";
export type { ForgetResult } from "../../../src/core/record/run-operations.ts";
export type { RuleFiles } from "../../../src/features/library/rules-patch.ts";
export type { CurvePoint, LearningCurveData } from "../../../src/features/reports/browse/curve.ts";
export type { LessonRuns } from "../../../src/features/reports/browse/lesson-runs.ts";
export type { Repeats } from "../../../src/features/reports/browse/repeats.ts";
export type {
  ReviewConcern,
  ReviewItem,
  ReviewQueue,
} from "../../../src/features/reports/browse/review.ts";
export type { LastAction, PlacedSaying } from "../../../src/features/reports/browse/rule-sayings.ts";
export type {
  StepWithCommand,
  Timeline,
  TimelineExposure,
  TimelineStep,
} from "../../../src/features/reports/browse/timeline.ts";
export type { Firing, TriggerFirings } from "../../../src/features/reports/browse/trigger-firings.ts";
export type { Effect, Effects } from "../../../src/features/reports/effects.ts";
export type { Lift } from "../../../src/features/reports/lift.ts";
export type { RuleRepeats } from "../../../src/features/reports/rule-repeats.ts";
export type { AccessScope, Grant } from "../../../src/features/sync/access/grant.ts";
export type { LessonConsensus } from "../../../src/features/sync/consensus/operations.ts";
export type { PeerStatus } from "../../../src/features/sync/peers/status.ts";
export type { Explanation, Guidance, Question } from "../../../src/model/guidance.ts";
export type { Advice, Evidence, Kind, Lesson, Source, Stage, Status } from "../../../src/model/lesson.ts";
export type { Message } from "../../../src/model/message.ts";
export type { Pattern } from "../../../src/model/pattern.ts";
export type { RunSummary } from "../../../src/model/run-summary.ts";
export type { TreeNode } from "../../../src/model/tree.ts";
export type { Result, Verdict } from "../../../src/model/verdict.ts";
export type { History, TradingAccount } from "../../../src/trading/agent/history.ts";
export type { TradingAction } from "../../../src/trading/episode/episode.ts";
export type { EpisodeSummary } from "../../../src/trading/episode/summary.ts";
export type { MarketReading } from "../../../src/trading/market/indicators.ts";
