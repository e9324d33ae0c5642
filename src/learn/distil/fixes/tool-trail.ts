import { type Call, SHELL, sameCall, toolFamily } from "../../../model/call.ts";
import { type Argument, argumentForm, argumentsOf, shapeOf } from "../../../model/call-forms.ts";
import { type Change, valuesOf } from "../../../model/change.ts";
import { asText } from "../../../model/json.ts";
import { clip } from "../../../model/text.ts";
import { wordsOfName } from "../../../model/triggers.ts";
import { acts, type Move } from "./moves.ts";
import type { Reading, Trail, Tried } from "./recovery.ts";

const VALUE_CHARS = 40;
/** A tool that only talks, thinks or plans changes nothing about an error. */
const ASIDE = /think|todo|plan|transfer|human|ask|respond|message|calculat/i;

/** Reads the steps after a failed structured call. */
export function toolTrail(failed: Move): Trail {
  const trail: Trail = {
    call: written(failed.step),
    head: failed.step.tool,
    read: (move) => {
      const reading = read(failed, move);
      const reshaped = reading.tried.find(({ change }) => change[0] === "shape")?.change[2].split("=", 1)[0];
      const shape = argumentsOf(failed.step).flatMap(
        ([name, value]) => (name === reshaped && shapeOf(value)) || [],
      )[0];
      if (reshaped && shape) trail.form = argumentForm(failed.step.tool, reshaped, shape);
      return reading;
    },
    standsAlone: () => false,
  };
  return trail;
}

function read(failed: Move, move: Move): Reading {
  const { step } = move;
  const at = { text: written(step), step: move.index };
  if (toolFamily(step.tool) === SHELL) return { tried: [], retries: false, acts: move.actions.some(acts) };
  if (ASIDE.test(step.tool) && step.tool !== failed.step.tool)
    return { tried: [], retries: false, acts: false };
  if (step.tool === failed.step.tool) {
    const retries = !move.failure || move.failure.signature === failed.failure?.signature;
    const changes = sameCall(step, failed.step)
      ? [["retry", "", ""] satisfies Change]
      : differences(failed.step, step);
    const tried = changes.map(
      (change): Tried => ({ ...at, change, ...(change[0] !== "retry" && { direct: true }) }),
    );
    return { tried, retries, acts: !retries };
  }
  const instead = !move.failure && standsIn(failed.step, step);
  return {
    tried: [{ ...at, change: ["call", step.tool, ""], ...(instead && { instead }) }],
    retries: instead,
    acts: !instead,
  };
}

/** Another tool does the same job when it has much the same name, or is given the same several arguments. */
function standsIn(failed: Call, other: Call): boolean {
  const [verb, ...rest] = wordsOfName(failed.tool);
  const [otherVerb, ...otherRest] = wordsOfName(other.tool);
  if (verb === otherVerb && rest.length > 0 && rest[0] === otherRest[0]) return true;
  const given = new Set(argumentsOf(other).map((argument) => JSON.stringify(argument)));
  const own = argumentsOf(failed);
  const shared = own.filter((argument) => given.has(JSON.stringify(argument)));
  return shared.length >= 2 && shared.length * 2 >= own.length;
}

function differences(before: Call, after: Call): Change[] {
  const [old, now] = [argumentsOf(before), argumentsOf(after)];
  const shapes = (list: Argument[], name: string) =>
    list.flatMap(([other, value]) => (other === name ? [shapeOf(value)] : []));
  return [...new Set([...old, ...now].map(([name]) => name))].flatMap((name): Change[] => {
    const [was, is] = [shapes(old, name), shapes(now, name)];
    if (was.length === 0) return [["pass", after.tool, name]];
    if (is.length === 0) return [["drop", after.tool, name]];
    if (valuesOf(before, name) === valuesOf(after, name)) return [];
    const shape = is.find((one) => one !== undefined && !was.includes(one));
    const varied: Change = ["vary", after.tool, name];
    return shape ? [["shape", after.tool, `${name}=${shape}`], varied] : [varied];
  });
}

/** A call as a programmer would write it, with long values cut. */
function written(call: Call): string {
  const values = new Map<string, string[]>();
  for (const [name, value] of argumentsOf(call))
    values.set(name, [
      ...(values.get(name) ?? []),
      JSON.stringify(typeof value === "string" ? clip(value, VALUE_CHARS) : value),
    ]);
  const list = [...values].map(
    ([name, all]) => `${name}: ${all.length > 1 ? `[${all.join(", ")}]` : all[0]}`,
  );
  return `${call.tool}(${list.join(", ") || (typeof call.input === "string" ? clip(asText(call.input), VALUE_CHARS) : "")})`;
}
