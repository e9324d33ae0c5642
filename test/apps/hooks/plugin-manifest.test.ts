import { expect, it } from "vitest";
import { buildHookEntries } from "../../../src/features/hooks/install/targets.ts";
import { VERSION } from "../../../src/model/version.ts";

// The marketplace names plugin/, since Claude Code would run `npm ci` in a copy of the whole repository.
it.each([
  [".claude-plugin/plugin.json", "plugin/run.sh"],
  ["plugin/.claude-plugin/plugin.json", "run.sh"],
])("%s has the hooks that init installs (write it again with -u)", async (path, script) => {
  const start = `\${CLAUDE_PLUGIN_ROOT}/${script}`;
  const hooks = buildHookEntries("claude-code", { command: `sh "${start}" hook` }, true);
  const manifest = {
    name: "reasoningbank",
    version: VERSION,
    description:
      "Learns your rules and known fixes, and tells Claude each one when it matters. Needs the reasoningbank command.",
    author: { name: "The ReasoningBank contributors" },
    license: "MIT",
    mcpServers: { reasoningbank: { command: "sh", args: [start, "mcp"] } },
    hooks: Object.fromEntries([...hooks].map(([event, entry]) => [event, [entry]])),
  };
  await expect(`${JSON.stringify(manifest, null, 2)}\n`).toMatchFileSnapshot(`../../../${path}`);
});
