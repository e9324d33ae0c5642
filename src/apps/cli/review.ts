import { randomUUID } from "node:crypto";
import { rewordAsInstruction } from "../../analysis/rules/instruction.ts";
import { pluralise } from "../../analysis/text/format.ts";
import type { Bank } from "../../bank.ts";
import { BankError } from "../../model/error.ts";
import type { Lesson } from "../../model/lesson.ts";
import { editInEditor } from "./editor.ts";
import { readKey, restoreTerminal } from "./read-key.ts";
import { bold, dim, green, print, red, warn } from "./terminal.ts";
import { formatAdviceDiff, formatLessonDetails, formatLessonProposal } from "./views/lessons.ts";
import { formatRuleProposal } from "./views/rules.ts";

/** A lesson, with what its pending version would change. */
export async function formatPendingLesson(bank: Bank, lesson: Lesson): Promise<string> {
  const details = formatLessonDetails(lesson, await bank.lessons.sources(lesson.id));
  return [details, ...(await formatPendingVersion(bank, lesson))].join("\n");
}

async function formatPendingVersion(bank: Bank, lesson: Lesson): Promise<string[]> {
  const versions = lesson.pendingVersion === undefined ? [] : await bank.lessons.history(lesson.id);
  const [current, pending] = [versions.find(({ inUse }) => inUse), versions.at(-1)];
  if (!current || !pending) return [];
  const heading = `Version ${pending.version} (${pending.source}) waits: ${pending.waiting}`;
  return ["", bold(heading), ...formatAdviceDiff(current, pending)];
}

async function formatProposal(bank: Bank, lesson: Lesson): Promise<string> {
  const summary =
    lesson.kind === "rule"
      ? formatRuleProposal(lesson, await bank.lessons.sources(lesson.id))
      : formatLessonProposal(lesson);
  return [summary, ...(await formatPendingVersion(bank, lesson))].join("\n");
}

/** Names the next decision about a proposal. */
type NameDecision = () => string;

/** An edit leaves a proposal waiting, and here the user has asked for it to be accepted too. */
const acceptEdited = (bank: Bank, edited: Lesson, name?: NameDecision) =>
  edited.status === "proposed"
    ? bank.lessons.accept(edited.id, { seen: edited, decision: name?.() })
    : edited;

/** Opens a proposal in the user's editor. If they save a change, that is accepted. */
export async function editAndAccept(bank: Bank, lesson: string, name?: NameDecision): Promise<Lesson> {
  const before = await bank.lessons.get(lesson);
  const edited = await editInEditor(bank, before.id, name?.());
  return edited.version === before.version ? edited : acceptEdited(bank, edited, name);
}

async function askLine(message: string, initialValue?: string): Promise<string | undefined> {
  const reply = await (await import("@clack/prompts")).text({ message, initialValue });
  return typeof reply === "string" && reply.trim() !== "" ? reply : undefined;
}

/** A rule is one sentence, and is reworded in place. */
async function edit(bank: Bank, seen: Lesson, name: NameDecision): Promise<boolean> {
  const { id, kind, content, version } = seen;
  if (kind !== "rule" || content.includes("\n"))
    return (await editAndAccept(bank, id, name)).version !== version;
  const reworded = await askLine(
    "The rule, as agents should read it",
    rewordAsInstruction(content) ?? content,
  );
  if (reworded === undefined) return false;
  const edited =
    reworded === content
      ? seen
      : await bank.lessons.edit(id, { content: reworded }, { seen, decision: name() });
  await acceptEdited(bank, edited, name);
  return true;
}

const KEYS = {
  y: "accept",
  n: "reject",
  s: "skip",
  e: "edit",
  m: "merge",
  d: "details",
  u: "undo",
  q: "quit",
};
const OUTCOMES = { accepted: green, edited: green, merged: green, rejected: red, skipped: dim };
type Outcome = keyof typeof OUTCOMES;

/** Does what a key says. Undefined when the proposal is still to be decided. */
async function decide(
  bank: Bank,
  seen: Lesson,
  key: string,
  name: NameDecision,
): Promise<Outcome | undefined> {
  const { lessons } = bank;
  const options = () => ({ seen, decision: name() });
  if (key === "y") return lessons.accept(seen.id, options()).then(() => "accepted");
  if (key === "n") return lessons.reject(seen.id, undefined, options()).then(() => "rejected");
  if (key === "d") return void print(`\n${await formatPendingLesson(bank, seen)}`);
  if (key !== "e" && key !== "m") return "skipped";
  restoreTerminal();
  if (key === "e") return (await edit(bank, seen, name)) ? "edited" : undefined;
  const into = await askLine("Into which lesson (key or id)?");
  return into === undefined ? undefined : lessons.merge(seen.id, into.trim(), options()).then(() => "merged");
}

function formatTally(outcomes: Outcome[], proposals: Lesson[]): string {
  const counts = Object.keys(OUTCOMES).flatMap((name) => {
    const { length } = outcomes.filter((outcome) => outcome === name);
    return length > 0 && name !== "skipped" ? `${length} ${name}` : [];
  });
  const waiting = proposals.length - outcomes.filter((outcome) => outcome !== "skipped").length;
  const addsRule = outcomes.some(
    (outcome, at) => /accepted|edited/.test(outcome) && proposals[at]?.kind === "rule",
  );
  return [
    `\n${[...counts, ...(waiting > 0 ? [pluralise(waiting, "still waits", "still wait")] : [])].join(", ")}.`,
    ...(addsRule ? [dim("To put your rules in CLAUDE.md or AGENTS.md: reasoningbank publish --patch")] : []),
  ].join("\n");
}

/** Offers the keys, and takes their line away again. Undefined when the user stops. */
async function askKey(mayUndo: boolean): Promise<string | undefined> {
  const keys = Object.entries(KEYS).filter(([key]) => key !== "u" || mayUndo);
  const pressed = readKey([...keys.map(([key]) => key), "\r", " "]);
  process.stdout.write(`  ${keys.map(([key, action]) => `${bold(key)} ${dim(action)}`).join("  ")} `);
  const key = await pressed;
  process.stdout.write("\r\x1b[K");
  return key === "q" ? undefined : key;
}

/** Goes through the proposals, a key each. Each is read when its turn comes, and decided as it was then shown. */
export async function reviewInteractively(bank: Bank, proposals: Lesson[]): Promise<void> {
  const turns: { outcome: Outcome; decisions: string[] }[] = [];
  let shown: Lesson | undefined;
  const goBack = async () => {
    const { id = "" } = proposals[turns.length - 1] ?? {};
    for (const decision of turns.at(-1)?.decisions.toReversed() ?? [])
      await bank.lessons.undo(id, { decision });
    turns.pop();
    shown = undefined;
  };
  const goOn = async (lesson: Lesson, key: string) => {
    const decisions: string[] = [];
    const outcome = await decide(bank, lesson, key, () => {
      const decision = randomUUID();
      decisions.push(decision);
      return decision;
    });
    if (!outcome) return;
    turns.push({ outcome, decisions });
    shown = undefined;
    print(`  ${OUTCOMES[outcome](`→ ${outcome}`)}`);
  };
  const show = async (listed: Lesson) => {
    const lesson = await bank.lessons.get(listed.id).catch((error) => {
      if (error instanceof BankError && error.code === "not_found") return listed;
      throw error;
    });
    const place = dim(`${turns.length + 1} of ${proposals.length} · ${lesson.id.slice(0, 8)}`);
    const note = lesson.status === listed.status ? "" : ` · ${lesson.status} meanwhile`;
    const text = lesson === listed ? "It has been forgotten." : await formatProposal(bank, lesson);
    print(`\n${place}${note}\n${text}`);
    return lesson;
  };
  try {
    for (let listed = proposals[0]; listed; listed = proposals[turns.length]) {
      shown ??= await show(listed);
      const key = await askKey(turns.length > 0);
      if (key === undefined) break;
      await (key === "u" ? goBack() : goOn(shown, key)).catch((error) => {
        if (!(error instanceof BankError)) throw error;
        warn(error.message);
        if (error.code === "conflict") shown = undefined;
      });
    }
  } finally {
    restoreTerminal();
  }
  const outcomes = turns.map(({ outcome }) => outcome);
  print(formatTally(outcomes, proposals));
}
