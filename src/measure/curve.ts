import { isTelling } from "../model/errors/detect.ts";
import type { JudgedRun } from "../model/judged-run.ts";
import { DAY_MS } from "../model/stage.ts";
import type { Reader, RunProjection } from "../store/port.ts";

/** Tallies are `day/NUMBER/COUNTER/PROJECT`. */
const DAY = "day/";

/** The runs that began on one day. */
export interface Day {
  /** In UTC, such as `2026-03-01`. */
  day: string;
  runs: number;
  successes: number;
  failures: number;
  steps: number;
  /** Without failed assertions, which are the task itself. */
  errors: number;
  /** The runs that were shown a lesson. */
  guided: number;
}

type Counts = Omit<Day, "day">;

/** What a run adds to the counts of its day. */
export function dayOf(judged: JudgedRun): Pick<RunProjection, "notes" | "tallies"> {
  const { run, verdict, failures, exposures } = judged;
  if (run.startedAt === undefined) return { notes: [], tallies: new Map() };
  const day = Math.floor(run.startedAt / DAY_MS);
  const counts: Counts = {
    runs: 1,
    successes: Number(verdict.result === "success"),
    failures: Number(verdict.result === "failure"),
    steps: run.steps.length,
    errors: failures.filter(isTelling).length,
    guided: Number(exposures.some(({ withheld }) => !withheld)),
  };
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return {
    notes: [],
    tallies: new Map(some.map(([counter, count]) => [`${DAY}${day}/${counter}/${run.project}`, count])),
  };
}

/** Those of the `days` days up to and including that of `until` on which a run began, oldest first. */
export async function readDays(
  reader: Reader,
  { days, until, project }: { days: number; until: number; project?: string },
): Promise<Day[]> {
  const last = Math.floor(until / DAY_MS);
  const found = new Map<number, Counts>();
  for (const [key, count] of await reader.tallies({ prefix: DAY })) {
    const [, number, counter, ...name] = key.split("/");
    const day = Number(number);
    if (day > last || day <= last - days || (project !== undefined && name.join("/") !== project)) continue;
    const counts = found.get(day) ?? { runs: 0, successes: 0, failures: 0, steps: 0, errors: 0, guided: 0 };
    counts[counter as keyof Counts] += count;
    found.set(day, counts);
  }
  return [...found]
    .sort(([a], [b]) => a - b)
    .map(([day, counts]) => ({ day: new Date(day * DAY_MS).toISOString().slice(0, 10), ...counts }));
}
