// Learning behind a server's writes: who waits for it, and how its backlog is kept short.
import { setTimeout as sleep } from "node:timers/promises";
import type { ChangedLessons, Context, Learner } from "../../../core/context.ts";
import { updateIfStale } from "../../../core/learn/update.ts";
import { BankError, errorMessage } from "../../../model/error.ts";
import type { CommitLock } from "../../../store/group-commit.ts";
import { Rounds } from "./rounds.ts";
import type { SliceRunner } from "./start-thread.ts";

/** With this many runs queued, writes wait for the round in hand. */
const PACED_RUNS = 16;
/** The longest that a write is slowed, so that a learner that is stuck does not stop recording. */
const MAX_PACE_MS = 250;
/** With this many writes unlearned, each further one waits until it is learned. */
const MAX_WRITES_BEHIND = 2000;
/** The longest that a read waits for its caller's own runs. */
const MAX_OWN_WAIT_MS = 5000;
const CONTENTION_POLL_MS = 50;
/** With more callers than this unlearned, a server is busy, even in the lull after a commit has answered them all. */
const MAX_QUIET_CALLERS = 8;
/** How often the store is searched for what nobody asked to have learned: unfinished runs, and a dead server's. */
const SWEEP_MS = 5000;
/** A namespace that is busy is swept this many times less often. */
const BUSY_SWEEP_EVERY = 12;

/** Resolves when `work` has ended, however it did, or after `ms`. */
async function waitAtMost(work: Promise<unknown>, ms: number): Promise<void> {
  const ended = new AbortController();
  await Promise.race([Promise.allSettled([work]), sleep(ms, undefined, { signal: ended.signal })]);
  ended.abort("ended");
}

const callerOf = ({ namespace, viewer }: Context) => JSON.stringify([namespace.name, viewer.name]);

export class ServerLearner implements Learner {
  readonly #server: Context;
  readonly #open: (namespace: string) => Context;
  readonly #runner: SliceRunner;
  readonly #lock: CommitLock;
  readonly #rounds = new Map<string, Rounds>();
  /** What has been acknowledged and is not yet learned, each with its caller. */
  readonly #behind = new Map<Promise<void>, string>();
  #sweeping: Promise<void> = Promise.resolve();
  #sweepTimer: NodeJS.Timeout | undefined;
  #isStopped = false;

  /** `open` gives a namespace as the server itself sees it. */
  constructor(server: Context, open: (namespace: string) => Context, runner: SliceRunner, lock: CommitLock) {
    this.#server = server;
    this.#open = open;
    this.#runner = runner;
    this.#lock = lock;
  }

  /** How many acknowledged writes are not yet learned. */
  get backlog(): number {
    return this.#behind.size;
  }

  catchUp({ namespace }: Context, runs?: string[], changed?: ChangedLessons): Promise<void> {
    return this.#roundsOf(namespace.name).learnNow(runs, changed);
  }

  async learnBehind(context: Context, runs: string[], after?: () => Promise<unknown>): Promise<void> {
    const task: Promise<void> = this.#roundsOf(context.namespace.name)
      .learnBehind(runs)
      .then(after)
      .then(undefined, (error) => this.#warn(error))
      .then(() => void this.#behind.delete(task));
    this.#behind.set(task, callerOf(context));
    if (this.#behind.size > MAX_WRITES_BEHIND) await task;
  }

  /** Holds a write back while learning lags, so that lessons stay fresh under any load. */
  async pace({ namespace }: Context): Promise<void> {
    const rounds = this.#rounds.get(namespace.name);
    if (rounds?.currentRound && rounds.queuedRuns >= PACED_RUNS)
      await waitAtMost(rounds.currentRound, MAX_PACE_MS);
  }

  /** Resolves when what this caller has written is learned, unless the server is busy or must wait for another. */
  async waitForOwnWrites(context: Context): Promise<void> {
    if (new Set(this.#behind.values()).size > MAX_QUIET_CALLERS) return;
    const caller = callerOf(context);
    const own = [...this.#behind].flatMap(([task, whose]) => (whose === caller ? task : []));
    if (own.length === 0) return;
    let isLearned = false;
    const learning = Promise.allSettled([this.catchUp(context, []), ...own]).then(() => {
      isLearned = true;
    });
    const { isContended } = this.#server.store.namespace(context.namespace.name);
    for (const end = performance.now() + MAX_OWN_WAIT_MS; performance.now() < end; ) {
      await waitAtMost(learning, CONTENTION_POLL_MS);
      if (isLearned || (await isContended?.())) return;
    }
  }

  /** Learns what earlier processes left, and then keeps looking for more. */
  startSweeping(count = 0): void {
    this.#sweeping = this.#sweep(count % BUSY_SWEEP_EVERY === 0)
      .catch((error) => this.#warn(error))
      .then(() => {
        if (!this.#isStopped)
          this.#sweepTimer = setTimeout(() => this.startSweeping(count + 1), SWEEP_MS).unref();
      });
  }

  /** Goes on for at most `ms`. What is left stays marked, for the next process. */
  async stop(ms: number): Promise<void> {
    const end = performance.now() + ms;
    const waitFor = (work: Promise<unknown>) => waitAtMost(work, Math.max(0, end - performance.now()));
    const busy = [...this.#rounds.values()].filter(({ isIdle }) => !isIdle);
    await waitFor(Promise.allSettled([...busy.map((rounds) => rounds.learnNow([])), ...this.#behind.keys()]));
    this.#isStopped = true;
    clearTimeout(this.#sweepTimer);
    await this.#runner.close();
    await waitFor(this.#sweeping);
  }

  async #sweep(isThorough: boolean): Promise<void> {
    const names = isThorough ? await this.#server.store.namespaces() : [...this.#rounds.keys()];
    for (const name of names)
      if (!this.#isStopped && (isThorough || this.#roundsOf(name).isIdle))
        await updateIfStale(this.#open(name)).catch((error) => this.#warn(error));
    if (isThorough) for (const [name, rounds] of this.#rounds) if (rounds.isIdle) this.#rounds.delete(name);
  }

  #roundsOf(name: string): Rounds {
    const rounds =
      this.#rounds.get(name) ??
      new Rounds(this.#open(name), (slice) =>
        this.#lock(async () => {
          if (this.#isStopped) throw new BankError("bank_unavailable", "The server has stopped.");
          return this.#runner.run(slice);
        }),
      );
    this.#rounds.set(name, rounds);
    return rounds;
  }

  #warn(error: unknown): void {
    if (!this.#isStopped)
      this.#server.warn(`Learning failed, and will be tried again: ${errorMessage(error)}`);
  }
}
