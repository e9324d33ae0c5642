import { join, resolve } from "node:path";
import { asText, tryParseJson } from "../../analysis/text/json.ts";
import { type Environment, homeFolder } from "../../settings/folders.ts";
import type { CallResult } from "../builder/draft.ts";
import { asFields, asString, contentText, type Fields } from "../builder/fields.ts";
import { readMarkerFile } from "../builder/hidden-folder.ts";
import { parsePiResult } from "../pi/results.ts";
import type { AgentDescriptor } from "./descriptor.ts";
import { pluginProtocol } from "./plugins/protocol.ts";

function parseResult({ tool_name, result }: Fields): CallResult {
  const { text, isError } = asFields(result);
  return parsePiResult(asText(tool_name), contentText(text), isError === true);
}

const expandHome = (path: string, env: Environment) => path.replace(/^~(?=$|[/\\])/, () => homeFolder(env));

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
  userFolder: (env) => expandHome(env.PI_CODING_AGENT_DIR || join(homeFolder(env), ".pi", "agent"), env),
  history: {
    folders(userFolder, env) {
      const { sessionDir } = asFields(tryParseJson(readMarkerFile(join(userFolder, "settings.json"))));
      const chosen = [env.PI_CODING_AGENT_SESSION_DIR, sessionDir].flatMap((path) => asString(path) ?? []);
      return [join(userFolder, "sessions"), ...chosen.map((path) => resolve(expandHome(path, env)))];
    },
    patterns: ["*.jsonl", "*/*.jsonl"],
    loadFormat: async () => (await import("../pi/session.ts")).piFormat,
  },
  hooks: pluginProtocol(parseResult, ["read", "grep", "find", "ls"]),
  install: {
    userPaths: pathsIn,
    projectPaths: (root) => pathsIn(join(root, ".pi")),
    loadPlugin: async () => (await import("./plugins/pi.ts")).startPiExtension,
    projectNote: "pi loads a project's extensions only once you trust the project.",
  },
};
