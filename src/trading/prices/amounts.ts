// Numbers as spreadsheets write them. Which mark is the decimal one is decided for the whole file.
import { type Cell, faultAt } from "./unreadable.ts";

export type DecimalMark = "." | ",";

const MISSING = /^(?:|-+|–|—|\.|null|none|nan|na|n\/a|#n\/a|#(?:div\/0|value|ref|num)!)$/i;
/** Currency signs and codes, and the spaces and apostrophes that group digits. U+FFFD is a sign in an old encoding. */
const DRESSING = /[\p{Sc}\s'’\ufffd]|^[A-Z]{1,3}(?=[\p{Sc}\s])|(?<=\s)[A-Z]{3}$/gu;
const SPELLED: Record<DecimalMark, RegExp> = {
  ".": /^([+-]?(?:\d*|\d{1,3}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:e[+-]?\d+)?)([kmb%]?)$/i,
  ",": /^([+-]?(?:\d*|\d{1,3}(?:\.\d{3})+)(?:,\d*)?(?:e[+-]?\d+)?)([kmb%]?)$/i,
};
const MULTIPLES: Record<string, number> = { "": 1, k: 1e3, m: 1e6, b: 1e9, "%": 0.01 };
const LONGEST = 64;

export const isMissing = (text: string): boolean => MISSING.test(text);

function amountIn(text: string, mark: DecimalMark): number | undefined {
  if (text.length > LONGEST) return undefined;
  const plain = text
    .normalize("NFKC")
    .replace(DRESSING, "")
    .replace("−", "-")
    .replace(/^\((.*)\)$/, "-$1");
  const [, digits = "", multiple = ""] = SPELLED[mark].exec(plain) ?? [];
  // No one groups digits after a leading zero.
  if (!/\d/.test(digits) || (mark === "." ? /^[+-]?0,/ : /^[+-]?0\./).test(digits)) return undefined;
  const value = Number(
    mark === "." ? digits.replaceAll(",", "") : digits.replaceAll(".", "").replace(",", "."),
  );
  return Number.isFinite(value) ? value * (MULTIPLES[multiple.toLowerCase()] ?? 1) : undefined;
}

/** The mark under which the first telling cell is a number. `1.234` alone tells nothing, unless commas separate cells. */
export function decimalMarkOf(cells: Iterable<Cell>, delimiter: string): DecimalMark {
  let doubtful: Cell | undefined;
  for (const cell of cells) {
    const [byPoint, byComma] = [amountIn(cell.text, "."), amountIn(cell.text, ",")];
    if (byPoint === byComma) continue;
    if (byPoint === undefined || byComma === undefined) return byPoint === undefined ? "," : ".";
    if (delimiter !== "," || cell.text.includes(",")) doubtful ??= cell;
  }
  if (!doubtful) return ".";
  throw faultAt(
    doubtful,
    'may hold decimals or thousands. Name the decimal mark with --decimal (`decimal` in code): "." or ","',
  );
}

/** Nothing for a cell that says it has no value. */
export function amountOf(cell: Cell, mark: DecimalMark): number | undefined {
  if (isMissing(cell.text)) return undefined;
  const value = amountIn(cell.text, mark);
  if (value !== undefined) return value;
  throw faultAt(cell, `is not a number with "${mark}" as its decimal mark. Correct it, or remove the row`);
}

export const isAmount = (text: string): boolean => (amountIn(text, ".") ?? amountIn(text, ",")) !== undefined;
