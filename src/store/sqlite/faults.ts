import { BankError, type ErrorCode, messageOf } from "../../model/error.ts";
import { isObject } from "../../model/json.ts";
import { REPAIR } from "../payload.ts";

const BUSY: [ErrorCode, string] = [
  "bank_busy",
  "is locked by another process. Try again when that has finished",
];

const READ_ONLY =
  "is read-only. Make it, its folder and any -wal and -shm file beside it writable, or choose another with --bank";

/** By SQLite's primary result code (sqlite.org/rescode.html). */
const FAULTS = new Map<number, [ErrorCode, string]>([
  [3, ["bank_unavailable", "may not be opened by this user. Check its permissions"]],
  [5, BUSY],
  [6, BUSY],
  [8, ["bank_unavailable", READ_ONLY]],
  [
    10,
    [
      "bank_unavailable",
      "could not be read or written. Check the disk, its free space and any quota, then try again; what was saved is intact",
    ],
  ],
  [11, ["bank_damaged", `is damaged. ${REPAIR}`]],
  [13, ["bank_unavailable", "is on a full disk. Free some space and try again; what was saved is intact"]],
  [
    14,
    [
      "bank_unavailable",
      "cannot be opened. Check that the path is a file that you may read, in a folder that you may write to",
    ],
  ],
  [15, BUSY],
  [
    26,
    [
      "bank_damaged",
      `is not a SQLite file, and was left as it is. Choose another path with --bank. If it was a bank, its start is lost: run \`reasoningbank repair --from BACKUP\``,
    ],
  ],
]);

export function explainFault(error: unknown, path: string): unknown {
  if (!isObject(error)) return error;
  if (error.code === "ERR_INVALID_STATE") {
    return new BankError("bank_unavailable", `The bank at ${path} is closed. Open it again with openBank().`);
  }
  const fault = typeof error.errcode === "number" ? FAULTS.get(error.errcode & 0xff) : undefined;
  if (!fault) return error;
  return new BankError(fault[0], `The bank at ${path} ${fault[1]} (${messageOf(error)}).`, { cause: error });
}

export function readOnlyFault(path: string): BankError {
  return new BankError("bank_unavailable", `The bank at ${path} ${READ_ONLY}.`);
}
