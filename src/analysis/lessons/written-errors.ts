// The errors that someone wrote a lesson for.

import type { Advice } from "../../model/lesson.ts";
import { parseFailure } from "../errors/detect.ts";
import { errorWords, learnPattern } from "../errors/pattern.ts";
import { escapePattern, matchesErrorPattern } from "../errors/written-pattern.ts";
import { errorTrigger } from "./triggers.ts";

/** Fewer words than this, such as "connection failed", are a part of too many errors. */
const MIN_EXCERPT_WORDS = 3;

/** As they were written. A lesson that was mined, or stored by release 0.1.0, has only their signatures. */
export function errorsOfLesson({ error, triggers = [] }: Advice): string[] {
  const prefix = errorTrigger("");
  return error ?? triggers.flatMap((one) => (one.startsWith(prefix) ? one.slice(prefix.length) : []));
}

/** Whether an error is a written one in another form: one quotes the other, or they differ in a word or two. */
export function resemblesError(written: string, error: string): boolean {
  const [{ message: theirs, subject }, { message: own, subject: ownSubject }] = [
    parseFailure(written),
    parseFailure(error),
  ];
  // What mends one missing module or file seldom mends another.
  if (subject && ownSubject && subject !== ownSubject) return false;
  const words = errorWords(own);
  return (
    matchesErrorPattern(escapePattern(theirs), error) ||
    (words.length >= MIN_EXCERPT_WORDS && matchesErrorPattern(escapePattern(own), written)) ||
    learnPattern([errorWords(theirs), words]) !== undefined
  );
}
