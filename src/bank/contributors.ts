import type { Context } from "../context.ts";
import { appendFacts, uniqueId, WITHDRAWALS, type Withdrawal } from "../learn/admit.ts";
import { entryFact } from "../learn/projections/entries.ts";
import { settle } from "../learn/settle.ts";
import { BankError } from "../model/error.ts";
import type { Fact } from "../model/fact.ts";
import { compareText } from "../model/text.ts";

/** Facts read at a time, and named in one withdrawal. */
const PAGE = 500;

export interface Contributor {
  name: string;
  runs: number;
  /** Lessons that it wrote or edited. */
  lessons: number;
  facts: number;
  lastAt: number;
}

/** What can be withdrawn. Erasing cannot be undone, so the facts that record it stay. */
async function* contributions({ namespace }: Context): AsyncGenerator<Fact & { contributor: string }> {
  for (let after = 0; ; ) {
    const page = await namespace.log(after, PAGE);
    for (const { position, fact } of page) {
      const { contributor, payload, kind, subject } = fact;
      const erases = kind === "forget" || subject.startsWith(`entry:${WITHDRAWALS}`);
      if (contributor !== undefined && payload !== undefined && !erases) yield { ...fact, contributor };
      after = position;
    }
    if (page.length < PAGE) return;
    // A server goes on answering while a large bank is read.
    await new Promise(setImmediate);
  }
}

/** Who gave what to a shared bank, by name. It reads every fact. */
export async function list(context: Context): Promise<Contributor[]> {
  const found = new Map<string, { run: Set<string>; revision: Set<string>; facts: number; lastAt: number }>();
  for await (const { contributor, kind, subject, at } of contributions(context)) {
    const given = found.get(contributor) ?? { run: new Set(), revision: new Set(), facts: 0, lastAt: at };
    if (kind === "run" || kind === "revision") given[kind].add(subject);
    found.set(contributor, { ...given, facts: given.facts + 1, lastAt: Math.max(at, given.lastAt) });
  }
  return [...found]
    .map(([name, { run, revision, ...rest }]) => ({ name, runs: run.size, lessons: revision.size, ...rest }))
    .sort((a, b) => compareText(a.name, b.name));
}

/** Erases all that one contributor gave, and works the lessons out again without it. */
export async function withdraw(
  context: Context,
  name: string,
): Promise<{ contributor: string; facts: number; retracted: string[] }> {
  const facts: Withdrawal["facts"] = [];
  for await (const { contributor, subject, id } of contributions(context))
    if (contributor === name) facts.push([subject, id]);
  if (facts.length === 0)
    throw new BankError(
      "not_found",
      `The bank holds nothing from "${name}". See \`reasoningbank contributors\`.`,
    );
  const { removed } = await settle(context, async (writer) => {
    for (let from = 0; from < facts.length; from += PAGE) {
      const withdrawal: Withdrawal = { contributor: name, facts: facts.slice(from, from + PAGE) };
      await appendFacts(writer, [entryFact(WITHDRAWALS + uniqueId(), withdrawal)], context.now());
    }
  });
  return { contributor: name, facts: facts.length, retracted: [...removed] };
}
