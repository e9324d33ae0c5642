// Each time that a rule was said, in its conversation.
import { splitSentences } from "../../../analysis/rules/clauses.ts";
import type { UserWords } from "../../../analysis/runs/user-words.ts";
import type { Context } from "../../../core/context.ts";
import { loadOwnRun } from "../../../core/lessons/own-runs.ts";
import { type RuleMessage, readCitedMessages } from "../../../core/lessons/sources.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Run } from "../../../model/run.ts";
import { clip, oneLine } from "../../../model/text.ts";
import { findNeighbours } from "./neighbours.ts";
import { callLine } from "./timeline.ts";

/** What an agent had last done and said. */
export interface LastAction {
  tool?: string;
  call?: string;
  /** The user refused that call. */
  refused?: boolean;
  /** Of what it told the user after that call: its closing question, or else the start. */
  reply?: string;
}

/** All but the fields of `RuleMessage` are only for the person who said it. */
export interface PlacedSaying extends RuleMessage {
  /** The index of its message in the run, where the run has it. */
  message?: number;
  /** The index of the step that it followed, if any did in this run. */
  step?: number;
  /** Absent when nothing is recorded before it in its conversation. */
  after?: LastAction;
}

const MAX_SAYINGS = 200;
const MAX_REPLY_LENGTH = 200;

function excerptReply(reply: string): string {
  const ending = splitSentences(reply.trim().split("\n").at(-1) ?? "").at(-1);
  return clip(oneLine(ending?.endsWith("?") ? ending : reply).replaceAll("**", ""), MAX_REPLY_LENGTH);
}

/** As of the message at `message`, or of the run's end. */
function lastActionIn(run: Run, { step, message }: Omit<UserWords, "text">): LastAction | undefined {
  const last = run.steps[step];
  const isAtEnd = message === undefined && step === run.steps.length - 1 && !last?.feedback;
  const earlier = message === undefined && !isAtEnd ? [] : (run.messages?.slice(0, message) ?? []);
  const reply =
    earlier.findLast((one) => one.kind === "reply" && one.step > step)?.text ?? (isAtEnd && run.answer);
  if (!last && !reply) return undefined;
  return {
    ...(last && { tool: last.tool, call: callLine(last, run.context?.cwd) }),
    ...(last?.skipped === "refused" && { refused: true }),
    ...(reply && { reply: excerptReply(reply) }),
  };
}

/** A request responds to the end of the run before it. */
async function findLastAction(context: Context, run: Run, words: UserWords) {
  const here = lastActionIn(run, words);
  if (here) return here;
  const { previous } = await findNeighbours(context, run);
  const before = previous === undefined ? undefined : await loadOwnRun(context, previous);
  return before && lastActionIn(before, { step: before.steps.length - 1 });
}

/** The latest first. */
export async function listRuleSayings(context: Context, rule: Lesson): Promise<PlacedSaying[]> {
  const sayings: PlacedSaying[] = [];
  for await (const { message, run, words } of readCitedMessages(context, rule, MAX_SAYINGS)) {
    const place = words && {
      message: words.message,
      step: words.step >= 0 ? words.step : undefined,
      after: await findLastAction(context, run, words),
    };
    sayings.push({ ...message, ...place });
  }
  return sayings.reverse().sort((a, b) => (b.at ?? 0) - (a.at ?? 0));
}
