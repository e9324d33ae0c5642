import { looksLikeError } from "../../model/errors/lines.ts";
import { clip } from "../../model/text.ts";

/** How much of a long text's start and end is kept, in UTF-16 units. */
export interface Allowance {
  head: number;
  tail: number;
  /** How many lines that state an error are kept from the part between. */
  errorLines?: number;
}

const ERROR_LINE_LENGTH = 240;
/** Room for the marks of a cut, and for what redaction adds at its edges, so that nothing is cut twice. */
const SLACK = 400;
/** A cut moves this far to fall between two lines. */
const SNAP = 160;
const ERROR_HINT =
  /[Ee]rror\b|ERROR|Exception\b|FAIL|[Ff]ailed|[Ff]atal|panic|not found|denied|No such|No module|ERR!|[Cc]annot |timed out/g;

/** `text` within its allowance: the head, the error lines of the middle, and the tail. */
export function condense(text: string, { head, tail, errorLines = 0 }: Allowance): string {
  if (text.length <= head + tail + errorLines * ERROR_LINE_LENGTH + SLACK) return text;
  const [from, to] = [cutNear(text, head, -1), cutNear(text, text.length - tail, 1)];
  const errors = errorLines > 0 ? errorsIn(text.slice(from, to), errorLines) : [];
  const mark = `[… ${to - from} characters left out${errors.length > 0 ? ", but for these lines:" : " …]"}`;
  const closing = errors.length > 0 ? ["…]"] : [];
  return [text.slice(0, from), mark, ...errors, ...closing, text.slice(to).replace(/^\n/, "")].join("\n");
}

function cutNear(text: string, at: number, direction: 1 | -1): number {
  for (let moved = 0; moved < Math.min(SNAP, at); moved++)
    if (text[at + moved * direction] === "\n") return at + moved * direction;
  return /[\udc00-\udfff]/.test(text.charAt(at)) ? at + direction : at;
}

/** The first errors, which are usually the cause, and the last, which are usually the summary. */
function errorsIn(middle: string, most: number): string[] {
  const lines = new Set<string>();
  ERROR_HINT.lastIndex = 0;
  for (let hint = ERROR_HINT.exec(middle); hint; hint = ERROR_HINT.exec(middle)) {
    const lineEnd = middle.indexOf("\n", hint.index);
    const end = lineEnd < 0 ? middle.length : lineEnd;
    const line = clip(middle.slice(middle.lastIndexOf("\n", hint.index) + 1, end), ERROR_LINE_LENGTH - 1);
    if (looksLikeError(line)) lines.add(line);
    ERROR_HINT.lastIndex = end;
  }
  const all = [...lines];
  return all.length <= most
    ? all
    : [...all.slice(0, Math.ceil(most / 2)), ...all.slice(-Math.floor(most / 2))];
}
