// Lessons in Markdown: a heading for the title, and a heading or a label for each field.
import { BankError } from "../../model/error.ts";
import { stripInjected } from "../../model/injected.ts";
import { isObject } from "../../model/json.ts";
import type { Fields } from "../fields.ts";
import { fieldNamed } from "./fields.ts";
import { codeBlocks, fenceTracker, listItems, type Section, sectionsOf } from "./outline.ts";
import type { Found } from "./read.ts";
import { parseYaml } from "./yaml.ts";

/** The fields that stand in a file's body, in order, under these headings. */
export const HEADINGS = new Map([
  ["when", "When"],
  ["content", "What"],
  ["example", "Example"],
  ["problem", "Problem"],
  ["context", "Context"],
  ["approach", "Approach"],
  ["architecture", "Architecture"],
  ["implementation", "Implementation"],
  ["snippets", "Snippets"],
  ["consequences", "Consequences"],
  ["lessonsLearned", "Lessons learned"],
  ["antiPatterns", "Anti-patterns"],
  ["related", "Related"],
]);
const LISTS = new Set(["implementation", "consequences", "lessonsLearned", "antiPatterns", "related"]);
/** Such as `When:`, `**When:**` or `- **When**:`. */
const LABEL = /^(?:[-*] )?[*_]{0,2}(when|what|content|example|tags|key|kind)[*_]{0,2} ?:(?:[*_]{2})?[ \t]*/i;

/** What the product writes for agents and as an index. Reading it would learn lessons back from themselves. */
export const GENERATED = "<!-- Written by `reasoningbank publish`. Edits here are lost. -->";
export const BLOCK_START = "<!-- reasoningbank:start -->";
export const BLOCK_END = "<!-- reasoningbank:end -->";

function sectionField({ heading, level }: Section): string | undefined {
  const name = level > 1 ? fieldNamed(heading) : undefined;
  return name && (HEADINGS.has(name) || name === "error") ? name : undefined;
}

function valueOf(name: string, text: string): unknown {
  if (LISTS.has(name)) return listItems(text);
  if (name === "snippets") return codeBlocks(text);
  const [block, second] = name === "example" || name === "error" ? codeBlocks(text) : [];
  return block && !second && !block.title ? block.code : text;
}

/** One lesson's fields, from its heading's section and those below it. */
function fieldsOf([first, ...rest]: Section[]): Fields {
  const texts = new Map<string, string[]>();
  let name = "content";
  const add = (line: string) =>
    texts
      .set(name, texts.get(name) ?? [])
      .get(name)
      ?.push(line);
  const inCode = fenceTracker();
  for (const line of first?.body ?? []) {
    const isCode = inCode(line);
    const label = isCode ? null : LABEL.exec(line);
    // A label's value is its own line, or when that is empty, the paragraph below. An example may go on.
    const isWhole = texts.get(name)?.some(Boolean) && !isCode && (name !== "example" || line.trim() === "");
    if (label) name = fieldNamed(label[1] ?? "") ?? name;
    else if (isWhole && !/^\s+\S|^\p{Ll}/u.test(line)) name = "content";
    add(label ? line.slice(label[0].length) : line);
  }
  name = "content";
  for (const section of rest) {
    const field = sectionField(section);
    name = field ?? name;
    for (const line of field ? section.body : [section.raw, ...section.body]) add(line);
  }
  const values = [...texts].map(
    ([field, lines]) =>
      [
        field,
        lines
          .join("\n")
          .trim()
          .replace(/\n\n-{3,9}$/, ""),
      ] as const,
  );
  const filled = values
    .filter(([, text]) => text !== "")
    .map(([field, text]) => [field, valueOf(field, text)]);
  return { ...(first?.heading && { title: first.heading }), ...Object.fromEntries(filled) };
}

/** The level of the headings that are titles. A lone heading above several others names the document. */
function titleLevel(sections: Section[]): number {
  const titles = sections.filter((section) => section.level > 0 && !sectionField(section));
  const levels = [...new Set(titles.map(({ level }) => level))].sort();
  const isLesson = (section: Section, next?: Section) =>
    section.body.some((line) => LABEL.test(line)) || (next !== undefined && sectionField(next) !== undefined);
  const followers = new Map(sections.map((section, index) => [section, sections[index + 1]]));
  const found = levels.find((level, index) => {
    const here = titles.filter((section) => section.level === level);
    if (here.some((section) => isLesson(section, followers.get(section)))) return true;
    const below = titles.filter((section) => section.level === levels[index + 1]);
    const hasText = here.some(({ body }) => body.join("").trim() !== "");
    if (below.some((section) => isLesson(section, followers.get(section)))) return false;
    return below.length === 0 || (hasText && (here.length > 1 || below.length === 1));
  });
  return found ?? 0;
}

function frontMatter(lines: string[], note: (text: string) => void): Fields | undefined {
  const start = lines.findIndex((line) => line.trim() !== "");
  if (lines[start]?.trimEnd() !== "---") return undefined;
  const end = lines.findIndex((line, index) => index > start && /^(?:---|\.\.\.)$/.test(line.trimEnd()));
  if (end < 0)
    throw new BankError("invalid_input", "its front matter is never closed; end it with a line of ---");
  const [fields] = parseYaml(lines.slice(0, end).join("\n"), note);
  lines.fill("", 0, end + 1);
  if (fields === null || fields === undefined) return undefined;
  if (!isObject(fields))
    throw new BankError("invalid_input", 'its front matter is not a list of "name: value" lines');
  const { stage, held_in: tasks, ...rest } = fields;
  return rest.checksum === undefined
    ? rest
    : { ...rest, inherited: stage ? { stage, tasks: tasks ?? 0 } : undefined };
}

/** The lessons in a Markdown text. With front matter that names a lesson, it is one lesson. */
export function markdownRecords(text: string, note: (text: string) => void): Found[] {
  if (text.includes(GENERATED)) return [];
  const lines = stripInjected(text)
    .split(/\r\n?|\n/)
    .filter((line) => line !== BLOCK_START && line !== BLOCK_END);
  if (lines.some((line) => /^<{7} /.test(line)) && lines.some((line) => /^>{7} /.test(line)))
    throw new BankError("invalid_input", "it has a merge conflict in it; resolve that first");
  const front = frontMatter(lines, note);
  const sections = sectionsOf(lines);
  const [top, heading] = sections;
  const isBlank = (section?: Section) => !section?.body.some((line) => line.trim() !== "");
  const names = Object.keys(front ?? {}).map(fieldNamed);
  if (names.some((name) => name === "id" || name === "key" || name === "title" || name === "when")) {
    const own = isBlank(top) && heading && !sectionField(heading) ? sections.slice(1) : sections;
    return [{ fields: { ...front, ...fieldsOf(own) } }];
  }

  const level = titleLevel(sections);
  if (level === 0 && !isBlank(top))
    throw new BankError(
      "invalid_input",
      'it has no title; start each lesson with a line such as "# Use pnpm"',
    );
  const groups: Section[][] = [];
  let open: Section[] | undefined;
  for (const section of sections) {
    const isField = sectionField(section) !== undefined;
    if (section.level === level && level > 0 && !isField) groups.push((open = []));
    else if (section.level < level && !isField) open = undefined;
    if (open) open.push(section);
    else if (!isBlank(section))
      note(`the text from line ${section.line}, which is under no lesson's heading`);
  }
  return groups.map((group) => ({
    place: `line ${group[0]?.line}`,
    fields: { ...front, ...fieldsOf(group) },
  }));
}
