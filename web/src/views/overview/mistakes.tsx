import { Check, CircleCheck } from "lucide-react";
import { useState } from "react";
import { Link } from "react-aria-components";
import { useApiKeepingPrevious, useHasScope } from "../../api/queries.ts";
import type { Finding, Findings } from "../../api/types.ts";
import { number, pluralise, projectName } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { Bar } from "../../parts/page.tsx";
import { Empty, Failed } from "../../parts/states.tsx";
import { Prose } from "../../parts/text.tsx";
import { toLesson, toRun, useProject } from "../../routing.ts";
import { NewLessonDialog } from "../lessons/dialogs.tsx";

/** The most that the server lists. */
const MAX_LISTED = 100;

function FixLink({ mistake: { fix }, write }: { mistake: Finding; write?: () => void }) {
  if (!fix) {
    return (
      <>
        <Badge tone="warn">No fix yet</Badge>
        {write && (
          <Button tone="quiet" onPress={write}>
            Write one
          </Button>
        )}
      </>
    );
  }
  return (
    <Link className="remedy" href={toLesson(fix.id)}>
      <Check aria-label="Fix:" role="img" aria-hidden={false} />
      <span className="clip">
        <Prose text={fix.content} />
      </span>
    </Link>
  );
}

/** The first few are given, and the rest are read when they are asked for. */
export function Mistakes({ mistakes: first }: { mistakes: Finding[] }) {
  const [limit, setLimit] = useState<number>();
  const findings = useApiKeepingPrevious<Findings>("findings", { project: useProject(), limit });
  const { mistakes, moreMistakes } = findings.data ?? { mistakes: first, moreMistakes: 0 };
  const [fixing, setFixing] = useState<Finding>();
  const mayWrite = useHasScope("write");
  const most = Math.max(1, ...mistakes.map(({ wastedSteps }) => wastedSteps));
  if (mistakes.length === 0) {
    return (
      <Empty icon={CircleCheck} title="No error has come back">
        <p>One is listed here once a second task meets it.</p>
      </Empty>
    );
  }
  return (
    <>
      <ul className="rows">
        {mistakes
          .toSorted((a, b) => b.wastedSteps - a.wastedSteps)
          .map((mistake) => (
            <li className="row tall mistake" key={`${mistake.project} ${mistake.tool} ${mistake.message}`}>
              <div className="grow">
                <Link className="clip mono" href={toRun(mistake.run, [mistake.step])}>
                  <span title={mistake.message}>{mistake.message}</span>
                </Link>
                <div className="inline">
                  <FixLink mistake={mistake} write={mayWrite ? () => setFixing(mistake) : undefined} />
                </div>
              </div>
              <div className="cost">
                <span className="inline">
                  <Bar share={mistake.wastedSteps / most} tone={mistake.fix ? undefined : "warn"} />
                  <span className="figure">
                    {number(mistake.wastedSteps)} {mistake.wastedSteps === 1 ? "step" : "steps"}
                  </span>
                </span>
                <small className="clip" title={mistake.projects.map(projectName).join(", ")}>
                  {mistake.projects.length > 1
                    ? pluralise(mistake.projects.length, "project")
                    : projectName(mistake.project)}{" "}
                  · {pluralise(mistake.tasks, "task")}
                </small>
              </div>
            </li>
          ))}
      </ul>
      {limit && findings.error && <Failed error={findings.error} retry={findings.refetch} />}
      {(limit || moreMistakes > 0) && (
        <div className="card-body inline">
          <Button tone="quiet" onPress={() => setLimit(limit ? undefined : MAX_LISTED)}>
            {limit ? "Show fewer" : "Show more"}
          </Button>
          {findings.isPlaceholderData ? (
            <small role="status">Loading…</small>
          ) : (
            limit && moreMistakes > 0 && <small>Only the {MAX_LISTED} costliest are listed.</small>
          )}
        </div>
      )}
      {fixing && (
        <NewLessonDialog error={fixing.message} project={fixing.project} close={() => setFixing(undefined)} />
      )}
    </>
  );
}
