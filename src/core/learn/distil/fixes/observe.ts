import { changeKey } from "../../../../analysis/calls/changes.ts";
import { createChangeMatcher } from "../../../../analysis/calls/follows-fix.ts";
import {
  formsOfAction,
  formsOfArguments,
  lookupForm,
  programForm,
  programsLookedUp,
} from "../../../../analysis/calls/forms.ts";
import { SHELL_FAMILY, shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { isCodeBug } from "../../../../analysis/errors/detect.ts";
import { errorGrammar } from "../../../../analysis/errors/pattern.ts";
import { runsInlineCode, type ShellAction } from "../../../../analysis/shell/action.ts";
import { memoizeByText } from "../../../../analysis/shell/memoize.ts";
import { baseName } from "../../../../analysis/shell/parse.ts";
import { programPattern } from "../../../../analysis/shell/programs.ts";
import { findUnportableSyntax } from "../../../../analysis/shell/syntax.ts";
import { digest, quickHash } from "../../../../analysis/text/digest.ts";
import type { Change } from "../../../../model/change.ts";
import type { JudgedRun } from "../../../../model/judged-run.ts";
import { clip, oneLine } from "../../../../model/text.ts";
import type { TopicNote } from "../distiller.ts";
import { shownLessonIds } from "../evidence.ts";
import { type ErrorEpisode, findErrorEpisodes } from "./episodes.ts";
import { isFileTool, type ParsedStep, parseRunSteps } from "./steps.ts";

/** What one run shows about some errors that are worded alike. */
export interface FixObservation {
  episodes: ErrorEpisode[];
  task: string;
  /** A hash of the conversation, where the run names one. */
  conversation?: number;
  /** The lessons that the run was shown, for which it is no independent evidence. */
  shown?: string[];
}

const PROJECT_SCRIPT = new RegExp(
  String.raw`\/|\.(?:py|sh|js|ts|rb)\b|^${programPattern("projectSpecific")}\b`,
);
const PROJECT_FILE = /\/|\.\w+$/;

const MAX_TASK_CHARS = 160;
const MAX_EPISODES_PER_NOTE = 6;

/** The features counted across the bank. */
export const fixFeature = {
  recovered: "fix:recovered",
  runs: (project: string) => `fix:runs:${project}`,
  after: (change: Change) => `fix:after:${changeKey(change)}`,
  ran: (project: string, form: string) => `fix:ran:${project}\t${form}`,
  failed: (project: string, form: string, signature: string) =>
    `fix:failed:${project}\t${form}\t${signature}`,
};

/** A topic asks for the same few ids for each of its cases. */
const digestFix = memoizeByText((identity) => digest("fix", identity));

export function fixLessonId(
  project: string | null,
  tool: string,
  signature: string,
  change?: Change,
): string {
  return digestFix(JSON.stringify([project, tool, signature, change]));
}

interface RunErrors {
  steps: ParsedStep[];
  episodes: ErrorEpisode[];
}

// The distillers, their features and the cost of errors ask about the same run in turn.
const cache = new WeakMap<JudgedRun, RunErrors>();

export function analyseRunErrors(judged: JudgedRun): RunErrors {
  let errors = cache.get(judged);
  if (!errors) {
    const steps = parseRunSteps(judged);
    errors = { steps, episodes: findErrorEpisodes(steps) };
    cache.set(judged, errors);
  }
  return errors;
}

/** The call that a fix prepares for comes within this many steps of it. */
const MAX_PREPARED_STEPS = 3;

/** The steps that did as a shown fix said, and those just after. That they worked shows no warning to be false. */
function findAdvisedSteps({ run, exposures }: JudgedRun): Set<number> {
  const follows = createChangeMatcher();
  const advised = exposures.flatMap(({ aim: { change } = {}, withheld }) => {
    const first = change && !withheld ? run.steps.findIndex((step) => follows(change, step)) : -1;
    return first < 0 ? [] : Array.from({ length: 1 + MAX_PREPARED_STEPS }, (_, later) => first + later);
  });
  return new Set(advised);
}

/** The forms of call that worked, unaided, the first time that the run used them. */
function formsThatRan({ steps, episodes }: RunErrors, advised: Set<number>): Set<string> {
  const failedAt = new Map(episodes.toReversed().map(({ form, step }) => [form, step]));
  const scripts = new Set(steps.flatMap(({ writes }) => writes.map(([file]) => file)));
  // The agent's own code is new each time, so only its interpreter and wrappers are counted.
  const formsOf = (action: ShellAction) =>
    runsInlineCode(action) || scripts.has(baseName(action.head))
      ? [
          ...[...action.command.wrappers, baseName(action.command.program)].map(programForm),
          ...programsLookedUp(action).map(lookupForm),
        ]
      : formsOfAction(action);
  const ran = new Set<string>();
  for (const { step, actions, failure, index } of steps) {
    if ((failure && !failure.expected) || isFileTool(step.tool) || advised.has(index)) continue;
    const line = shellCommandOf(step);
    const forms =
      line === undefined
        ? formsOfArguments(step)
        : [...actions.flatMap(formsOf), ...findUnportableSyntax(line).map(programForm)];
    for (const form of forms) if (index < (failedAt.get(form) ?? Number.POSITIVE_INFINITY)) ran.add(form);
  }
  return ran;
}

type ToolError = Pick<ErrorEpisode, "tool" | "message">;

/** An agent's harness explains its own protocol, such as that a file must be read before it is edited. */
export const isProtocolError = ({ tool, message }: ToolError): boolean =>
  tool !== SHELL_FAMILY && (isFileTool(tool) || message.includes("InputValidationError"));

/** A bug in code has another cause each time. */
export const canTeach = (error: ToolError): boolean =>
  error.tool === SHELL_FAMILY ? !isCodeBug(error.message) : !isProtocolError(error);

/**
 * A run's notes for its project, or with null, for all projects. Errors with the same grammar share a topic,
 * so that those which differ only in a name can be compared.
 */
export function observeFixes(judged: JudgedRun, project: string | null): TopicNote<FixObservation>[] {
  const { task, session } = judged.run;
  const shown = shownLessonIds(judged);
  const byTopic = new Map<string, FixObservation>();
  for (const episode of analyseRunErrors(judged).episodes.filter(canTeach)) {
    const topic = JSON.stringify([project, episode.tool, errorGrammar(episode.signature)]);
    const observation = byTopic.get(topic) ?? {
      episodes: [],
      task: clip(oneLine(task.slice(0, MAX_TASK_CHARS * 2)), MAX_TASK_CHARS),
      ...(session !== undefined && { conversation: quickHash(session) }),
      ...(shown.length > 0 && { shown }),
    };
    if (observation.episodes.length < MAX_EPISODES_PER_NOTE)
      observation.episodes.push(project === null ? withoutProjectChanges(episode) : episode);
    byTopic.set(topic, observation);
  }
  return [...byTopic].map(([topic, data]) => ({ topic, data }));
}

/** Half of a remedy is none, so one that depends on a project's own files or scripts is left out whole. */
function withoutProjectChanges(episode: ErrorEpisode): ErrorEpisode {
  const isPortable = ([kind, target, detail]: Change) =>
    kind === "call" || !(PROJECT_SCRIPT.test(target) || PROJECT_FILE.test(detail));
  return {
    ...episode,
    worked: episode.worked.every(({ change }) => isPortable(change)) ? episode.worked : [],
    failed: episode.failed.filter(isPortable),
  };
}

export function collectFixFeatures(judged: JudgedRun): Set<string> {
  const { project } = judged.run;
  const errors = analyseRunErrors(judged);
  const features = new Set(
    [...formsThatRan(errors, findAdvisedSteps(judged))].map((form) => fixFeature.ran(project, form)),
  );
  features.add(fixFeature.runs(project));
  for (const { worked, form, signature } of errors.episodes) {
    if (form) features.add(fixFeature.failed(project, form, signature));
    for (const { change, direct } of worked) {
      features.add(fixFeature.recovered);
      if (!direct) features.add(fixFeature.after(change));
    }
  }
  return features;
}
