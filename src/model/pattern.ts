/** The long form of a curated lesson. */
export interface Pattern {
  /** Its subject, such as `caching`. A task on that subject recalls it. */
  domain?: string;
  problem?: string;
  context?: string;
  approach?: string;
  architecture?: string;
  library?: string;
  implementation?: string[];
  snippets?: { title?: string; language?: string; code: string }[];
  consequences?: string[];
  lessonsLearned?: string[];
  antiPatterns?: string[];
  /** Keys of related lessons. */
  related?: string[];
}

/** How some uses of a pattern ended. */
export interface UseRecord {
  successes: number;
  failures: number;
}

/** Something that went wrong when a pattern was used, or that had to be changed. */
export interface UseReport {
  sort: "failure" | "adaptation";
  text: string;
  /** How many uses said so. */
  uses: number;
  /** True when all of them were of another wording than the one in use. */
  earlier: boolean;
}

/** What one run says of a pattern that it used. */
export interface PatternUse {
  run: string;
  project: string;
  version: number;
  success?: boolean;
  reports: Pick<UseReport, "sort" | "text">[];
}

/** What a pattern's latest uses reported. */
export interface PatternExperience {
  /** The uses of the wording that is in use, and those of its other wordings. */
  current: UseRecord;
  earlier: UseRecord;
  reports: UseReport[];
}
