import { SHELL_FAMILY, shellCommandOf, toolFamily } from "../../analysis/calls/shell-call.ts";
import { digest } from "../../analysis/text/digest.ts";
import type { Call } from "../../model/call.ts";
import type { Step } from "../../model/run.ts";
import type { Conversation } from "../builder/conversation.ts";
import type { CallResult } from "../builder/draft.ts";
import {
  asFields,
  asId,
  asNumber,
  asString,
  contentText,
  type Fields,
  omitUndefined,
  parseIfJson,
} from "../builder/fields.ts";
import { RecentIds } from "../builder/recent-ids.ts";
import {
  type LoggedCall,
  PATCH_TOOL,
  parseCallOutput,
  parseCommandOutput,
  runningProcessIn,
} from "./results.ts";
import { findScriptCalls, parseScriptOutput, type ScriptCall } from "./script.ts";

const POLL_TOOL = "write_stdin";
const CONTROL_C = "\u0003";
/** Codex keeps this many processes alive, so no older command can still be reported. */
const MAX_INFERRED_STEPS = 64;

/** A script of code mode. It is a step itself only if nothing better is known of what it did. */
interface Script {
  id: string;
  source: string;
  at?: number;
  /** The calls in it that no event has reported. */
  unlogged: ScriptCall[];
  /** The tools whose calls events have reported since it began. */
  logged: Set<string>;
  output: string;
  /** The step that stands for it while it is polled. */
  step?: Step;
}

const commandOf = (call: { tool: string; input?: unknown }) => shellCommandOf(call as Call)?.trim();

/** Turns the calls in a rollout into steps: direct ones, those made by scripts, and the polls of both. */
export class CallReader {
  /**
   * By a run's steps, the call that its id is made from. Stored runs are named after it, so it stays the first
   * direct call, logged command or finished script, whether or not that is a step.
   */
  readonly namingCalls = new WeakMap<Step[], Step>();
  #conversation: Conversation;
  #seen = new RecentIds();
  /** What reads the output of a call that is no step, by the call's id. */
  #indirect = new Map<string, (text: string, at?: number) => void>();
  #script: Script | undefined;
  /** Scripts and commands that outlived their call, by the id under which they are polled. */
  #cells = new Map<string, Script>();
  #running = new Map<string, Step>();
  #interrupted = new Set<string>();
  /** Steps that were read from a script's text. An event may still report them. */
  #inferred: Step[] = [];
  /** Steps whose whole output is known, which polls only repeat. */
  #complete = new WeakSet<Step>();

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  /** Forgets what was still running in the last run. */
  startRun(): void {
    for (const open of [this.#running, this.#cells, this.#interrupted]) open.clear();
    this.#inferred = [];
    this.#script = undefined;
  }

  /** Returns false for a call that the file repeats. */
  readCall(item: Fields, at: number | undefined): boolean {
    const id = asId(item.call_id ?? item.id) ?? "";
    const tool = asString(item.name) ?? SHELL_FAMILY;
    const input = parseIfJson(item.arguments ?? item.input ?? item.action);
    if (this.#seen.isRepeat(digest(id, tool, contentText(input)))) return false;
    this.#seen.isRepeat(id);
    const fields = asFields(input);
    if (tool === "exec") this.#startScript(id, contentText(item.input ?? input), at);
    else if (tool === POLL_TOOL && this.#running.has(asId(fields.session_id) ?? ""))
      this.#indirect.set(id, (text, end) => this.#readPoll(fields, text, end));
    else {
      this.#noteNamingCall(id, at);
      if (tool === "wait" && fields.cell_id !== undefined) this.#awaitScript(id, asId(fields.cell_id) ?? "");
      else this.#conversation.addCall({ id, tool, input, at });
    }
    return true;
  }

  /** Returns the step that the output belongs to, if the call was one. */
  readOutput(item: Fields, at: number | undefined): Step | undefined {
    const id = asId(item.call_id) ?? "";
    const text = contentText(asFields(item.output).content ?? item.output);
    const step = this.#conversation.draft.find(id);
    const readIndirect = this.#indirect.get(id);
    this.#indirect.delete(id);
    if (readIndirect) readIndirect(text, at);
    else if (step?.skipped === "unanswered") this.#setOutput(step, text, at);
    return step;
  }

  /** A command's whole output and exit code. For one that a script ran, this is its only record. */
  readCommandEnd(item: Fields, at: number | undefined): void {
    if (item.source === "user_shell" || item.source === "unified_exec_interaction") return;
    const id = asId(item.call_id ?? item.id) ?? "";
    const isNew = !this.#seen.isRepeat(id);
    if (isNew) this.#noteNamingCall(id, at);
    const input = { command: item.command, workdir: item.cwd };
    const step = isNew
      ? this.#addLogged(id, { tool: SHELL_FAMILY, input }, at)
      : this.#conversation.draft.find(id);
    if (!step || this.#complete.has(step)) return;
    const output = asString(item.aggregated_output) ?? asString(item.formatted_output) ?? step.output ?? "";
    let result: CallResult = { output, exitCode: asNumber(item.exit_code) };
    if (item.status === "declined") result = declinedResult(output);
    else if (result.exitCode !== 0 && this.#interrupted.has(asId(item.process_id) ?? ""))
      result = { output, skipped: "cancelled" };
    // Some versions log the event without its output, which the call's own result then brings.
    if (!isNew && output === "" && step.skipped === "unanswered" && !result.skipped) return;
    this.#complete.add(step);
    this.#setResult(step, result, at);
  }

  /** A patch or an MCP call. A direct one is a step already, and gets its result from its output. */
  readLoggedCall(item: Fields, call: LoggedCall, at: number | undefined): void {
    const id = asId(item.call_id ?? item.id) ?? "";
    if (!this.#seen.isRepeat(id)) this.#setResult(this.#addLogged(id, call, at), call.result, at);
  }

  #noteNamingCall(id: string, at: number | undefined): void {
    const { steps } = this.#conversation.draft;
    if (!this.namingCalls.has(steps)) this.namingCalls.set(steps, { id, tool: "", at });
  }

  /** A command may name a folder of its own. */
  #setResult(step: Step, result: CallResult, at: number | undefined): void {
    this.#conversation.setResult(step, result, { at });
  }

  #setOutput(step: Step, text: string, at: number | undefined): void {
    this.#setResult(step, parseCallOutput(step.tool, text), at);
    const process = runningProcessIn(text);
    if (process) this.#running.set(process, step);
  }

  #readPoll({ session_id, chars }: Fields, text: string, at: number | undefined): void {
    const step = this.#running.get(asId(session_id) ?? "");
    const result = parseCommandOutput(text);
    if (!step || !result) return;
    if (!this.#complete.has(step))
      this.#setResult(step, { ...result, output: `${step.output ?? ""}${result.output}` }, at);
    if (chars === CONTROL_C && step.exitCode !== 0) {
      delete step.exitCode;
      delete step.pending;
      step.skipped = "cancelled";
      this.#complete.add(step);
    }
  }

  /** The step for a call that an event reports. Only the script shows how it was asked for. */
  #addLogged(id: string, call: Omit<LoggedCall, "result">, at: number | undefined): Step {
    const command = commandOf(call);
    const isSame = (other: ScriptCall | Step) =>
      command === undefined ? other.tool === call.tool : commandOf(other) === command;
    const script = this.#script;
    const written = script && takeLast(script.unlogged, isSame);
    const inferred = written ? undefined : takeLast(this.#inferred, isSame);
    script?.logged.add(call.tool);
    // Hooks know the call by the event's id.
    if (inferred) return Object.assign(inferred, { id }, command !== undefined && { tool: call.tool });
    const input =
      command === undefined
        ? call.input
        : { ...asFields(written?.input), ...omitUndefined(asFields(call.input)) };
    return this.#conversation.addCall({ id, tool: call.tool, input, at });
  }

  #startScript(id: string, source: string, at: number | undefined): void {
    const script = {
      id,
      source,
      at,
      unlogged: findScriptCalls(source),
      logged: new Set<string>(),
      output: "",
    };
    for (const { tool, input } of script.unlogged) {
      const { chars, session_id } = asFields(input);
      if (tool === POLL_TOOL && chars === CONTROL_C) this.#interrupted.add(asId(session_id) ?? "");
    }
    this.#script = script;
    this.#indirect.set(id, (text, end) => {
      this.#noteNamingCall(id, end);
      this.#readScriptOutput(script, text, end);
    });
  }

  #awaitScript(id: string, cell: string): void {
    const script = this.#cells.get(cell);
    this.#cells.delete(cell);
    this.#script = script;
    this.#indirect.set(id, (text, at) => script && this.#readScriptOutput(script, text, at));
  }

  /** Makes a step of what a script did that no event reported: older versions log no command that a script ran. */
  #readScriptOutput(script: Script, text: string, at: number | undefined): void {
    const { output, error, cell } = parseScriptOutput(text);
    script.output += output;
    if (cell !== undefined) this.#cells.set(cell, script);
    else if (this.#script === script) this.#script = undefined;

    const polls = script.unlogged.filter(({ tool }) => tool === POLL_TOOL);
    if (polls.length > 0 && polls.length === script.unlogged.length) {
      if (cell === undefined) this.#readPoll(asFields(polls[0]?.input), error ?? script.output, at);
      return;
    }
    const failure = error === undefined ? undefined : parseCallOutput(SHELL_FAMILY, error);
    // A call that fails throws its result. Any other error is the script's own.
    const isOwnError = error !== undefined && failure?.output === error;
    const step = script.step ?? this.#addScriptStep(script, { isOwnError, threw: error !== undefined, cell });
    if (!step || (script.step && !this.#inferred.includes(step))) return;
    script.step = step;
    if (cell !== undefined) this.#setResult(step, { output: script.output, pending: true }, at);
    else this.#endScriptStep(step, isOwnError ? { error } : (failure ?? script.output), at);
  }

  #endScriptStep(step: Step, result: CallResult | string, at: number | undefined): void {
    if (typeof result === "string") this.#setOutput(step, result, at);
    else this.#setResult(step, result, at);
    // Otherwise the command may still be running, and be logged when it ends.
    if (typeof result !== "string" || step.exitCode !== undefined)
      takeLast(this.#inferred, (other) => other === step);
  }

  /** Output can be put down to a call only if there was one. Otherwise the script is the step. */
  #addScriptStep(
    { id, source, at, unlogged, logged }: Script,
    { isOwnError, threw, cell }: { isOwnError: boolean; threw: boolean; cell?: string },
  ): Step | undefined {
    const acts = unlogged.filter(({ tool }) => toolFamily(tool) === SHELL_FAMILY || tool === PATCH_TOOL);
    const [call, second] = acts.length > 0 ? acts : unlogged;
    const isCommand = call !== undefined && toolFamily(call.tool) === SHELL_FAMILY;
    // A patch that was applied is always logged, so one that was not has failed or was never reached.
    const isKnown = isCommand ? commandOf(call) !== undefined : call?.tool !== PATCH_TOOL || threw;
    const only = call?.input !== undefined && !second && isKnown && !isOwnError ? call : undefined;
    // Where commands are logged, one without an event was not reached, unless it is what failed.
    if (logged.size > 0 && !(only && acts.length > 0 && (threw || !logged.has(SHELL_FAMILY))))
      return undefined;
    // Events may yet report its calls.
    if (!only && cell !== undefined) return undefined;
    if (only) unlogged.splice(unlogged.indexOf(only), 1);
    const step = this.#conversation.addCall({ id, tool: "javascript", input: source, at, ...only });
    this.#inferred.push(step);
    if (this.#inferred.length > MAX_INFERRED_STEPS) this.#inferred.shift();
    return step;
  }
}

/** Codex gives this status to a command that the user, a reviewer or a rule turned down. Its output says which. */
function declinedResult(output: string): CallResult {
  const result = parseCallOutput(SHELL_FAMILY, output);
  return result.skipped ? result : { skipped: "refused", refusedBy: "person" };
}

function takeLast<T>(items: T[], isWanted: (item: T) => boolean): T | undefined {
  const index = items.findLastIndex(isWanted);
  return index < 0 ? undefined : items.splice(index, 1)[0];
}
