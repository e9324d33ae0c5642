export const ERROR_CLASSES = [
  "auth",
  "network",
  "validation",
  "missing_dependency",
  "permission",
  "timeout",
  "rate_limit",
  "other",
] as const;
export type ErrorClass = (typeof ERROR_CLASSES)[number];

/** The error that one step met. */
export interface Failure {
  /** The line that states the error, as it was printed. */
  message: string;
  /** The message without what varies (paths, numbers, ids), and with what identifies it. */
  signature: string;
  /** The signature without its names, where it has any: errors that differ in a name only share it. */
  template?: string;
  /** The command, module or quoted name that the error is about. */
  subject?: string;
  class: ErrorClass;
  /** True for a failing test or reproduction, which is usually the task itself and not a mistake. */
  expected: boolean;
}
