import { programForm } from "../../analysis/calls/forms.ts";
import {
  ECHO_SHARE,
  extractLiterals,
  findTextFlaw,
  MAX_LLM_LESSON_LENGTHS,
} from "../../analysis/lessons/faithfulness.ts";
import { callTrigger } from "../../analysis/lessons/triggers.ts";
import { cleanText } from "../../analysis/redact/clean.ts";
import { wordsAfter, wordsDuring } from "../../analysis/runs/user-words.ts";
import {
  joinLessonText,
  type LessonText,
  termCoverage,
  textSimilarity,
  totalTermWeight,
} from "../../analysis/text/similarity.ts";
import { extractTerms, priorWeight } from "../../analysis/text/terms.ts";
import { findCustomer, findRunValues, mayServeCustomer } from "../../core/learn/distil/privacy/run-values.ts";
import { isCapitalised, lowerCaseSet, wordsInData, wordsOf } from "../../core/learn/distil/privacy/words.ts";
import { routineCallsOfRun } from "../../core/learn/distil/routines/calls.ts";
import type { JudgedRun } from "../../model/judged-run.ts";
import type { Evidence } from "../../model/lesson.ts";
import type { DroppedProposal } from "../../model/reflection.ts";
import { oneLine } from "../../model/text.ts";
import { DISTIL_INSTRUCTIONS, type LessonProposal } from "./distil.ts";
import { type RunSet, runLetter, runsInSet } from "./run-set.ts";
import { type CondensedRun, formatRunNotes, formatStepInput, isReasoningBankCall } from "./transcript.ts";

/** A text this similar to another only restates it. */
const RESTATEMENT_SIMILARITY = 0.8;
/** With this share of its words from the user's remarks, a lesson is theirs. */
const USERS_OWN_SHARE = 0.6;
const ECHO_WEIGHT = 2;
const PASSAGE_LINES = 3;
/** A clause that says when or why, and so may quote the error. */
const CIRCUMSTANCE =
  /\b(?:if|when|whenever|because|otherwise|or else|unless)\b.{0,200}?(?:[,;]|\.(?:\s|$))/gi;
/** An error that is quoted as one. */
const NAMED_ERROR =
  /`[^`]{1,200}` (?:error|failure|means)\b|\b(?:fails? with|raises?|throws?) `[^`]{1,200}`/gi;
/** A hash, or a record's number. Ports and years are shorter. */
const IDENTIFIER = /\d{6,40}|\b(?=[a-f]{0,40}\d)[\da-f]{12,40}\b/g;

/** A key in JSON, with its value if that is a constant. */
const RESULT_FIELD = /"[a-zA-Z_]{1,30}":(?: ?(?:true|false|null))?/g;

/** A lesson that may be stored. */
export interface VettedProposal extends LessonText {
  kind: "strategy" | "guardrail";
  evidence: Evidence[];
  /** The calls before which it is due. */
  triggers?: string[];
  /** For parallel attempts: the share that support it, and whether it is kept although most do not. */
  agreement?: number;
  outlier?: boolean;
}

/** The text of the runs, split by origin. An agent's thoughts are in neither part, as they may repeat either. */
interface Sources {
  /** What people and agents asked for and did. */
  own: string;
  ownTerms: Set<string>;
  /** What tools printed. */
  printed: string;
  /** The terms of each line of each output. */
  outputs: Set<string>[][];
  errors: string;
}

/** The names of the fields in a service's results. They are its vocabulary, and a lesson about it needs them. */
function listResultFields({ run }: JudgedRun): string[] {
  if (!mayServeCustomer(run)) return [];
  const fields = run.steps.flatMap(
    ({ output = "" }) => (/^[[{]/.test(output) && output.match(RESULT_FIELD)) || [],
  );
  return [...new Set(fields)];
}

function collectSources(runs: JudgedRun[], transcripts: CondensedRun[]): Sources {
  const steps = runs.flatMap(({ run }) => run.steps).filter((step) => !isReasoningBankCall(step));
  const stated = runs.flatMap(({ verdict }) => (verdict.judge === "llm" ? [] : verdict.reasons));
  const own = [
    ...runs.flatMap(({ run }) => [run.task, run.reaction, formatRunNotes(run)]),
    ...runs.flatMap(({ run }) => wordsDuring(run).map(({ text }) => text)),
    ...steps.flatMap((step) => [step.tool, formatStepInput(step), step.feedback, step.decision]),
    ...stated,
    ...runs.flatMap(listResultFields),
  ].join("\n");
  // A model cannot have copied what it was not shown.
  const shown = runs.flatMap(({ run }, at) =>
    run.steps.filter((_, index) => transcripts[at]?.shown.has(index)),
  );
  const outputs = [...new Set(shown.map(({ output = "", error = "" }) => `${error}\n${output}`))];
  return {
    own: own.toLowerCase(),
    ownTerms: new Set(extractTerms(own)),
    printed: outputs.join("\n").toLowerCase(),
    outputs: outputs.map((output) => output.split("\n").map((line) => new Set(extractTerms(line)))),
    errors: runs.flatMap(({ failures }) => failures.map((failure) => failure?.message)).join("\n"),
  };
}

function paraphrasesOutput(advice: string, { ownTerms, outputs }: Sources): boolean {
  const terms = extractTerms(advice);
  const foreign = terms.filter((term) => !ownTerms.has(term));
  const enough = Math.max(ECHO_WEIGHT, ECHO_SHARE * totalTermWeight(terms));
  if (totalTermWeight(foreign) < enough) return false;
  return outputs.some((lines) => {
    return lines.some((_, first) => {
      const passage = lines.slice(first, first + PASSAGE_LINES);
      return totalTermWeight(foreign.filter((term) => passage.some((line) => line.has(term)))) >= enough;
    });
  });
}

function isCopiedFromOutput(text: string, sources: Sources): boolean {
  const untried = (word: string) => !sources.own.includes(word) && sources.printed.includes(word);
  return extractLiterals(text).some(untried) || paraphrasesOutput(text, sources);
}

/** A lesson's advice alone, without the clauses that may quote its error. */
export const withoutCircumstances = (content: string): string =>
  content.replace(CIRCUMSTANCE, " ").replace(NAMED_ERROR, " ");

/** What the user said in answer to the agent. The request is not part of it, since that is the one task. */
function listRemarks({ run }: JudgedRun): string[] {
  const during = wordsDuring(run).filter(({ text }) => !run.task.includes(text));
  return [...during, ...wordsAfter(run)].map(({ text }) => text);
}

/** Whether a lesson repeats advice that a tool printed and nobody followed. It may still name an error. */
function isUntriedAdvice({ title, when, content }: LessonText, sources: Sources): boolean {
  const own = `${sources.own}\n${sources.errors.toLowerCase()}`;
  const withErrors = {
    ...sources,
    own,
    ownTerms: new Set([...sources.ownTerms, ...extractTerms(sources.errors)]),
  };
  const advice = withoutCircumstances(content);
  return (
    [advice, ...advice.split(/(?<=[.!?])\s|。/)].some((part) => isCopiedFromOutput(part, sources)) ||
    [title, when, content].some((part) => isCopiedFromOutput(part, withErrors))
  );
}

/**
 * A capital letter is enough to make a word a customer's, as in "Dumbbell Set". It is an ordinary word if it is common,
 * or the run has it in lower case too, unless a call passed it.
 */
function namesCustomer(words: string[], { run, failures }: JudgedRun): boolean {
  const theirs = words.filter(findCustomer(run)?.isTheirs ?? (() => false));
  if (theirs.length === 0) return false;
  const passed = lowerCaseSet(findRunValues({ run, failures }).passed);
  const written = new Set(
    wordsInData([run.task, run.messages?.map(({ text }) => text), run.steps.map(({ output }) => output)]),
  );
  const capitalised = lowerCaseSet([...written].filter(isCapitalised));
  const isOrdinary = (word: string) =>
    /^\p{L}+$/u.test(word) &&
    capitalised.has(word) &&
    !passed.has(word) &&
    (written.has(word) || extractTerms(word).every((term) => priorWeight(term) < 1));
  return theirs.some((word) => !isOrdinary(word.toLowerCase()));
}

function findFlaw(words: LessonText, runSet: RunSet, sources: Sources): string | undefined {
  const { content } = words;
  const flaw = findTextFlaw(words);
  if (flaw) return flaw;
  if (
    DISTIL_INSTRUCTIONS.split("\n").some(
      (rule) => termCoverage(content, new Set(extractTerms(rule))) >= RESTATEMENT_SIMILARITY,
    )
  ) {
    return "it repeats the instructions";
  }
  if (isUntriedAdvice(words, sources)) return "its advice only stood in a tool's output";
  const { own, printed, ownTerms, errors } = sources;
  if (termCoverage(joinLessonText(words), new Set([...ownTerms, ...extractTerms(errors)])) === 0) {
    return "it is about nothing that happened in the run";
  }
  const said = wordsOf(joinLessonText(words));
  if (runsInSet(runSet).some((judged) => namesCustomer(said, judged)))
    return "it names a customer or their records";
  const remarks = new Set(extractTerms(runsInSet(runSet).flatMap(listRemarks).join("\n")));
  if (termCoverage(content, remarks) >= USERS_OWN_SHARE) return undefined;
  const taskTexts = runSet.runs.flatMap(({ run }) => [run.task, run.answer ?? ""]);
  const ids = joinLessonText(words).toLowerCase().match(IDENTIFIER) ?? [];
  const taskSpecific =
    ids.some((id) => own.includes(id) || printed.includes(id)) ||
    taskTexts.some((text) => textSimilarity(content, text) >= RESTATEMENT_SIMILARITY);
  return taskSpecific ? "it is about this one task" : undefined;
}

/** The steps that labels such as "B4" name, by run. Undefined if any was not in the transcripts. */
function resolveCitations(
  labels: string[],
  runSet: RunSet,
  transcripts: CondensedRun[],
): Map<JudgedRun, number[]> | undefined {
  const runs = runsInSet(runSet);
  const cited = new Map<JudgedRun, number[]>();
  // Models also write "A2-A4", or a label with the words of its line.
  for (const label of labels.flatMap((text) => text.match(/\b[A-Z]\d{1,7}\b/g) ?? [text])) {
    const [speaker] = /^user\b/i.test(label) ? runs.filter((judged) => listRemarks(judged).length > 0) : [];
    if (speaker) {
      cited.set(speaker, cited.get(speaker) ?? []);
      continue;
    }
    const [, letter, number] = /^(?:STEP ?)?([A-Z]?)(\d{1,7})$/.exec(label.trim().toUpperCase()) ?? [];
    const position = runs.findIndex((_, at) =>
      letter === "" ? runs.length === 1 : letter === runLetter(at),
    );
    const [judged, index] = [runs[position], Number(number) - 1];
    if (!judged || !transcripts[position]?.shown.has(index)) return undefined;
    cited.set(
      judged,
      [...new Set([...(cited.get(judged) ?? []), index])].sort((a, b) => a - b),
    );
  }
  return cited;
}

/**
 * How far parallel attempts support a lesson. One that few support is kept only if one of them beat the rest.
 */
function measureAgreement(
  cited: JudgedRun[],
  attempts: JudgedRun[],
): Pick<VettedProposal, "agreement" | "outlier"> | undefined {
  const agreement = cited.length / attempts.length;
  if (agreement > 0.5) return { agreement };
  const others = attempts.filter((attempt) => !cited.includes(attempt));
  const stoodOut = cited.some(
    ({ verdict }) =>
      verdict.result === "success" && others.every((other) => other.verdict.score < verdict.score),
  );
  return stoodOut ? { agreement, outlier: true } : undefined;
}

/** A lesson about a service is due before the tools that it names, of those that change something. */
function triggersOfNamedTools(words: LessonText, runSet: RunSet): string[] {
  const named = new Set(wordsOf(joinLessonText(words)));
  const calls = runsInSet(runSet).flatMap((judged) =>
    mayServeCustomer(judged.run) ? routineCallsOfRun(judged) : [],
  );
  // A tool that is named like a plain word may not be what the lesson means by it.
  const tools = calls.filter(
    ({ name, role }) => role === "work" && named.has(name) && !/^[a-z]+$/.test(name),
  );
  return [...new Set(tools.map(({ name }) => callTrigger(programForm(name))))];
}

/** Checks a model's lessons against the runs that they cite. Each is kept, or dropped with a reason. */
export function vetProposals(
  proposals: LessonProposal[],
  runSet: RunSet,
  transcripts: CondensedRun[],
): (VettedProposal | DroppedProposal)[] {
  if (proposals.length === 0) return [];
  const sources = collectSources(runsInSet(runSet), transcripts);
  return proposals.map((given) => {
    const tidy = (text: string) => oneLine(cleanText(text));
    const words = { title: tidy(given.title), when: tidy(given.when), content: tidy(given.content) };
    const drop = (reason: string) => ({ title: words.title.slice(0, MAX_LLM_LESSON_LENGTHS.title), reason });
    const cited = resolveCitations(given.steps, runSet, transcripts);
    if (!cited) return drop("it cites a step that is not in the transcript");
    if (cited.size === 0) return drop("it cites no step");
    const flaw = findFlaw(words, runSet, sources);
    if (flaw) return drop(flaw);
    const runs = [...cited.keys()];
    const agreed = runSet.scaling === "parallel" ? measureAgreement(runs, runSet.runs) : {};
    if (!agreed) return drop("the attempts do not agree on it");
    const triggers = triggersOfNamedTools(words, runSet);
    return {
      ...words,
      ...agreed,
      kind: runs.some(({ verdict }) => verdict.result === "success") ? "strategy" : "guardrail",
      ...(triggers.length > 0 && { triggers }),
      evidence: [...cited].map(([{ run }, steps]) => ({ stance: "supports", run: run.id, steps })),
    };
  });
}
