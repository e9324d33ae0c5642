import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { TestContext } from "vitest";
import type { User } from "./user.ts";

const installed =
  process.env.REASONINGBANK_TEST_AGENTS ?? fileURLToPath(new URL("real-agents", import.meta.url));

/** The folder of a Node that is new enough for pi. */
export const NEWER_NODE = join(installed, "node_modules", "node", "bin");

/** The path of an agent's pinned program. The test is skipped without it. */
export function requireProgram(name: string, skip: TestContext["skip"]): string {
  const path = join(installed, "node_modules", ".bin", name);
  skip(
    !existsSync(path),
    "run `npm install` in test/apps/hooks/real-agents, or set REASONINGBANK_TEST_AGENTS",
  );
  return path;
}

/** Whatever else a program tries to reach ends at the endpoint too, which refuses it. */
export const confinedEnv = (user: User, url: string) => ({
  PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
  ...user.env,
  HTTPS_PROXY: url,
  HTTP_PROXY: url,
  NO_PROXY: "127.0.0.1",
});

export const claudeEnv = (url: string) => ({
  // As its editor extension starts it. What a plain `claude -p` is given is no person's.
  CLAUDE_CODE_ENTRYPOINT: "claude-vscode",
  ANTHROPIC_BASE_URL: url,
  ANTHROPIC_AUTH_TOKEN: "scripted",
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  DISABLE_AUTOUPDATER: "1",
  DISABLE_TELEMETRY: "1",
});

/** What the product added to a request to the model. */
export const notesIn = (request = ""): string[] =>
  request.match(/(?:<|&lt;)reasoningbank(?:>|&gt;).*?\/reasoningbank/g) ?? [];
