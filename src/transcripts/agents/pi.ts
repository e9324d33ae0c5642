import { join } from "node:path";
import { SHELL_FAMILY, toolFamily } from "../../analysis/calls/shell-call.ts";
import { asText } from "../../analysis/text/json.ts";
import { homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, contentText, type Fields } from "../builder/fields.ts";
import { parseFailedResult } from "../builder/tool-result.ts";
import type { AgentDescriptor } from "./descriptor.ts";
import { pluginProtocol } from "./plugins/protocol.ts";

function parseResult({ tool_name, result }: Fields): CallResult {
  const [tool, text] = [asText(tool_name), contentText(asFields(result).text)];
  const isShell = toolFamily(tool) === SHELL_FAMILY;
  if (asFields(result).isError !== true) return isShell ? { output: text, exitCode: 0 } : { output: text };
  const exit = isShell ? /Command exited with code (\d{1,9})$/.exec(text) : null;
  return exit
    ? { output: text.slice(0, exit.index).trimEnd(), exitCode: Number(exit[1]) }
    : parseFailedResult(tool, text);
}

function pathsIn(folder: string) {
  const extension = join(folder, "extensions", "reasoningbank.js");
  return { hooks: extension, mcp: extension };
}

export const piAgent: AgentDescriptor = {
  title: "pi",
  programs: ["pi"],
  instructionFiles: ["AGENTS.md"],
  userInstructionFiles: ["AGENTS.md"],
  instructionOverride: "AGENTS.override.md",
  instructionFallback: "CLAUDE.md",
  userFolder: (env) => env.PI_CODING_AGENT_DIR || join(homeFolder(env), ".pi", "agent"),
  hooks: pluginProtocol(parseResult, ["read", "grep", "find", "ls"]),
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".pi")),
    loadPlugin: async () => (await import("./plugins/pi.ts")).startPiExtension,
    projectNote: "pi loads a project's extensions only once you trust the project.",
  },
};
