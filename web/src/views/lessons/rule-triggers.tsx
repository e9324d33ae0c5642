import { ChevronRight } from "lucide-react";
import type { Lesson, RuleSources, TriggerFirings } from "../../api/types.ts";
import { number, pluralise } from "../../format.ts";
import { Badge } from "../../parts/badges.tsx";
import { Failed } from "../../parts/states.tsx";
import { Prose } from "../../parts/text.tsx";
import { MomentRow, useTrial } from "./rule-trial.tsx";

type Trigger = RuleSources["triggers"][number];

function TriggerRow({ trigger, firings }: { trigger: Trigger; firings?: TriggerFirings }) {
  const tried = firings?.triggers.find(({ description }) => description === trigger.description);
  const line = (
    <>
      <span className={trigger.used ? "grow" : "grow muted"}>
        <Prose text={trigger.description} /> {!trigger.used && <Badge>Not used</Badge>}
      </span>
      {tried && firings && firings.conversations > 0 && (
        <small className="figure">
          {number(tried.fired)} of {number(firings.conversations)}
        </small>
      )}
    </>
  );
  if (!tried?.fired) return <div className="row said unfolded">{line}</div>;
  return (
    <details>
      <summary className="row said">
        <ChevronRight />
        {line}
      </summary>
      <ul className="rows" aria-label={`Where it would last have fired: ${trigger.description}`}>
        {tried.examples.toReversed().map((moment) => (
          <li key={moment.run}>
            <MomentRow moment={moment} />
          </li>
        ))}
      </ul>
    </details>
  );
}

function describeTrial({ conversations, triggers }: TriggerFirings): string | undefined {
  if (triggers.length === 0) return undefined;
  if (conversations === 0) return "No conversation is recorded yet, so they have not been tried.";
  return `The figures say in how many of your latest ${pluralise(conversations, "conversation")} each would have fired.`;
}

export function RuleTriggers({ rule, triggers }: { rule: Lesson; triggers: Trigger[] }) {
  const firings = useTrial<TriggerFirings>(rule, "/firings");
  const isAtStart = triggers.some(({ description }) => description.startsWith("At the start"));
  const all = [
    ...(isAtStart ? [] : [{ description: "In the brief, if it has room", used: true }]),
    ...triggers.toSorted((a, b) => Number(b.used) - Number(a.used)),
  ];
  return (
    <>
      <ul className="rows boxed triggers" aria-label="Triggers">
        {all.map((trigger) => (
          <li key={trigger.description}>
            <TriggerRow trigger={trigger} firings={firings.data} />
          </li>
        ))}
      </ul>
      {firings.error ? (
        <Failed error={firings.error} retry={firings.refetch} />
      ) : (
        <small>
          {firings.data ? describeTrial(firings.data) : "Trying them on your conversations…"}
          {triggers.some(({ used }) => !used) &&
            " One that would nag is not used: it fires too often, or ahead of work that seldom follows."}
        </small>
      )}
    </>
  );
}
