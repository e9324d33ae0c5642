import type { Command } from "commander";
import { counted } from "../../../model/text.ts";
import { answer, define, onBank } from "../command.ts";
import { warn } from "../terminal.ts";

const SHOWN_SKIPS = 10;

export function register(program: Command): void {
  define(program, "export <file>", "write the whole bank as JSON Lines", "export backup.jsonl.gz").action(
    onBank(async (bank, file: string) => {
      const written = await bank.export(file);
      return file === "-"
        ? undefined
        : answer(written, ({ facts }) => `Wrote ${counted(facts, "fact")} to ${file}.`);
    }),
  );

  define(program, "import <file>", "add an exported bank to this one", "import backup.jsonl.gz").action(
    onBank(async (bank, file: string) => {
      const imported = await bank.import(file);
      const { facts, skipped } = imported;
      for (const { line, reason } of skipped.slice(0, SHOWN_SKIPS))
        warn(`${file}, line ${line} was skipped: ${reason}.`);
      const skips = skipped.length > 0 ? ` Skipped ${counted(skipped.length, "line")}.` : "";
      return answer(
        imported,
        () => `Added ${counted(facts.added, "fact")}; ${facts.unchanged} already held.${skips}`,
      );
    }),
  );
}
