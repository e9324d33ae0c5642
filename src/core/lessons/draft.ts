import { isDeepStrictEqual } from "node:util";
import { deriveWrittenCheck } from "../../analysis/checks/derive.ts";
import { changedAdviceFields, pickAdvice } from "../../analysis/lessons/advice.ts";
import { triggersForWrittenError } from "../../analysis/lessons/triggers.ts";
import { slug } from "../../analysis/text/format.ts";
import { BankError } from "../../model/error.ts";
import type { Advice, Kind } from "../../model/lesson.ts";
import type { LessonDraft } from "../../model/revision.ts";
import { oneLine } from "../../model/text.ts";

const WORDING = new Set<keyof Advice>(["when", "content", "exceptions"]);

function inferKind({ check, tree, routine, pattern, fix, error }: LessonDraft): Kind {
  if (check) return "rule";
  if (tree) return "decision";
  if (routine) return "routine";
  if (pattern) return "pattern";
  return fix || error ? "fix" : "strategy";
}

/** The advice in a sanitised draft, with defaults filled in. */
export function adviceFromDraft(draft: LessonDraft, project: string | null): Advice {
  const { kind = inferKind(draft), when = "", error } = draft;
  // macOS may store an accent and its letter as two code points.
  const title = oneLine(draft.title).normalize();
  const errors = [...new Set([error ?? []].flat().filter(Boolean))];
  const triggers =
    errors.length === 0
      ? draft.triggers
      : [...new Set([...(draft.triggers ?? []), ...errors.flatMap((text) => triggersForWrittenError(text))])];
  const key = draft.key ?? `${kind}/${slug(title)}`;
  if (draft.check && kind !== "rule")
    throw new BankError(
      "invalid_input",
      `"${title}" is a ${kind}, and only a rule has a check. Give it the kind "rule".`,
    );
  const advice = { ...draft, key, kind, title, when, project, error: errors, triggers };
  return pickAdvice({ ...advice, check: draft.check ?? deriveWrittenCheck(advice) });
}

/** A lesson no longer answers the errors that were taken out of it. Those that it was mined from stay. */
export function withoutFormerErrors(
  advice: Advice,
  earlier: { advice: Advice }[] = [],
  mined?: Advice,
): Advice {
  const triggersOf = ({ error = [] }: Advice) => error.flatMap((text) => triggersForWrittenError(text));
  const former = earlier.flatMap((version) => triggersOf(version.advice));
  const kept = [...triggersOf(advice), ...(mined?.triggers ?? [])];
  const triggers = advice.triggers?.filter((one) => kept.includes(one) || !former.includes(one));
  return pickAdvice({ ...advice, triggers });
}

/** A check that was read from a rule's earlier words follows its new ones. */
export function withCheckOfWords(advice: Advice, earlier: { advice: Advice }[] = []): Advice {
  const { check } = advice;
  const wasRead = earlier.some(
    ({ advice: old }) => check && isDeepStrictEqual(deriveWrittenCheck(old), check),
  );
  const isReworded = earlier.every(({ advice: old }) =>
    changedAdviceFields(old, advice).some((field) => field === "check" || WORDING.has(field)),
  );
  return wasRead && isReworded ? pickAdvice({ ...advice, check: deriveWrittenCheck(advice) }) : advice;
}
