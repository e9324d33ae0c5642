import { isCodeBug } from "../../../model/errors/detect.ts";
import { SLOT } from "../../../model/errors/signature.ts";
import type { Background } from "../distiller.ts";
import { feature } from "./notes.ts";
import { distinct, type Success, type Tally, type Topic, tasksIn } from "./tally.ts";

// The shares were set on the public coding and τ runs, and checked by `replay`, which sees only earlier tasks.
/** Of the tasks in which the error was got over, a fix was behind at least this share. */
const SHARE_OF_RECOVERIES = 0.4;
/** Of all the tasks that met the error. One that is mostly walked away from has no fix. */
const SHARE_OF_TASKS = 0.3;
/** An error that any bug may give has many causes, so one change must explain most of many tasks. */
const CODE_BUG = { tasks: 4, share: 0.6 };
/** A template speaks for names that were never seen, so it must have held for this many. */
const TEMPLATE_NAMES = 3;
/** The most that chance may have to do with a change that merely followed the error. */
const CHANCE = 0.02;
/** Imagined recoveries, one of which made the change, that stand in for a background while a bank is small. */
const PRIOR_RECOVERIES = 20;

/** Commands that prepare an environment. One of them between a failure and its success is no coincidence. */
const SETS_UP =
  /(?:^|[ :_/.-])(?:install|ci|i|add|get|sync|tidy|download|restore|migrate|generate|build|compile|start|up|pull|fetch|rebase|stash|login|init|config|setup|bootstrap|format|fmt|use|chmod|mkdir|source|cd|venv|createdb)(?:$|[ :_.-])|^\.$/;

/** Whether the evidence shows that a change is what ends the error. */
export function isFix(tally: Tally, topic: Topic, background: Background): boolean {
  const { worked, failed, prompted, change } = tally;
  const cases = topic.cases.filter((one) => !prompted.includes(one));
  const tasks = tasksIn(worked);
  const recoveries = tasksIn(cases.filter(({ episode }) => episode.end !== undefined));
  if (
    tasks < tasksIn(failed) ||
    tasks < SHARE_OF_RECOVERIES * recoveries ||
    tasks < SHARE_OF_TASKS * tasksIn(cases)
  )
    return false;
  if (topic.isTemplate && !holdsForOtherNames(tally, topic)) return false;
  if (topic.project === null && !travels(tally)) return false;
  if (worked.some(({ episode }) => isCodeBug(episode.message) && !worked.every(isRespelling)))
    return (
      tasks >= CODE_BUG.tasks &&
      tasks >= CODE_BUG.share * recoveries &&
      !byChance(tally, recoveries, background)
    );
  if (worked.some(isUnmistakable)) return true;
  if (tasks < (change[0] === "code" || change[0] === "vary" ? 3 : 2)) return false;
  return worked.some(({ tried }) => tried.direct) || !byChance(tally, recoveries, background);
}

const isRespelling = ({ tried }: Success) =>
  tried.direct === true && ["env", "flag"].includes(tried.change[0]);

/** The same call, slightly changed, now succeeds. */
function isUnmistakable({ episode, tried }: Success): boolean {
  const [sort, target] = tried.change;
  if (!episode.clear || episode.expected) return false;
  if (sort === "env") return true;
  if (sort === "run")
    return tried.instead
      ? episode.class === "missing_dependency"
      : tried.direct === true || SETS_UP.test(target);
  if (sort === "shape" || sort === "pass")
    return !/not found|not exist|no such/i.test(episode.message) && episode.class === "validation";
  return tried.direct === true && sort !== "vary";
}

/** Whether a change is so common after any error that it could have followed this one as often by luck. */
function byChance({ change, worked }: Tally, recoveries: number, background: Background): boolean {
  const runs = distinct(worked, ({ run }) => run);
  const elsewhere = Math.max(0, background(feature.after(change)) - runs);
  const rate =
    (elsewhere + 1) / (Math.max(elsewhere, background(feature.recovered) - runs) + PRIOR_RECOVERIES);
  return binomialTail(tasksIn(worked), recoveries, rate) > CHANCE;
}

/** The chance of `hits` or more in `trials`. */
function binomialTail(hits: number, trials: number, rate: number): number {
  let term = (1 - rate) ** trials;
  let below = 0;
  for (let count = 0; count < hits; count++) {
    below += term;
    term *= ((trials - count) / (count + 1)) * (rate / (1 - rate));
  }
  return 1 - below;
}

function holdsForOtherNames({ change, worked }: Tally, { cases }: Topic): boolean {
  const names = distinct(worked, ({ episode }) => episode.subject);
  const all = distinct(cases, ({ episode }) => episode.subject);
  // What stood in for one missing program is no use for another.
  if (!change[2].includes(SLOT) && worked.some(({ tried }) => tried.instead)) return false;
  return names >= TEMPLATE_NAMES && names >= SHARE_OF_RECOVERIES * all && tasksIn(worked) >= 2;
}

/** A fix is for every project once it has worked in two, unless it rests on a repository's own files or scripts. */
function travels({ change: [sort, target, detail], worked }: Tally): boolean {
  const own =
    /\/|\.(?:py|sh|js|ts|rb)\b|^(?:make|just|rake|cd|\w+ run)\b/.test(target) || /\/|\.\w+$/.test(detail);
  return distinct(worked, ({ project }) => project) >= 2 && !(own && sort !== "call");
}
