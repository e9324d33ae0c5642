import { commandDistiller } from "./commands/checks.ts";
import { commitDistiller } from "./commands/commits.ts";
import { refusalDistiller } from "./corrections/refusals.ts";
import { correctionDistiller } from "./corrections/stated.ts";
import type { Distiller } from "./distiller.ts";

/** The distillers that learn from what keeps working, and from what the user asked for. */
export const habitDistillers: Distiller[] = [
  commandDistiller,
  commitDistiller,
  correctionDistiller,
  refusalDistiller,
];
