import { Lightbulb } from "lucide-react";
import { Link } from "react-aria-components";
import { runPath } from "../../api/client.ts";
import { useApi } from "../../api/queries.ts";
import type { Message, StepWithCommand, Timeline, TimelineExposure, TimelineStep } from "../../api/types.ts";
import { duration, number, pluralise } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Button } from "../../parts/controls.tsx";
import { Loaded } from "../../parts/states.tsx";
import { Code, Passage, Prose } from "../../parts/text.tsx";
import { toLesson, toView } from "../../routing.ts";
import { Part } from "../lessons/lesson-parts.tsx";
import { isTradingDecision, TradingDecision } from "../trading/episode-step.tsx";
import { MessageDetail } from "./message.tsx";

const PAGE_SIZE = 100;

export const MOMENTS: Record<TimelineExposure["moment"], string> = {
  brief: "In the brief",
  task: "For the task",
  call: "Before the call",
  error: "At the error",
  stop: "Before it stopped",
};

function Guidance({ given = [] }: { given?: TimelineExposure[] }) {
  if (given.length === 0) return null;
  return (
    <Part title="Guidance">
      <ul className="rows boxed">
        {[...new Map(given.map((one) => [one.lesson + one.moment, one]))].map(
          ([key, { lesson, title, moment, withheld }]) => (
            <li key={key}>
              <Link className="row" href={toLesson(lesson)} isDisabled={title === undefined}>
                <Lightbulb className="toned" data-tone="accent" />
                <span className="clip grow">
                  <Prose text={title ?? "A lesson that has since been erased"} />
                </span>
                <Badge tone={withheld ? "plain" : "accent"}>{withheld ? "Withheld" : MOMENTS[moment]}</Badge>
              </Link>
            </li>
          ),
        )}
      </ul>
    </Part>
  );
}

const TextPart = ({ title, text }: { title: string; text?: string }) =>
  text && (
    <Part title={title}>
      <Passage text={text} />
    </Part>
  );

function CodePart({ title, value, tone }: { title: string; value: unknown; tone?: "bad" }) {
  if (value === undefined || value === "") return null;
  return (
    <Part title={title}>
      <Code text={typeof value === "string" ? value : JSON.stringify(value, null, 2)} tone={tone} />
    </Part>
  );
}

export function Opening({ timeline: { run, opening }, message }: { timeline: Timeline; message?: Message }) {
  const guidance = <Guidance given={opening} />;
  if (message) return <MessageDetail message={{ ...message, text: run.task }}>{guidance}</MessageDetail>;
  return (
    <article>
      <TextPart title="Task" text={run.task} />
      {guidance}
    </article>
  );
}

export function Ending({ run }: Timeline) {
  return (
    <article>
      <TextPart title="Answer" text={run.answer} />
    </article>
  );
}

function StepFields({ step }: { step: StepWithCommand }) {
  const { exitCode, durationMs, tokens, reward } = step;
  const isDecision = isTradingDecision(step);
  const figures = [
    exitCode !== undefined && `Exit code ${exitCode}`,
    durationMs !== undefined && duration(durationMs),
    tokens !== undefined && pluralise(tokens, "token"),
    reward !== undefined && `Reward ${Number(reward.toPrecision(3))}`,
  ];
  return (
    <>
      <TextPart title="Thought" text={step.thought} />
      <TextPart title="Decision" text={step.decision} />
      <TextPart title="Reasoning" text={step.reasoning} />
      <TextPart title="Alternatives" text={step.alternatives?.join("\n")} />
      {isDecision ? (
        <TradingDecision step={step} />
      ) : (
        <CodePart title="Input" value={step.command ?? step.input} />
      )}
      <CodePart title="Error" value={step.error} tone="bad" />
      <CodePart title="Output" value={step.output === step.error ? undefined : step.output} />
      {!isDecision && <CodePart title="State" value={step.state} />}
      <TextPart title="Outcome" text={step.outcome} />
      <TextPart title="The user then said" text={step.feedback} />
      <small>{figures.filter(Boolean).join(" · ")}</small>
    </>
  );
}

interface Props {
  run: Timeline["run"];
  index: number;
  mark: TimelineStep;
  /** Goes to a step, counted from 1. */
  pick(step: number): void;
}

export function StepDetail({ run, index, mark, pick }: Props) {
  const page = useApi<{ items: StepWithCommand[] }>(runPath(run.id, "/steps"), {
    offset: index - (index % PAGE_SIZE),
    limit: PAGE_SIZE,
  });
  const { error, recoveredAt, recovers } = mark;
  return (
    <article>
      <div className="inline wraps">
        <h2 className="grow">
          Step {number(index + 1)} <span className="muted">{mark.tool}</span>
        </h2>
        {recovers !== undefined && (
          <Button onPress={() => pick(recovers + 1)}>Recovers from step {number(recovers + 1)}</Button>
        )}
        {recoveredAt !== undefined && (
          <Button onPress={() => pick(recoveredAt + 1)}>Recovered at step {number(recoveredAt + 1)}</Button>
        )}
        {error && (
          <Link className="button" href={toView("playground", { error, project: run.project })}>
            Try in the playground
          </Link>
        )}
      </div>
      {error && (
        <p className="notice mono" data-tone={mark.expected ? "warn" : "bad"}>
          {error}
        </p>
      )}
      <Guidance given={mark.given} />
      <Loaded query={page}>
        {({ items }) => {
          const step = items[index % PAGE_SIZE];
          return step && <StepFields step={step} />;
        }}
      </Loaded>
    </article>
  );
}
