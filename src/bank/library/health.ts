import type { Context } from "../../context.ts";
import { type Ailment, ailmentsOf } from "../../measure/health.ts";
import { list as listLessons } from "../lessons.ts";
import { list as listRuns } from "../runs.ts";

export interface Health {
  runs: number;
  /** Active lessons. */
  lessons: number;
  /** Each check, with what it found. */
  checks: Ailment[];
}

export async function health(context: Context, { project }: { project?: string } = {}): Promise<Health> {
  const [lessons, runs] = [await listLessons(context, { project }), await listRuns(context, { project })];
  return {
    runs: runs.length,
    lessons: lessons.filter(({ status }) => status === "active").length,
    checks: ailmentsOf(lessons, runs, context.now()),
  };
}
