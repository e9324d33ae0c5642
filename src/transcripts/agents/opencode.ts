import { join, resolve } from "node:path";
import { asText } from "../../analysis/text/json.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, contentText, type Fields } from "../builder/fields.ts";
import { parseFailedResult } from "../builder/tool-result.ts";
import { parseOpenCodeOutput } from "../opencode/results.ts";
import type { AgentDescriptor } from "./descriptor.ts";
import { pluginProtocol } from "./plugins/protocol.ts";

function parseResult({ tool_name, result }: Fields): CallResult {
  const { status, error, output, metadata } = asFields(result);
  if (status === "error") return parseFailedResult(asText(tool_name), contentText(error));
  return parseOpenCodeOutput(asText(tool_name), contentText(output), asFields(metadata));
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
  history: {
    folders(_, env) {
      const data = join(env.XDG_DATA_HOME || join(homeFolder(env), ".local", "share"), "opencode");
      return env.OPENCODE_DB ? [data, resolve(data, env.OPENCODE_DB)] : [data];
    },
    // Each release channel has a database of its own.
    patterns: ["opencode*.db"],
    loadFormat: async () => (await import("../opencode/session.ts")).openCodeFormat,
  },
  hooks: pluginProtocol(parseResult, ["read", "grep", "glob", "list", "lsp", "todowrite", "todoread"]),
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".opencode")),
    loadPlugin: async () => (await import("./plugins/opencode.ts")).startOpenCodePlugin,
  },
};
