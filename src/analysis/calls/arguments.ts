import type { Call } from "../../model/call.ts";
import { isObject, type Json } from "../../model/json.ts";
import { tryParseJson } from "../text/json.ts";

/** Arguments and nesting beyond these limits are data, and say nothing of a call's form. */
const MAX_ARGUMENTS = 64;
const MAX_NESTING = 3;

export type CallArgument = [name: string, value: string | number | boolean | null];

/** The plain values in a structured call, each under its dotted name. A list's items share its name. */
export function flattenArguments({ input }: Call): CallArgument[] {
  const found: CallArgument[] = [];
  const visit = (value: Json, name: string, depth: number): void => {
    if (found.length >= MAX_ARGUMENTS || depth > MAX_NESTING) return;
    if (value === null || typeof value !== "object") found.push([name, value]);
    else if (Array.isArray(value)) for (const item of value) visit(item, name, depth + 1);
    else
      for (const [key, item] of Object.entries(value)) visit(item, name ? `${name}.${key}` : key, depth + 1);
  };
  // Most strings are not JSON, and a parser's error is slow to make.
  const parsed = typeof input === "string" && input.trimStart().startsWith("{") ? tryParseJson(input) : input;
  if (isObject(parsed)) visit(parsed, "", 0);
  return found;
}

/** A value's format without its content: `#W<digits>`, `NNNN-NN-NN`, `<number>`. Prose has no shape. */
export function valueShape(value: CallArgument[1]): string | undefined {
  if (typeof value === "number") return "<number>";
  if (typeof value !== "string") return `<${value}>`;
  if (value === "") return "<empty>";
  if (value.length > 300 || value.includes("\n")) return undefined;
  if (/^(?:\/|[A-Z]:\\)/.test(value)) return "<absolute path>";
  if (/^[a-z]{2,10}:\/\//.test(value)) return `${value.slice(0, value.indexOf(":"))}://<address>`;
  if (value.length > 40) return undefined;
  const prefix = /^([^\d\s]{0,20})\d+$/.exec(value)?.[1];
  if (prefix !== undefined) return `${prefix}<digits>`;
  if (/^\d[\d:/.+TZ -]+$/.test(value)) return value.replace(/\d/g, "N");
  return /^(?:[a-zA-Z_-]{1,24}|\*)$/.test(value) ? value : undefined;
}

/** The values that a call passes under one name, as JSON for comparison. */
export function serializeArgument(call: Call, name: string): string {
  return JSON.stringify(flattenArguments(call).flatMap(([other, value]) => (other === name ? [value] : [])));
}
