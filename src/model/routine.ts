/** What a lesson knows of something that keeps working. */
export interface Routine {
  /** What it is for, such as `test`, `build`, `format` or `commit`. */
  purpose: string;
  /** The commands or tools, in order. */
  calls: string[];
}
