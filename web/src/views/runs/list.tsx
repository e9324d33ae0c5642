import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { ListTree, SearchX } from "lucide-react";
import { useCallback } from "react";
import { Link } from "react-aria-components";
import { get } from "../../api/client.ts";
import type { RunSummary } from "../../api/types.ts";
import { number, projectName } from "../../format.ts";
import { ResultIcon } from "../../parts/badges.tsx";
import { Button, SearchBox, Segments } from "../../parts/controls.tsx";
import { Page } from "../../parts/page.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Code, RelativeTime, TaskLine } from "../../parts/text.tsx";
import { LinkList } from "../../parts/virtual.tsx";
import { setParams, toQueryString, toRun, useChoice, useParam, useProject } from "../../routing.ts";

const PAGE_SIZE = 200;
const PREFETCH_ROWS = 50;
const RESULTS = [
  ["all", "All"],
  ["success", "Succeeded"],
  ["failure", "Failed"],
  ["unknown", "Unknown"],
] as const;

function Row({ run }: { run: RunSummary }) {
  return (
    <Link className="row run-columns" href={toRun(run.id)}>
      <span className="inline">
        <ResultIcon result={run.verdict.result} />
        <span className="clip title">
          <TaskLine task={run.task} />
        </span>
      </span>
      <span className="clip muted wide">{projectName(run.project)}</span>
      <span className="clip muted wide">{run.agent}</span>
      <span className="figure muted">
        {number(run.steps)}
        <span className="unseen"> steps</span>
      </span>
      <span className="figure muted wide">
        {run.errors > 0 ? (
          <span className="toned" data-tone="bad">
            {number(run.errors)}
          </span>
        ) : (
          0
        )}
        <span className="unseen"> errors</span>
      </span>
      <span className="figure muted wide">
        <RelativeTime at={run.startedAt} />
      </span>
    </Link>
  );
}

function NoRuns({ filtered }: { filtered: boolean }) {
  return filtered ? (
    <Empty icon={SearchX} title="No run matches">
      <p>Each word must be a part of the task or of the id.</p>
      <Button onPress={() => setParams({ q: "", result: "" })}>Clear the filters</Button>
    </Empty>
  ) : (
    <Empty icon={ListTree} title="No runs yet">
      <p>Read them from your agents’ history.</p>
      <Code text="reasoningbank learn" />
    </Empty>
  );
}

export function Runs() {
  const [text = "", result] = [useParam("q"), useChoice("result", ["success", "failure", "unknown"])];
  const search = { text, result, project: useProject(), namespace: useParam("namespace"), limit: PAGE_SIZE };
  const found = useInfiniteQuery({
    queryKey: ["search/runs", search],
    queryFn: ({ pageParam, signal }) =>
      get<{ items: RunSummary[]; nextOffset: number | null }>(
        "search/runs",
        { ...search, offset: pageParam },
        signal,
      ),
    initialPageParam: 0,
    getNextPageParam: ({ nextOffset }) => nextOffset,
    placeholderData: keepPreviousData,
  });
  const { hasNextPage, isFetching, isError, fetchNextPage } = found;
  const runs = found.data?.pages.flatMap(({ items }) => items) ?? [];
  const onRange = useCallback(
    (_: number, last: number) => {
      if (hasNextPage && !isFetching && !isError && last + PREFETCH_ROWS >= runs.length) void fetchNextPage();
    },
    [hasNextPage, isFetching, isError, fetchNextPage, runs.length],
  );
  const name = `runs${toQueryString(search)}`;
  return (
    <Page title="Runs" note={found.data ? number(runs.length) + (hasNextPage ? "+" : "") : ""} fills>
      <div className="toolbar">
        <SearchBox label="Search runs" value={text} onChange={(q) => setParams({ q })} />
        <Segments
          label="Verdict"
          value={result ?? "all"}
          options={RESULTS}
          onChange={(key) => setParams({ result: key === "all" ? undefined : key })}
        />
      </div>
      <Loaded query={found}>
        {() =>
          runs.length === 0 ? (
            <NoRuns filtered={Boolean(text || result)} />
          ) : (
            <>
              <div className="row heads run-columns" aria-hidden>
                <span>Task</span>
                <span className="wide">Project</span>
                <span className="wide">Agent</span>
                <span className="figure">Steps</span>
                <span className="figure wide">Errors</span>
                <span className="figure wide">Started</span>
              </div>
              <LinkList
                key={name}
                name={name}
                label="Runs"
                count={runs.length}
                onRange={onRange}
                row={(index) => runs[index] && <Row run={runs[index]} />}
              />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
