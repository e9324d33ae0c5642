// A topic's sentences as one dated list of clauses.
import type { Force } from "../../../../analysis/rules/force.ts";
import { isForEveryProject } from "../../../../analysis/rules/lasting.ts";
import type { NotedInstruction } from "../../../../analysis/rules/notes.ts";
import { type Clause, parseStatement, parseWhole } from "../../../../analysis/rules/statement.ts";
import { compareText } from "../../../../analysis/text/format.ts";
import type { Observation } from "../../../../model/observation.ts";
import type { Sentence, Talk } from "./observe.ts";

/** One sentence on one occasion. */
export interface Occasion extends Sentence {
  run: string;
  project: string;
  folder?: string;
  at: number;
  conversation: string;
  /** The agent had already worked in this conversation. */
  isFollowUp: boolean;
}

/** One clause on one occasion. */
export interface Saying extends Clause {
  occasion: Occasion;
}

/** An instruction in an agent's memory, and where it was written. */
export interface Note extends NotedInstruction {
  run: string;
  conversation?: string;
  /** When its run began. */
  at: number;
}

/** One thing that a person wants, with each time that they said it. */
export interface Wish {
  sayings: Saying[];
  /** What it is about. */
  terms: string[];
  isSure: boolean;
  /** Orders the wishes that are not sure. */
  score: number;
  /** The agent's own note of it. */
  note?: Note;
}

export const isDeclaredForAll = ({ force, text, occasion }: Saying): boolean =>
  force === "lasting" && !occasion.isConfined && isForEveryProject(text);

/** The same words within this time were sent again, and not said again. */
const MAX_RESEND_MS = 5 * 60_000;

/** Each sentence once, by when it was first said, however many forks, copies and reactions hold it. */
function listOccasions(observations: Observation<Talk>[]): Occasion[] {
  const occasions = new Map<string, Occasion>();
  const lastDoing = new Map<string, string[] | undefined>();
  for (const { run, project, at, data } of observations) {
    const conversation = data.conversation || run;
    for (const sentence of data.sentences) {
      const key = `${sentence.at ?? data.conversation ?? run} ${sentence.text}`;
      const isFollowUp = lastDoing.has(conversation) || sentence.step !== undefined;
      const occasion = {
        doing: lastDoing.get(conversation),
        ...sentence,
        run,
        project,
        folder: data.origin?.folder,
        at: sentence.at ?? at,
        conversation,
        isFollowUp,
      };
      const known = occasions.get(key);
      // A reaction shows what the words respond to, and the message is where they can be read.
      if (known?.message === undefined) occasions.set(key, { ...known, ...occasion, step: sentence.step });
    }
    lastDoing.set(conversation, data.doing);
  }
  const lastSaid = new Map<string, number>();
  return [...occasions.values()]
    .sort((a, b) => a.at - b.at || compareText(a.run, b.run))
    .filter(({ conversation, text, at }) => {
      const before = lastSaid.get(`${conversation} ${text}`);
      lastSaid.set(`${conversation} ${text}`, at);
      return before === undefined || at - before > MAX_RESEND_MS;
    });
}

/** Deep in a long message, even "always" often describes one task, or is pasted. */
const WHEN_BURIED: Partial<Record<Force, Force>> = {
  lasting: "constraint",
  general: "constraint",
  withdrawal: "remark",
};

/** Oldest first. */
export function listSayings(observations: Observation<Talk>[]): Saying[] {
  return listOccasions(observations).flatMap((occasion) => {
    const clauses = occasion.lastsInContext ? [parseWhole(occasion.text)] : parseStatement(occasion.text);
    return clauses
      .filter(({ terms }) => terms.length > 0)
      .map((clause) => ({
        ...clause,
        force: (occasion.isBuried && WHEN_BURIED[clause.force]) || clause.force,
        occasion,
      }));
  });
}
