// The histories of the agents that have no descriptor yet.
import { join, resolve } from "node:path";
import { tryParseJson } from "../../analysis/text/json.ts";
import { type Environment, homeFolder } from "../../settings/folders.ts";
import { asFields, asString } from "../builder/fields.ts";
import { readMarkerFile } from "../builder/hidden-folder.ts";
import type { AgentDescriptor } from "./descriptor.ts";

const expandHome = (path: string, env: Environment) => path.replace(/^~(?=$|[/\\])/, () => homeFolder(env));

export const OTHER_HISTORIES: Pick<AgentDescriptor, "userFolder" | "history">[] = [
  {
    userFolder: (env) => env.COPILOT_HOME || join(homeFolder(env), ".copilot"),
    history: {
      folders: (userFolder) => [join(userFolder, "session-state")],
      // Older versions keep a file for each conversation, and newer ones a folder with the agent's own files too.
      patterns: ["*.jsonl", "*/events.jsonl"],
      loadFormat: async () => (await import("../copilot/events.ts")).copilotFormat,
    },
  },
  {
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
  },
  {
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
  },
];
