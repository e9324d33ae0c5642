import type { EmbedContext } from "../embed/context.ts";
import type { LlmContext } from "../llm/context.ts";
import type { StoreValueResult, ValueToStore } from "../model/keyed-value.ts";
import type { Source } from "../model/lesson.ts";
import type { Viewer } from "../model/owner.ts";
import type { Reflection, ReflectOptions } from "../model/reflection.ts";
import type { Run } from "../model/run.ts";
import type { Verdict } from "../model/verdict.ts";
import type { Writer } from "../store/port.ts";

/** Judges the runs of one domain. It returns undefined for a run of any other. */
export type DomainJudge = (
  run: Run,
) => Omit<Verdict, "judge"> | undefined | Promise<Omit<Verdict, "judge"> | undefined>;

/** Features that the core calls but may not import. `src/bank/open.ts` supplies them. */
export interface Extensions {
  /** Has the language model, if one is set, judge and distil runs that were just recorded. */
  reflect(context: Context, options: ReflectOptions): Promise<Reflection | undefined>;
  /** Syncs once with every peer that is not in `unreachable`, and adds those that do not answer to it. */
  syncWithPeers(context: Context, unreachable: Set<string>): Promise<void>;
  /** Stores keyed values. One that exceeds a limit is reported to `onRefused`. */
  storeValues(
    context: Context,
    values: ValueToStore[],
    source: Source,
    onRefused: (key: string, reason: string) => void,
  ): Promise<StoreValueResult[]>;
}

/** The ids of the lessons that changed. */
export interface ChangedLessons {
  added: Set<string>;
  updated: Set<string>;
  removed: Set<string>;
}

/** A server's learning, which is done apart from its requests. */
export interface Learner {
  /** Resolves once these runs, or with none given all stored facts, are learned from. It adds to `changed`. */
  catchUp(context: Context, runs?: string[], changed?: ChangedLessons): Promise<void>;
  /** Has these runs learned from, and then calls `after`. It waits for neither, unless the backlog is full. */
  learnBehind(context: Context, runs: string[], after?: () => Promise<unknown>): Promise<void>;
}

/** What operations need of a replica's link to its server. */
export interface ServerLink {
  /** The server's own answer to a GET. Undefined if the replica has every run, or the server is away. */
  askIfLight<Answer>(path: string): Promise<Answer | undefined>;
  /** Runs `work`, and adds to `changed` the lessons that come from the server meanwhile. */
  watchLessons<T>(changed: ChangedLessons, work: () => Promise<T>): Promise<T>;
}

/** An open bank: the first parameter of every operation. */
export interface Context extends EmbedContext, LlmContext {
  /** The working folder's project, before merges are followed: see `currentProject`. */
  project: string;
  /** Whether an option or a variable named the project. It then overrides what files say. */
  projectGiven: boolean;
  /** Whether `project` is a repository or was named, and so is more than the folder that a process runs in. */
  inProject: boolean;
  /** Set on a server: the folders that runs name are another machine's, and are never looked at. */
  serving?: boolean;
  /** Set on a server for a request that is not from the user who runs it. That user's exclusions and pauses do not apply. */
  forMember?: boolean;
  /** In a replica, the name under which the server holds this user's facts. */
  contributor?: string;
  /** Set when the store is a replica of a server's bank. The server then does the maintenance. */
  replica?: boolean;
  /** Set on a replica that is connected. */
  link?: ServerLink;
  /** Who is using the bank. `namespace` shows only what they may see. */
  viewer: Viewer;
  judges: DomainJudge[];
  /** Absent in a hook, and in the scratch banks of replay and repair. */
  extensions?: Extensions;
  /** Set on a server. Elsewhere an operation runs the pipeline itself. */
  learner?: Learner;
  /** Removes secrets. All text passes through it before it is stored, logged or sent. */
  redact(text: string): string;
  close(): Promise<void>;
}

/** The same bank, in another namespace. */
export function inNamespace(context: Context, name: string): Context {
  return { ...context, namespace: context.store.namespace(name) };
}

/** The same bank, with every fact that is written marked as given by `contributor`. */
export function asContributor(context: Context, contributor: string): Context {
  return wrapWriter(context, (writer) => ({
    ...writer,
    append: (drafts, now) =>
      writer.append(
        drafts.map((draft) => ({ ...draft, contributor })),
        now,
      ),
  }));
}

/** The same bank, with every transaction's writer passed through `change`. */
export function wrapWriter(context: Context, change: (writer: Writer) => Writer): Context {
  const { namespace } = context;
  const write: typeof namespace.write = (work, options) =>
    namespace.write((writer) => work(change(writer)), options);
  return { ...context, namespace: { ...namespace, write } };
}
