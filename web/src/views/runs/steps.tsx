import { ChevronDown, ChevronUp, Flag, Lightbulb, MessageSquare } from "lucide-react";
import { type MouseEvent, useEffect, useMemo, useRef, useState } from "react";
import type { Timeline, TimelineStep } from "../../api/types.ts";
import { duration, number, pluralise } from "../../format.ts";
import { Badge, type Tone } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { useKeys } from "../../parts/keys.ts";
import { PickList, useNarrow } from "../../parts/virtual.tsx";
import { currentParam, setParams, useParam } from "../../routing.ts";
import { MessageDetail, MessageRow } from "./message.tsx";
import { findRunRow, listRunRows, type RowAddress, type RunRow } from "./rows.ts";
import { Ending, Opening, StepDetail } from "./step.tsx";

/** Browsers limit how often the address may change, and a held key would pass that. */
const URL_DEBOUNCE_MS = 200;

const isError = (mark: TimelineStep) => mark.error !== undefined;
const STEP_CATEGORIES: [tone: Tone, noun: string, plural: string, has: (mark: TimelineStep) => boolean][] = [
  ["bad", "error", "errors", (mark) => isError(mark) && !mark.expected],
  [
    "warn",
    "of them a failing test",
    "of them failing tests",
    (mark) => isError(mark) && mark.expected === true,
  ],
  ["good", "recovery", "recoveries", (mark) => mark.recovers !== undefined],
  ["accent", "step with guidance", "steps with guidance", (mark) => mark.given !== undefined],
];
const toneOf = (mark: TimelineStep) => STEP_CATEGORIES.find(([, , , has]) => has(mark))?.[0];

/** The whole run at a glance. It only repeats the list, so it is hidden from a screen reader. */
function Strip({
  marks,
  said,
  picked,
  pick,
}: {
  marks: TimelineStep[];
  /** How many steps came before each of the user's messages. */
  said: number[];
  picked: number;
  pick(place: number): void;
}) {
  const paths = useMemo(() => {
    const gap = marks.length > 200 ? 0 : marks.length / 500;
    const box = (index: number, least: number) => {
      const width = Math.max(least, 1 - gap);
      return `M${index} 0h${width}v1h${-width}z`;
    };
    // A marked step stays visible however long the run is.
    const marked = STEP_CATEGORIES.map(([tone, , , has]) => [
      tone,
      marks.map((mark, index) => (has(mark) ? box(index, marks.length / 600) : "")).join(""),
    ]);
    return [
      ["plain", gap === 0 ? `M0 0h${marks.length}v1H0z` : marks.map((_, index) => box(index, 0)).join("")],
      ...marked.reverse(),
    ];
  }, [marks]);
  const onClick = ({ clientX, currentTarget }: MouseEvent) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    pick(1 + Math.floor(((clientX - left) / width) * marks.length));
  };
  return (
    <div className="strip" aria-hidden onClick={onClick}>
      <svg viewBox={`0 0 ${marks.length} 1`} preserveAspectRatio="none" aria-hidden>
        {paths.map(([tone, path]) => (
          <path key={tone} d={path} data-tone={tone} />
        ))}
      </svg>
      {[...new Set(said)].map((steps) => (
        <b
          key={steps}
          className="spoke"
          style={{ left: `${(100 * Math.min(steps, marks.length)) / marks.length}%` }}
        />
      ))}
      {picked >= 1 && picked <= marks.length && (
        <i style={{ left: `${(100 * (picked - 0.5)) / marks.length}%` }} />
      )}
    </div>
  );
}

function StepRow({ mark, place, cited }: { mark: TimelineStep; place: number; cited: boolean }) {
  return (
    <div className="row step" data-cited={cited || undefined}>
      <span className="place">{place}</span>
      <i className="dot" data-tone={toneOf(mark)} />
      <span className="tool clip">{mark.tool}</span>
      <span className="clip grow mono">{mark.call}</span>
      {cited && <Badge>Evidence</Badge>}
      {mark.skipped && <Badge>{mark.skipped}</Badge>}
      {mark.given && (
        <Badge tone="accent" icon={Lightbulb}>
          {mark.given.every(({ withheld }) => withheld) ? "Withheld" : "Guidance"}
        </Badge>
      )}
      {mark.recovers !== undefined && <Badge tone="good">Recovery</Badge>}
      {isError(mark) && (
        <Badge tone={mark.expected ? "warn" : "bad"}>{mark.expected ? "Failing test" : "Error"}</Badge>
      )}
      {mark.durationMs !== undefined && <small className="figure wide">{duration(mark.durationMs)}</small>}
    </div>
  );
}

function Row({ row, timeline, cited }: { row: RunRow; timeline: Timeline; cited: number[] }) {
  const { run, opening } = timeline;
  if (row.type === "step")
    return <StepRow mark={row.mark} place={row.index + 1} cited={cited.includes(row.index + 1)} />;
  if (row.type === "message") return <MessageRow message={row.message} />;
  if (row.type === "reaction")
    return (
      <MessageRow message={row.message}>
        <Badge>Afterwards</Badge>
      </MessageRow>
    );
  const isTask = row.type === "task";
  const guidance = isTask && opening.length > 0 && (
    <Badge tone="accent" icon={Lightbulb}>
      Guidance
    </Badge>
  );
  if (isTask && row.message)
    return (
      <MessageRow message={row.message}>
        <Badge>Task</Badge>
        {guidance}
      </MessageRow>
    );
  return (
    <div className="row step">
      <span className="place">{isTask ? <MessageSquare /> : <Flag />}</span>
      <i className="dot" />
      <span className="tool">{isTask ? "Task" : "Answer"}</span>
      <span className="clip grow muted">{(isTask ? run.task : (run.answer ?? "")).slice(0, 300)}</span>
      {guidance}
    </div>
  );
}

function Detail({
  row,
  timeline,
  pickStep,
}: {
  row: RunRow;
  timeline: Timeline;
  pickStep(step: number): void;
}) {
  if (row.type === "step")
    return <StepDetail run={timeline.run} index={row.index} mark={row.mark} pick={pickStep} />;
  if (row.type === "task") return <Opening timeline={timeline} message={row.message} />;
  return row.type === "answer" ? <Ending {...timeline} /> : <MessageDetail message={row.message} />;
}

function nameRow(row: RunRow): string {
  if (row.type === "step") return `Step ${number(row.index + 1)}`;
  return { task: "Task", answer: "Answer", message: "Message", reaction: "Message" }[row.type];
}

function readAddress(): RowAddress {
  const read = (name: string) => {
    const given = currentParam(name);
    const place = given === "end" ? Number.POSITIVE_INFINITY : Math.floor(Number(given));
    return Number.isNaN(place) ? undefined : place;
  };
  return { step: read("step"), message: read("message"), after: read("after") };
}

export function Steps({ timeline }: { timeline: Timeline }) {
  const { marks } = timeline;
  const rows = useMemo(() => listRunRows(timeline), [timeline]);
  // A run that grows may gain rows above the picked one, so it is held by its address.
  const [wanted, setWanted] = useState(readAddress);
  const picked = findRunRow(rows, wanted);
  const row = rows[picked];
  const pickStep = (step: number) => setWanted({ step });
  const cited = useParam("cited")?.split(" ").map(Number) ?? [];
  const { step, message, after } = (row?.type !== "task" && row?.address) || {};
  useEffect(() => {
    const timer = setTimeout(() => setParams({ step, message, after }), URL_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [step, message, after]);

  // On a phone the detail is below the list, so the summary above them gives way.
  const [top, isNarrow] = [useRef<HTMLDivElement>(null), useNarrow()];
  useEffect(() => {
    if (isNarrow && Object.values(wanted).some((place) => place !== undefined)) top.current?.scrollIntoView();
  }, [top, isNarrow, wanted]);

  const errorAt = (one: RunRow | undefined) =>
    one?.type === "step" && isError(one.mark) ? one.index + 1 : 0;
  const next = errorAt(rows.find((one, place) => place > picked && errorAt(one)));
  const previous = errorAt(rows.findLast((one, place) => place < picked && errorAt(one)));
  useKeys({ n: () => next && pickStep(next), p: () => previous && pickStep(previous) });

  const said = rows.flatMap((one) =>
    one.type === "message" && one.message.from === "person" ? one.message.step : [],
  );
  return (
    <>
      <div ref={top} />
      {marks.length > 0 && (
        <div className="glance">
          <Strip
            marks={marks}
            said={said}
            picked={row?.type === "step" ? row.index + 1 : 0}
            pick={pickStep}
          />
          <ul className="legend">
            {STEP_CATEGORIES.map(([tone, noun, plural, has]) => {
              // Lists and statistics count a failing test as an error.
              const count = marks.filter(tone === "bad" ? isError : has).length;
              return (
                (count > 0 || tone === "bad") && (
                  <li key={tone}>
                    <i className="dot" data-tone={tone} />
                    {pluralise(count, noun, plural)}
                  </li>
                )
              );
            })}
            {said.length > 0 && (
              <li>
                <i className="spoke" />
                {pluralise(said.length, "more message")} from the user
              </li>
            )}
          </ul>
          <div className="actions">
            <Button
              icon={ChevronUp}
              aria-label="Previous error"
              isDisabled={!previous}
              onPress={() => pickStep(previous)}
            />
            <Button icon={ChevronDown} shortcut="n" isDisabled={!next} onPress={() => pickStep(next)}>
              Next error
            </Button>
          </div>
        </div>
      )}
      <div className="split">
        <PickList
          label="Steps"
          count={rows.length}
          height={36}
          picked={picked}
          pick={(place) => setWanted({ ...rows[place]?.address })}
          row={(place) => rows[place] && <Row row={rows[place]} timeline={timeline} cited={cited} />}
        />
        {row && (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be in the keyboard's reach.
          <section className="pane detail" tabIndex={0} key={picked} aria-label={nameRow(row)}>
            <Detail row={row} timeline={timeline} pickStep={pickStep} />
          </section>
        )}
      </div>
    </>
  );
}
