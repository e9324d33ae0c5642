// What one run adds to a project's rules: the sentences that its user typed, and the notes that its agent kept.

import { actionForm, programForm } from "../../../../analysis/calls/forms.ts";
import { noteWrittenByStep } from "../../../../analysis/calls/memory-notes.ts";
import { shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { purposeOfTool } from "../../../../analysis/calls/tools.ts";
import { splitSentences } from "../../../../analysis/rules/clauses.ts";
import { isLastingInContext } from "../../../../analysis/rules/force.ts";
import { instructionsInNote, type NotedInstruction } from "../../../../analysis/rules/notes.ts";
import { parseStatement } from "../../../../analysis/rules/statement.ts";
import { type UserWords, wordsAfter, wordsDuring } from "../../../../analysis/runs/user-words.ts";
import {
  isBasicCommand,
  parseActions,
  requiredPrograms,
  type ShellAction,
} from "../../../../analysis/shell/action.ts";
import { baseName } from "../../../../analysis/shell/parse.ts";
import { extractTerms } from "../../../../analysis/text/terms.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import type { Run, Step } from "../../../../model/run.ts";
import { oneLine } from "../../../../model/text.ts";
import { isAgentName } from "../../../../transcripts/agents/index.ts";
import type { Origin } from "../privacy/origin.ts";
import { mayServeCustomer } from "../privacy/run-values.ts";
import { summariseDoing } from "./moments.ts";

/** A sentence of the user's. */
export interface Sentence {
  text: string;
  /** The index of its message, unless it is known only as this run's reaction or a step's feedback. */
  message?: number;
  /** The step that it responds to. */
  step?: number;
  at?: number;
  /** What the agent had just done makes it a rule, though its words alone would not. */
  lastsInContext?: true;
  /** With the sentences around it, where they give the reason for a refusal. */
  inFull?: string;
  /** The forms of the calls that it speaks against. */
  forms?: string[];
  /** What the agent had just been doing, for words that were said in the middle of a run. */
  doing?: string[];
  /** It stands deep in a long message, where text is often pasted, or describes one task. */
  isBuried?: true;
  /** It answers a question of the agent's, often with one of the agent's own options. */
  isAnswer?: true;
  /** It holds only in its project, whatever it says. */
  isConfined?: true;
}

export interface Talk {
  owner?: string;
  conversation?: string;
  sentences: Sentence[];
  notes?: NotedInstruction[];
  /** What the agent did last, which the conversation's next request may respond to. */
  doing?: string[];
  /** Added when it is stored. */
  origin?: Origin;
}

/** A user corrects what is still on the screen. */
const MAX_RECENT_STEPS = 12;
const MAX_SENTENCE_CHARS = 280;
const MAX_MESSAGE_CHARS = 4000;
const MAX_SENTENCES_PER_MESSAGE = 12;
const MAX_SENTENCES_PER_RUN = 60;
const MAX_NOTES_PER_RUN = 40;
/** The sentences of a message's first paragraph that count as its opening. */
const OPENING_SENTENCES = 4;

function sentencesOf(message: string): Sentence[] {
  const text = message.slice(0, MAX_MESSAGE_CHARS).trim();
  const [opening = ""] = text.split(/\n\s*\n|:\s*\n/, 1);
  const inOpening = Math.min(OPENING_SENTENCES, opening.split("\n").flatMap(splitSentences).length);
  return text
    .split("\n")
    .flatMap(splitSentences)
    .slice(0, MAX_SENTENCES_PER_MESSAGE)
    .map((sentence, index): Sentence => ({ text: sentence, ...(index >= inOpening && { isBuried: true }) }))
    .filter((sentence) => sentence.text.length <= MAX_SENTENCE_CHARS && !sentence.text.startsWith("/"));
}

/** Ruling out a program covers every use of it. Anything narrower covers only that form of call. */
function formsAgainst(action: ShellAction, sentence: string, isRefused: boolean): string[] {
  const clauses = parseStatement(sentence);
  const against = clauses.flatMap((clause) => [...clause.against]);
  const [program = ""] = requiredPrograms(action).slice(-1);
  const isAmong = (terms: string[], name = "") => terms.includes(extractTerms(name)[0] ?? "");
  if (against.length === 1 && isAmong(against, program)) return [programForm(program)];
  const isUnnamed = against.length === 0 && !clauses.some(({ terms }) => isAmong(terms, program));
  // "Don't run the slow tests" does not speak against every test.
  const words = extractTerms([action.head, ...action.flags].join(" "));
  const isNamed =
    isAmong(against, action.head.split(" ").at(-1)) &&
    (isRefused || against.every((term) => words.includes(term)));
  return isNamed || (isRefused && isUnnamed) ? [actionForm(action)] : [];
}

/** To decline an edit, a plan or a question is to decline its content, and not the tool. */
export const declinesContent = (step: Step): boolean =>
  shellCommandOf(step) === undefined &&
  (purposeOfTool(step.tool) === "edit" || /edit|write|patch|replace|plan|ask|question/i.test(step.tool));

function observeWords({ steps, messages, context }: Run, { text, step, message, at }: UserWords): Sentence[] {
  const last = steps[step];
  const isRefused = last?.skipped === "refused" && !declinesContent(last);
  const recent = steps.slice(isRefused ? step : Math.max(0, step + 1 - MAX_RECENT_STEPS), step + 1);
  const actions = recent
    .flatMap((earlier) => parseActions(shellCommandOf(earlier) ?? ""))
    .filter((action) => !isBasicCommand(action));
  const programs = new Set(actions.flatMap(({ head }) => head.split(" ").map(baseName)));
  const doing = summariseDoing(recent, context?.cwd);
  return sentencesOf(text).map((sentence) => {
    const forms = [...new Set(actions.flatMap((action) => formsAgainst(action, sentence.text, isRefused)))];
    const lasts =
      !sentence.isBuried &&
      isLastingInContext(sentence.text, { isRefused, programs, objectsToCall: forms.length > 0 });
    return {
      ...sentence,
      message,
      at,
      ...(step >= 0 && { step }),
      ...(messages?.[message ?? -1]?.kind === "answer" && { isAnswer: true }),
      ...(context?.checkpointsOf && { isConfined: true }),
      ...(lasts && { lastsInContext: true }),
      ...(lasts && isRefused && text.length <= MAX_SENTENCE_CHARS && { inFull: oneLine(text) }),
      ...(forms.length > 0 && { forms }),
      ...(doing.length > 0 && !sentence.isBuried && { doing }),
    };
  });
}

const standsAlone = ({ text, lastsInContext }: Sentence) =>
  lastsInContext || parseStatement(text).some(({ force }) => force === "lasting" || force === "withdrawal");

function readTalk({ run, owner }: JudgedRun): Talk | undefined {
  if (mayServeCustomer(run)) return undefined;
  // Another program's users may be many people, whose requests recur without being anyone's rule.
  const isCodingWork = isAgentName(run.agent ?? "") || run.context?.cwd !== undefined;
  // The next run holds the reaction as its request. This one adds what it responds to.
  const reaction = wordsAfter(run)
    .flatMap((words) => observeWords(run, words))
    .filter((sentence) => !run.messages || sentence.forms || standsAlone(sentence));
  const sentences = [...wordsDuring(run).flatMap((words) => observeWords(run, words)), ...reaction]
    .filter((sentence) => isCodingWork || standsAlone(sentence))
    .slice(-MAX_SENTENCES_PER_RUN);
  const notes = run.steps
    .flatMap((step) => instructionsInNote(noteWrittenByStep(step) ?? ""))
    .slice(-MAX_NOTES_PER_RUN);
  if (sentences.length + notes.length === 0) return undefined;
  const conversation = run.session ?? (run.messages && "");
  const doing = summariseDoing(run.steps.slice(-MAX_RECENT_STEPS), run.context?.cwd);
  return { owner, conversation, sentences, doing, ...(notes.length > 0 && { notes }) };
}

const talkOfRun = new WeakMap<JudgedRun, Talk | undefined>();

/** Read once, for both of the distillers that need it. */
export function observeTalk(judged: JudgedRun): Talk | undefined {
  if (!talkOfRun.has(judged)) talkOfRun.set(judged, readTalk(judged));
  return talkOfRun.get(judged);
}
