import type { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import type { Bank } from "../../bank.ts";
import type { Lesson } from "../../model/lesson.ts";
import {
  BUNDLE_INPUT,
  DECIDE_INPUT,
  LIST_LESSONS_INPUT,
  PAGE_INPUT,
  SIMILAR_RUNS_INPUT,
  SUGGEST_INPUT,
} from "../../model/schemas/inputs.ts";
import { pickArguments, requireArgument } from "./arguments.ts";
import type { FetchedPatterns } from "./fetched.ts";
import { markedJsonResult, READ_ONLY_TOOL, textResult } from "./results.ts";

const DEFAULT_LIMIT = 30;
const MAX_LIMIT = 500;
/** Enough to show where a lesson came from. `lessons show` has the rest. */
const MAX_SHOWN_EVIDENCE = 5;

const ACTIONS = {
  list: "lessons, by `key` glob, `kind`, `stage` or `status`",
  show: "the whole of `lesson`",
  history: "the versions of `lesson`, with how each has done",
  decide: "walk the decision tree `lesson` with `facts` and `replies`",
  suggest: "the likely next step `after` some calls",
  similar_runs: "past successes and failures on a `task` like this",
  bundle: "a short account of `runs`, or of the last conversation, to go on from",
  health: "duplicate, stale, contradictory and unused lessons",
  stats: "what the bank holds",
} as const;

const libraryArguments = z.object({
  action: z.enum(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]),
  lesson: z.string().optional().describe("A lesson's id or key"),
  ...pickArguments(LIST_LESSONS_INPUT, {
    key: "A glob, such as pattern/auth*/*",
    kind: "",
    stage: "",
    status: "Default: active",
  }),
  ...pickArguments(DECIDE_INPUT, { facts: true, replies: true }),
  ...pickArguments(SUGGEST_INPUT, { after: true, branch: true }),
  ...pickArguments(SIMILAR_RUNS_INPUT, { task: { required: false } }),
  ...pickArguments(BUNDLE_INPUT, { runs: true }),
  ...pickArguments(PAGE_INPUT, { limit: { min: 1, max: MAX_LIMIT, about: "" }, offset: true }),
});
type Arguments = z.output<typeof libraryArguments>;

function pickSummary({ id, key, kind, title, when, stage, status }: Lesson) {
  return { id, key, kind, title, when, stage, status };
}

function pickDetails({ triggers: _, error, evidence, ...lesson }: Lesson) {
  // A result with a field called `error` would read as a failed call.
  return { ...lesson, answers: error, evidence: evidence.slice(-MAX_SHOWN_EVIDENCE) };
}

async function show(bank: Bank, name: string, fetched: FetchedPatterns) {
  const lesson = await bank.lessons.get(name);
  fetched.add(lesson);
  if (lesson.kind !== "rule") return pickDetails(lesson);
  const { messages, ...rest } = await bank.lessons.sources(lesson.id);
  const sources = { ...rest, messages: messages.slice(-MAX_SHOWN_EVIDENCE) };
  return { ...pickDetails(lesson), triggers: lesson.triggers, sources };
}

async function bundle(bank: Bank, { runs }: Arguments): Promise<string> {
  // The newest run is often the empty one that recall has just begun for this very agent.
  const recent = await bank.runs.list({ project: await bank.projects.current(), limit: DEFAULT_LIMIT });
  const last = runs ? undefined : recent.find(({ steps, talkOnly }) => steps > 0 && !talkOnly);
  const choice = last?.session ? { session: last.session } : { runs: last ? [last.id] : runs };
  return (await bank.library.bundle(choice)).text || "These runs are too short to condense.";
}

async function runAction(bank: Bank, args: Arguments, fetched: FetchedPatterns): Promise<unknown> {
  const { action, limit } = args;
  const lesson = () => requireArgument(args.lesson, "lesson", action);
  const project = await bank.projects.current();
  switch (action) {
    case "list": {
      const { key, kind, stage, status = "active", offset } = args;
      const query = { key, kind, stage, status, project, offset, limit: limit ?? DEFAULT_LIMIT };
      return (await bank.lessons.list(query)).map(pickSummary);
    }
    case "show":
      return show(bank, lesson(), fetched);
    case "history":
      return bank.lessons.history(lesson());
    case "decide": {
      const decision = await bank.decide(lesson(), { facts: args.facts, replies: args.replies });
      if (decision.pattern) fetched.add(decision.pattern);
      return { ...decision, pattern: decision.pattern && pickDetails(decision.pattern) };
    }
    case "suggest":
      return bank.suggest({ after: args.after, branch: args.branch, limit });
    case "similar_runs":
      return bank.runs.similar(requireArgument(args.task, "task", "find similar runs"), { project, limit });
    case "health":
      return bank.library.health({ project });
    case "stats":
      return bank.stats();
  }
}

export function registerLibraryTool(server: McpServer, bank: Bank, fetched: FetchedPatterns): void {
  const actions = Object.entries(ACTIONS).map(([name, what]) => `${name}: ${what}.`);
  server.registerTool(
    "library",
    {
      title: "Read the library",
      description: [
        "Read this project's lessons and runs. To find what fits a task or an error, use recall.",
        ...actions,
      ].join("\n"),
      inputSchema: libraryArguments,
      annotations: READ_ONLY_TOOL,
    },
    async (args) => {
      if (args.action !== "bundle") return markedJsonResult(await runAction(bank, args, fetched));
      return textResult(await bundle(bank, args));
    },
  );
}
