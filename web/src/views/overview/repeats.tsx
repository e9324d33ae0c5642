import { TrendingDown, TrendingUp } from "lucide-react";
import { Link } from "react-aria-components";
import type { Repeats } from "../../api/types.ts";
import { day, number, percent, pluralise, projectName } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Card } from "../../parts/page.tsx";
import { Prose } from "../../parts/text.tsx";
import { toLesson, toView, useProject } from "../../routing.ts";

type Span = [from: number, to: number];

const formatSpan = (span: Span) => [...new Set(span.map(day))].join(" – ");

/** A tick for each conversation in which a rule was said. The row's text gives their number and the last date. */
function Ticks({ times, span: [from, to] }: { times: number[]; span: Span }) {
  return (
    <span className="ticks wide" aria-hidden>
      {[...new Set(times)].map((at) => (
        <i key={at} style={{ left: `${to > from ? (100 * (at - from)) / (to - from) : 100}%` }} />
      ))}
    </span>
  );
}

function RuleRow({ rule, span }: { rule: Repeats["rules"][number]; span: Span }) {
  const { id, content, project, support, saidAt, repeats } = rule;
  const facts = [
    useProject() !== project && projectName(project),
    support.tasks > 1 && pluralise(support.contexts, "conversation"),
    support.lastSeenAt && `${support.tasks > 1 ? "last on" : "on"} ${day(support.lastSeenAt)}`,
    repeats?.after?.conversations &&
      `in ${number(repeats.after.repeated)} of ${number(repeats.after.conversations)} since agents were told`,
  ];
  return (
    <Link className="row said repeat" href={toLesson(id)}>
      <strong className="times" data-once={support.tasks === 1 || undefined}>
        {number(support.tasks)}
        <span aria-hidden>×</span>
        <span className="unseen"> {support.tasks === 1 ? "time" : "times"}: </span>
      </strong>
      <span className="grow lines">
        <span className="clamp">
          <Prose text={content} />
        </span>
        <small>
          {facts.filter(Boolean).join(" · ")}{" "}
          {repeats?.offeredCheck && <Badge tone="warn">A check could stop this</Badge>}
        </small>
      </span>
      <Ticks times={saidAt} span={span} />
    </Link>
  );
}

export function RepeatedRules({ rules, total, periods }: Repeats) {
  const times = [...rules.flatMap(({ saidAt }) => saidAt), ...periods.flat().map(({ at }) => at)];
  const span: Span = [Math.min(...times), Math.max(...times)];
  const isRepeated = rules.some(({ support }) => support.tasks > 1);
  return (
    <Card
      title="What you have had to repeat"
      about={
        isRepeated
          ? `Your rules, the most often said first${times.length > 0 ? ` · ${formatSpan(span)}` : ""}`
          : "Nothing yet: you have said each of your rules once"
      }
      aside={
        <Link className="link" href={toView("lessons", { kind: "rule", status: "active" })}>
          {total > rules.length ? `${number(total - rules.length)} more` : "All rules"}
        </Link>
      }
    >
      <ul className="rows">
        {rules.map((rule) => (
          <li key={rule.id}>
            <RuleRow rule={rule} span={span} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

const TRENDS = {
  falling: { label: "Falling", tone: "good", icon: TrendingDown },
  rising: { label: "Rising", tone: "warn", icon: TrendingUp },
  unclear: { label: "No clear change", tone: "plain", icon: undefined },
  unknown: { label: "Too early to say", tone: "plain", icon: undefined },
} as const;

function Period({ name, chances }: { name: string; chances: Repeats["periods"][number] }) {
  const repeated = chances.filter((one) => one.repeated).length;
  const [first, last] = [chances[0], chances.at(-1)];
  if (!first || !last) return null;
  return (
    <div className="period">
      <p className="spread">
        <span>
          {name} <span className="muted">{formatSpan([first.at, last.at])}</span>
        </span>
        <span className="figure">
          <strong>{number(repeated)}</strong> of {number(chances.length)}
          {name !== SO_FAR && <span className="muted"> · {percent(repeated / chances.length)}</span>}
        </span>
      </p>
      <div className="cells" aria-hidden>
        {chances.map((one, place) => (
          <i key={place} data-repeated={one.repeated || undefined} title={day(one.at)} />
        ))}
      </div>
    </div>
  );
}

const SO_FAR = "So far";

function explainTrend({ trend, needed }: Repeats): string {
  if (trend === "unknown") return `It takes ${pluralise(needed, "more conversation")} to compare two halves.`;
  if (trend === "unclear") return "The two halves differ by no more than chance would give.";
  const cause = trend === "rising" ? "Rules add up and the work changes" : "The work changes too";
  return `The halves differ by more than chance would give. ${cause}, so this does not show why.`;
}

export function RepeatTrend(repeats: Repeats) {
  const { label, tone, icon: Icon } = TRENDS[repeats.trend];
  const [earlier = [], later] = repeats.periods;
  return (
    <Card title="Is it falling?" about="Conversations in which you said an earlier rule again">
      <div className="card-body trend">
        <div>
          <strong className="headline inline" data-tone={tone}>
            {Icon && <Icon />}
            {label}
          </strong>
          <p className="muted">{explainTrend(repeats)}</p>
        </div>
        <Period name={later ? "Earlier" : SO_FAR} chances={earlier} />
        {later && <Period name="Later" chances={later} />}
        <small>
          {earlier.length > 0 &&
            "A square is a conversation since your first rule, filled if you repeated one. "}
          Only repeats that ReasoningBank recognises are counted.
        </small>
      </div>
    </Card>
  );
}
