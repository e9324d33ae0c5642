import type { Stage, Support, Usage } from "./lesson.ts";

const VALIDATION_TASKS = 3;
const GENERALIZATION_CONTEXTS = 5;
const STANDARD_SHARE = 0.8;
/** A share of fewer runs than this says too little to call a lesson standard. */
const STANDARD_RUNS = 5;

export function stageOf({ tasks, contexts }: Support, { applied, followed }: Usage): Stage {
  if (applied >= STANDARD_RUNS && followed / applied > STANDARD_SHARE) return "standard";
  if (contexts >= GENERALIZATION_CONTEXTS) return "generalization";
  return tasks >= VALIDATION_TASKS ? "validation" : "discovery";
}
