import type { Check } from "../../model/check.ts";
import { isObject } from "../../model/json.ts";
import type { Advice } from "../../model/lesson.ts";
import { digest } from "../text/digest.ts";
import { compareText } from "../text/format.ts";
import { findDanger } from "./danger.ts";

const ADVICE_FIELDS = [
  "key",
  "kind",
  "title",
  "when",
  "content",
  "exceptions",
  "example",
  "project",
  "error",
  "triggers",
  "tasks",
  "tags",
  "check",
  "fix",
  "routine",
  "pattern",
  "tree",
  "statePattern",
  "claimed",
] as const satisfies (keyof Advice)[];

/** Only a lesson's advice fields. Empty optional fields are left out. */
export function pickAdvice(lesson: Advice): Advice {
  const advice: Record<string, unknown> = {};
  for (const field of ADVICE_FIELDS) {
    const value = lesson[field];
    if (!isEmpty(value) || field === "when" || field === "project") advice[field] = value;
  }
  return advice as unknown as Advice;
}

function isEmpty(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isEmpty) : value === undefined || value === "";
}

/** JSON that ignores the order of fields, empty fields and whitespace around strings. */
function canonicalJson(value: unknown): string {
  if (isEmpty(value)) return "";
  return JSON.stringify(value, (_, field: unknown) => {
    if (typeof field === "string") return field.trim();
    if (!isObject(field)) return field;
    const filled = Object.entries(field).filter(([, inner]) => !isEmpty(inner));
    return Object.fromEntries(filled.sort(([a], [b]) => compareText(a, b)));
  });
}

/** The fields in which two versions differ. */
export function changedAdviceFields(a: Advice, b: Advice): (keyof Advice)[] {
  return ADVICE_FIELDS.filter(
    (field) => a[field] !== b[field] && canonicalJson(a[field]) !== canonicalJson(b[field]),
  );
}

/** A digest of what a published file says. Only the advice counts, so a file that was merely saved again keeps it. */
export function adviceChecksum(advice: Advice): string {
  return digest(canonicalJson(pickAdvice(advice))).slice(0, 10);
}

export const checkChecksum = (check: Check): string => digest(canonicalJson(check)).slice(0, 10);

function collectStrings(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(collectStrings) : [];
}

/** Why advice is dangerous enough to need review. A check only forbids, or is enforced once it is agreed to. */
export function findAdviceDanger({
  error,
  triggers,
  tasks,
  project,
  check,
  fix,
  ...shown
}: Advice): string | undefined {
  return findDanger(
    [...collectStrings(shown), ...collectStrings([fix?.works, fix?.fails, fix?.change])].join("\n"),
  );
}
