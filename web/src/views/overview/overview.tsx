import { BookOpen } from "lucide-react";
import { Link } from "react-aria-components";
import { type FoundLessons, useApi, useProjects, useReviewCount } from "../../api/queries.ts";
import type { Findings, Lift, Repeats } from "../../api/types.ts";
import { number, percent, projectName } from "../../format.ts";
import { KindIcon } from "../../parts/badges.tsx";
import { EffectList, hasTrials } from "../../parts/lift.tsx";
import { Card, Page, Tile } from "../../parts/page.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Code, Prose, RelativeTime } from "../../parts/text.tsx";
import { toLesson, toView, useProject } from "../../routing.ts";
import { formatSupport, lastActive } from "../lessons/lesson-parts.tsx";
import { LearningCurve } from "./curve.tsx";
import { GettingStarted } from "./getting-started.tsx";
import { Mistakes } from "./mistakes.tsx";
import { RepeatedRules, RepeatTrend } from "./repeats.tsx";

const RECENT_LESSONS = 6;

function LiftSummary({ lift }: { lift: Lift }) {
  if (hasTrials(lift.bank)) return <EffectList effects={lift.bank} />;
  const { moreRuns } = lift.bank.recurrence;
  return (
    <div className="card-body stack">
      <strong className="headline">Not enough runs yet</strong>
      <p className="muted">
        {moreRuns === null
          ? "The holdout is off, so nothing is being measured. To turn it on:"
          : `It takes up to about ${number(moreRuns)} runs in which hooks, the SDK or MCP recall a lesson that can be withheld. Until then, estimate it from your history:`}
      </p>
      <Code text={moreRuns === null ? "reasoningbank config set holdout 0.1" : "reasoningbank replay"} />
    </div>
  );
}

function RecentLessons({ items }: FoundLessons) {
  if (items.length === 0) {
    return (
      <Empty icon={BookOpen} title="No lessons yet">
        <p>One appears once you state a rule, or an error and its fix have been seen.</p>
      </Empty>
    );
  }
  return (
    <ul className="rows">
      {items.map((lesson) => (
        <li key={lesson.id}>
          <Link className="row tall" href={toLesson(lesson.id)}>
            <KindIcon kind={lesson.kind} />
            <span className="grow">
              <span className="clip">
                <Prose text={lesson.title} />
              </span>
              <small className="clip">
                {projectName(lesson.project)}
                {lesson.support.tasks > 0 && ` · ${formatSupport(lesson)}`}
              </small>
            </span>
            <small>
              <RelativeTime at={lastActive(lesson)} />
            </small>
          </Link>
        </li>
      ))}
    </ul>
  );
}

function Summary({ runs, repeats }: { runs: number; repeats: Repeats }) {
  const project = useProject();
  const lately = useApi<FoundLessons>("search/lessons", {
    project,
    status: "active",
    order: "recent",
    limit: RECENT_LESSONS,
  });
  const lift = useApi<Lift>("lift", { project });
  const findings = useApi<Findings>("findings", { project });
  const waiting = useReviewCount();
  const mistakes = findings.data?.mistakes ?? [];
  const fixed = mistakes.filter(({ fix }) => fix).length;
  const errors = (
    <Card title="Costliest recurring errors" about="By the steps that agents lost to them">
      <Loaded query={findings}>{(data) => <Mistakes mistakes={data.mistakes} />}</Loaded>
    </Card>
  );
  // Runs with no user, such as a benchmark's, are judged by how they went.
  const hasRules = repeats.total > 0;
  return (
    <div className="overview">
      {hasRules && (
        <>
          <RepeatedRules {...repeats} />
          <RepeatTrend {...repeats} />
        </>
      )}
      <div className="tiles">
        <Tile name="Runs" value={number(runs)} href={toView("runs")} />
        <Tile
          name="Active lessons"
          value={lately.data && number(lately.data.total)}
          href={toView("lessons", { status: "active" })}
        />
        <Tile
          name="Costliest errors with a fix"
          {...(mistakes.length > 0 && { value: number(fixed), note: `of ${mistakes.length}` })}
        />
        <Tile
          name="To review"
          value={waiting === undefined ? undefined : number(waiting)}
          href={toView("review")}
        />
      </div>
      {hasRules ? errors : <LearningCurve />}
      <Card
        title="Learned lately"
        about="New lessons, and those seen to hold again"
        aside={
          <Link className="link" href={toView("lessons", { order: "recent" })}>
            All lessons
          </Link>
        }
      >
        <Loaded query={lately}>{(data) => <RecentLessons {...data} />}</Loaded>
      </Card>
      {hasRules ? <LearningCurve /> : errors}
      <Card
        title="Is it helping?"
        about={
          lift.data?.holdout
            ? `Measured by withholding ${percent(lift.data.holdout)} of lessons at random`
            : "Measured by withholding lessons at random"
        }
      >
        <Loaded query={lift}>{(data) => <LiftSummary lift={data} />}</Loaded>
      </Card>
    </div>
  );
}

export function Overview() {
  const project = useProject();
  const projects = useProjects();
  const anyLesson = useApi<FoundLessons>("search/lessons", { limit: 1 });
  const repeats = useApi<Repeats>("repeats", { project });
  return (
    <Page title="Overview">
      <Loaded query={projects}>
        {({ items }) => {
          const runs = items.reduce(
            (sum, each) => sum + ((project ?? each.name) === each.name ? each.runs : 0),
            0,
          );
          const summary = <Loaded query={repeats}>{(data) => <Summary runs={runs} repeats={data} />}</Loaded>;
          if (items.some((each) => each.runs + each.lessons > 0)) return summary;
          return (
            <Loaded query={anyLesson}>{({ total }) => (total > 0 ? summary : <GettingStarted />)}</Loaded>
          );
        }}
      </Loaded>
    </Page>
  );
}
