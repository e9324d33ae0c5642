import { areOpposed } from "../../../analysis/lessons/agreement.ts";
import type { GateSignals, RecallPath, RunRecallState } from "../../../model/guidance.ts";
import type { Settings } from "../../../settings/definitions.ts";
import type { LessonMatch } from "../match/index.ts";
import type { ParsedQuestion } from "../question.ts";
import { withVotes } from "./consensus.ts";
import type { ScoredMatch } from "./salience.ts";

/** A run is in trouble when errors fill this many of its last steps. */
const RECENT_STEPS = 4;
/** The failure proximity of a first error: the same as two recent errors. */
const FIRST_ERROR = 0.5;

/** How near the run is to a failure: 1 before a call that is known to fail, and when an error comes back. */
export function failureProximity(
  question: ParsedQuestion,
  matches: LessonMatch[],
  run?: RunRecallState,
): number {
  const { errors = [], steps = 0 } = run ?? {};
  if (question.moment !== "error" && matches.some(({ fits }) => fits.signature !== undefined)) return 1;
  const recent = errors.filter(({ step }) => step > steps - RECENT_STEPS);
  if (recent.some(({ signature, step }) => signature === question.failure?.signature && step < steps))
    return 1;
  return Math.max(recent.length / RECENT_STEPS, question.moment === "error" ? FIRST_ERROR : 0);
}

/** 0 when one lesson has all the votes, and 1 when it has half or less, or is opposed. */
function measureUncertainty(active: ScoredMatch[]): number {
  const [leader, ...rivals] = withVotes(active);
  if (!leader) return 0;
  return rivals.some(({ lesson }) => areOpposed(lesson, leader.lesson))
    ? 1
    : Math.min(1, 2 * (1 - leader.vote));
}

export interface GateDecision extends GateSignals {
  path: RecallPath;
  reasons: string[];
}

/** Chooses between silence, one lesson and a consensus. `active` is in order of salience. */
export function applyGate(
  active: ScoredMatch[],
  given: Pick<GateSignals, "stakes" | "failureProximity">,
  settings: Settings,
): GateDecision {
  const novelty = 1 - Math.max(0, ...active.map(({ fit }) => fit));
  const signals = { novelty, uncertainty: measureUncertainty(active), ...given };
  const decide = (path: RecallPath, ...reasons: string[]) => ({ ...signals, path, reasons });
  const reaching = (name: string, value: number, threshold: number) =>
    value >= threshold ? [`${name} ${value.toFixed(2)} reaches ${threshold}`] : [];

  if (active.length === 0) return decide("none", "no lesson that is in use in this project fits");
  const stakes = reaching("stakes", signals.stakes, settings["recall.gate.stakes"]);
  // When a mistake would be costly, a loose match is worth its tokens.
  if (novelty > settings["recall.gate.novelty"] && stakes.length === 0) {
    return decide("none", `novelty ${novelty.toFixed(3)} is above ${settings["recall.gate.novelty"]}`);
  }
  if (active.length === 1) return decide("direct", "one lesson fits", ...stakes);
  const reasons = [
    ...reaching("uncertainty", signals.uncertainty, settings["recall.gate.uncertainty"]),
    ...stakes,
    ...reaching("failure proximity", signals.failureProximity, settings["recall.gate.failure"]),
  ];
  return reasons.length > 0 ? decide("consensus", ...reasons) : decide("direct", "one lesson clearly leads");
}
