// Finding the header of a price file, whatever stands above it and whatever separates its cells.
import { parse } from "csv-parse/sync";
import { Unreadable } from "./unreadable.ts";

/** Each field's names, without case, spaces or punctuation. An earlier name beats a later one. */
const NAMES = {
  date: [
    "date",
    "datetime",
    "tradedate",
    "dtyyyymmdd",
    "timestamp",
    "opentime",
    "gmttime",
    "localtime",
    "time",
    "unix",
    "day",
    "datum",
    "fecha",
  ],
  clock: ["time"],
  open: ["open", "openprice", "openingprice", "opening", "o"],
  high: ["high", "highprice", "h"],
  low: ["low", "lowprice", "l"],
  close: ["close", "closelast", "closeprice", "closingprice", "closing", "last", "lastprice", "c", "price"],
  adjusted: ["adjclose", "adjustedclose", "closeadj", "closeadjusted"],
  volume: ["volume", "vol", "v"],
  sentiment: ["sentiment", "sentimentscore"],
  symbol: ["symbol", "ticker"],
};

export type Field = keyof typeof NAMES;
export type Columns = Partial<Record<Field, number>>;

export const PRICE_FIELDS = ["open", "high", "low", "close"] as const;

export interface Layout {
  delimiter: string;
  /** The header's line, from 1. */
  line: number;
  width: number;
  columns: Columns;
}

const DELIMITERS = [",", ";", "\t", "|"];
/** Titles and notes above a header take a few lines. */
const HEADER_LINES = 50;
const LONGEST_HEADER = 100_000;

export const CSV = {
  relax_column_count: true,
  relax_quotes: true,
  trim: true,
  record_delimiter: ["\r\n", "\n", "\r"],
};

/** `1. open`, `<OPEN>` and `Open (USD)` are all `open`. */
const bare = (name: string) => name.toLowerCase().replace(/\([^()]*\)|[^a-z]/g, "");

function columnsIn(names: string[]): Columns {
  const columns: Columns = {};
  for (const field of Object.keys(NAMES) as Field[]) {
    const at = NAMES[field].map((name) => names.indexOf(name)).find((index) => index >= 0);
    if (at !== undefined && !Object.values(columns).includes(at)) columns[field] = at;
  }
  return columns;
}

function cellsIn(line: string, delimiter: string): string[] {
  const [cells = []] = parse(line.slice(0, LONGEST_HEADER), {
    ...CSV,
    delimiter,
    skip_records_with_error: true,
  });
  return cells;
}

function completed(names: string[], columns: Columns): Columns {
  // pandas leaves its index, the date, unnamed, and yfinance heads it "Price".
  if (columns.date === undefined && ["", "price"].includes(names[0] ?? "") && columns.close !== 0)
    columns.date = 0;
  if (columns.close === undefined) [columns.close, columns.adjusted] = [columns.adjusted, undefined];
  const missing = (["date", ...PRICE_FIELDS] as const).filter((field) => columns[field] === undefined);
  if (missing.length > 0)
    throw new Unreadable(
      `its header has no column for ${missing.join(" or ")}. Name the columns Date, Open, High, Low and Close`,
    );
  const close = names[columns.close ?? 0];
  if (names.filter((name) => name === close).length > 1)
    throw new Unreadable("it has several columns of closes side by side. Export one symbol to a file");
  return columns;
}

export function layoutOf(text: string): Layout {
  for (const [at, line] of text.split(/\r\n|\n|\r/, HEADER_LINES).entries()) {
    for (const delimiter of DELIMITERS.filter((one) => line.includes(one))) {
      const names = cellsIn(line, delimiter).map(bare);
      const columns = columnsIn(names);
      const named = (["date", "adjusted", ...PRICE_FIELDS] as const).filter(
        (field) => columns[field] !== undefined,
      );
      if (named.length >= 2)
        return { delimiter, line: at + 1, width: names.length, columns: completed(names, columns) };
    }
  }
  throw new Unreadable("it has no header. Begin it with a row such as Date,Open,High,Low,Close,Volume");
}
