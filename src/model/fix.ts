import type { ErrorClass } from "./failure.ts";

/** What a lesson knows of the error that it is about. */
export interface Fix {
  signature: string;
  /** The tool's family: `shell`, or a structured tool's name. */
  tool: string;
  class: ErrorClass;
  /** `auto`: a program's remedy mends it. `manual`: a change mends it. `workaround`: it is avoided. */
  mode: "auto" | "manual" | "workaround";
}
