import type { Fields } from "../../formats/fields.ts";
import { isObject, tryJson } from "../../model/json.ts";

/** Agents cut a tool's output far below this. Parsing more would take a hook past its deadline. */
const LARGEST_EVENT = 32 * 2 ** 20;

function parse(bytes: Buffer): Fields | undefined {
  // PowerShell adds a byte order mark to what it pipes, and may write UTF-16.
  const event = tryJson(bytes.toString(bytes[0] === 0xff ? "utf16le" : "utf8").trim());
  return isObject(event) ? event : undefined;
}

/** The event on stdin. Its text is never quoted in an error, since it has not been redacted. */
export function readEvent(): Promise<Fields> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    process.stdin.on("error", reject);
    process.stdin.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= LARGEST_EVENT) chunks.push(chunk);
      // Most events come whole, and need not wait for the pipe to close.
      const event = chunks.length === 1 && parse(chunk);
      if (event) resolve(event);
    });
    process.stdin.on("end", () => {
      const event = size <= LARGEST_EVENT && parse(Buffer.concat(chunks));
      if (event) resolve(event);
      else reject(new Error(`the ${size} bytes on stdin are not a JSON object of at most 32 MB`));
    });
  });
}
