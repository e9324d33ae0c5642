import type { ReactNode } from "react";
import { Link } from "react-aria-components";
import { lessonPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { Advice, Evidence, Lesson, LessonRuns, Pattern, RunSummary, Source } from "../../api/types.ts";
import { pluralise } from "../../format.ts";
import { Badge, ResultIcon } from "../../parts/badges.tsx";
import { ShortList } from "../../parts/short-list.tsx";
import { Loaded } from "../../parts/states.tsx";
import { Code, Passage, Prose, RelativeTime, TaskLine } from "../../parts/text.tsx";
import { toLesson, toRun, toView } from "../../routing.ts";
import { RuleSayings } from "./rule-sayings.tsx";
import { Tree } from "./tree.tsx";

export const AUTHORS: Record<Source, string> = {
  mined: "Mined from runs",
  person: "A person",
  agent: "An agent",
  llm: "A model",
  git: "The git history",
  import: "Imported",
};

export const lastActive = ({ writtenAt = 0, support }: Lesson) =>
  Math.max(writtenAt, support.lastSeenAt ?? 0);

/** "said 3 times" for a rule, "3 commits" for a lesson from git, and "3 tasks" for any other. */
export function formatSupport({ kind, source, support: { tasks } }: Lesson): string {
  if (kind !== "rule") return pluralise(tasks, source === "git" ? "commit" : "task");
  return tasks === 1 ? "said once" : `said ${pluralise(tasks, "time")}`;
}

export const formatTimesSaid = ({ support: { tasks, contexts } }: Lesson) =>
  tasks === 1 ? "Said once" : `Said ${pluralise(tasks, "time")}, in ${pluralise(contexts, "conversation")}`;

export function Part({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="part">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function LessonLink({ id }: { id: string }) {
  const { data } = useApi<Lesson>(lessonPath(id));
  return (
    <Link className="link" href={toLesson(id)}>
      <Prose text={data?.title ?? id.slice(0, 8)} />
    </Link>
  );
}

const PATTERN_TEXTS = {
  problem: "Problem",
  context: "Context",
  approach: "Approach",
  architecture: "Architecture",
} as const;
const PATTERN_LISTS = {
  implementation: "Implementation",
  consequences: "Consequences",
  lessonsLearned: "Lessons learned",
  antiPatterns: "Anti-patterns",
  related: "Related",
} as const;

function PatternParts({ pattern, content }: { pattern: Pattern; content: string }) {
  const texts = (Object.keys(PATTERN_TEXTS) as (keyof typeof PATTERN_TEXTS)[]).filter(
    (name) => pattern[name] && pattern[name] !== content,
  );
  const lists = (Object.keys(PATTERN_LISTS) as (keyof typeof PATTERN_LISTS)[]).filter(
    (name) => pattern[name]?.length,
  );
  return (
    <>
      {texts.map((name) => (
        <Part key={name} title={PATTERN_TEXTS[name]}>
          <Passage text={pattern[name] ?? ""} />
        </Part>
      ))}
      {pattern.snippets?.map(({ title = "Snippet", code }) => (
        <Part key={title + code} title={title}>
          <Code text={code} />
        </Part>
      ))}
      {lists.map((name) => (
        <Part key={name} title={PATTERN_LISTS[name]}>
          <ul className="bullets">
            {[...new Set(pattern[name])].map((item) => (
              <li key={item}>
                {name === "related" ? (
                  <Link className="link" href={toView("lessons", { q: item })}>
                    {item}
                  </Link>
                ) : (
                  <Prose text={item} />
                )}
              </li>
            ))}
          </ul>
        </Part>
      ))}
    </>
  );
}

/** Content that was generated from a tree starts with the tree's first question, whatever its spacing. */
function repeatsTree(content: string, tree: Advice["tree"]): boolean {
  if (!tree || !("question" in tree.root)) return false;
  return content.replace(/\s/g, "").startsWith(tree.root.question.replace(/\s/g, ""));
}

/** What a lesson says. */
export function AdviceParts({
  advice: { title, error, when, content, exceptions, example, tree, pattern },
}: {
  advice: Advice;
}) {
  return (
    <>
      {error && (
        <Part title={error.length > 1 ? "Errors" : "Error"}>
          {error.map((text) => (
            <Code key={text} text={text} />
          ))}
        </Part>
      )}
      {when && when !== title && (
        <Part title="When">
          <Passage text={when} />
        </Part>
      )}
      {content !== title && !repeatsTree(content, tree) && (
        <Part title="What to do">
          <Passage text={content} />
        </Part>
      )}
      {exceptions?.length ? (
        <Part title="Exceptions">
          <ul className="bullets">
            {[...new Set(exceptions)].map((item) => (
              <li key={item}>
                <Prose text={item} />
              </li>
            ))}
          </ul>
        </Part>
      ) : null}
      {tree && (
        <Part title="Decision tree">
          <Tree root={tree.root} />
        </Part>
      )}
      {example && (
        <Part title="Example">
          <Code text={example} />
        </Part>
      )}
      {pattern && <PatternParts pattern={pattern} content={content} />}
    </>
  );
}

function stepsText(steps: number[]): string {
  const numbers = steps.map((step) => step + 1);
  return numbers.length > 3
    ? pluralise(numbers.length, "step")
    : `${numbers.length === 1 ? "Step" : "Steps"} ${numbers.join(", ")}`;
}

export function RunRow({
  run,
  steps,
  children,
}: {
  run: RunSummary;
  steps?: number[];
  children?: ReactNode;
}) {
  return (
    <Link className="row" href={toRun(run.id, steps)}>
      <ResultIcon result={run.verdict.result} />
      <span className="clip grow">
        <TaskLine task={run.task} />
      </span>
      {children}
      <small className="date wide">
        <RelativeTime at={run.startedAt} />
      </small>
    </Link>
  );
}

function EvidenceRow({ evidence, run }: { evidence: Evidence; run?: RunSummary }) {
  const { stance, steps = [], commit, person, context } = evidence;
  const against = stance === "contradicts" && <Badge tone="bad">Against</Badge>;
  if (run) {
    return (
      <RunRow run={run} steps={steps}>
        {against}
        {steps.length > 0 && <Badge>{stepsText(steps)}</Badge>}
      </RunRow>
    );
  }
  const source = commit ? `Commit \`${commit.slice(0, 10)}\`` : (person ?? `Run ${evidence.run}`);
  return (
    <div className="row">
      <span className="clip grow">
        <Prose text={context ? `${source} · ${context}` : source} />
      </span>
      {against}
    </div>
  );
}

export function EvidenceList({ lesson }: { lesson: Lesson }) {
  const wasSaid = lesson.kind === "rule" && lesson.evidence.some(({ run }) => run !== undefined);
  return wasSaid ? <RuleSayings rule={lesson} /> : <CitedRuns lesson={lesson} />;
}

function CitedRuns({ lesson: { id, evidence } }: { lesson: Lesson }) {
  const cited = useApi<LessonRuns>(lessonPath(id, "/runs"));
  if (evidence.length === 0) return <p className="muted">No run, commit or person is cited for it.</p>;
  return (
    <Loaded query={cited}>
      {({ runs }) => (
        <ShortList label="Evidence" items={evidence}>
          {(item) => <EvidenceRow evidence={item} run={runs.find((run) => run.id === item.run)} />}
        </ShortList>
      )}
    </Loaded>
  );
}
