// A replica's push and pull. Both cursors are stored with the facts, so any process resumes where another
// stopped. Sending a fact twice changes nothing.

import { pluralise } from "../../../analysis/text/format.ts";
import type { Context } from "../../../core/context.ts";
import { markSubjectsStale, mergeFacts, schedulePurge } from "../../../core/facts/append.ts";
import { COPIED_LESSONS, COPIED_PROJECTS, readCopiedProjects } from "../../../core/facts/copied-lessons.ts";
import { updateProjections } from "../../../core/learn/update.ts";
import { viewFacts } from "../../../core/privacy/view.ts";
import { tokenViewer } from "../../../core/privacy/viewer.ts";
import { isWithheld } from "../../../core/privacy/withhold.ts";
import { openGate } from "../../../core/record/gate.ts";
import { BankError } from "../../../model/error.ts";
import type { Fact } from "../../../model/fact.ts";
import type { Writer } from "../../../store/port.ts";
import { type Grant, hasScope, SCOPES } from "../access/grant.ts";
import { readLogPage } from "../log/page.ts";
import type { ServerClient } from "./client.ts";
import { ACCESS_PATH, FACTS_PATH, type FactPage, MAX_PAGE_FACTS, type PushResult } from "./protocol.ts";
import { hasUnsentFacts, NEW_LIGHT_STATE, readReplicaState, updateReplicaState } from "./state.ts";

export function notAServerError({ store }: Context): BankError {
  return new BankError("bank_unavailable", `The service at ${store.location} is not a ReasoningBank server.`);
}

/** Fetches what the token may do, and stores it for use offline. */
export async function fetchGrant(context: Context, client: ServerClient): Promise<Grant> {
  const { scope, contributor, isLocalUser } = await client<Grant>(ACCESS_PATH);
  if (!SCOPES.includes(scope)) throw notAServerError(context);
  const grant = { scope, contributor, isLocalUser };
  Object.assign(context.viewer, tokenViewer(grant, context.settings));
  if (JSON.stringify(grant) !== JSON.stringify((await readReplicaState(context.namespace)).grant))
    await context.namespace.write((writer) => updateReplicaState(writer, () => ({ grant })));
  return grant;
}

/** What waited here while its project was being excluded stays here. Deletions and decisions still go. */
async function withoutExcluded(context: Context, facts: Fact[]): Promise<Fact[]> {
  const { excludesProject, excludesStoredRun } = openGate(context);
  const kept: Fact[] = [];
  for (const fact of facts) {
    const isDecision =
      ["forget", "review"].includes(fact.kind) ||
      (fact.kind === "project" && fact.payload && !("remembered" in fact.payload));
    const isExcluded = async () =>
      (fact.project !== undefined && (await excludesProject(fact.project))) ||
      excludesStoredRun(fact.subject);
    if (isDecision || !(await isExcluded())) kept.push(fact);
  }
  return kept;
}

/** Whether a light replica will want the lessons of a fact at once: it ends a run, or is not about one. */
const teaches = (fact: Fact): boolean =>
  fact.kind === "run"
    ? fact.payload?.head !== undefined &&
      fact.payload.from + fact.payload.steps.length + (fact.payload.head.messages?.length ?? 0) > 0
    : fact.kind !== "exposure";

/** Sends local facts. Those that the server refuses are erased here, so that the two banks stay the same. */
export async function pushFacts(context: Context, client: ServerClient, grant: Grant): Promise<void> {
  const { namespace } = context;
  while (hasScope(grant, "write")) {
    const state = await readReplicaState(namespace);
    const page = await readLogPage(namespace, state.pushed, { limit: MAX_PAGE_FACTS, oneMessage: true });
    if (!page) return;
    const { end } = page;
    // A server that was restored may lack the whole fact, and must not take this copy for it.
    const whole = page.facts.filter((fact) => !isWithheld(fact));
    const facts = await withoutExcluded(context, whole);
    const { refused } = await client<PushResult>(FACTS_PATH, {
      facts,
      wait: state.light && facts.some(teaches),
    });
    if (!Array.isArray(refused)) throw notAServerError(context);
    const ids = new Set(refused.map(({ id }) => id));
    const undone = facts.filter(({ id }) => ids.has(id));
    const saveResult = async (writer: Writer) => {
      await updateReplicaState(writer, ({ pushed }) => ({ pushed: Math.max(pushed, end.position) }));
      await writer.erase(undone.map(({ id }) => id));
      await markSubjectsStale(
        writer,
        undone.map(({ subject }) => subject),
      );
    };
    await (undone.length > 0 ? updateProjections(context, saveResult) : namespace.write(saveResult));
    if (undone.length > 0)
      context.warn(
        `The server turned down ${pluralise(undone.length, "change")}, now undone here. ${refused[0]?.reason}`,
      );
  }
}

async function rewriteFacts(writer: Writer, facts: Fact[]): Promise<void> {
  if (facts.length === 0) return;
  await writer.rewrite(facts);
  await markSubjectsStale(
    writer,
    facts.map(({ subject }) => subject),
  );
}

/**
 * Removes the words that the token may not read, from a replica that was copied with another token or by an
 * earlier release. With a new token it also starts the pull again, to get the words that it may now read.
 */
export async function matchReplicaToToken(context: Context): Promise<void> {
  const { namespace, viewer } = context;
  const wordsOf = viewer.readsAllRuns ? "everyone" : JSON.stringify(viewer.owners);
  if ((await readReplicaState(namespace)).wordsOf === wordsOf) return;
  await updateProjections(context, async (writer) => {
    // What the server does not have yet must reach it whole.
    if (await hasUnsentFacts(writer)) return;
    for (let after = 0; !viewer.readsAllRuns; ) {
      const page = await readLogPage(writer, after, { limit: MAX_PAGE_FACTS });
      if (!page) break;
      const viewed = await viewFacts(writer, viewer, page.facts);
      const changed = viewed.filter((fact, index) => fact !== page.facts[index]);
      await rewriteFacts(writer, changed);
      if (changed.length > 0) await schedulePurge(writer);
      after = page.end.position;
    }
    const { light, wordsOf: earlier } = await readReplicaState(writer);
    // The server chose and worded the copied lessons for the earlier token.
    if (light && earlier) {
      await writer.clearRecords(COPIED_LESSONS);
      await writer.putLessons(new Map((await writer.lessons()).map(({ id }) => [id, undefined])));
      await schedulePurge(writer);
    }
    await updateReplicaState(writer, (before) => ({
      wordsOf,
      ...(before.wordsOf && { pulled: "", light: before.light && NEW_LIGHT_STATE }),
    }));
  });
}

/** Puts whole facts in the place of copies without their words. Returns how many there were. */
async function restoreWithheld(writer: Writer, facts: Fact[]): Promise<number> {
  const known = await writer.knownFacts(facts.map(({ id }) => id));
  const whole = facts.filter((fact) => known.has(fact.id) && fact.payload && !isWithheld(fact));
  if (whole.length === 0) return 0;
  const held = [...(await writer.facts([...new Set(whole.map(({ subject }) => subject))])).values()].flat();
  const withheld = new Set(held.filter(isWithheld).map(({ id }) => id));
  const restored = whole.filter(({ id }) => withheld.has(id));
  await rewriteFacts(writer, restored);
  return restored.length;
}

/** Adds facts that came from the server. Returns how many were new. */
export async function storePulledFacts(writer: Writer, facts: Fact[]): Promise<number> {
  if (facts.length === 0) return 0;
  const [{ pushed }, hasUnsent] = [await readReplicaState(writer), await hasUnsentFacts(writer)];
  const restored = await restoreWithheld(writer, facts);
  const { length } = await mergeFacts(writer, facts);
  // Pulled facts are not pushed back, unless they follow an unsent fact in the log.
  const newest = hasUnsent || length === 0 ? undefined : (await writer.log(pushed, length)).at(-1);
  if (newest) await updateReplicaState(writer, () => ({ pushed: newest.position }));
  return length + restored;
}

async function storePage(writer: Writer, from: string, { facts, cursor }: FactPage): Promise<number> {
  const added = await storePulledFacts(writer, facts);
  await updateReplicaState(writer, ({ pulled }) => ({ pulled: pulled === from ? cursor : pulled }));
  return added;
}

/** Once a replica that was light has every run, it builds its own lessons. */
async function dropCopiedLessons(writer: Writer): Promise<void> {
  await writer.clearRecords(COPIED_LESSONS);
  await writer.clearRecords(COPIED_PROJECTS);
  await writer.markAllStale();
}

/**
 * Fetches all new facts, for a replica that is not light, and updates the projections. If there are none, the server waits up to `waitSeconds` for
 * some.
 */
export async function pullFacts(context: Context, client: ServerClient, waitSeconds = 0): Promise<void> {
  let added = 0;
  for (let more = true; more; ) {
    const { pulled } = await readReplicaState(context.namespace);
    const page = await client<FactPage>(
      `${FACTS_PATH}?cursor=${encodeURIComponent(pulled)}&wait=${waitSeconds}`,
    );
    if (!Array.isArray(page.facts)) throw notAServerError(context);
    if (page.facts.length === 0) break;
    if (pulled === "" && page.more)
      context.warn(
        `Copying every run from ${context.store.location}. This is done once, and resumes if stopped.`,
      );
    added += await context.namespace.write((writer) => storePage(writer, pulled, page));
    more = page.more;
  }
  if (await readCopiedProjects(context.namespace)) await updateProjections(context, dropCopiedLessons);
  else if (added > 0) await updateProjections(context);
}
