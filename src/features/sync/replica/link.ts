import type { ChangedLessons, Context, ServerLink } from "../../../core/context.ts";
import { readCopiedProjects } from "../../../core/facts/copied-lessons.ts";
import type { LessonChanges } from "../../../core/learn/consolidate/index.ts";
import { addChanges } from "../../../core/learn/update.ts";
import { BankError, errorMessage } from "../../../model/error.ts";
import type { Fact } from "../../../model/fact.ts";
import type { Namespace, Writer } from "../../../store/port.ts";
import { authorizedWriter } from "../access/authorize.ts";
import type { Grant } from "../access/grant.ts";
import type { ServerClient } from "./client.ts";
import { askForRuns, dropOwnLessons, fetchRuns, markEdited, pull, stopBeingLight } from "./pull.ts";
import { fetchGrant, pushFacts } from "./push-pull.ts";
import { RUNS_NEEDED, type RunsNeeded } from "./runs-needed.ts";
import { hasUnsentFacts, readReplicaState } from "./state.ts";

/**
 * How long after a sync the replica counts as fresh, so that one operation's reads share it. Longer on a slow
 * link.
 */
const FRESH_MS = { min: 20, perMsTaken: 4, max: 500 };
/** How long to wait before retrying an unreachable server, so that every call is not delayed. */
export const SERVER_RETRY_MS = 3000;

export const isServerUnavailable = (error: unknown): error is BankError =>
  error instanceof BankError && error.code === "bank_unavailable";

function markingEdits(writer: Writer): Writer {
  const marked = async (added: Fact[]) => {
    await markEdited(writer, added);
    return added;
  };
  return {
    ...writer,
    append: (drafts, now) => writer.append(drafts, now).then(marked),
    merge: (facts) => writer.merge(facts).then(marked),
  };
}

/** Keeps a replica in sync with its server: reads pull first, and writes are pushed before they resolve. */
export class ReplicaLink implements ServerLink {
  /** The replica by itself, whose reads and writes cause no exchange. */
  readonly #replica: Context;
  readonly #client: ServerClient;
  #grant: Grant = { scope: "read" };
  #hasFetchedGrant = false;
  #queue: Promise<void> = Promise.resolve();
  #freshUntil = 0;
  /** Set while waiting to retry. */
  #retryTimer: NodeJS.Timeout | undefined;
  #warned = false;
  #activeWrites = 0;
  #warnedOfMissingRuns = false;
  readonly #watchers = new Set<ChangedLessons>();

  constructor(replica: Context, client: ServerClient) {
    this.#replica = replica;
    this.#client = client;
  }

  /** If the server has never answered, a wrong address is likelier than an outage, so that is an error. */
  async open(): Promise<void> {
    const { grant } = await readReplicaState(this.#replica.namespace);
    if (grant) this.#grant = grant;
    await (grant ? this.#syncIfDue(() => true) : this.#sync()).catch((error) => {
      throw isServerUnavailable(error)
        ? new BankError(
            error.code,
            `${error.message} Check the URL, and that \`reasoningbank serve\` runs there.`,
          )
        : error;
    });
  }

  /** Tries once more to push unsent facts. */
  async close(): Promise<void> {
    await this.#queue;
    if (this.#retryTimer === undefined) return;
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
    if (this.#hasFetchedGrant && (await hasUnsentFacts(this.#replica.namespace)))
      await this.#syncIfDue(() => true);
    clearTimeout(this.#retryTimer);
    this.#retryTimer = undefined;
  }

  namespace(): Namespace {
    const { name, write: _, ...reads } = this.#replica.namespace;
    const refreshed = Object.entries<(...parameters: never[]) => Promise<unknown>>(reads).map(
      ([method, read]) => [
        method,
        async (...parameters: never[]) => {
          // An exchange writes, so a read within a transaction cannot wait for one.
          if (this.#activeWrites > 0) return read(...parameters);
          await this.#refresh();
          const needs = RUNS_NEEDED[method as keyof Namespace] as
            | ((...given: never[]) => RunsNeeded | undefined)
            | undefined;
          const needed = needs?.(...parameters);
          return (needed && (await this.#supplyRuns(needed))) ?? read(...parameters);
        },
      ],
    );
    return { ...(Object.fromEntries(refreshed) as typeof reads), name, write: (work) => this.#write(work) };
  }

  async askIfLight<Answer>(path: string): Promise<Answer | undefined> {
    await this.#refresh();
    return (await this.#isLight()) ? this.#ifReachable(() => this.#client<Answer>(path)) : undefined;
  }

  async watchLessons<T>(changed: ChangedLessons, work: () => Promise<T>): Promise<T> {
    this.#watchers.add(changed);
    return work().finally(() => this.#watchers.delete(changed));
  }

  #report(changes: LessonChanges[]): void {
    for (const watcher of this.#watchers) {
      // One that was only learned here, and that the server does not bear out, never was.
      const removed = (ids: string[]) => ids.filter((id) => !watcher.added.delete(id));
      addChanges(
        watcher,
        changes.map((change) => ({ ...change, removed: removed(change.removed) })),
      );
    }
  }

  #refresh(): Promise<void> {
    return this.#syncIfDue(() => performance.now() > this.#freshUntil);
  }

  /** Until the copy of every run is complete. */
  async #isLight(): Promise<boolean> {
    return (await readCopiedProjects(this.#replica.namespace)) !== undefined;
  }

  /** Undefined while the server is away. */
  async #ifReachable<T>(ask: () => Promise<T>): Promise<T | undefined> {
    if (this.#retryTimer !== undefined) return undefined;
    return ask().catch((error) => void this.#scheduleRetry(error));
  }

  /** Gets a light replica the runs that a read needs. A list is returned, and is then the read's answer. */
  async #supplyRuns(needed: RunsNeeded): Promise<unknown> {
    if (!(await this.#isLight())) return undefined;
    const [replica, client] = [this.#replica, this.#client];
    if (typeof needed === "object" && "fetch" in needed)
      return this.#ifReachable(() => fetchRuns(replica, client, needed.fetch));
    if (typeof needed === "object") {
      const page = await this.#ifReachable(() => askForRuns(client, needed.list, false));
      if (page) return page.runs;
    } else if (this.#retryTimer === undefined) {
      await stopBeingLight(replica);
      await this.#syncIfDue(() => true);
      if (this.#retryTimer === undefined) return undefined;
    }
    const lack = `The team's runs are at ${replica.store.location}, which cannot be reached.`;
    if (needed === "all required")
      throw new BankError("bank_unavailable", `${lack} Try again when it is back.`);
    if (!this.#warnedOfMissingRuns) replica.warn(`${lack} Only the runs on this machine are counted.`);
    this.#warnedOfMissingRuns = true;
    return undefined;
  }

  async #write<T>(work: (writer: Writer) => Promise<T>): Promise<T> {
    const { namespace } = this.#replica;
    this.#activeWrites++;
    const result = await namespace
      .write((writer) => work(markingEdits(authorizedWriter(writer, this.#grant))))
      .finally(() => this.#activeWrites--);
    await this.#syncIfDue(() => hasUnsentFacts(namespace));
    this.#report(await dropOwnLessons(this.#replica));
    return result;
  }

  /** Exchanges facts, after any exchange under way, if that is still `due` then. */
  #syncIfDue(due: () => boolean | Promise<boolean>): Promise<void> {
    const result = this.#queue.then(async () => {
      if (this.#retryTimer === undefined && (await due()))
        await this.#sync().catch((error) => this.#scheduleRetry(error));
    });
    // The caller gets the error. The queue only needs to know that the sync has ended.
    this.#queue = result.catch(() => undefined);
    return result;
  }

  async #sync(): Promise<void> {
    const started = performance.now();
    if (!this.#hasFetchedGrant) this.#grant = await fetchGrant(this.#replica, this.#client);
    this.#hasFetchedGrant = true;
    // A failed push must not prevent pulling other contributors' lessons.
    const [sent] = await Promise.allSettled([pushFacts(this.#replica, this.#client, this.#grant)]);
    if (sent.status === "rejected" && isServerUnavailable(sent.reason)) throw sent.reason;
    this.#report(await pull(this.#replica, this.#client));
    if (sent.status === "rejected") this.#warn(sent.reason);
    else this.#warned = false;
    const elapsed = performance.now() - started;
    this.#freshUntil =
      performance.now() + Math.min(FRESH_MS.max, FRESH_MS.min + FRESH_MS.perMsTaken * elapsed);
  }

  #warn(error: unknown): void {
    if (!(error instanceof BankError)) throw error;
    if (!this.#warned)
      this.#replica.warn(`${error.message} This machine's copy is in use, and what is written waits there.`);
    this.#warned = true;
  }

  #scheduleRetry(error: unknown): void {
    if (!isServerUnavailable(error)) throw error;
    this.#warn(error);
    this.#retryTimer = setTimeout(() => {
      this.#retryTimer = undefined;
      this.#syncIfDue(() => hasUnsentFacts(this.#replica.namespace)).catch((retryError) =>
        this.#replica.warn(errorMessage(retryError)),
      );
    }, SERVER_RETRY_MS).unref();
  }
}
