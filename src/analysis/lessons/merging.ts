import type { Lesson } from "../../model/lesson.ts";
import { isPrivate } from "./ownership.ts";

/** Why one lesson cannot be merged into another: the one that is kept must reach everyone that the first did. */
export function findMergeObstacle(merged: Lesson, kept: Lesson): string | undefined {
  const [from, into] = [`"${merged.title}"`, `"${kept.title}"`];
  if (merged.id === kept.id) return `${from} cannot be merged into itself. Name two lessons.`;
  if (merged.status === "superseded") return `${from} is superseded already. Restore it first.`;
  if (kept.status !== "active" && kept.status !== "proposed")
    return `${into} is ${kept.status}. Restore it first, or merge the other way.`;
  if (isPrivate(kept) && !isPrivate(merged))
    return `${into} is yours alone, so others would lose ${from}. Share it first, or merge the other way.`;
  if (merged.status !== "active") return undefined;
  if (kept.status === "proposed")
    return `${into} is only proposed, so agents would be told neither. Accept it first, or merge the other way.`;
  if (kept.project === null || kept.project === merged.project) return undefined;
  const way = merged.project === null ? "Share it first, or merge the other way." : "Share it first.";
  return `${into} holds only in ${kept.project}, so ${merged.project ?? "every other project"} would lose ${from}. ${way}`;
}
