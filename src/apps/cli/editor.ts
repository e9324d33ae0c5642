import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Bank } from "../../bank.ts";
import { BankError } from "../../model/error.ts";
import type { Lesson } from "../../model/lesson.ts";

/** Opens a lesson as Markdown in the user's editor. What they save is a new version. */
export async function editInEditor(bank: Bank, name: string, decision?: string): Promise<Lesson> {
  const isWindows = process.platform === "win32";
  const editor =
    process.env.VISUAL || process.env.EDITOR || (process.stdin.isTTY && (isWindows ? "notepad" : "vi"));
  if (!editor)
    throw new BankError(
      "invalid_input",
      "Nothing to change. Give --title, --when or --content, or set EDITOR.",
    );
  const [before, text] = [await bank.lessons.get(name), await bank.library.markdown(name)];
  const folder = mkdtempSync(join(tmpdir(), "reasoningbank-"));
  const path = join(folder, "lesson.md");
  writeFileSync(path, text);
  // The editor may be a command with arguments, so it goes through the shell. The path is passed in a variable.
  const { status } = spawnSync(`${editor} ${isWindows ? '"%LESSON_FILE%"' : '"$LESSON_FILE"'}`, {
    shell: true,
    stdio: "inherit",
    env: { ...process.env, LESSON_FILE: path },
  });
  const saved = status === 0 && readFileSync(path, "utf8") !== text;
  const current = await bank.lessons.get(before.id);
  // The file holds every field, so it would put back whatever was edited meanwhile.
  if (saved && current.version !== before.version)
    throw new BankError(
      "conflict",
      `The lesson got version ${current.version} while you edited it, and nothing was saved. Your text is in ${path}; to use it all the same, give it to \`reasoningbank lessons add\`.`,
    );
  const imported = saved ? await bank.library.importLessons(path, { source: "person", decision }) : undefined;
  const problem = status === 0 ? imported?.skipped[0]?.reason : `${editor} did not finish`;
  if (problem)
    throw new BankError(
      "invalid_input",
      `The lesson is unchanged: ${problem}. Your text is in ${path}; fix it and give it to \`reasoningbank lessons add\`.`,
    );
  rmSync(folder, { recursive: true });
  return bank.lessons.get(imported?.ids[0] ?? before.id);
}
