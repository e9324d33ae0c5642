import { partForm, pathsInCall, programForm } from "../../../../analysis/calls/forms.ts";
import { isSameCall, shellCommandOf } from "../../../../analysis/calls/shell-call.ts";
import { ranToEnd } from "../../../../analysis/calls/status.ts";
import { purposeOfTool } from "../../../../analysis/calls/tools.ts";
import { findDanger, WARNS_TAG } from "../../../../analysis/lessons/danger.ts";
import { callTrigger } from "../../../../analysis/lessons/triggers.ts";
import { commandName, parseActions } from "../../../../analysis/shell/action.ts";
import { digest } from "../../../../analysis/text/digest.ts";
import { slug } from "../../../../analysis/text/format.ts";
import { editTrigger } from "../../../../analysis/triggers/edits.ts";
import type { Observation } from "../../../../model/observation.ts";
import type { Run, Step } from "../../../../model/run.ts";
import { oneLine } from "../../../../model/text.ts";
import type { Distiller } from "../distiller.ts";
import { citeRun, type RunCitation, summarizeEvidence } from "../evidence.ts";
import { withoutLocalFolders } from "./command-text.ts";
import { passesTrial } from "./predictors.ts";
import { hasSideEffect, isFileTool, resolveInRun } from "./steps.ts";
import { countCaseTasks, majorityValue } from "./topic.ts";
import { toCodeSpan, toQuotation } from "./wording.ts";

/** What a hook or a policy may have objected to: a command, a tool, or a file that a tool was to change. */
interface Target {
  name: string;
  flags: string[];
  isPath?: true;
}

interface Denial extends RunCitation, Target {
  by: "hook" | "policy";
  reason: string;
  /** Whether the call did nothing else, so that the denial can only be about this. */
  isAlone: boolean;
}

/** Denials must recur, and outnumber the runs in which the same thing was let through. */
const MIN_TASKS = 2;
/** The harness's own words before a hook's reason, and those that give none. */
const PREAMBLE =
  /^(?:PreToolUse:\S{1,100} hook (?:blocking )?error: (?:\[[^\]]{0,300}\]: )?|(?:Command|Tool call) blocked by PreToolUse hook: )/;
const NO_REASON = /^Hook PreToolUse|^Permission (?:to use|for this)/;

function targetsOf(step: Step, run: Run): Target[] {
  const line = shellCommandOf(step);
  if (line !== undefined)
    return parseActions(line)
      .filter(hasSideEffect)
      .map((action) => ({ name: commandName(action), flags: action.flags }));
  if (!isFileTool(step.tool)) return [{ name: step.tool, flags: [] }];
  if (purposeOfTool(step.tool) === "read") return [];
  return pathsInCall(step).map((path) => ({
    name: withoutLocalFolders(resolveInRun(run, ".", path), run),
    flags: [],
    isPath: true,
  }));
}

const allowedFeature = (project: string, name: string, flag = "") => `${project}\t${name}\t${flag}`;

/** The whole command, and then each option that all its denied calls had. */
function suspectFlags(observations: Observation<Denial>[]): string[] {
  const flags = observations[0]?.data.flags ?? [];
  return ["", ...flags.filter((flag) => observations.every(({ data }) => data.flags.includes(flag)))];
}

/** What a hook or a policy does not allow, said before the call. What got round it is never the lesson. */
export const denialDistiller: Distiller<Denial> = {
  name: "denials",
  observe(judged) {
    const { run } = judged;
    const notes = new Map<string, Denial>();
    for (const [index, step] of run.steps.entries()) {
      const { refusedBy: by, refusal = "" } = step;
      if (by !== "hook" && by !== "policy") continue;
      // A hook that lets the same call through the second time only reminds.
      if (run.steps.slice(index + 1).some((later) => ranToEnd(later) && isSameCall(later, step))) continue;
      const targets = targetsOf(step, run);
      const reason = NO_REASON.test(refusal)
        ? ""
        : withoutLocalFolders(oneLine(refusal.slice(0, 600)).replace(PREAMBLE, ""), run);
      for (const target of targets) {
        const isAlone = targets.every(({ name }) => name === target.name);
        notes.set(`${run.project}\n${target.name}`, {
          ...citeRun(judged, [index]),
          ...target,
          by,
          reason,
          isAlone,
        });
      }
    }
    return [...notes].map(([topic, data]) => ({ topic, data }));
  },
  features: ({ run }) =>
    new Set(
      run.steps
        .filter(ranToEnd)
        .flatMap((step) => targetsOf(step, run))
        .flatMap(({ name, flags }) => ["", ...flags].map((flag) => allowedFeature(run.project, name, flag))),
    ),
  needs: (observations) =>
    observations
      .slice(0, 1)
      .flatMap(({ project, data }) =>
        suspectFlags(observations).map((flag) => allowedFeature(project, data.name, flag)),
      ),
  distil(observations, background) {
    const latest = observations.at(-1);
    const tasks = countCaseTasks(observations);
    if (!latest || tasks < MIN_TASKS || !observations.some(({ data }) => data.isAlone)) return [];
    const {
      project,
      data: { name, by, isPath },
    } = latest;
    const allowed = (flag: string) => background(allowedFeature(project, name, flag));
    // The option is to blame when the command has run without it, and never with it.
    const flag = suspectFlags(observations).find((one) => one && allowed(one) === 0 && allowed("") > 0) ?? "";
    if (allowed(flag) >= tasks) return [];
    const what = isPath ? `edits of ${toCodeSpan(name)}` : toCodeSpan(`${name} ${flag}`.trim());
    const reason = majorityValue(observations.map(({ data }) => data.reason));
    const title = `A ${by} ${allowed(flag) > 0 ? "usually " : ""}blocks ${what}`;
    const trigger = isPath ? editTrigger(name) : callTrigger(flag ? partForm(name, flag) : programForm(name));
    return [
      {
        id: digest("denial", project, name),
        key: `guardrail/${slug(project)}/blocked-${slug(name)}`,
        kind: "guardrail",
        title,
        when: `Before ${what}.`,
        content: `${title} in this project${reason ? `: ${toQuotation(reason)}` : ""}. If it is needed, ask the user, and do not work around the ${by}.`,
        project,
        triggers: passesTrial(tasks, allowed(flag)) ? [trigger] : [],
        // A hook's reason may itself advise a command, which must then pass review like any other.
        tags: [
          "brief",
          ...(findDanger((reason ?? "").replaceAll(`${name} ${flag}`.trim(), "")) ? [] : [WARNS_TAG]),
        ],
        ...summarizeEvidence(observations),
      },
    ];
  },
};
