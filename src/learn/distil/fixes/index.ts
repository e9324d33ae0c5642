import type { Distiller } from "../distiller.ts";

export const fixDistillers: Distiller[] = [];
