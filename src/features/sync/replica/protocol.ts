import type { CopiedLesson } from "../../../core/facts/copied-lessons.ts";
import type { Fact } from "../../../model/fact.ts";
import type { RunSummary } from "../../../model/run-summary.ts";

export const NAMESPACE_HEADER = "X-Namespace";
export const FACTS_PATH = "/v1/facts";
export const CHANGES_PATH = "/v1/replica/changes";
export const RUNS_PATH = "/v1/replica/runs";
export const ACCESS_PATH = "/v1/access";

/** The most facts in one request or answer. */
export const MAX_PAGE_FACTS = 500;
/** How long a request for facts may be held. Proxies commonly give up at 30 seconds. */
export const MAX_LONG_POLL_SECONDS = 25;

export interface FactPage {
  facts: Fact[];
  /** Where the next page starts. */
  cursor: string;
  more: boolean;
}

/** The most runs that one request may ask for. */
export const MAX_PAGE_RUNS = 200;

/** A lesson that is gone, or that the caller may not see, has only its id. */
export interface LessonChange {
  id: string;
  copy?: CopiedLesson;
}

/** What a light replica follows: the facts that are not about runs, and the lessons as the server has built them. */
export interface ChangePage extends FactPage {
  lessons: LessonChange[];
  /** With a run's tombstone, the earlier facts that have lost their text. Only the runs could show which those are. */
  scrubbed: Fact[];
  /** Where the next page's lessons start. */
  revision: number;
  /** How many runs each project has. */
  projects: [string, number][];
}

export interface RunPage {
  runs: RunSummary[];
  facts: Fact[];
}

export interface PushResult {
  added: number;
  refused: { id: string; reason: string }[];
}
