// Findings ask recall about hundreds of errors, which takes longer than all the rest of a `learn` with nothing new.
// So the answers are kept in the bank until a lesson changes.
import { DAY_MS } from "../../analysis/numbers.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Lesson } from "../../model/lesson.ts";
import type { Context } from "../context.ts";
import { CACHE_RECORDS } from "../facts/append.ts";
import { stampBuild } from "../file-stamps.ts";
import { createOutdatedTest } from "../freshness.ts";
import type { Mistake } from "../learn/credit/mistakes.ts";

/** What recall answers to a mistake, and an id that the same advice has in every project. */
export interface FoundFix {
  fix?: Lesson;
  advice?: string;
}

export type FixFinder = (mistake: Mistake) => Promise<FoundFix>;

interface CachedFixes {
  seal: string;
  answers: [key: string, answer: FoundFix][];
}

const RECORD = "fixes";

/** A digest of what recall's answers depend on besides the lessons. Their ranking shifts with time, so it lasts a day. */
async function digestConditions(context: Context): Promise<string> {
  const { namespace, settings, viewer, project } = context;
  const active = await namespace.lessons({ kinds: ["fix"], statuses: ["active"] });
  const outdated = active.filter(await createOutdatedTest(context)).map(({ id }) => id);
  const tuning = Object.entries(settings).filter(([name]) => /^(?:recall|swarm|embedder)/.test(name));
  const day = Math.floor(context.now() / DAY_MS);
  return digest(JSON.stringify([stampBuild(), tuning, viewer, project, outdated, day]));
}

/** Runs `work` with a cached form of `find`. Only the answers that it asked for are kept. */
export async function withFixCache<T>(
  context: Context,
  find: FixFinder,
  work: (find: FixFinder) => Promise<T>,
): Promise<T> {
  const { namespace } = context;
  const revision = await namespace.lessonRevision();
  const seal = `${revision} ${await digestConditions(context)}`;
  const cached = (await namespace.records<CachedFixes>(CACHE_RECORDS, [RECORD])).get(RECORD);
  const before = new Map(cached?.seal === seal ? cached.answers : []);
  const asked = new Map<string, FoundFix>();
  const result = await work(async (mistake) => {
    const key = digest(mistake.project, mistake.tool, mistake.message);
    const answer = before.get(key) ?? (await find(mistake));
    asked.set(key, answer);
    return answer;
  });
  if ([...asked.keys()].some((key) => !before.has(key)))
    await namespace.write(async (writer) => {
      // A lesson that was forgotten meanwhile must not be written back.
      if ((await writer.lessonRevision()) === revision)
        await writer.putRecords(CACHE_RECORDS, new Map([[RECORD, { seal, answers: [...asked] }]]));
    });
  return result;
}
