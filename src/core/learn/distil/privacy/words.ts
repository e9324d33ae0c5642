// The unit of privacy is the word: an address, a path, an id or a name is kept or replaced whole.

import type { Candidate } from "../../../../model/lesson.ts";

/** A slot, or a run of characters up to a space, a quote, a bracket or a separator. */
const WORD = /<[a-z ]{3,16}>|[^\s"'`‘’“”=(){}[\],;|<>]+/g;
const SLOT = /^<[a-z ]{3,16}>$/;
const HAS_CONTENT = /[\p{L}\p{N}]/u;
/** What a lesson quotes: code spans, and messages in double quotes. The rest is the distiller's own wording. */
const QUOTATION = /`[^`]*`|"[^"]*"/g;

/** A word without the punctuation that ends its clause. */
function trimWord(word: string): string {
  let end = word.length;
  while (end > 0 && ".:!?".includes(word.charAt(end - 1))) end--;
  return word.slice(0, end);
}

const isWord = (word: string) => HAS_CONTENT.test(word) && !(word[0] === "<" && SLOT.test(word));

export function wordsOf(text: string): string[] {
  return (text.match(WORD) ?? []).map(trimWord).filter(isWord);
}

export const lowerCaseSet = (words: string[]) => new Set(words.map((word) => word.toLowerCase()));

/** The words of every string in a JSON value. */
export function wordsInData(data: unknown): string[] {
  const words: string[] = [];
  const visit = (value: unknown): void => {
    if (typeof value === "string") for (const word of wordsOf(value)) words.push(word);
    else if (typeof value === "object" && value !== null) Object.values(value).forEach(visit);
  };
  visit(data);
  return words;
}

export function replaceWords(text: string, replace: (word: string) => string): string {
  return text.replace(WORD, (found) => {
    const word = trimWord(found);
    return isWord(word) ? replace(word) + found.slice(word.length) : found;
  });
}

export const isEmail = (word: string) =>
  word.includes("@") && /[\p{L}\p{N}]@[\p{L}-]{1,63}\.\p{L}/u.test(word);
/** An address, an amount, or a number that is long enough to be a record's. */
export const isIdentifier = (word: string) =>
  isEmail(word) || /\d{3}|\d[.,]\d|[$€£¥]\d/.test(word) || (word.length > 4 && /\d\p{L}/u.test(word));

const PRIVATE_DOMAINS = new Set(["com", "corp", "example", "internal", "lan", "local", "org"]);
/** These also end the names of libraries, such as socket.io, so a host has a third part. */
const OTHER_DOMAINS = new Set(["ai", "app", "cloud", "co", "dev", "io", "net"]);

function isHost(word: string): boolean {
  const labels = (word.toLowerCase().split(/[:/]/)[0] ?? "").split(".");
  const last = labels.at(-1) ?? "";
  if (labels.length < 2 || labels.includes("")) return false;
  if (labels.length === 4 && labels.every((label) => /^\d+$/.test(label))) return true;
  return PRIVATE_DOMAINS.has(last) || (labels.length > 2 && OTHER_DOMAINS.has(last));
}

/** An email address, a URL, a host or a home path: where one project's people and things are. */
export const isAddress = (word: string) =>
  isEmail(word) || isHost(word) || /:\/\/|^(?:~|[a-z]:|\/(?:home|users))[/\\]/i.test(word);
export const isCapitalised = (word: string) => /^\p{Lu}\p{Ll}/u.test(word);

/** What stands for a word that may not be shown. Never `<name>`, which recall fills in. */
function slotFor(word: string): string {
  if (word.includes("://")) return "<url>";
  if (isEmail(word)) return "<email>";
  if (/^[\d.]+$/.test(word)) return "<number>";
  return /^[/~.]|[/\\].{0,200}\.\w{1,5}$/.test(word) ? "<path>" : "<value>";
}

export type WordTest = (word: string) => boolean;

/** A text with slots for its private words. Several in a row, such as a full name, become one. */
export function maskWords(text: string, isPrivate: WordTest): string {
  const masked = replaceWords(text, (word) => (isPrivate(word) ? slotFor(word) : word));
  return masked
    .split(" ")
    .filter((word, index, all) => !SLOT.test(word) || word !== all[index - 1])
    .join(" ");
}

/** Applies `mask` to what a candidate's prose quotes, and to the short forms of its calls. */
export function maskQuotations(candidate: Candidate, mask: (quoted: string) => string): Candidate {
  const inProse = (text: string) => text.replace(QUOTATION, (quoted) => mask(quoted));
  const { title, when, content, fix } = candidate;
  return {
    ...candidate,
    title: inProse(title),
    when: inProse(when),
    content: inProse(content),
    ...(fix && {
      fix: {
        ...fix,
        ...(fix.fails && { fails: mask(fix.fails) }),
        ...(fix.works && { works: mask(fix.works) }),
      },
    }),
  };
}
