import { useQueries } from "@tanstack/react-query";
import { BookOpen, Pin, Plus, SearchX } from "lucide-react";
import { useCallback, useState } from "react";
import { Link } from "react-aria-components";
import { KINDS, STAGES, STATUSES } from "../../../../src/model/lesson.ts";
import { type Params, queryOf, setParams, toLesson, useChoice, useParam, useProject } from "../../address.ts";
import { type FoundLessons, reading, useMay, useSteadyApi } from "../../api/queries.ts";
import type { Lesson, Order } from "../../api/types.ts";
import { capital, number, projectName } from "../../format.ts";
import { KindIcon, StageMeter, StatusBadge } from "../../parts/badges.tsx";
import { Button, Choice, SearchBox } from "../../parts/controls.tsx";
import { Page } from "../../parts/page.tsx";
import { Empty, Failed, Loaded } from "../../parts/states.tsx";
import { Code, Prose, When } from "../../parts/text.tsx";
import { LinkList } from "../../parts/virtual.tsx";
import { NewLessonDialog } from "./dialogs.tsx";
import { lastActive } from "./lesson-parts.tsx";

const PAGE = 100;
/** Rows that are loaded beyond those in sight. */
const AHEAD = 20;
const ORDERS: Record<Order, string> = {
  support: "Best supported",
  recent: "Most recent",
  used: "Most used",
  key: "By key",
};

const labelled = <Value extends string>(values: readonly Value[]) =>
  values.map((value) => [value, capital(value)] as const);

function Row({ lesson }: { lesson: Lesson }) {
  return (
    <Link
      className="row lesson-columns"
      href={toLesson(lesson.id)}
      data-idle={(lesson.status !== "active" && lesson.status !== "proposed") || undefined}
    >
      <span className="inline">
        <KindIcon kind={lesson.kind} />
        <span className="clip title">
          <Prose text={lesson.title} />
        </span>
        {lesson.pinned && <Pin className="muted" role="img" aria-label="Pinned" aria-hidden={false} />}
        {lesson.status !== "active" && <StatusBadge status={lesson.status} />}
      </span>
      <span className="clip muted wide">{projectName(lesson.project)}</span>
      <span className="muted wide">
        <StageMeter stage={lesson.stage} />
      </span>
      <span className="figure muted">
        {number(lesson.support.tasks)}
        <span className="unseen"> tasks</span>
      </span>
      <span className="figure muted wide">
        {number(lesson.usage.uses)}
        <span className="unseen"> uses</span>
      </span>
      <span className="figure muted wide">
        <When at={lastActive(lesson)} />
      </span>
    </Link>
  );
}

/** Any page can be read without those before it, so the scroll bar spans the whole result. */
function Rows({ search, first }: { search: Params; first: FoundLessons }) {
  const [[from, to], setPages] = useState([0, 0]);
  const onRange = useCallback((start: number, end: number) => {
    const next: [number, number] = [
      Math.floor(Math.max(0, start - AHEAD) / PAGE),
      Math.floor((end + AHEAD) / PAGE),
    ];
    setPages((last) => (last[0] === next[0] && last[1] === next[1] ? last : next));
  }, []);
  const numbers = Array.from({ length: to - from + 1 }, (_, at) => from + at).filter(
    (page) => page > 0 && page * PAGE < first.total,
  );
  const pages = useQueries({
    queries: numbers.map((page) =>
      reading<FoundLessons>("search/lessons", { ...search, offset: page * PAGE }),
    ),
  });
  const failed = pages.find(({ error, data }) => error && !data);
  if (failed?.error) return <Failed error={failed.error} retry={failed.refetch} />;
  const row = (index: number) => {
    const page = index < PAGE ? first : pages[numbers.indexOf(Math.floor(index / PAGE))]?.data;
    const lesson = page?.items[index % PAGE];
    return lesson && <Row lesson={lesson} />;
  };
  return (
    <>
      <div className="row heads lesson-columns" aria-hidden>
        <span>Lesson</span>
        <span className="wide">Project</span>
        <span className="wide">Stage</span>
        <span className="figure">Tasks</span>
        <span className="figure wide">Uses</span>
        <span className="figure wide">Last seen</span>
      </div>
      <LinkList
        label="Lessons"
        name={`lessons${queryOf(search)}`}
        count={first.total}
        row={row}
        onRange={onRange}
      />
    </>
  );
}

function Nothing({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="No lesson matches">
      <Button onPress={() => setParams({ q: "", kind: "", status: "", stage: "" })}>Clear the filters</Button>
    </Empty>
  ) : (
    <Empty icon={BookOpen} title="No lessons yet">
      <p>They are learned from your agents’ runs.</p>
      <Code text="reasoningbank learn" />
    </Empty>
  );
}

export function Lessons() {
  const [project, text = ""] = [useProject(), useParam("q")];
  const [kind, status, stage] = [
    useChoice("kind", KINDS),
    useChoice("status", STATUSES),
    useChoice("stage", STAGES),
  ];
  const order = useChoice("order", Object.keys(ORDERS)) ?? "support";
  const search = { text, project, kind, status, stage, order, limit: PAGE };
  const found = useSteadyApi<FoundLessons>("search/lessons", search);
  const [writing, setWriting] = useState(false);
  const add = useMay("write") && (
    <Button icon={Plus} onPress={() => setWriting(true)}>
      New lesson
    </Button>
  );
  return (
    <Page title="Lessons" note={found.data ? number(found.data.total) : ""} actions={add} fills>
      <div className="toolbar">
        <SearchBox label="Search lessons" value={text} onChange={(q) => setParams({ q })} />
        <Choice
          label="Kind"
          none="Any kind"
          value={kind}
          options={labelled(KINDS)}
          onChange={(kind) => setParams({ kind })}
        />
        <Choice
          label="Status"
          none="Any status"
          value={status}
          options={labelled(STATUSES)}
          onChange={(status) => setParams({ status })}
        />
        <Choice
          label="Stage"
          none="Any stage"
          value={stage}
          options={labelled(STAGES)}
          onChange={(stage) => setParams({ stage })}
        />
        <Choice
          className="last"
          label="Order"
          value={order}
          options={Object.entries(ORDERS)}
          onChange={(order) => setParams({ order })}
        />
      </div>
      <Loaded query={found}>
        {(first) =>
          first.total > 0 ? (
            <Rows key={queryOf(search)} search={search} first={first} />
          ) : (
            <Nothing filtered={Boolean(text || kind || status || stage)} />
          )
        }
      </Loaded>
      {writing && <NewLessonDialog project={project} close={() => setWriting(false)} />}
    </Page>
  );
}
