import { SHELL } from "../../../model/call.ts";
import type { Change } from "../../../model/change.ts";
import { missingIn } from "../../../model/errors/missing.ts";
import { SLOT, statement } from "../../../model/errors/signature.ts";
import { clip, counted } from "../../../model/text.ts";
import type { Remedy } from "./choose.ts";
import { type Case, commonest, type Success, sourceOf, type Tally, type Topic, tasksIn } from "./tally.ts";

/** An error's text is a tool's output, so a lesson quotes no more of it than identifies it. */
const QUOTE_CHARS = 110;
const TITLE_QUOTE_CHARS = 70;
const WHOLE_COMMAND_CHARS = 60;

export const code = (text: string) => `\`${text.replaceAll("`", "'")}\``;

/** The words for one error. */
export interface Problem {
  /** For a title. */
  brief: string;
  when: string;
  /** What failed, when it was mostly one thing. */
  head?: string;
}

export function problemOf({ isTemplate, tool }: Topic, cases: Case[]): Problem {
  const { message = "", subject = "" } = cases[0]?.episode ?? {};
  const missing = missingIn(message);
  const heads = cases.map(({ episode }) => episode.head);
  const top = commonest(heads);
  const usual = tool !== SHELL || cases.some(({ episode }) => episode.head === top && episode.form);
  const head =
    usual && heads.filter((one) => one === top).length * 2 > heads.length && !(isTemplate && missing)
      ? top
      : undefined;
  if (missing) {
    const name = code(isTemplate ? SLOT : subject);
    const sorts = [...new Set(cases.map(({ episode }) => missingIn(episode.message)?.sort))].sort();
    return {
      brief: `${name} is missing`,
      when: `The ${sorts.join(" or ")} ${name} is not found.`,
      ...(head && { head }),
    };
  }
  const quote = sharedWords(cases.map(({ episode }) => statement(episode.message)));
  return {
    brief: `${head ? `${code(head)} fails with ` : ""}"${clip(quote, TITLE_QUOTE_CHARS)}"`,
    when: `${head ? code(head) : "A command"} fails with "${clip(quote, QUOTE_CHARS)}".`,
    ...(head && { head }),
  };
}

/** The first message, with a gap for each word that the others do not share. */
function sharedWords([first = "", ...others]: string[]): string {
  const vocabularies = others.map((message) => new Set(message.split(" ")));
  const words = first
    .split(" ")
    .map((word) => (vocabularies.every((known) => known.has(word)) && !word.includes("://") ? word : "…"));
  const kept = words.filter((word, index) => word !== "…" || words[index - 1] !== "…");
  return (kept.length > 1 || kept[0] !== "…" ? kept.join(" ") : first).replaceAll('"', "'");
}

/** The form that worked, as short as it can be written. */
export function shortForm([sort, target, detail]: Change): string {
  if (sort === "env") return `${target}=…`;
  if (sort === "run" || sort === "flag") return `${target} ${detail}`.trim();
  if (sort === "shape") return `${target}(${detail.replace("=", ": ")})`;
  return sort === "pass" ? `${target}(${detail}: …)` : target;
}

/** What was done, as the subject of a sentence. */
export function deed({ change, worked }: Tally): string {
  const [sort, target, detail] = change;
  const instead = worked.filter(({ tried }) => tried.instead).length * 2 >= worked.length;
  switch (sort) {
    case "run":
      return instead
        ? `using ${code(shortForm(change))} instead`
        : `running ${code(spelled(change, worked))}`;
    case "call":
      return `calling ${code(target)} ${instead ? "instead" : "first"}`;
    case "flag":
      return `adding ${code(detail)} to ${code(target)}`;
    case "env":
      return `setting ${code(assignment(target, worked))}`;
    case "wrap":
      return `running it under ${code(target)}`;
    case "launch":
      return `using ${code(target)} in place of ${code(commonest(worked.map(({ tried }) => tried.from)) ?? "the usual program")}`;
    case "background":
      return "running it in the background with `&`";
    case "drop":
      return `leaving out ${code(detail)}`;
    case "code":
      return `using ${code(target)} in the code`;
    case "pass":
      return `passing ${code(detail)}`;
    case "shape":
      return `writing ${code(detail.slice(0, detail.indexOf("=")))} as ${code(detail.slice(detail.indexOf("=") + 1))}`;
    case "vary":
      return `taking ${code(detail)} from what ${code(sourceOf(worked) ?? target)} returned`;
    case "retry":
      return "trying the same call again";
  }
}

/** A command in full where it was always written alike, since its options may matter. */
function spelled(change: Change, worked: Success[]): string {
  const [text = "", ...others] = new Set(worked.map(({ tried }) => tried.text));
  const whole = others.length === 0 && text.length <= WHOLE_COMMAND_CHARS && !change[2].includes(SLOT);
  return whole ? text : shortForm(change);
}

/** The variable with its value, where the value was always the same. */
function assignment(name: string, worked: Success[]): string {
  const values = new Set(
    worked.map(({ tried }) => tried.text.split(" ").find((word) => word.startsWith(`${name}=`))),
  );
  const [value] = values;
  return values.size === 1 && value && /^[\w=:./,-]{1,80}$/.test(value) ? value : name;
}

/** What worked and how often, with what else did. */
export function account({ main, companions, often }: Remedy, others: Remedy[], met: number): string {
  const tasks = tasksIn(main.worked);
  const along = companions.length > 0 ? `, along with ${companions.map(deed).join(" and ")},` : "";
  const count = met > tasks ? `${tasks} of the ${met} tasks that met it` : counted(tasks, "task");
  const sentences = [`${deed(main)}${along} got past this in ${count}.`];
  if (often) sentences.push(`${deed(often)} was part of it in ${counted(tasksIn(often.worked), "task")}.`);
  if (main.failed.length > 0) sentences.push(`it did not help in ${counted(tasksIn(main.failed), "task")}.`);
  for (const other of others)
    sentences.push(`${deed(other.main)} also worked, in ${counted(tasksIn(other.main.worked), "task")}.`);
  return sentences.map((sentence) => sentence.charAt(0).toUpperCase() + sentence.slice(1)).join(" ");
}

/** The shortest real sight of the change, from a clean recovery where there is one. */
export function exampleOf({ main, companions }: Remedy, isTemplate: boolean): string | undefined {
  const examples = main.worked.flatMap(({ tried, episode }) => {
    const parts = [main, ...companions].flatMap(
      ({ change }) => episode.worked.find((one) => one.change.join() === change.join()) ?? [],
    );
    const text = [
      ...new Set(
        parts
          .sort((a, b) => a.step - b.step || episode.worked.indexOf(a) - episode.worked.indexOf(b))
          .map((part) => part.text),
      ),
    ].join("\n");
    // A template's example must not send the reader after the other packages that one run installed.
    const others = episode.worked.filter(
      (one) =>
        one.text === tried.text && one.change[0] === "run" && one.change[2] && !one.change[2].includes(SLOT),
    );
    if (isTemplate && others.length > 0) return [];
    const flaws = companions.length + 1 - parts.length + Number(text.includes("…"));
    return { text: isTemplate && episode.subject ? text.replaceAll(episode.subject, SLOT) : text, flaws };
  });
  return examples.sort((a, b) => a.flaws - b.flaws || a.text.length - b.text.length)[0]?.text;
}
