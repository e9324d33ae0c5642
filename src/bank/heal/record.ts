// A call is never the worse for the bank: when it is locked or damaged, healing goes on without a record.
import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../context.ts";
import { uniqueId } from "../../learn/admit.ts";
import { learnRuns } from "../../learn/intake.ts";
import { HEAL_AGENT, type Trial, trialsOf } from "../../measure/heals.ts";
import { messageOf } from "../../model/error.ts";
import type { ErrorClass } from "../../model/failure.ts";
import type { Step } from "../../model/run.ts";
import { followMerges } from "../../store/projects.ts";

/** A write takes milliseconds. One that takes longer than this is waiting for a lock, and goes on behind the call. */
const LONGEST_DELAY_MS = 1000;

export async function recordOf(
  context: Context,
  tool: string,
  against: ErrorClass,
  remedy: string,
): Promise<Trial[]> {
  const { namespace, redact } = context;
  try {
    const { project } = await followMerges(namespace, redact(context.project));
    return await trialsOf(namespace, { project, tool: redact(tool), class: against, remedy: redact(remedy) });
  } catch (error) {
    context.warn(`The record of the remedy "${remedy}" could not be read: ${messageOf(error)}`);
    return [];
  }
}

export async function recordHealing(
  context: Context,
  tool: string,
  { steps, startedAt, healed }: { steps: Step[]; startedAt: number; healed: boolean },
): Promise<void> {
  const run = { id: `heal-${uniqueId()}`, task: `Heal a failed call to ${tool}`, agent: HEAL_AGENT };
  const written = learnRuns(context, [
    { ...run, steps, startedAt, endedAt: context.now(), outcome: { success: healed } },
  ]).catch((error) => context.warn(`A failed call to ${tool} was not recorded: ${messageOf(error)}`));
  await Promise.race([written, sleep(LONGEST_DELAY_MS, undefined, { ref: false })]);
}
