import type { Distiller } from "./distiller.ts";

/** The distillers that learn from what keeps working, and from what the user asked for. */
export const habitDistillers: Distiller[] = [];
