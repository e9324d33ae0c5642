// What lessons are looked up by before a call.
import type { Call } from "../../model/call.ts";
import { formsOfCall } from "../calls/forms.ts";
import { shellCommandOf } from "../calls/shell-call.ts";
import { asText } from "../text/json.ts";
import { MAX_SEARCHED_LENGTH } from "../text/terms.ts";
import { editKeysOfCall } from "./edits.ts";
import { workKeysOfCall } from "./work.ts";

export const callTrigger = (form: string) => `call:${form}`;

export function keysOfCall(call: Call, root?: string, formsOf = formsOfCall): string[] {
  return [...formsOf(call).map(callTrigger), ...workKeysOfCall(call), ...editKeysOfCall(call, root)];
}

/** The text of a call that is searched for. */
export function callText(call: Call): string {
  const text = shellCommandOf(call) ?? `${call.tool} ${call.input === undefined ? "" : asText(call.input)}`;
  return text.slice(0, MAX_SEARCHED_LENGTH);
}
