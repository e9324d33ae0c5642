import { commandDistiller } from "./commands/checks.ts";
import { commitDistiller } from "./commands/commits.ts";
import { refusalDistiller } from "./corrections/refusals.ts";
import { correctionDistiller } from "./corrections/stated.ts";
import { decisionDistiller } from "./decisions/recorded.ts";
import { treeDistiller } from "./decisions/trees.ts";
import type { Distiller } from "./distiller.ts";
import { habitDistiller } from "./routines/habit.ts";
import { workflowDistiller } from "./routines/workflows.ts";
import { strategyDistiller } from "./strategies.ts";

/** The distillers that learn from what keeps working, what the user asked for, and what runs decided. */
export const habitDistillers: Distiller[] = [
  commandDistiller,
  commitDistiller,
  correctionDistiller,
  refusalDistiller,
  workflowDistiller,
  habitDistiller,
  decisionDistiller,
  treeDistiller,
  strategyDistiller,
];
