// Where a rule's triggers would have fired, had the rule been known.
import { allTriggers, errorTrigger, START_TRIGGER } from "../../../analysis/lessons/triggers.ts";
import { describeTrigger } from "../../../analysis/triggers/describe.ts";
import type { Context } from "../../../core/context.ts";
import { listFiredKeys } from "../../../core/learn/credit/fired.ts";
import { latestMoments, momentOfStep, type PastMoment } from "../../../core/lessons/check-preview.ts";
import { readOwnConversations } from "../../../core/lessons/own-runs.ts";
import type { Lesson } from "../../../model/lesson.ts";
import type { Run } from "../../../model/run.ts";
import { clip, oneLine } from "../../../model/text.ts";

/** Where a trigger first fired in a conversation: at a call, or else at a request. */
export interface Firing extends PastMoment {
  request?: string;
}

export interface TriggerFirings {
  /** The reader's own conversations that were tried. */
  conversations: number;
  /** Those that a request or a call fires. `fired` counts conversations, and `examples` are the latest of them. */
  triggers: { description: string; fired: number; examples: Firing[] }[];
}

/** Every call is parsed again, at about a second for a hundred long runs. */
const MAX_RUNS = 200;
const MAX_EXAMPLES = 5;
const MAX_REQUEST_LENGTH = 160;

/** `place` is 0 for the request, and counts calls from 1. */
function firingAt(run: Run, place: number): Firing {
  const step = run.steps[place - 1];
  if (step) return momentOfStep(run, step);
  return { run: run.id, at: run.startedAt, request: clip(oneLine(run.task), MAX_REQUEST_LENGTH) };
}

export async function findTriggerFirings(context: Context, rule: Lesson): Promise<TriggerFirings> {
  const triggers = allTriggers(rule).filter(
    (one) => one !== START_TRIGGER && !one.startsWith(errorTrigger("")),
  );
  if (triggers.length === 0) return { conversations: 0, triggers: [] };
  const firings = new Map(triggers.map((trigger): [string, Firing[]] => [trigger, []]));
  let conversations = 0;
  for await (const runs of readOwnConversations(context, rule.project, MAX_RUNS)) {
    conversations++;
    const awaited = new Set(triggers);
    for (const run of runs) {
      if (awaited.size === 0) break;
      for (const [place, keys] of listFiredKeys(run).entries())
        for (const key of keys) if (awaited.delete(key)) firings.get(key)?.push(firingAt(run, place));
    }
  }
  return {
    conversations,
    triggers: Array.from(firings, ([trigger, all]) => ({
      description: describeTrigger(trigger),
      fired: all.length,
      examples: latestMoments(all, MAX_EXAMPLES),
    })),
  };
}
