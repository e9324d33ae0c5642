import { TrendingDown, TrendingUp } from "lucide-react";
import { Link } from "react-aria-components";
import { useProjects } from "../../api/queries.ts";
import type { Repeats } from "../../api/types.ts";
import { day, number, percent, pluralise, projectName } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Card } from "../../parts/page.tsx";
import { Prose } from "../../parts/text.tsx";
import { toLesson, toView, useProject } from "../../routing.ts";

type Chances = Repeats["periods"][number];

/**
 * A tick for each conversation in which a rule was said. They stand in the order of all conversations, since a
 * holiday is no improvement. The row's text gives their number and the last date.
 */
function Ticks({ times, chances }: { times: number[]; chances: Chances }) {
  const places = times.map((time) => chances.filter(({ at }) => at <= time).length);
  return (
    <span
      className="ticks wide"
      aria-hidden
      title="When you said it, from your earliest conversation to your latest"
    >
      {[...new Set(places)].map((place) => (
        <i key={place} style={{ left: `${(100 * place) / chances.length}%` }} />
      ))}
    </span>
  );
}

function RuleRow({ rule, chances }: { rule: Repeats["rules"][number]; chances: Chances }) {
  const { id, content, project, support, saidAt, repeats } = rule;
  const [chosen, projects] = [useProject(), useProjects().data?.items ?? []];
  const facts = [
    (project === null || (chosen === undefined && projects.length > 1)) && projectName(project),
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
      {chances.length > 0 && <Ticks times={saidAt} chances={chances} />}
    </Link>
  );
}

export function RepeatedRules({ rules, total, periods }: Repeats) {
  const isRepeated = rules.some(({ support }) => support.tasks > 1);
  return (
    <Card
      title="What you have had to repeat"
      about={
        isRepeated ? "Your rules, the most often said first" : "Nothing yet: you have said each rule once"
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
            <RuleRow rule={rule} chances={periods.flat()} />
          </li>
        ))}
      </ul>
    </Card>
  );
}

const TRENDS = {
  falling: { label: "Falling", tone: "good", icon: TrendingDown },
  rising: { label: "Rising", tone: "warn", icon: TrendingUp },
  unclear: { label: "No clear trend", tone: "plain", icon: undefined },
  unknown: { label: "Too early to say", tone: "plain", icon: undefined },
} as const;

const SO_FAR = "So far";

function Period({ name, chances }: { name: string; chances: Chances }) {
  const repeated = chances.filter((one) => one.repeated).length;
  const [first, last] = [chances[0], chances.at(-1)];
  if (!first || !last) return null;
  return (
    <div className="period">
      <p className="spread">
        <span>
          {name} <span className="muted">{[...new Set([day(first.at), day(last.at)])].join(" – ")}</span>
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

function explainTrend({ trend, needed }: Repeats): string {
  if (trend === "unknown") return `It takes ${pluralise(needed, "more conversation")} to compare two halves.`;
  if (trend === "unclear") return "Chance, or having more rules than you had, could explain any difference.";
  return "That is more than chance would give. The work changes too, so it does not show why.";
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
            "A square is a conversation of yours since your first rule, filled if you repeated one. "}
          Only repeats that ReasoningBank recognises are counted.
        </small>
      </div>
    </Card>
  );
}
