import type { Failure } from "../../model/failure.ts";
import type { Question } from "../../model/guidance.ts";
import type { Step } from "../../model/run.ts";

/** What to ask recall about a step that failed. */
export function questionAbout({ tool, input }: Step, { message }: Failure): Question {
  return { error: message, tool, command: input };
}
