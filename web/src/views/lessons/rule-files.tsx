import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, CircleDashed } from "lucide-react";
import { lessonPath } from "../../api/client.ts";
import { apiQuery } from "../../api/queries.ts";
import type { Lesson, RuleFiles } from "../../api/types.ts";
import { Loaded } from "../../parts/states.tsx";
import { Code, Prose } from "../../parts/text.tsx";

function NotCompared({ local, rule }: { local: boolean; rule: Lesson }) {
  return (
    <>
      <p className="muted">
        {local
          ? "Not compared: the rule’s repository was not found on this machine."
          : "Not compared: this server cannot see your files."}{" "}
        To compare them, and to get the patch, run these in the repository:
      </p>
      <Code text={`reasoningbank lessons show ${rule.id.slice(0, 8)}\nreasoningbank publish --patch`} />
    </>
  );
}

function Comparison({ files, matches, patch, root }: RuleFiles) {
  const others = files.filter((file) => !matches.some(({ path }) => path === file));
  return (
    <>
      <ul className="rows boxed" aria-label="Instruction files">
        {matches.map(({ relation, path, line, text }) => (
          <li key={`${path} ${relation}`} className="row said">
            <span className="toned" data-tone={relation === "same" ? "good" : "warn"}>
              {relation === "same" ? <CircleCheck /> : <CircleAlert />}
            </span>
            <span className="grow">
              <code>{`${path}:${line}`}</code> {relation === "same" ? "says so" : "seems to say the opposite"}
              : <Prose text={`“${text}”`} />
            </span>
          </li>
        ))}
        {(others.length > 0 || files.length === 0) && (
          <li className="row said">
            <CircleDashed className="muted" />
            <span className="grow lines">
              {files.length === 0 ? "There are none." : `Not found in ${others.join(", ")}.`}
              {files.length > 0 && (
                <small>They are compared by their words, so a paraphrase is missed.</small>
              )}
            </span>
          </li>
        )}
      </ul>
      {patch && (
        <>
          <p className="muted path">
            This patch adds the rule. Nothing is written until you give it to <code>git apply</code>, in{" "}
            {root}.
          </p>
          <Code text={patch} isPatch />
          <small>
            <Prose text="`reasoningbank publish --patch` adds your other rules too." />
          </small>
        </>
      )}
    </>
  );
}

export function InstructionFiles({ rule }: { rule: Lesson }) {
  // No event says that a file has changed, and the user comes back to this window after applying the patch.
  const query = useQuery({
    ...apiQuery<{ local: boolean; found?: RuleFiles }>(lessonPath(rule.id, "/files")),
    staleTime: 0,
    refetchOnWindowFocus: true,
  });
  return (
    <Loaded query={query}>
      {({ local, found }) => (found ? <Comparison {...found} /> : <NotCompared local={local} rule={rule} />)}
    </Loaded>
  );
}
