import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The agent's program, within the package. */
export const AGENT_PROGRAM = "dist/trading-agent.js";

/** The folder that this package is installed in. */
export const packageFolder = (): string =>
  dirname(createRequire(import.meta.url).resolve("reasoningbank/package.json"));
