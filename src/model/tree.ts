import { BankError } from "./error.ts";
import { isObject } from "./json.ts";
import { clip, oneLine } from "./text.ts";

export type FactValue = string | number | boolean;

/** A yes-or-no question. With neither `equals` nor `above`, the fact itself is the yes or the no. */
export interface Question {
  question: string;
  /** The name of the fact that answers it. Default: the question itself. */
  fact?: string;
  equals?: FactValue;
  above?: number;
  yes: TreeNode;
  no: TreeNode;
}

export interface Answer {
  /** A pattern's key, or plain advice. */
  answer: string;
  /** In an induced tree: the runs that chose so here, and how many of them succeeded. */
  runs?: number;
  successes?: number;
}

export type TreeNode = Question | Answer;

export interface DecisionTree {
  root: TreeNode;
}

/** The way through a tree: to an answer, or to the first question that the facts leave open. */
export interface Walk {
  path: { question: string; reply: boolean }[];
  end: TreeNode;
}

/** Far beyond a tree that a person can read; they also stop a YAML alias that refers to itself. */
const DEEPEST = 32;
const MOST_NODES = 2000;

/** Facts, and choices, are matched whatever their letter case and punctuation. */
export function plainName(name: string): string {
  return (
    name
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}+#]+/gu)
      ?.join(" ") ?? name
  );
}

/** The yes or no that `value` spells, if it does. */
export function asReply(value: FactValue | undefined): boolean | undefined {
  if (/^(?:true|yes|y|1)$/i.test(String(value))) return true;
  return /^(?:false|no|n|0)$/i.test(String(value)) ? false : undefined;
}

/** A question's reply, from facts under their plain names. */
export function replyTo(
  asked: Omit<Question, "yes" | "no">,
  facts: ReadonlyMap<string, FactValue>,
): boolean | undefined {
  const value = asked.fact === undefined ? undefined : facts.get(plainName(asked.fact));
  return (
    (value === undefined ? undefined : test(asked, value)) ?? asReply(facts.get(plainName(asked.question)))
  );
}

function test(asked: Omit<Question, "yes" | "no">, value: FactValue): boolean | undefined {
  if (asked.above !== undefined)
    return value === "" || Number.isNaN(Number(value)) ? undefined : Number(value) > asked.above;
  if (asked.equals === undefined) return asReply(value);
  if (typeof asked.equals === "boolean") return asReply(value) === asked.equals;
  return plainName(String(value)) === plainName(String(asked.equals));
}

export function factsFrom(entries: Iterable<readonly [string, FactValue]>): Map<string, FactValue> {
  return new Map([...entries].map(([name, value]) => [plainName(name), value]));
}

export function walk(root: TreeNode, facts: ReadonlyMap<string, FactValue>): Walk {
  const path: Walk["path"] = [];
  let end = root;
  while ("question" in end) {
    const reply = replyTo(end, facts);
    if (reply === undefined) break;
    path.push({ question: end.question, reply });
    end = reply ? end.yes : end.no;
  }
  return { path, end };
}

export function answersOf(node: TreeNode): string[] {
  return "answer" in node ? [node.answer] : [...answersOf(node.yes), ...answersOf(node.no)];
}

/** A tree as a nested Markdown list. */
export function treeText(node: TreeNode, indent = ""): string {
  if ("answer" in node) {
    const record = node.runs ? ` (succeeded in ${node.successes ?? 0} of ${node.runs})` : "";
    return oneLine(node.answer) + record;
  }
  const branch = (label: string, next: TreeNode) => `\n${indent}- ${label}: ${treeText(next, `${indent}  `)}`;
  return oneLine(node.question) + branch("Yes", node.yes) + branch("No", node.no);
}

/** A tree as people write it: the root may stand alone, an answer may be plain text, and `if_yes` means `yes`. */
export function parseTree(written: unknown): DecisionTree {
  let nodes = 0;
  const parse = (node: unknown, place: string, depth: number): TreeNode => {
    if (depth > DEEPEST || ++nodes > MOST_NODES) {
      const limits = `${DEEPEST} levels or ${MOST_NODES} nodes`;
      throw new BankError(
        "limit_exceeded",
        `The decision tree has more than ${limits}. Split it into several.`,
      );
    }
    const fields = typeof node === "string" ? { answer: node } : node;
    if (!isObject(fields)) throw faultAt(place, "is missing, or is neither a question nor an answer");
    if (typeof fields.answer === "string" && fields.answer.trim() !== "")
      return answerFrom(fields.answer, fields);
    return {
      ...questionFrom(fields, place),
      // YAML 1.1 writers turn the keys `yes` and `no` into `true` and `false`.
      yes: parse(fields.yes ?? fields.if_yes ?? fields.true, `${place}.yes`, depth + 1),
      no: parse(fields.no ?? fields.if_no ?? fields.false, `${place}.no`, depth + 1),
    };
  };
  return { root: parse(isObject(written) && "root" in written ? written.root : written, "tree", 0) };
}

function answerFrom(answer: string, { runs, successes }: Record<string, unknown>): Answer {
  return typeof runs === "number" && typeof successes === "number" ? { answer, runs, successes } : { answer };
}

function questionFrom(fields: Record<string, unknown>, place: string): Omit<Question, "yes" | "no"> {
  const question = Object.entries(fields).find(([name]) => /^question(?:_\d+)?$/.test(name))?.[1];
  const { fact, equals, above } = fields;
  if (typeof question !== "string" || question.trim() === "")
    throw faultAt(place, "has no question and no answer");
  if (fact === undefined && equals === undefined && above === undefined) return { question };
  if (typeof fact !== "string") throw faultAt(place, 'has "equals" or "above" without the name of a "fact"');
  if (above === undefined && equals === undefined) return { question, fact };
  if (typeof above === "number" && equals === undefined) return { question, fact, above };
  if (above === undefined && isFactValue(equals)) return { question, fact, equals };
  throw faultAt(place, 'needs either a number for "above" or a plain value for "equals"');
}

export function isFactValue(value: unknown): value is FactValue {
  return typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

function faultAt(place: string, fault: string): BankError {
  const shape = 'A node is an answer in plain text, or has "question", "yes" and "no".';
  return new BankError("invalid_input", `In the decision tree, ${clip(place, 120)} ${fault}. ${shape}`);
}
