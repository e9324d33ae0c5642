import { diffWordsWithSpace } from "diff";
import { createElement, useMemo } from "react";
import { lessonPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { Advice, LessonVersion } from "../../api/types.ts";
import { capitalise, percent, pluralise } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { Facts } from "../../parts/page.tsx";
import { RelativeTime } from "../../parts/text.tsx";
import { AUTHORS } from "./lesson-parts.tsx";

/** Past this, the texts are shown whole, one in the place of the other. */
const DIFF_TIMEOUT_MS = 200;
const FIELD_NAMES: Partial<Record<keyof Advice, string>> = { when: "When it applies", content: "What to do" };

function formatValue(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.join("\n");
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

function Diff({ before, after }: { before: string; after: string }) {
  const parts = useMemo(() => {
    const changes = diffWordsWithSpace(before, after, { timeout: DIFF_TIMEOUT_MS });
    // Two texts that share little but spaces read better whole than interleaved.
    const shared =
      changes
        ?.filter(({ added, removed }) => !added && !removed)
        .map(({ value }) => value.trim())
        .join("") ?? "";
    if (!changes || shared.length < Math.min(before.length, after.length) / 3)
      return [
        before && createElement("del", null, before),
        before && after && "\n",
        after && createElement("ins", null, after),
      ];
    return changes.map(({ added, removed, value }) =>
      added || removed ? createElement(added ? "ins" : "del", null, value) : value,
    );
  }, [before, after]);
  return createElement("div", { className: "diff" }, ...parts);
}

/** The fields in which two versions differ. */
export function Changes({
  before,
  after,
  fields,
}: {
  before: Advice;
  after: Advice;
  fields: (keyof Advice)[];
}) {
  const diffs = fields.map((field) => [
    FIELD_NAMES[field] ?? capitalise(field),
    <Diff key={field} before={formatValue(before[field])} after={formatValue(after[field])} />,
  ]);
  return <Facts className="facts changes" of={Object.fromEntries(diffs)} />;
}

export const useVersions = (id: string) => useApi<{ items: LessonVersion[] }>(lessonPath(id, "/history"));

export function Versions({ versions, use }: { versions: LessonVersion[]; use?: (version: number) => void }) {
  const entries = versions.map((version, at) => ({ version, before: versions[at - 1] })).reverse();
  return (
    <ol className="rows boxed" aria-label="Versions">
      {entries.map(({ version, before }) => (
        <li key={version.version} className="version">
          <div className="inline wraps">
            <strong>Version {version.version}</strong>
            {version.inUse && <Badge tone="accent">In use</Badge>}
            {version.waiting && <Badge tone="warn">Not accepted</Badge>}
            <small className="grow">
              {AUTHORS[version.source]}
              {version.at && (
                <>
                  {" "}
                  · <RelativeTime at={version.at} />
                </>
              )}
              {version.uses > 0 && ` · ${pluralise(version.uses, "use")}`}
              {version.successRate !== undefined && `, ${percent(version.successRate)} succeeded`}
            </small>
            {use && !version.inUse && (
              <Button onPress={() => use(version.version)}>
                {version.waiting ? "Accept" : "Use"} version {version.version}
              </Button>
            )}
          </div>
          {version.changes && <p className="muted">{version.changes}</p>}
          {before && <Changes before={before} after={version} fields={version.changed} />}
        </li>
      ))}
    </ol>
  );
}
