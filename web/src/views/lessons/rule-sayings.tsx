import { CornerDownRight } from "lucide-react";
import { Link } from "react-aria-components";
import { lessonPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { LastAction, Lesson, PlacedSaying } from "../../api/types.ts";
import { number, projectName } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { ShortList } from "../../parts/short-list.tsx";
import { Loaded } from "../../parts/states.tsx";
import { Prose, RelativeTime } from "../../parts/text.tsx";
import { toRunAt } from "../../routing.ts";

function Before({ after }: { after?: LastAction }) {
  if (!after) return <small>At the start of a conversation</small>;
  return (
    <>
      {after.tool && (
        <small className="clip">
          {after.refused ? "You refused" : "After"} <strong>{after.tool}</strong>{" "}
          <span className="mono">{after.call}</span>
        </small>
      )}
      {after.reply && (
        <small className="clip">
          The agent said: <Prose text={after.reply} />
        </small>
      )}
    </>
  );
}

function Saying({ saying, rule }: { saying: PlacedSaying; rule: Lesson }) {
  const { run, project, text, stance, at, message, step, after } = saying;
  const address =
    message === undefined
      ? { after: text === undefined ? undefined : (step ?? -1) + 1 }
      : { message: message + 1 };
  return (
    <Link className="row said saying" href={toRunAt(run, address)}>
      <span className="grow lines">
        {text !== undefined && <Before after={after} />}
        <span className="quote">
          {after && <CornerDownRight />}
          <span className="grow">
            <Prose
              text={text === undefined ? `In run ${run}, in words that you may not read` : `“${text}”`}
            />
          </span>
        </span>
      </span>
      {stance === "contradicts" && <Badge tone="bad">Against</Badge>}
      {project !== rule.project && <small className="wide">{projectName(project)}</small>}
      <small className="date">
        <RelativeTime at={at} />
      </small>
    </Link>
  );
}

/** The times that a rule was said, the latest first. */
export function RuleSayings({ rule }: { rule: Lesson }) {
  const sayings = useApi<{ items: PlacedSaying[] }>(lessonPath(rule.id, "/sayings"));
  return (
    <Loaded query={sayings}>
      {({ items }) => (
        <>
          <ShortList label="Evidence" items={items}>
            {(saying) => <Saying saying={saying} rule={rule} />}
          </ShortList>
          {items.length < rule.support.tasks && (
            <small>
              {number(items.length)} of the {number(rule.support.tasks)} times are shown.
            </small>
          )}
        </>
      )}
    </Loaded>
  );
}
