import { isDeepStrictEqual } from "node:util";
import { parse, stringify } from "smol-toml";
import { SETTING_DEFINITIONS } from "../../../settings/definitions.ts";
import { AGENTS, type AgentName } from "../../../transcripts/agents/index.ts";
import { asFields, type Fields } from "../../../transcripts/builder/fields.ts";
import { detectLineEnding, getJsonValue, removeJsonValue, setJsonValue } from "./json-text.ts";
import type { LaunchCommand } from "./launch.ts";

const NAME = "reasoningbank";
const JSON_PATH = ["mcpServers", NAME];
const TOML_HEADER = `[mcp_servers.${NAME}]`;

interface McpServerEntry {
  command: string;
  args: string[];
}

/** The variables that choose a bank and its settings. Hooks inherit them, and some agents keep them from a server. */
const VARIABLES = [
  ...Object.values(SETTING_DEFINITIONS).flatMap(({ variable }) => variable ?? []),
  ...["REASONINGBANK_LLM_KEY", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"],
];

export function buildMcpServerEntry(
  { node, entry, options }: LaunchCommand,
  agent: AgentName,
): McpServerEntry {
  const args = [entry, "mcp", ...options];
  return { command: node, args, ...AGENTS[agent].install.mcpEntry?.(args, VARIABLES) };
}

/** `server` with the variables that the user added to `entry`, or set there. */
function keepUserVariables(server: McpServerEntry, entry: unknown): Fields {
  const [ours, theirs] = [asFields(server), asFields(entry)];
  const lists = [theirs.env_vars, ours.env_vars].filter(Array.isArray);
  return {
    ...ours,
    ...(ours.env !== undefined && { env: { ...asFields(ours.env), ...asFields(theirs.env) } }),
    ...(ours.env_vars !== undefined && { env_vars: [...new Set(lists.flat())] }),
  };
}

export const hasMcpServer = ({ mcpServers }: Fields): boolean => NAME in asFields(mcpServers);

/** Whether `init` wrote an entry. One that the user wrote under the same name is left as it is. */
function isOurs(entry: unknown): boolean {
  const { args } = asFields(entry);
  return Array.isArray(args) && /bin\.cjs$/.test(String(args[0])) && args[1] === "mcp";
}

/** Adds or updates our MCP server, or removes it when `server` is undefined. Keys that the user added are kept. */
export function setMcpServerInJson(text: string, server: McpServerEntry | undefined): string {
  const entry = getJsonValue(text, JSON_PATH);
  if (entry === undefined) return server ? setJsonValue(text, JSON_PATH, server) : text;
  if (!isOurs(entry)) return text;
  if (!server) return removeJsonValue(text, JSON_PATH);
  return (
    Object.entries(keepUserVariables(server, entry))
      // The parser's objects have no prototype, which a strict comparison would mind.
      .filter(([key, value]) => !isDeepStrictEqual(structuredClone(asFields(entry)[key]), value))
      .reduce((edited, [key, value]) => setJsonValue(edited, [...JSON_PATH, key], value), text)
  );
}

function parseTomlServers(text: string): Record<string, unknown> {
  try {
    return asFields(parse(text, { integersAsBigInt: "asNeeded" }).mcp_servers);
  } catch (error) {
    // The parser's own message quotes the file, which may hold keys.
    throw new Error(`line ${asFields(error).line} is not valid TOML, or leaves no room for ${TOML_HEADER}`);
  }
}

/**
 * Removes our table, its subtables and the blank line before each. A comment after one belongs to the next
 * table.
 */
function removeTomlTable(text: string): string {
  const kept: string[] = [];
  let [inside, pending] = [false, [] as string[]];
  for (const line of text.split(/(?<=\n)/)) {
    const trimmed = line.trim();
    if (trimmed.startsWith("["))
      inside = trimmed.startsWith(TOML_HEADER) || trimmed.startsWith(`[mcp_servers.${NAME}.`);
    if (trimmed === "" || trimmed.startsWith("#")) pending.push(line);
    else {
      kept.push(
        ...(inside ? pending.slice(0, pending.at(-1)?.trim() === "" ? -1 : undefined) : [...pending, line]),
      );
      pending = [];
    }
  }
  const rest = [...kept, ...pending].join("");
  return text.endsWith("\n") || !inside ? rest : rest.replace(/\r?\n$/, "");
}

/** As `setMcpServerInJson`, for a TOML file such as Codex's config.toml. */
export function setMcpServerInToml(text: string, server: McpServerEntry | undefined): string {
  const entry = parseTomlServers(text)[NAME];
  const updated = { ...asFields(entry), ...(server && keepUserVariables(server, entry)) };
  const isCurrent = isDeepStrictEqual(updated, { ...asFields(entry) });
  if (entry !== undefined && (!isOurs(entry) || (server && isCurrent))) return text;
  let edited = entry === undefined ? text : removeTomlTable(text);
  if (server) {
    const table = stringify({ mcp_servers: { [NAME]: updated } }).trim();
    // A missing final newline stays missing, so that uninstalling restores the file exactly.
    const added = edited === "" ? `${table}\n` : edited.endsWith("\n") ? `\n${table}\n` : `\n\n${table}`;
    edited += added.replaceAll("\n", detectLineEnding(text));
  }
  // Throws rather than return TOML that the agent could not read.
  parseTomlServers(edited);
  return edited;
}
