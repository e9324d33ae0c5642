export { type Bank, openBank } from "./bank.ts";
export type { DomainJudge } from "./core/context.ts";
export type { InstructionMatch } from "./core/instructions/compare.ts";
export type { RuleInFiles } from "./core/instructions/locate.ts";
export type { LessonExposure } from "./core/learn/credit/exposures.ts";
export type { StrategyRecord } from "./core/learn/distil/strategies.ts";
export type { Finding, Findings, FoundRule } from "./core/lessons/findings.ts";
export type { LessonVersion } from "./core/lessons/history.ts";
export type { AuthorOptions, LessonQuery, MergeOptions } from "./core/lessons/operations.ts";
export type { RelatedRule, RuleMessage, RuleSources } from "./core/lessons/sources.ts";
export type { AddLessonsResult } from "./core/lessons/write.ts";
export type { BankOptions } from "./core/open.ts";
export type { BriefOptions } from "./core/recall/brief.ts";
export type { CheckOptions } from "./core/recall/check.ts";
export type { Decision, DecisionQuery } from "./core/recall/decide.ts";
export type { NearestQuery, NearestState } from "./core/recall/nearest.ts";
export type { SimilarQuery, SimilarRuns } from "./core/recall/similar-runs.ts";
export type { Suggestion, SuggestionQuery } from "./core/recall/suggest.ts";
export type { RunStart } from "./core/record/active-run.ts";
export type { CheckpointSource } from "./core/record/checkpoints.ts";
export type { LostLesson } from "./core/record/forget.ts";
export type {
  LearnFilesOptions,
  LearnFilesResult,
  LearnProgress,
} from "./core/record/learn-files.ts";
export type { LearnResult } from "./core/record/learn-runs.ts";
export type { LearningMode } from "./core/record/learning-modes.ts";
export type { ProjectSummary } from "./core/record/project-operations.ts";
export type { ForgetResult, RunQuery } from "./core/record/run-operations.ts";
export type {
  EmbeddingStatus,
  EmbedOptions,
  EmbedResult,
} from "./embed/operations.ts";
export type { Embedder } from "./embed/port.ts";
export type { CallFailure } from "./features/heal/call-failure.ts";
export type { HealOptions, HealReport } from "./features/heal/heal.ts";
export type { BackOffOptions } from "./features/heal/remedy.ts";
export { backOff, type Remedy } from "./features/heal/remedy.ts";
export type { Bundle, BundleOptions } from "./features/library/bundle.ts";
export type { MineOptions, MineResult } from "./features/library/commits/mine.ts";
export type { ExportResult } from "./features/library/export.ts";
export type { HealthReport } from "./features/library/health.ts";
export type { ImportedLessons, ImportOptions } from "./features/library/import.ts";
export type { PublishOptions, PublishResult } from "./features/library/publish.ts";
export type { AgentFileOptions, WrittenBlock, WrittenSkills } from "./features/library/publish-agents.ts";
export type { RulesPatch } from "./features/library/rules-patch.ts";
export type { BackupResult } from "./features/maintenance/backup.ts";
export type { PruneOptions, PruneResult } from "./features/maintenance/retention.ts";
export type { ImportBankOptions, ImportBankResult } from "./features/maintenance/transfer.ts";
export type { MemoryEntry, MemoryQuery, MemoryScope } from "./features/memory/operations.ts";
export type { Assignment, AssignOptions, Submission } from "./features/reflect/assignment.ts";
export type { DryRun } from "./features/reflect/dry-run.ts";
export type { ReflectionEstimate } from "./features/reflect/estimate.ts";
export type { Attempt, AttemptInput, ScalingOptions } from "./features/reflect/scaling/attempt.ts";
export type { Scale } from "./features/reflect/scaling/index.ts";
export type { ParallelOptions } from "./features/reflect/scaling/parallel.ts";
export type { ScalingResult } from "./features/reflect/scaling/series.ts";
export type { Effect } from "./features/reports/effects.ts";
export type { Lift, LiftQuery } from "./features/reports/lift.ts";
export {
  type ReplayOptions,
  type ReplayResult,
  replay,
} from "./features/reports/replay/replay.ts";
export type { ReplayCounts, ReplayReport } from "./features/reports/replay/report.ts";
export type { RuleRepeats } from "./features/reports/rule-repeats.ts";
export type { Stats } from "./features/reports/stats.ts";
export type { Tuning } from "./features/reports/tune.ts";
export type { ConsensusQuery, LessonConsensus } from "./features/sync/consensus/operations.ts";
export type { Contributor } from "./features/sync/contributors.ts";
export type { Exchange } from "./features/sync/peers/connect.ts";
export type { NodeOptions, SyncEvent, SyncNode } from "./features/sync/peers/node.ts";
export type { OnceOptions } from "./features/sync/peers/operations.ts";
export type { Invitation } from "./features/sync/peers/pairing/invitations.ts";
export type { JoinOptions } from "./features/sync/peers/pairing/join.ts";
export type { PeerInput, PeerTerms } from "./features/sync/peers/pairing/pin.ts";
export type { Peer } from "./features/sync/peers/records.ts";
export type { PeerStatus } from "./features/sync/peers/status.ts";
export type { Llm, LlmAnswer, LlmRequest } from "./llm/port.ts";
export type { ActiveRun, RunEnd } from "./model/active-run.ts";
export type { Call } from "./model/call.ts";
export { BankError, type ErrorCode } from "./model/error.ts";
export type { Exposure } from "./model/exposure.ts";
export type { ErrorClass, Failure } from "./model/failure.ts";
export type { Explanation, Guidance, Question } from "./model/guidance.ts";
export type { Json } from "./model/json.ts";
export type { JudgedRun } from "./model/judged-run.ts";
export type { StoreValueResult } from "./model/keyed-value.ts";
export type { Evidence, Kind, Lesson, Stage, Status } from "./model/lesson.ts";
export type { Message, MessageKind, Speaker } from "./model/message.ts";
export type { Pattern, PatternExperience, UseRecord, UseReport } from "./model/pattern.ts";
export type { Reflection, ReflectOptions } from "./model/reflection.ts";
export type { DecisionOptions, LessonDraft, Vote } from "./model/revision.ts";
export type { Outcome, RecordedRun, Run, Step } from "./model/run.ts";
export type { RunSummary } from "./model/run-summary.ts";
export type { Features, StatePattern } from "./model/state.ts";
export type { DecisionTree } from "./model/tree.ts";
export type { Verdict } from "./model/verdict.ts";
