/** Why a price file cannot be read, and the way out. `readPrices` adds the file's name. */
export class Unreadable extends Error {}

/** A cell's text, and its line from 1. */
export interface Cell {
  text: string;
  line: number;
}

const LONGEST_QUOTE = 40;

export function faultAt({ text, line }: Cell, fault: string): Unreadable {
  const quoted = text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  return new Unreadable(`on line ${line}, ${JSON.stringify(quoted)} ${fault}`);
}
