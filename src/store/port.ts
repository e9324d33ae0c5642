// The storage port. A new store implements `Store`, and through it:
//
//   Store ── namespace(name) ──► Namespace = Reader + VectorIndex ── write(work) ──► Writer = Reader + VectorWriter
//
// `Reader` includes `SearchReader` (search.ts) and `VectorReader` (vectors.ts). Only `backup` and `claim` are optional.
//
// For a SQL database, `sharedTables` (tables/index.ts) is all of `Reader` and `Writer` but the vectors. Write:
//   1. `Sql` and `Postings` (tables/sql.ts): the connection, and the text index's posting lists;
//   2. the migrations that create the tables;
//   3. `VectorReader`, `VectorWriter` and `VectorIndex`;
//   4. `Store`, with the three kinds of write. sqlite/index.ts and postgres/index.ts are the two examples.
//
// Then choose it by its address in core/open.ts (`openStore`, `bankLocation`), and run the three suites in
// test/store on it: contract.ts, search-contract.ts and vector-contract.ts. For a database server, also decide each
// use of `isPostgresUrl`, and the advice in features/maintenance/backup.ts.
import type { Fact, FactDraft, FactKind, Subject } from "../model/fact.ts";
import type { Candidate, Kind, Lesson, Stage, Status } from "../model/lesson.ts";
import type { Observation } from "../model/observation.ts";
import type { RunSummary } from "../model/run-summary.ts";
import type { Result } from "../model/verdict.ts";
import type { SearchReader } from "./search.ts";
import type { VectorIndex, VectorReader, VectorWriter } from "./vectors.ts";

/** How long to wait for a lock: longer than any one transaction of ours, a purge of a large bank included. */
export const DEFAULT_LOCK_TIMEOUT_MS = 120_000;

/** Where a bank is kept. It stores facts and their projections, and knows none of the rules that derive them. */
export interface Store {
  /** The file or address, for messages. It holds no password. */
  readonly location: string;
  namespace(name: string): Namespace;
  /** The namespaces that have any facts, by name. */
  namespaces(): Promise<string[]>;
  /** Removes every trace of erased and deleted text from disk. */
  purge(): Promise<void>;
  /** Checks the integrity of all stored data. */
  inspect(): Promise<{ engine: string; problems: string[] }>;
  /** In bytes. */
  size(): Promise<number>;
  /** Copies one snapshot to a new file, and returns its size. Omitted by a store that has its own backup tools. */
  backup?(path: string): Promise<number>;
  close(): Promise<void>;
}

/** One isolated part of a bank. Its reads see only committed writes. */
export interface Namespace extends Reader, VectorIndex {
  readonly name: string;
  /**
   * Runs `work` in a serialised transaction. Once it resolves, the writes survive a crash. It must not be
   * nested.
   */
  write<T>(work: (writer: Writer) => Promise<T>, options?: WriteOptions): Promise<T>;
  /**
   * Commits facts about runs, and marks those runs stale, without waiting for `writeProjections`. An append that
   * something overtook is left out whole. `end` is the position of the newest fact.
   */
  appendToRuns(appends: RunAppend[]): Promise<{ stored: boolean[]; end: number }>;
  /**
   * A `write` that adds no facts and marks no run. `work` must project `runs`: they are then fresh, unless they
   * gained a fact meanwhile.
   */
  writeProjections<T>(runs: string[], work: (writer: Writer) => Promise<T>): Promise<T>;
  /** Whether one process waits for another's projections. Only a store that several machines share has it. */
  isContended?(): Promise<boolean>;
  /**
   * Claims stale marks that no other worker holds, to be worked on outside a write. Only a store that several
   * machines share needs it. Claimed marks still appear in `stale`, so a worker that dies delays no one.
   */
  claim?(type: StaleType, limit: number): Promise<StaleClaim>;
}

export interface WriteOptions {
  /** `work` may be run again, and usually only adds facts about runs. A server then runs it without the lock. */
  optimistic?: boolean;
}

/** What an optimistic write adds, and what must still be so for it to count. */
export interface RunAppend {
  /** No fact about any of `subjects` may lie after the position `after`. */
  subjects: Subject[];
  after: number;
  /** Another bank's facts, then this bank's own. All their ids must be new. */
  merged: Fact[];
  drafts: FactDraft[];
  now: number;
  /** Their keys must be new. */
  records: { collection: string; key: string; value: unknown }[];
}

export interface StaleClaim {
  names: string[];
  /** In one write, marks fresh those that were neither marked again nor done by another, and gives them to `work`. */
  finish<T>(work: (writer: Writer, names: string[]) => Promise<T>): Promise<T>;
}

export interface PageOptions {
  limit?: number;
  offset?: number;
}

export interface RunFilter extends PageOptions {
  ids?: string[];
  idPrefix?: string;
  project?: string;
  taskId?: string;
  session?: string;
  result?: Result;
  /** Leaves out most runs that lack one of these lower-case words in their task and id. The caller checks the rest. */
  mayHaveWords?: string[];
  /** Leaves out the runs that stand for an agent's memory files. */
  withoutMemoryFiles?: boolean;
}

export interface LessonFilter extends PageOptions {
  ids?: string[];
  idPrefix?: string;
  keyPrefix?: string;
  /** Lessons of any of these projects; null stands for those that hold in all. */
  projects?: (string | null)[];
  kinds?: Kind[];
  statuses?: Status[];
  stages?: Stage[];
  /** Only those that wait for a person. They come in the order of `reviewRank`. */
  waiting?: boolean;
  /** At least the lessons whose keys hold these texts, in this order. */
  keyParts?: string[];
  /** Lessons with any of these triggers, which include their checks'. */
  triggers?: string[];
  /** Leaves out the private lessons of everyone but these. */
  owners?: string[];
  /** Leaves out the lessons with these ids. */
  exceptIds?: string[];
  /** Lessons that had any of these ids before. */
  formerIds?: string[];
  /** Lessons that had an id which starts like this. */
  formerIdPrefix?: string;
  /** Lessons whose written evidence cites this run, or any of these. */
  cites?: string | string[];
  /**
   * Only the lessons that belong in a brief: this many of the highest ranked, for each part and each of
   * `projects`.
   */
  briefed?: number;
}

export interface Contributor {
  name: string;
  runs: number;
  /** Lessons that it wrote or edited. */
  lessons: number;
  facts: number;
  lastAt: number;
}

/** Counters by key. A key's first segment, up to a slash, names what is counted. */
export type Tallies = Map<string, number>;

/** All that one run adds to the projections. */
export interface RunProjection {
  summary: RunSummary;
  notes: { topic: string; data: unknown }[];
  tallies: Tallies;
}

export interface LessonProjection {
  lesson: Lesson;
  /** The runs that its revisions cite. */
  cites: string[];
}

/** Projections that are out of date, in the order in which they are brought up to date. */
export const STALE_TYPES = ["project", "entry", "run", "topic", "lesson"] as const;
export type StaleType = (typeof STALE_TYPES)[number];

export interface Reader extends SearchReader, VectorReader {
  /** The facts about each subject, in clock order. */
  facts(subjects: Subject[]): Promise<Map<Subject, Fact[]>>;
  /** The first or the last of one kind of fact about a subject, without reading the others. */
  edgeFact(subject: Subject, kind: FactKind, edge: "first" | "last"): Promise<Fact | undefined>;
  /** Facts in the order in which this store received them. Positions rise in commit order, so a cursor skips nothing. */
  log(after: number, limit: number, kinds?: FactKind[]): Promise<{ position: number; fact: Fact }[]>;
  /** Which of these ids it has, erased facts included. */
  knownFacts(ids: string[]): Promise<Set<string>>;
  /**
   * The contributors of the facts that are not erased, by name. Tombstones and subjects that start with
   * `except` do not count.
   */
  contributors(except: Subject): Promise<Contributor[]>;
  /** The facts that `contributors` counts for one of them. */
  contributions(name: string, except: Subject): Promise<[subject: Subject, id: string][]>;

  /** Newest first. */
  runs(filter?: RunFilter): Promise<RunSummary[]>;
  /** In key order. */
  lessons(filter?: LessonFilter): Promise<Lesson[]>;
  countLessons(): Promise<{ project: string | null; kind: Kind; status: Status; count: number }[]>;
  lessonIds(): Promise<string[]>;
  /** A number that grows whenever a lesson changes. */
  lessonRevision(): Promise<number>;
  /** Lessons that changed after a revision, in order. One that was removed has no `lesson`. */
  lessonChanges(after: number, limit: number): Promise<{ revision: number; id: string; lesson?: Lesson }[]>;
  /** The mined candidates with these lesson ids. */
  candidates(ids: string[]): Promise<Map<string, Candidate>>;
  /** A topic's observations, oldest first. With `edge`, only that many of the oldest and of the newest. */
  observations(topic: string, edge?: number): Promise<Observation[]>;
  /** The counters with these keys, or whose keys have this prefix. Those at zero are absent. */
  tallies(keys: string[] | { prefix: string }): Promise<Tallies>;
  /** Values local to this store (cursors, caches, the current value of each entry), in key order. */
  records<T>(
    collection: string,
    keys: string[] | ({ prefix: string } & PageOptions),
  ): Promise<Map<string, T>>;
  /** The names that are marked as out of date, in order. */
  stale(type: StaleType, limit: number): Promise<string[]>;
}

/** A transaction. Its reads see its own writes. */
export interface Writer extends Reader, VectorWriter {
  /** Runs `work`, and undoes its writes alone if it fails. Throws only when the whole transaction is lost. */
  attempt<T>(work: () => Promise<T>): Promise<PromiseSettledResult<T>>;
  /** Adds this bank's own facts, skipping ids that it already has. Returns the ones added. */
  append(drafts: FactDraft[], now: number): Promise<Fact[]>;
  /** Adds facts from another bank, envelopes unchanged, skipping ids that it already has. */
  merge(facts: Fact[]): Promise<Fact[]>;
  /**
   * Replaces the facts with the same ids, and moves them to the end of the log. An erased payload stays
   * erased.
   */
  replace(facts: Fact[]): Promise<void>;
  /** Changes the payloads of facts that it holds, and nothing else about them. An erased one stays erased. */
  rewrite(facts: Fact[]): Promise<void>;
  /** Removes the payloads. The envelopes stay, so that the facts are not added again. */
  erase(factIds: string[]): Promise<void>;

  /** Replaces what the runs added before (`undefined` removes a run), and says what that touched. */
  putRuns(runs: Map<string, RunProjection | undefined>): Promise<{
    topics: Set<string>;
    tallies: Map<string, { before: number; after: number }>;
  }>;
  /** Replaces a topic's candidates and the tallies that it watches. Returns the ids that changed. */
  putTopic(topic: string, candidates: Candidate[], watches: string[]): Promise<string[]>;
  /** The topics that watch any of these tallies. */
  watchers(tallies: string[]): Promise<string[]>;
  /** Writes lessons (`undefined` removes one), and says which were new and which differed. */
  putLessons(
    lessons: Map<string, LessonProjection | undefined>,
  ): Promise<{ added: string[]; updated: string[]; removed: string[] }>;
  /** `undefined` removes a record. */
  putRecords(collection: string, records: Map<string, unknown>): Promise<void>;
  clearRecords(collection: string): Promise<void>;

  markStale(type: StaleType, names: Iterable<string>): Promise<void>;
  markFresh(type: StaleType, names: string[]): Promise<void>;
  /** Marks every projection as out of date. */
  markAllStale(): Promise<void>;
}
