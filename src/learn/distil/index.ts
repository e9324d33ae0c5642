import type { Distiller } from "./distiller.ts";
import { fixDistillers } from "./fixes/index.ts";
import { habitDistillers } from "./habits.ts";
import { stateDistiller } from "./states.ts";

export const DISTILLERS: Distiller[] = [...fixDistillers, ...habitDistillers, stateDistiller];

/**
 * Raise this when a change to error detection, a judge, a distiller or consolidation alters what the same
 * facts give. Banks then rebuild their projections.
 */
export const RULES_VERSION = 4;
