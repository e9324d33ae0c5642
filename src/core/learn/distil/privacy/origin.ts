// What an observation records of whose run it was, so that a topic can be judged without reading its runs.

import { flattenArguments } from "../../../../analysis/calls/arguments.ts";
import { shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { quickHash } from "../../../../analysis/text/digest.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Observation } from "../../../../model/observation.ts";
import { findCustomer, findRunValues, wordsOfValue } from "./run-values.ts";
import { isCapitalised, isIdentifier, lowerCaseSet, wordsInData } from "./words.ts";

export interface Origin {
  /** The run's working folder. */
  folder?: string;
  /** For a run that served a customer: the words of the note that name them or their records, in lower case. */
  customerWords?: string[];
  /** The words of the note that were values in the run's calls or results, in lower case. */
  values?: string[];
  /** Those of them that the person or a tool handed to the agent. */
  supplied?: string[];
  /** Hashes of the ids and names that the run passed to tools. Runs that share one may be one customer's. */
  ids?: number[];
}

/** A customer is identified early in a run, and every note stores these. */
const MAX_IDS = 32;

export const hashWord = (word: string) => quickHash(word.toLowerCase());

/** Returns a function that adds the run's origin to the data of a note, and takes a customer out of its task. */
export function createOriginMarker(judged: JudgedRun): (data: unknown) => unknown {
  const { run, failures } = judged;
  const customer = findCustomer(run);
  const place = { ...(run.context?.cwd && { folder: run.context.cwd }) };
  const failed = run.steps.filter((step, index) => failures[index] && shellCommandOf(step) === undefined);
  if (!customer && failed.length === 0) return (data) => ({ ...(data as object), origin: place });

  const { passed, values, supplied } = findRunValues(judged);
  // A coding run passes many plain words to its tools, which an error of another call has only by chance.
  const ofFailed = lowerCaseSet(failed.flatMap(flattenArguments).flatMap(([, value]) => wordsOfValue(value)));
  const isValue = (word: string) =>
    values.has(word) && (!!customer || ofFailed.has(word) || /[^a-z]/.test(word));
  const ids = passed.filter((word) => isIdentifier(word) || isCapitalised(word));
  const own = {
    ...place,
    ids: [...new Set(ids.map(hashWord))].slice(0, MAX_IDS),
  };
  return (data) => {
    const words = [...lowerCaseSet(wordsInData({ ...(data as object), task: undefined }))];
    const origin: Origin = {
      ...own,
      ...(customer && { customerWords: words.filter(customer.isTheirs) }),
      values: words.filter(isValue),
      supplied: words.filter((word) => supplied.has(word)),
    };
    const task = customer && "task" in (data as object) && { task: customer.anonymousTask };
    return { ...(data as object), ...task, origin };
  };
}

/** One observation, as evidence of what is common and what is someone's own. */
export interface Witness extends Origin {
  taskId: string;
  project: string;
  /** The words that it saw, in lower case. What its task says is not among them. */
  words: Set<string>;
  /** The words of the errors that it saw, in lower case. */
  errorWords: Set<string>;
  /** Those of them that only the call which worked passed, such as a valid choice that the error listed. */
  offeredWords: Set<string>;
}

/** The fields of a note that are read here, where it has them. */
interface MarkedData {
  origin?: Origin;
  task?: string;
  episodes?: {
    message: string;
    call: string;
    signature: string;
    also?: string[];
    worked: { text: string }[];
  }[];
}

export function toWitness({ taskId, project, data }: Observation): Witness {
  const { origin, task: _, ...rest } = data as MarkedData;
  const { episodes = [] } = rest;
  const errorWords = lowerCaseSet(
    wordsInData(episodes.map(({ message, signature, also }) => [message, signature, also])),
  );
  const passed = lowerCaseSet(wordsInData(episodes.map(({ call }) => call)));
  const taken = lowerCaseSet(wordsInData(episodes.map(({ worked }) => worked.map(({ text }) => text))));
  const offeredWords = new Set([...errorWords].filter((word) => taken.has(word) && !passed.has(word)));
  return {
    ...origin,
    taskId,
    project,
    words: lowerCaseSet(wordsInData(rest)),
    errorWords,
    offeredWords,
  };
}

/** As many of `items` as are pairwise distinct, by `isSame`. It is greedy, so it may count too few. */
export function countDistinct<Item>(
  items: Item[],
  isSame: (a: Item, b: Item) => boolean,
  enough: number,
): number {
  const distinct: Item[] = [];
  for (const item of items)
    if (distinct.length < enough && !distinct.some((other) => isSame(item, other))) distinct.push(item);
  return distinct.length;
}
