import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { BankError, messageOf } from "../model/error.ts";
import { isObject } from "../model/json.ts";

const MAX_BYTES = 1024 * 1024;
const MAX_DEPTH = 4;

function parse(path: string): unknown {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error("it is not a file of at most 1 MB");
  const bytes = readFileSync(path);
  // Windows PowerShell writes UTF-16. Trimming also drops a byte order mark.
  const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf16le" : "utf8").trim();
  return text === "" ? {} : JSON.parse(text);
}

function flatten(value: Record<string, unknown>, path: string[]): [string, unknown][] {
  return Object.entries(value).flatMap(([key, inner]): [string, unknown][] =>
    isObject(inner) && path.length < MAX_DEPTH
      ? flatten(inner, [...path, key])
      : [[[...path, key].join("."), inner]],
  );
}

/** A settings file's values by dotted name, whether it nests them or not. A missing file has none. */
export function readSettingsFile(path: string): Map<string, unknown> {
  if (!existsSync(path)) return new Map();
  try {
    const value = parse(path);
    if (!isObject(value)) throw new Error("it does not hold a JSON object");
    return new Map(flatten(value, []));
  } catch (error) {
    throw new BankError(
      "invalid_setting",
      `${path} cannot be read as settings: ${messageOf(error)}. Mend or remove it.`,
    );
  }
}

export function writeSettingsFile(path: string, values: Map<string, unknown>, mode = 0o666): void {
  mkdirSync(dirname(path), { recursive: true });
  // Through a link, the file that it points to is replaced, and the link stays.
  const target = existsSync(path) ? realpathSync(path) : path;
  const draft = `${target}.${process.pid}.tmp`;
  writeFileSync(draft, `${JSON.stringify(Object.fromEntries(values), null, 2)}\n`, { mode });
  renameSync(draft, target);
}
