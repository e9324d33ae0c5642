import { createHash } from "node:crypto";
import { basename, dirname, join, resolve } from "node:path";
import { asText, tryParseJson } from "../../analysis/text/json.ts";
import { ancestry } from "../../analysis/text/paths.ts";
import { asFields, asObjects, asString, contentText, type Fields } from "../builder/fields.ts";
import { findMentionedFolder, readMarkerFile } from "../builder/hidden-folder.ts";

const LISTED_WORKSPACE =
  /^(?:I'm currently working in the directory: |- \*\*Workspace Directories:\*\*\n {2}- )(.{1,300})$/m;
const DESCRIBED_FOLDER = /\[current working directory ([^\]\n]{1,300})\]/;

/** A project's folder in Gemini CLI's `tmp`. A subagent's chat is one level deeper than its parent's. */
function storeOf(transcript: string): string | undefined {
  const chats = ancestry(dirname(resolve(transcript)))
    .slice(0, 2)
    .find((folder) => basename(folder) === "chats");
  return chats && dirname(chats);
}

/** The files from which `findGeminiFolder` learns the folder of a conversation. */
export function listGeminiMarkers(transcript: string): string[] {
  const store = storeOf(transcript);
  const names = [".project_root", "../../projects.json", "../../trustedFolders.json"];
  return store ? names.map((name) => join(store, name)) : [];
}

/** The folders that Gemini CLI has registered, or that the user has trusted. */
function listKnownFolders(store: string): string[] {
  const read = (name: string) => asFields(tryParseJson(readMarkerFile(join(store, "..", "..", name))));
  return Object.keys({ ...asFields(read("projects.json").projects), ...read("trustedFolders.json") });
}

function findStatedFolder(messages: Fields[]): string | undefined {
  const listed = LISTED_WORKSPACE.exec(contentText(messages[0]?.content))?.[1];
  if (listed) return listed;
  for (const { description, args, resultDisplay } of messages.flatMap(({ toolCalls }) =>
    asObjects(toolCalls),
  )) {
    const described = DESCRIBED_FOLDER.exec(asText(description))?.[1];
    if (described) return described;
    const [given, edited] = [asString(asFields(args).file_path), asString(asFields(resultDisplay).filePath)];
    if (given && edited?.replaceAll("\\", "/").endsWith(`/${given}`))
      return edited.slice(0, -given.length - 1);
  }
  return undefined;
}

/**
 * Where a conversation took place. Older versions keep only the SHA-256 of the path. If nothing shows it, Gemini CLI's
 * own folder for the project stands in, so that the runs do not join the project in which `learn` happens to run.
 */
export function findGeminiFolder(transcript: string, header: Fields, messages: Fields[]): string | undefined {
  const store = storeOf(transcript);
  const marked = store && readMarkerFile(join(store, ".project_root"));
  if (marked) return marked;
  const hasHash = (folder: string) =>
    createHash("sha256").update(folder).digest("hex") === header.projectHash;
  const candidates = [store && listKnownFolders(store), header.directories, process.cwd(), messages];
  return findMentionedFolder(candidates, hasHash) ?? findStatedFolder(messages) ?? store;
}
