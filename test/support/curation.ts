import type { Bank, BankOptions, Lesson, LessonQuery, RecordedRun } from "../../src/index.ts";
import { wordCounts } from "../embed/server.ts";
import { fixedRun } from "./bank.ts";

/** A program's own embedder, which needs no download. */
export const withWordEmbedder = {
  embedder: { model: "words", embed: async (texts: string[]) => texts.map((text) => wordCounts(text)) },
} satisfies BankOptions;

export const PUSH_REJECTED =
  "error: failed to push some refs to 'origin'\n ! [rejected] main -> main (non-fast-forward)";
export const NO_HEAP = "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory";
export const TOO_MANY_CLIENTS = "FATAL: sorry, too many clients already";

export const CLIENTS = {
  key: "fix/clients",
  title: "Close idle clients",
  content: "Release each client after its query.",
  error: TOO_MANY_CLIENTS,
  evidence: [{ stance: "supports" as const, commit: "abc1234" }],
};

const runsThatMend = (name: string, project: string, [fails, error, works]: string[]): RecordedRun[] =>
  [1, 2, 3].map((n) =>
    fixedRun(n, {
      id: `${name}-${project}-${n}`,
      task: `Ship part ${n} of the ${project} ${name}`,
      project,
      steps: [
        { tool: "bash", input: fails, output: error, exitCode: 1 },
        { tool: "bash", input: works, output: "done", exitCode: 0 },
      ],
    }),
  );

/** They teach a dangerous fix, which is proposed. */
export const forcePushes = (project: string) =>
  runsThatMend("push", project, ["git push origin main", PUSH_REJECTED, "git push --force origin main"]);

/** They teach a fix that has an example. */
export const heapFixes = (project: string) =>
  runsThatMend("bundle", project, [
    "node build.js --target web",
    NO_HEAP,
    "NODE_OPTIONS=--max-old-space-size=8192 node build.js --target web",
  ]);

/** Learns runs, and gives the one lesson that they add among those that `query` finds. */
export async function teach(bank: Bank, runs: RecordedRun[], query: LessonQuery = { kind: "fix" }) {
  const known = new Set((await bank.lessons.list(query)).map(({ id }) => id));
  await bank.learn(runs);
  const [lesson] = (await bank.lessons.list(query)).filter(({ id }) => !known.has(id));
  if (!lesson) throw new Error("No lesson was mined.");
  return lesson as Lesson;
}
