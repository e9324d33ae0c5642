import type { Sharing } from "./records.ts";

/** What a peer is given, in words. */
export function formatSharing({ projects, general, steps, own }: Sharing): string {
  const named = projects === "all" ? "every project" : projects.join(", ");
  const parts = [
    named && `${steps ? "runs and lessons" : "lessons"} of ${named}`,
    general && "general lessons",
  ];
  return (
    [...parts, general && steps && "keyed memory", named && own && "your rules"].filter(Boolean).join("; ") ||
    "nothing"
  );
}
