import { Gavel, Trash2 } from "lucide-react";
import { useState } from "react";
import { Link } from "react-aria-components";
import { runPath } from "../../api/client.ts";
import { useApi, useHasScope } from "../../api/queries.ts";
import type { Timeline, Verdict } from "../../api/types.ts";
import { clock, day, duration, number, projectName, sentence } from "../../format.ts";
import { ResultBadge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { Facts, Page } from "../../parts/page.tsx";
import { Loaded, shownData } from "../../parts/states.tsx";
import { Prose, TaskLine } from "../../parts/text.tsx";
import { toRun, toRunAt } from "../../routing.ts";
import { ForgetDialog, VerdictDialog } from "./dialogs.tsx";
import { Steps } from "./steps.tsx";

const DIALOGS = { verdict: VerdictDialog, forget: ForgetDialog };
const JUDGES: Record<Verdict["judge"], string> = {
  stated: "Stated",
  domain: "By a domain judge",
  llm: "By a model",
  signals: "From signals in the run",
};

function Actions({ timeline }: { timeline: Timeline }) {
  const [open, setOpen] = useState<keyof typeof DIALOGS>();
  const Dialog = open && DIALOGS[open];
  return (
    <>
      <Button icon={Gavel} onPress={() => setOpen("verdict")}>
        Correct the verdict
      </Button>
      <Button icon={Trash2} onPress={() => setOpen("forget")}>
        Forget
      </Button>
      {Dialog && <Dialog timeline={timeline} close={() => setOpen(undefined)} />}
    </>
  );
}

function Summary({ run, verdict, marks, previous, next }: Timeline) {
  const { startedAt, endedAt } = run;
  const judged =
    verdict.result !== "unknown" &&
    `${JUDGES[verdict.judge]}, with a score of ${Number(verdict.score.toFixed(2))}.`;
  return (
    <div className="run-summary">
      <h2 className="clip title">
        <TaskLine task={run.task} />
      </h2>
      <p className="verdict">
        <ResultBadge result={verdict.result} />
        <span className="muted">
          <Prose text={[judged, ...verdict.reasons.map(sentence)].filter(Boolean).join(" ")} />
        </span>
      </p>
      <Facts
        className="figures"
        of={{
          Project: <span title={run.project}>{projectName(run.project)}</span>,
          Agent: run.agent,
          Model: run.model,
          Branch: run.context?.branch,
          Started: startedAt && `${day(startedAt)}, ${clock(startedAt)}`,
          Took: startedAt && endedAt && endedAt > startedAt ? duration(endedAt - startedAt) : undefined,
          Steps: number(marks.length),
          Conversation: (previous || next) !== undefined && (
            <span className="inline">
              {previous && (
                <Link className="link" href={toRunAt(previous, { step: "end" })}>
                  Previous run
                </Link>
              )}
              {next && (
                <Link className="link" href={toRun(next)}>
                  Next run
                </Link>
              )}
            </span>
          ),
        }}
      />
    </div>
  );
}

export function RunView({ id }: { id: string }) {
  const timeline = useApi<Timeline>(runPath(id, "/timeline"));
  const mayWrite = useHasScope("write");
  const shown = shownData(timeline);
  return (
    <Page title={id} under="runs" fills actions={mayWrite && shown && <Actions timeline={shown} />}>
      <Loaded query={timeline}>
        {(data) => (
          <>
            <Summary {...data} />
            <Steps timeline={data} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
