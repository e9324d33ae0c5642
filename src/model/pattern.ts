/** The long form of a curated lesson. */
export interface Pattern {
  problem?: string;
  context?: string;
  approach?: string;
  architecture?: string;
  implementation?: string[];
  snippets?: { title?: string; language?: string; code: string }[];
  consequences?: string[];
  lessonsLearned?: string[];
  antiPatterns?: string[];
  /** Keys of related lessons. */
  related?: string[];
}
