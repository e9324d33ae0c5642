import { writeFile } from "node:fs/promises";
import { BankError, messageOf } from "../../model/error.ts";
import { warn } from "./terminal.ts";

export async function saveReport(path: string, page: string): Promise<void> {
  try {
    await writeFile(path, page);
  } catch (error) {
    throw new BankError(
      "invalid_input",
      `The report could not be written to ${path}: ${messageOf(error)}. Name a file in a folder that you can write to.`,
    );
  }
  warn(`wrote ${path}`);
}
