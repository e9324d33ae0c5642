// One namespace's learning on a server. Runs that finish together are projected in one round, which also distils their
// urgent topics. The other topics are distilled in a pass, in the time that is left: a busy project's runs all touch the
// same large topics, and each is then distilled once for many of them. Only the marks in the store say what is
// unlearned, so a round that is lost loses nothing.
import type { ChangedLessons, Context } from "../../../core/context.ts";
import type { Slice, SliceResult } from "../../../core/learn/slice.ts";
import { addChanges, updateLessonVectors, updateRecords } from "../../../core/learn/update.ts";
import { errorMessage } from "../../../model/error.ts";

const RUNS_PER_SLICE = 48;
const TOPICS_PER_SLICE = 256;
/** Bounds memory when everything is stale. */
const NAMES_PER_READ = 10_000;
/** After a pass, the next waits this many times as long as that one took, so that requests keep most of the processor. */
const REST = { factor: 3, maxMs: 2000 };

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

interface Round {
  runs: Set<string>;
  /** Whether it also takes the stale runs that nobody named. */
  takesAll: boolean;
  /** These wait for every topic, and have them all distilled in this round. */
  waiting: Waiter[];
  /** These are told when a pass has distilled the rest. */
  behind: Waiter[];
}

const newRound = (): Round => ({ runs: new Set(), takesAll: false, waiting: [], behind: [] });

function firstOf(topics: Set<string>): string[] {
  const first: string[] = [];
  for (const topic of topics) if (first.push(topic) === TOPICS_PER_SLICE) break;
  return first;
}

export class Rounds {
  readonly #context: Context;
  readonly #runSlice: (slice: Slice) => Promise<SliceResult>;
  readonly #watchers = new Set<ChangedLessons>();
  #next: Round | undefined;
  #current: Promise<void> | undefined;
  /** Those whose runs are projected, and who wait for a pass to begin. */
  #awaitingPass: Waiter[] = [];
  #pass: { topics: Set<string>; waiters: Waiter[]; startedAt: number } | undefined;
  #restsUntil = 0;
  #restTimer: NodeJS.Timeout | undefined;
  /** How many lessons have changed since the vectors were last updated. */
  #unindexed = 0;
  #indexing: Promise<void> = Promise.resolve();

  constructor(context: Context, runSlice: (slice: Slice) => Promise<SliceResult>) {
    this.#context = context;
    this.#runSlice = runSlice;
  }

  get isIdle(): boolean {
    return !this.#current && this.#awaitingPass.length === 0;
  }

  /** The runs that wait for the next round. */
  get queuedRuns(): number {
    return this.#next?.runs.size ?? 0;
  }

  /** Resolves when the round in hand has ended. */
  get currentRound(): Promise<void> | undefined {
    return this.#current;
  }

  /** Learns all there is from these runs, or with none given from all stale ones, as soon as it can. */
  async learnNow(runs?: string[], changed?: ChangedLessons): Promise<void> {
    // From now on, since the round in hand may take up the same marks.
    if (changed) this.#watchers.add(changed);
    await this.#join(runs, "waiting").finally(() => changed && this.#watchers.delete(changed));
  }

  /** The same in its own time, and then updates the lessons' vectors. */
  async learnBehind(runs: string[]): Promise<void> {
    await this.#join(runs, "behind");
    const changed = this.#unindexed;
    this.#unindexed = 0;
    if (changed > 0)
      this.#indexing = updateLessonVectors(this.#context, changed).catch((error) =>
        this.#context.warn(errorMessage(error)),
      );
    await this.#indexing;
  }

  #join(runs: string[] | undefined, as: "waiting" | "behind"): Promise<void> {
    this.#next ??= newRound();
    const round = this.#next;
    for (const id of runs ?? []) round.runs.add(id);
    round.takesAll ||= runs === undefined;
    return new Promise((resolve, reject) => {
      round[as].push({ resolve, reject });
      this.#schedule();
    });
  }

  #schedule(): void {
    if (this.#current) return;
    clearTimeout(this.#restTimer);
    const rest = this.#restsUntil - performance.now();
    if (!this.#next && !this.#pass) {
      if (this.#awaitingPass.length === 0) return;
      if (rest > 0) {
        this.#restTimer = setTimeout(() => this.#schedule(), rest).unref();
        return;
      }
    }
    const round = this.#next ?? newRound();
    this.#next = undefined;
    this.#current = (round.waiting.length > 0 ? this.#learnAll(round) : this.#learnUrgent(round))
      .catch((error) => {
        for (const { reject } of [...round.waiting, ...round.behind, ...this.#takeWaiters()]) reject(error);
      })
      .then(() => {
        this.#current = undefined;
        this.#schedule();
      });
  }

  #takeWaiters(): Waiter[] {
    const waiters = [...(this.#pass?.waiters ?? []), ...this.#awaitingPass.splice(0)];
    this.#pass = undefined;
    return waiters;
  }

  /** Runs one slice, and takes what it distilled off `urgent` and the pass. Returns whether nothing urgent is left. */
  async #slice(runs: string[], urgent: Set<string>, distils: boolean): Promise<boolean> {
    const result = await this.#runSlice({
      namespace: this.#context.namespace.name,
      runs,
      ...(distils && { urgent: firstOf(urgent), others: this.#pass && firstOf(this.#pass.topics) }),
    });
    for (const watcher of this.#watchers) addChanges(watcher, result.changes);
    for (const { added, updated, removed } of result.changes)
      this.#unindexed += added.length + updated.length + removed.length;
    for (const topic of result.urgent) urgent.add(topic);
    for (const topic of result.distilled) {
      urgent.delete(topic);
      this.#pass?.topics.delete(topic);
    }
    return urgent.size === 0 && !result.hasStaleLessons;
  }

  /** Projects a round's runs but the last `kept`, which it returns. */
  async #project(round: Round, urgent: Set<string>, kept: number): Promise<string[]> {
    let runs = [...round.runs];
    // Merging projects and upgrading the rules mark runs that nobody names.
    let more = (await updateRecords(this.#context)) || round.takesAll;
    do {
      const stale = more ? await this.#context.namespace.stale("run", NAMES_PER_READ) : [];
      more = stale.length === NAMES_PER_READ;
      runs = [...new Set([...runs, ...stale])];
      while (runs.length > (more ? 0 : kept))
        await this.#slice(runs.splice(0, RUNS_PER_SLICE), urgent, false);
    } while (more);
    return runs;
  }

  async #learnAll(round: Round): Promise<void> {
    await this.#project(round, new Set(), 0);
    for (let more = true; more; ) {
      const topics = new Set(await this.#context.namespace.stale("topic", NAMES_PER_READ));
      more = topics.size === NAMES_PER_READ;
      while (!(await this.#slice([], topics, true)));
    }
    for (const { resolve } of [...round.waiting, ...round.behind, ...this.#takeWaiters()]) resolve();
  }

  async #learnUrgent(round: Round): Promise<void> {
    const urgent = new Set<string>();
    const runs = await this.#project(round, urgent, RUNS_PER_SLICE);
    if (!this.#pass && this.#awaitingPass.length > 0 && performance.now() >= this.#restsUntil) {
      const topics = new Set(await this.#context.namespace.stale("topic", Number.MAX_SAFE_INTEGER));
      this.#pass = { topics, waiters: this.#awaitingPass.splice(0), startedAt: performance.now() };
    }
    while (!(await this.#slice(runs.splice(0), urgent, true)));
    this.#awaitingPass.push(...round.behind);
    if (this.#pass?.topics.size !== 0) return;
    const { waiters, startedAt } = this.#pass;
    this.#pass = undefined;
    this.#restsUntil =
      performance.now() + Math.min(REST.maxMs, REST.factor * (performance.now() - startedAt));
    for (const { resolve } of waiters) resolve();
  }
}
