import type { Step } from "../../model/run.ts";
import { parseShell } from "../shell/parse.ts";
import { hasTrait } from "../shell/programs.ts";
import { isInFolder } from "../text/paths.ts";
import { filesChangedByStep } from "./changed-files.ts";
import { shellCommandOf } from "./shell-call.ts";

const ABSOLUTE = /^(?:[/~$]|[A-Za-z]:\/)/;
/** Scratch files, and an agent's own plans and notes. */
const NOT_PROJECT =
  /^\/(?:private\/)?(?:tmp|var\/folders)\/|\/\.(?:claude|codex|gemini|cursor|copilot)\/(?:plans|projects|memor|tmp\/|session-state\/)/;

/** The files that a call writes text of the agent's own to. A program's output, such as a log, is no edit. */
export function filesEditedByHand(step: Step): string[] {
  const files = filesChangedByStep(step);
  if (files.length === 0) return files;
  const commands = parseShell(shellCommandOf(step) ?? "");
  const outputs = commands.flatMap(({ program, args, writes, heredoc }) => {
    if (program === "tee") return heredoc === undefined ? args : [];
    return hasTrait(program, "writesText") ? [] : writes;
  });
  const folder = commands.find(({ program, args }) => program === "cd" && ABSOLUTE.test(args[0] ?? ""))
    ?.args[0];
  return files
    .filter((file) => !outputs.includes(file))
    .map((file) => (folder === undefined || ABSOLUTE.test(file) ? file : `${folder}/${file}`));
}

/** Those of `files` that are the project's, from its root where that is known. */
export function projectFiles(files: string[], root?: string): string[] {
  const top = root?.replaceAll("\\", "/");
  return files
    .map((file) => file.replaceAll("\\", "/"))
    .flatMap((file) => {
      if (!ABSOLUTE.test(file)) return file;
      if (top === undefined) return NOT_PROJECT.test(file) ? [] : file;
      return isInFolder(file, top) ? file.slice(top.length + 1) : [];
    });
}
