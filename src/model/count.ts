import { BankError } from "./error.ts";

/** Refuses an option that should count something, and does not. */
export function checkCount(name: string, value: number): void {
  if (!Number.isSafeInteger(value) || value < 1)
    throw new BankError("invalid_input", `"${name}" must be a whole number above 0, not ${value}.`);
}
