import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll } from "vitest";

// Every test file gets a home folder of its own, so none can see the developer's bank, settings or agents.
const home = realpathSync(mkdtempSync(join(tmpdir(), "reasoningbank-test-")));
for (const name of Object.keys(process.env)) {
  if (/^(REASONINGBANK_(?!TEST_)|XDG_|CLAUDE|CODEX_|GEMINI_|CURSOR_|COPILOT_|OPENCODE_|PI_|GIT_)/.test(name))
    delete process.env[name];
}
Object.assign(process.env, { HOME: home, USERPROFILE: home, APPDATA: home, LOCALAPPDATA: home });
// A test that expects a lesson must get it. Those of the holdout turn it on.
process.env.REASONINGBANK_HOLDOUT = "0";
fc.configureGlobal({ seed: 20_250_925 });

afterAll(() => rmSync(home, { recursive: true, force: true, maxRetries: 5 }));
