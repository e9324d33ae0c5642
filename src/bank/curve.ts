import type { Context } from "../context.ts";
import { catchUp } from "../learn/settle.ts";
import { type Day, readDays } from "../measure/curve.ts";
import { checkCount } from "../model/count.ts";
import { currentProject } from "../store/projects.ts";

export interface CurveQuery {
  /** Default: every project. */
  project?: string;
  /** How far back to go. Default: 90. */
  days?: number;
}

export async function curve(context: Context, { project, days = 90 }: CurveQuery = {}): Promise<Day[]> {
  checkCount("days", days);
  await catchUp(context);
  return readDays(context.namespace, {
    days,
    until: context.now(),
    project: project && (await currentProject(context, project)),
  });
}
