import { Archive, Check, CheckCheck, type LucideIcon, Merge, Pencil, Undo2, X } from "lucide-react";
import { useRef, useState } from "react";
import { Link } from "react-aria-components";
import type { LessonAction } from "../../api/edits.ts";
import { sumCounts, useApiKeepingPrevious, useHasScope } from "../../api/queries.ts";
import type { Lesson, ReviewConcern, ReviewItem, ReviewQueue } from "../../api/types.ts";
import { capitalise, number, projectName, sentence } from "../../format.ts";
import { Badge, KindIcon, type Tone } from "../../parts/badges.tsx";
import { Button, Segments } from "../../parts/controls.tsx";
import { useKeys } from "../../parts/keys.ts";
import { Page } from "../../parts/page.tsx";
import { Empty, Loaded } from "../../parts/states.tsx";
import { Passage, Prose } from "../../parts/text.tsx";
import { PickList } from "../../parts/virtual.tsx";
import { navigateTo, setParams, toLesson, useChoice, useParam, useProject } from "../../routing.ts";
import { EditLessonDialog } from "../lessons/dialogs.tsx";
import { AdviceParts, AUTHORS, EvidenceList, formatSupport, Part } from "../lessons/lesson-parts.tsx";
import { Changes, useVersions } from "../lessons/versions.tsx";
import { useDecisions } from "./decisions.ts";

const TONES: Record<ReviewConcern, Tone> = {
  proposed: "warn",
  contradicted: "bad",
  duplicate: "accent",
  faded: "plain",
};
const CONCERNS = Object.keys(TONES) as ReviewConcern[];
/** The queue fills up again as it is worked off. */
const PAGE_SIZE = 100;

interface Option {
  key: string;
  action: LessonAction;
  label: string;
  message: string;
  icon: LucideIcon;
}

function optionsFor({ concern, lesson }: ReviewItem, isAdmin: boolean): Option[] {
  const proposed = concern === "proposed";
  const options: (Option | false)[] = [
    isAdmin && {
      key: "a",
      action: "accept",
      label: proposed ? "Accept" : "Keep",
      message: proposed ? "Accepted" : "Kept",
      icon: Check,
    },
    concern === "duplicate" && { key: "m", action: "merge", label: "Merge", message: "Merged", icon: Merge },
    proposed &&
      (isAdmin || !lesson.pendingVersion) && {
        key: "r",
        action: "reject",
        label: "Reject",
        message: "Rejected",
        icon: X,
      },
    !proposed && { key: "r", action: "retire", label: "Retire", message: "Retired", icon: Archive },
  ];
  return options.filter((option) => option !== false);
}

const describeOrigin = (lesson: Lesson) =>
  [projectName(lesson.project), AUTHORS[lesson.source], lesson.support.tasks > 0 && formatSupport(lesson)]
    .filter(Boolean)
    .join(" · ");

function PendingChange({ lesson }: { lesson: Lesson }) {
  return (
    <Part title={`What version ${lesson.pendingVersion} changes`}>
      <Loaded query={useVersions(lesson.id)}>
        {({ items }) => {
          const pending = items.find(({ version }) => version === lesson.pendingVersion);
          // Accepting it also puts to use what the waiting versions before it changed.
          const fields = items
            .filter(({ version }) => version > lesson.version)
            .flatMap(({ changed }) => changed);
          return (
            pending && (
              <div className="boxed version">
                <small>
                  {[AUTHORS[pending.source], pending.waiting && sentence(pending.waiting), pending.changes]
                    .filter(Boolean)
                    .join(" · ")}
                </small>
                <Changes before={lesson} after={pending} fields={[...new Set(fields)]} />
              </div>
            )
          );
        }}
      </Loaded>
    </Part>
  );
}

function ReviewDetail({ item: { concern, reason, lesson, other } }: { item: ReviewItem }) {
  return (
    <article>
      <p className="notice" data-tone={TONES[concern]}>
        <strong>{capitalise(concern)}.</strong> <Prose text={sentence(reason)} />
      </p>
      <div>
        <h2>
          <Link href={toLesson(lesson.id)}>
            <Prose text={lesson.title} />
          </Link>
        </h2>
        <p className="muted">{describeOrigin(lesson)}</p>
      </div>
      {lesson.pendingVersion !== undefined && <PendingChange lesson={lesson} />}
      <AdviceParts advice={lesson} />
      {other && (
        <Part title={concern === "duplicate" ? "It would be merged into" : "It is opposed to"}>
          <div className="boxed version">
            <Link className="link" href={toLesson(other.id)}>
              <Prose text={other.title} />
            </Link>
            <Passage text={other.content} />
            <small>{describeOrigin(other)}</small>
          </div>
        </Part>
      )}
      <Part title="Evidence">
        <EvidenceList lesson={lesson} />
      </Part>
    </article>
  );
}

function Decision({
  item,
  decide,
  edit,
}: {
  item: ReviewItem;
  edit(): void;
  decide(item: ReviewItem, action: LessonAction, message: string): void;
}) {
  const options = optionsFor(item, useHasScope("admin"));
  const choose =
    ({ action, message }: Option) =>
    () =>
      decide(item, action, `${message}: ${item.lesson.title}`);
  useKeys({
    ...Object.fromEntries(options.map((option) => [option.key, choose(option)])),
    e: edit,
  });
  return (
    <div className="decision">
      {options.map((option, place) => (
        <Button
          key={option.key}
          tone={place === 0 ? "primary" : undefined}
          icon={option.icon}
          shortcut={option.key}
          onPress={choose(option)}
        >
          {option.label}
        </Button>
      ))}
      <Button icon={Pencil} shortcut="e" onPress={edit}>
        Edit
      </Button>
      <small className="hint wide">
        <kbd>j</kbd> <kbd>k</kbd> move <kbd>o</kbd> open
      </small>
    </div>
  );
}

function Queue({
  items,
  decide,
  edit,
}: {
  items: ReviewItem[];
  edit(lesson: Lesson): void;
  decide?: (item: ReviewItem, action: LessonAction, message: string) => void;
}) {
  const chosen = useParam("lesson");
  // A proposal that arrives at the top must not take the place of the one that is being read.
  const shown = useRef<string>(undefined);
  const places = [chosen, shown.current].map((id) => items.findIndex(({ lesson }) => lesson.id === id));
  const picked = places.find((place) => place >= 0) ?? 0;
  const item = items[picked];
  shown.current = item?.lesson.id;
  useKeys({ o: () => item && navigateTo(toLesson(item.lesson.id)) });
  if (!item) {
    return (
      <Empty icon={CheckCheck} title="Nothing to review">
        <p>Lessons wait here when they are proposed, risky, contradicted, repeated or long unused.</p>
      </Empty>
    );
  }
  const row = (index: number) => {
    const { lesson, concern } = items[index] as ReviewItem;
    return (
      <div className="row tall">
        <KindIcon kind={lesson.kind} />
        <span className="grow">
          <span className="clip">
            <Prose text={lesson.title} />
          </span>
          <small className="clip">{describeOrigin(lesson)}</small>
        </span>
        <Badge tone={TONES[concern]}>{capitalise(concern)}</Badge>
      </div>
    );
  };
  const moveOn: typeof decide = (...decision) => {
    setParams({ lesson: (items[picked + 1] ?? items[picked - 1])?.lesson.id });
    decide?.(...decision);
  };
  return (
    <div className="split review">
      <PickList
        label="Lessons to review"
        count={items.length}
        height={60}
        picked={picked}
        pick={(index) => setParams({ lesson: items[index]?.lesson.id })}
        row={row}
      />
      <div className="pane">
        {decide && <Decision item={item} decide={moveOn} edit={() => edit(item.lesson)} />}
        <div className="detail" key={item.lesson.id}>
          <ReviewDetail item={item} />
        </div>
      </div>
    </div>
  );
}

export function Review() {
  const concern = useChoice("concern", CONCERNS);
  const queue = useApiKeepingPrevious<ReviewQueue>("review", {
    project: useProject(),
    concern,
    limit: PAGE_SIZE,
  });
  const { decided, decide, remember, undo, canUndo } = useDecisions((lesson) => setParams({ lesson }));
  const [editing, setEditing] = useState<Lesson>();
  const mayWrite = useHasScope("write");
  useKeys(mayWrite ? { u: undo, "Mod+z": undo } : {});
  const counts = queue.data?.counts;
  const tab = (name: string, count?: number) => (count ? `${name} ${number(count)}` : name);
  const tabs = [
    ["all", tab("All", counts && sumCounts(counts))] as const,
    ...CONCERNS.map((each) => [each, tab(capitalise(each), counts?.[each])] as const),
  ];
  const isOpen = ({ lesson }: ReviewItem) => !decided.some((item) => item.lesson.id === lesson.id);
  return (
    <Page
      title="Review"
      fills
      actions={
        mayWrite && (
          <Button icon={Undo2} shortcut="u" isDisabled={!canUndo} onPress={undo}>
            Undo
          </Button>
        )
      }
    >
      <div className="toolbar">
        <Segments
          label="Concern"
          value={concern ?? "all"}
          options={tabs}
          onChange={(key) => setParams({ concern: key === "all" ? undefined : key })}
        />
      </div>
      <Loaded query={queue}>
        {({ items }) => (
          <Queue items={items.filter(isOpen)} decide={mayWrite ? decide : undefined} edit={setEditing} />
        )}
      </Loaded>
      {editing && (
        <EditLessonDialog
          lesson={editing}
          onSaved={(message, decision) => remember(editing.id, message, decision)}
          close={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}
