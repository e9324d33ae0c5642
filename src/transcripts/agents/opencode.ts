import { join } from "node:path";
import { asText } from "../../analysis/text/json.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, asNumber, contentText, type Fields } from "../builder/fields.ts";
import { parseFailedResult } from "../builder/tool-result.ts";
import type { AgentDescriptor } from "./descriptor.ts";
import { pluginProtocol } from "./plugins/protocol.ts";

function parseResult({ tool_name, result }: Fields): CallResult {
  const { status, error, output, metadata } = asFields(result);
  if (status === "error") return parseFailedResult(asText(tool_name), contentText(error));
  return { output: contentText(output), exitCode: asNumber(asFields(metadata).exit) };
}

function pathsIn(folder: string) {
  const plugin = join(folder, "plugins", "reasoningbank.js");
  return { hooks: plugin, mcp: plugin };
}

export const openCodeAgent: AgentDescriptor = {
  title: "OpenCode",
  programs: ["opencode"],
  instructionFiles: ["AGENTS.md"],
  userInstructionFiles: ["AGENTS.md"],
  instructionFallback: "CLAUDE.md",
  userFolder: (env) => join(env.XDG_CONFIG_HOME || join(homeFolder(env), ".config"), "opencode"),
  hooks: pluginProtocol(parseResult, ["read", "grep", "glob", "list", "lsp", "todowrite", "todoread"]),
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".opencode")),
    loadPlugin: async () => (await import("./plugins/opencode.ts")).startOpenCodePlugin,
  },
};
