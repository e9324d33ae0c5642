// What the tools that coding agents come with are for. Shell tools are known by `toolFamily`.
import type { Call } from "../../model/call.ts";
import { isObject } from "../../model/json.ts";

/** Names are in lower case and without separators, since agents spell one name in several ways. */
const TOOLS_BY_PURPOSE = {
  /** Reads or searches files. */
  read: `read view grep glob ls rg find readfile readfiles viewfile notebookread readmanyfiles readlints listdir
    listdirectory grepsearch searchfilecontent codebasesearch semanticsearch filesearch globfilesearch`,
  edit: `write edit multiedit notebookedit editnotebook writefile writefiles editfile editfiles replace searchreplace
    strreplace strreplaceeditor strreplacebasededittool applypatch patch create delete deletefile`,
  /** Starts a subagent. */
  delegate: "task agent spawnagent invokeagent delegatetoagent subagent",
  /** Asks the user, plans, or passes words on to another agent or to a later conversation. */
  talk: `ask askuser askuserquestion askquestion askfollowup askfollowupquestion question requestuserinput
    enterplanmode exitplan exitplanmode updateplan createplan planenter planexit todowrite todoread writetodos
    updatetodo taskcreate taskupdate taskoutput reportintent updatetopic completetask taskcomplete waitagent readagent
    writeagent sendinput sendmessage savememory storememory updatememory`,
  other: `think skill activateskill finish submit webfetch websearch googlewebsearch codesearch tasklist taskget taskstop
    toolsearch getmcptools bashoutput killshell writestdin viewimage awaitshell readbash writebash stopbash listbash
    readpowershell writepowershell stoppowershell listpowershell listagents switchmode setactivebranch lsp`,
};

export type ToolPurpose = keyof typeof TOOLS_BY_PURPOSE;

const PURPOSES = new Map(
  Object.entries(TOOLS_BY_PURPOSE).flatMap(([purpose, names]) =>
    names.split(/\s+/).map((name) => [name, purpose as ToolPurpose]),
  ),
);

/** Undefined for a tool that no coding agent comes with, and for a shell. */
export function purposeOfTool(tool: string): ToolPurpose | undefined {
  return PURPOSES.get(tool.toLowerCase().replace(/[^a-z]/g, ""));
}

const PATH_ARGUMENTS = [
  ...["file_path", "filePath", "path", "absolute_path", "target_file"],
  ...["notebook_path", "target_notebook"],
];

/** The file or folder that a structured call is given. */
export function pathArgumentOf({ input }: Call): string | undefined {
  if (!isObject(input)) return undefined;
  return PATH_ARGUMENTS.map((name) => input[name]).find((value) => typeof value === "string");
}
