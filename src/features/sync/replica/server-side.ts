// The server's side of replication: it serves facts from a cursor, and accepts facts under a grant.

import { subjectName } from "../../../analysis/facts.ts";
import type { Context } from "../../../core/context.ts";
import { appendFacts, mergeFacts } from "../../../core/facts/append.ts";
import { updateProjections, updateRecords } from "../../../core/learn/update.ts";
import { viewFacts } from "../../../core/privacy/view.ts";
import { BankError } from "../../../model/error.ts";
import type { Fact, FactDraft, FactKind } from "../../../model/fact.ts";
import type { Reader, Writer } from "../../../store/port.ts";
import { authorizeFact } from "../access/authorize.ts";
import { type Grant, hasScope } from "../access/grant.ts";
import { isCursorValid, type LogCursor } from "../log/cursor.ts";
import { readLogPage } from "../log/page.ts";
import { isDatedAfter, validateFacts } from "../log/validate.ts";
import type { FactPage, PushResult } from "./protocol.ts";

/** A fact dated further ahead than this comes from a wrong clock, and is dated again on arrival. */
const MAX_CLOCK_AHEAD_MS = 3_600_000;

/** On the wire a cursor is `POSITION.ID`, or empty for the start of the log. */
export const formatCursor = ({ position, id }: LogCursor): string => `${position}.${id}`;
export const cursorPosition = (cursor: string): number => (cursor ? Number.parseInt(cursor, 10) : 0);

/**
 * The facts after `cursor`, as the caller may have them. Throws `conflict` for a cursor that this bank's log did not give
 * out.
 */
export async function readFactPage(
  context: Context,
  cursor: string,
  limit: number,
  kinds?: FactKind[],
): Promise<FactPage> {
  const { namespace } = context;
  // Expired and replaced values are erased first. Runs need not be learned from to be copied.
  await updateRecords(context);
  const after = { position: cursorPosition(cursor), id: cursor.slice(cursor.indexOf(".") + 1) };
  if (cursor && !(formatCursor(after) === cursor && (await isCursorValid(namespace, after)))) {
    throw new BankError(
      "conflict",
      "The cursor is not this bank's, which may have been replaced or restored. Open it again, or read it from the start.",
    );
  }
  const page = await readLogPage(namespace, after.position, { limit, kinds, oneMessage: true });
  if (!page) return { facts: [], cursor, more: false };
  return {
    facts: await viewFacts(namespace, context.viewer, page.facts),
    cursor: formatCursor(page.end),
    more: page.more,
  };
}

/** An approval covers the versions before it, so a writer's version must not be dated back past one. */
async function isMisdated(reader: Reader, fact: Fact, grant: Grant, now: number): Promise<boolean> {
  if (isDatedAfter(fact, now + MAX_CLOCK_AHEAD_MS)) return true;
  if (fact.kind !== "revision" || hasScope(grant, "admin")) return false;
  const [held = []] = (await reader.facts([fact.subject])).values();
  return held.some(({ kind, clock }) => kind === "review" && clock >= fact.clock);
}

async function storeFact(writer: Writer, offered: Fact, grant: Grant, now: number): Promise<number> {
  const fact = await authorizeFact(writer, offered, grant);
  if (!(await isMisdated(writer, fact, grant, now))) return (await mergeFacts(writer, [fact])).length;
  return fact.payload === undefined ? 0 : (await appendFacts(writer, [fact as FactDraft], now)).length;
}

/** Whether a fact only adds to a run. Any other is in force, and what it erases is gone, before it is acknowledged. */
export const addsToRun = (fact: Fact) =>
  fact.kind === "run" ? !fact.payload?.erased : fact.kind === "verdict" || fact.kind === "exposure";

/** Adds the facts that are valid and permitted, redacted again, and says why the others were refused. */
export async function receiveFacts(
  context: Context,
  offered: { id: string; subject?: unknown }[],
  grant: Grant,
  waits = false,
): Promise<PushResult> {
  const known = await context.namespace.knownFacts(offered.map(({ id }) => id));
  const unknown = offered.filter(({ id }) => !known.has(id));
  const { facts, invalid } = await validateFacts(context, unknown);
  const refused = invalid.map(({ value, reason }) => ({
    id: value.id,
    reason: `It is not a valid fact (${reason}).`,
  }));
  let result: PushResult = { added: 0, refused };
  if (facts.length === 0) return result;
  const store = async (writer: Writer) => {
    result = { added: 0, refused: [...refused] };
    for (const fact of facts) {
      try {
        result.added += await storeFact(writer, fact, grant, context.now());
      } catch (error) {
        if (!(error instanceof BankError && error.code === "forbidden")) throw error;
        result.refused.push({ id: fact.id, reason: error.message });
      }
    }
  };
  if (context.learner && facts.every(addsToRun)) {
    await context.namespace.write(store, { optimistic: true });
    const runs = facts.map(({ subject }) => subjectName(subject));
    await (waits
      ? updateProjections(context, undefined, { runs })
      : context.learner.learnBehind(context, runs));
  } else await updateProjections(context, store);
  return result;
}
