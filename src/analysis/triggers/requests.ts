// Triggers for a request: the kind of work that it asks for, and the phrases that mark it.
import { extractTerms } from "../text/terms.ts";
import { workKeysOfRequest } from "./work.ts";

/** A request says what it wants early. The rest is detail, or pasted. */
const MAX_REQUEST_CHARS = 600;
/** People add "and open a PR" at the end of a long request. */
const MAX_ENDING_CHARS = 200;
/** The most terms apart that the two terms of a phrase may stand. */
const MAX_GAP = 2;

function phraseKey(term: string, other?: string): string {
  if (other === undefined) return `words:${term}`;
  return term < other ? `words:${term} ${other}` : `words:${other} ${term}`;
}

/** The trigger for requests that hold a phrase of one or two words, in any form or order. */
export function phraseTrigger(phrase: string): string | undefined {
  const [term, other] = extractTerms(phrase).slice(-2);
  return term === undefined ? undefined : phraseKey(term, other);
}

export function keysOfRequest(request: string): string[] {
  const opening = request.slice(0, MAX_REQUEST_CHARS);
  const terms = extractTerms(opening);
  const phrases: string[] = [];
  terms.forEach((term, index) => {
    phrases.push(phraseKey(term));
    for (const next of terms.slice(index + 1, index + 1 + MAX_GAP)) phrases.push(phraseKey(term, next));
  });
  const ending = request.slice(MAX_REQUEST_CHARS).slice(-MAX_ENDING_CHARS);
  return [...workKeysOfRequest(opening + ending), ...phrases];
}
