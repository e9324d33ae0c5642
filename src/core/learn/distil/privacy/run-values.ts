// Which words of one run are its data, as opposed to the vocabulary of its tools.

import { flattenArguments } from "../../../../analysis/calls/arguments.ts";
import { shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { memoizeByObject } from "../../../../analysis/shell/memoize.ts";
import { extractTerms, priorWeight } from "../../../../analysis/text/terms.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Run, Step } from "../../../../model/run.ts";
import { clip, oneLine } from "../../../../model/text.ts";
import { isAgentName } from "../../../../transcripts/agents/index.ts";
import { toRoutineCalls } from "../routines/calls.ts";
import {
  isCapitalised,
  isEmail,
  isIdentifier,
  lowerCaseSet,
  replaceWords,
  type WordTest,
  wordsOf,
} from "./words.ts";

/** A longer value is prose or code, whose ordinary words are no one's. */
const MAX_VALUE_WORDS = 3;
const MAX_SCANNED_CHARS = 4000;
const MAX_TASK_CHARS = 200;
/** A string in JSON that is not a key, with its key if it has one. */
const JSON_VALUE = /(?:"(\w{1,40})":|[:[,]) ?"([^"\n]{1,80})"(?!:)/g;
/** A name in lower case shows only by standing in a field that is meant for one. */
const NAME_FIELD = /name|user|customer|account|owner|address|(?:^|[_.])ids?$/i;

const isStructured = (step: Step) => shellCommandOf(step) === undefined;

export function wordsOfValue(value: unknown): string[] {
  const words = wordsOf(String(value ?? "").slice(0, MAX_SCANNED_CHARS));
  return words.length <= MAX_VALUE_WORDS ? words : words.filter(isIdentifier);
}

const passedWords = memoizeByObject(({ steps }: Run) => {
  const words: string[] = [];
  for (const step of steps.filter(isStructured))
    for (const [, value] of flattenArguments(step)) words.push(...wordsOfValue(value));
  return words;
});

function userTexts({ task, steps, messages = [] }: Run): string[] {
  const said = messages.flatMap(({ from, text }) => (from === "person" ? text : []));
  return [...new Set([task, ...steps.flatMap(({ feedback }) => feedback ?? []), ...said])];
}

/** The ids and names in a result. Its other values, such as a status, are words that a message may use too. */
const returnedWords = memoizeByObject(({ output = "" }: Step): string[] => {
  const words: string[] = [];
  for (const { 1: key = "", 2: value } of output.slice(0, MAX_SCANNED_CHARS).matchAll(JSON_VALUE)) {
    const isName = NAME_FIELD.test(key);
    for (const word of wordsOfValue(value))
      if (isName || isIdentifier(word) || isCapitalised(word)) words.push(word);
  }
  return words;
});

/** The capitalised words that do not begin a sentence. A text in title case has none. */
export function findProperNames(text: string): string[] {
  if (!/(?:^| )\p{Ll}/u.test(text)) return [];
  return text.split(/[.!?:] |\n/).flatMap((sentence) => wordsOf(sentence).slice(1).filter(isCapitalised));
}

/** The run's values in lower case, and those among them that the agent was handed and did not think of. */
export const findRunValues = memoizeByObject(({ run, failures }: Pick<JudgedRun, "run" | "failures">) => {
  const passed = passedWords(run);
  const results = run.steps.filter((step, index) => isStructured(step) && !failures[index]);
  const values = lowerCaseSet(passed);
  for (const step of results) for (const word of returnedWords(step)) values.add(word.toLowerCase());
  const supplied = new Set<string>();
  for (const text of [...userTexts(run), ...results.map(({ output = "" }) => output)])
    for (const word of lowerCaseSet(wordsOf(text.slice(0, MAX_SCANNED_CHARS))))
      if (values.has(word)) supplied.add(word);
  return { passed, values, supplied };
});

/** A coding agent works for the project's own people. Another agent that mostly calls a service works for its users. */
function callsService({ agent = "", steps }: Run): boolean {
  if (isAgentName(agent)) return false;
  const own = toRoutineCalls(steps.filter(isStructured), []).filter(({ role }) => role !== "common").length;
  return own > 0 && own >= steps.filter((step) => !isStructured(step)).length;
}

/** Whether a run's calls or its request hold an id, an address or a field for a name. Without one it is about nobody. */
function handlesRecords(run: Run): boolean {
  const passed = run.steps.filter(isStructured).flatMap(flattenArguments);
  return (
    passed.some(([name, value]) => NAME_FIELD.test(name) || wordsOfValue(value).some(isIdentifier)) ||
    run.steps.some((step) => isStructured(step) && returnedWords(step).length > 0) ||
    wordsOf(run.task).some(isEmail)
  );
}

const servesCustomer = memoizeByObject((run: Run) => callsService(run) && handlesRecords(run));

function createCustomerTest(run: Run): WordTest {
  const said = userTexts(run).join("\n");
  const saidWords = wordsOf(said);
  const { cwd: _, ...facts } = run.context ?? {};
  const values = [...passedWords(run), ...Object.values(facts).flatMap(wordsOfValue)];
  const names = lowerCaseSet([
    ...values.filter((word) => isIdentifier(word) || isCapitalised(word)),
    ...run.steps.flatMap(returnedWords),
    ...saidWords.filter(isIdentifier),
    ...findProperNames(said),
  ]);
  for (const [argument, value] of run.steps.filter(isStructured).flatMap(flattenArguments))
    if (NAME_FIELD.test(argument)) for (const word of wordsOfValue(value)) names.add(word.toLowerCase());
  for (const word of lowerCaseSet(toolWords(run))) names.delete(word);
  return (word) => names.has(word.toLowerCase()) || isEmail(word);
}

function toolWords({ steps }: Run): string[] {
  const names = new Set<string>();
  for (const step of steps) {
    names.add(step.tool);
    for (const [name] of flattenArguments(step)) names.add(name.split(".", 1)[0] ?? "");
  }
  return [...names].flatMap((name) => [name, ...name.split(/[_-]/)]);
}

/**
 * A customer's request may say anything about them. So only the commonest words are kept of it, and those that the
 * tools are named with: enough to tell what kind of request it was.
 */
function anonymiseTask(run: Run, isTheirs: WordTest): string {
  const known = new Set(extractTerms(toolWords(run).join(" ")));
  const isPlain = (word: string) =>
    /^[a-z-]+$/i.test(word) && extractTerms(word).every((term) => known.has(term) || priorWeight(term) < 1);
  const masked = replaceWords(oneLine(run.task.slice(0, 2 * MAX_TASK_CHARS)), (word) =>
    isPlain(word) && !isTheirs(word) ? word : "…",
  );
  return clip(masked.replace(/…[… ',]{0,400}…/g, "…"), MAX_TASK_CHARS);
}

/** Whoever a run served, who may be someone else in the project's next run. */
export interface Customer {
  /** Whether a word names them or their records. */
  isTheirs: WordTest;
  anonymousTask: string;
}

/**
 * Whether the person in a run may be a customer, whose wishes hold for nobody else. A conversation with no call
 * does not show whom it served, unless it is a coding agent's or took place in a folder.
 */
export function mayServeCustomer(run: Run): boolean {
  if (run.steps.length > 0) return servesCustomer(run);
  return run.messages !== undefined && !isAgentName(run.agent ?? "") && run.context?.cwd === undefined;
}

export const findCustomer = memoizeByObject((run: Run): Customer | undefined => {
  if (!servesCustomer(run)) return undefined;
  const isTheirs = createCustomerTest(run);
  return { isTheirs, anonymousTask: anonymiseTask(run, isTheirs) };
});
