// What stands behind a rule. The messages are read from their runs each time, so they go when a run is forgotten.

import { allTriggers } from "../../analysis/lessons/triggers.ts";
import { splitSentences } from "../../analysis/rules/clauses.ts";
import { wordRule } from "../../analysis/rules/instruction.ts";
import { ownWordsOf, type UserWords, wordsAfter, wordsDuring } from "../../analysis/runs/user-words.ts";
import { termCoverage } from "../../analysis/text/similarity.ts";
import { extractTerms } from "../../analysis/text/terms.ts";
import { describeTrigger } from "../../analysis/triggers/describe.ts";
import type { Evidence, Lesson } from "../../model/lesson.ts";
import type { Run } from "../../model/run.ts";
import { clip, oneLine } from "../../model/text.ts";
import type { Context } from "../context.ts";
import { findLesson } from "../find.ts";
import { createFileLookup, type RuleInFiles } from "../instructions/locate.ts";
import { loadUnjudgedRun } from "../learn/judge/index.ts";
import { createTriggerTrial } from "../recall/match/due.ts";
import { type CheckPreview, previewCheck } from "./check-preview.ts";

/** One time that a rule was said or, with the stance `contradicts`, withdrawn or opposed. */
export interface RuleMessage extends Pick<Evidence, "stance" | "at"> {
  run: string;
  project: string;
  /** The part of the message that is about the rule. Only the person who said it gets it. */
  text?: string;
}

/** Another rule, with when it was last said. */
export type RelatedRule = Pick<Lesson, "id" | "title"> & { at?: number };

/** A moment at which a rule is due. */
export interface RuleTrigger {
  description: string;
  /** False if it would nag, going by the project's history. */
  used: boolean;
}

/** What stands behind a rule, and around it. */
export interface RuleSources {
  /** The rule as its user's agents are told it. */
  instruction?: string;
  /** The latest 50, oldest first. */
  messages: RuleMessage[];
  triggers: RuleTrigger[];
  /** The earlier rules that this one took the place of. */
  supersedes: RelatedRule[];
  supersededBy?: RelatedRule;
  check?: CheckPreview;
  /** Absent when the project's files are not at hand, as on a server. */
  instructions?: RuleInFiles;
}

const MAX_MESSAGES = 50;
/** A message this short is shown whole, since its other sentences often give the reason. */
const MAX_WHOLE_LENGTH = 200;
const MAX_EXCERPT_LENGTH = 400;

const byTime = (a: { at?: number }, b: { at?: number }) => (a.at ?? 0) - (b.at ?? 0);

function closestTo<T>(content: string, items: T[], textOf: (item: T) => string): T | undefined {
  const scored = items.map((item) => ({
    item,
    share: termCoverage(content, new Set(extractTerms(textOf(item)))),
  }));
  return scored.sort((a, b) => b.share - a.share).find(({ share }) => share > 0)?.item;
}

function excerpt(text: string, content: string): string {
  const whole = oneLine(text);
  if (whole.length <= MAX_WHOLE_LENGTH) return whole;
  const sentence = closestTo(content, text.split("\n").flatMap(splitSentences), (one) => one);
  return clip(sentence ?? whole, MAX_EXCERPT_LENGTH);
}

/** Evidence names no message when its run was stored without them, or when it cites the user's reply to the run. */
function findWords(run: Run, { message, steps, at }: Evidence, content: string): UserWords | undefined {
  const cited = message === undefined ? undefined : run.messages?.[message];
  if (cited) return { text: ownWordsOf(cited), at: cited.at, message, step: steps?.[0] ?? cited.step - 1 };
  const said = [...wordsDuring(run), ...wordsAfter(run)];
  return (
    said.find((words) => at !== undefined && words.at === at) ?? closestTo(content, said, ({ text }) => text)
  );
}

/** A rule's message, with the run and the words that it was read from. Only the person who said it gets `words`. */
export interface CitedMessage {
  message: RuleMessage;
  run: Run;
  words?: UserWords;
}

/** The latest `limit` times that a rule was said, each once. */
export async function* readCitedMessages(
  { namespace, viewer }: Context,
  { evidence, content }: Lesson,
  limit: number,
): AsyncGenerator<CitedMessage> {
  const cited = evidence.filter(({ run }) => run !== undefined).sort(byTime);
  const seen = new Set<string>();
  for (const item of cited.slice(-limit)) {
    const loaded = await loadUnjudgedRun(namespace, item.run ?? "");
    if (!loaded) continue;
    const { run, owner } = loaded;
    // An admin may open a member's run, but a rule's page also goes to agents.
    const words = viewer.owners.includes(owner) ? findWords(run, item, content) : undefined;
    const [at, text] = [item.at ?? words?.at ?? run.startedAt, words?.text && excerpt(words.text, content)];
    const key = JSON.stringify([item.stance, at ?? [run.id, item.message], text || run.id]);
    if (seen.has(key)) continue;
    seen.add(key);
    const message = { run: run.id, project: run.project, stance: item.stance, at, ...(text && { text }) };
    yield { message, run, words };
  }
}

async function readMessages(context: Context, rule: Lesson): Promise<RuleMessage[]> {
  const messages: RuleMessage[] = [];
  for await (const { message } of readCitedMessages(context, rule, MAX_MESSAGES)) messages.push(message);
  return messages.sort(byTime);
}

async function listTriggers({ namespace, project }: Context, rule: Lesson): Promise<RuleTrigger[]> {
  const used = await createTriggerTrial(namespace, rule.project ?? project)(rule);
  return allTriggers(rule).map((one) => ({ description: describeTrigger(one), used: used.includes(one) }));
}

const toRelated = ({ id, title, support }: Lesson): RelatedRule => ({ id, title, at: support.lastSeenAt });

/** The part of a rule's sources that reads no run and no file. */
export async function outlineRule(
  context: Context,
  rule: Lesson,
): Promise<Pick<RuleSources, "instruction" | "triggers" | "supersedes" | "supersededBy">> {
  const { namespace } = context;
  const projects = rule.project === null ? undefined : [rule.project];
  const earlier = await namespace.lessons({ projects, kinds: ["rule"], statuses: ["superseded"] });
  const [later] = rule.supersededBy ? await namespace.lessons({ ids: [rule.supersededBy] }) : [];
  return {
    instruction: wordRule(rule),
    triggers: await listTriggers(context, rule),
    supersedes: earlier.filter(({ supersededBy }) => supersededBy === rule.id).map(toRelated),
    supersededBy: later && toRelated(later),
  };
}

export async function getRuleSources(context: Context, name: string): Promise<RuleSources> {
  const rule = await findLesson(context, name);
  if (rule.kind !== "rule") return { messages: [], triggers: [], supersedes: [] };
  return {
    ...(await outlineRule(context, rule)),
    messages: await readMessages(context, rule),
    check: await previewCheck(context, rule),
    instructions: await createFileLookup(context)(rule),
  };
}
