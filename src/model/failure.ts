export type ErrorClass =
  | "auth"
  | "network"
  | "validation"
  | "missing_dependency"
  | "permission"
  | "timeout"
  | "rate_limit"
  | "other";

/** The error that one step met. */
export interface Failure {
  /** The line that states the error, as it was printed. */
  message: string;
  /** The message without what varies (paths, numbers, ids), and with what identifies it. */
  signature: string;
  class: ErrorClass;
  /** True for a failing test or reproduction, which is usually the task itself and not a mistake. */
  expected: boolean;
}
