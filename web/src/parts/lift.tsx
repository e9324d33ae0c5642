import type { Effect, Effects } from "../api/types.ts";
import { number, signed } from "../format.ts";
import { Badge, type Tone } from "./badges.tsx";

type Measure = keyof Effects;

const MEASURES: Record<Measure, { name: string; unit: string; scale: number; digits: number }> = {
  recurrence: { name: "The error recurs", unit: "points", scale: 100, digits: 0 },
  steps: { name: "Steps to recover", unit: "steps", scale: 1, digits: 1 },
  success: { name: "The run succeeds", unit: "points", scale: 100, digits: 0 },
};
const FINDINGS: Record<Effect["finding"], [label: string, Tone]> = {
  helps: ["Helps", "good"],
  harms: ["Harms", "bad"],
  unclear: ["No clear effect", "plain"],
  unknown: ["Not enough runs yet", "plain"],
};

/** An interval on an axis whose middle is no effect. */
function Whisker({ low, difference, high }: NonNullable<Effect["interval"]>) {
  const reach = 1.1 * Math.max(Math.abs(low), Math.abs(high)) || 1;
  const at = (value: number) => 50 + (50 * value) / reach;
  return (
    <>
      <i className="span" style={{ left: `${at(low)}%`, width: `${at(high) - at(low)}%` }} />
      <i className="estimate" style={{ left: `${at(difference)}%` }} />
    </>
  );
}

function EffectRow({ measure, effect }: { measure: Measure; effect: Effect }) {
  const { name, unit, scale, digits } = MEASURES[measure];
  const [finding, tone] = FINDINGS[effect.finding];
  const interval = effect.finding === "unknown" ? null : effect.interval;
  const figure = (value: number) => signed(scale * value, digits);
  const arms = `${number(effect.shown)} shown, ${number(effect.withheld)} withheld`;
  return (
    <li className="effect" data-tone={tone}>
      <div className="spread">
        <span>{name}</span>
        <Badge tone={tone}>{finding}</Badge>
      </div>
      {interval && (
        <div className="reading">
          <span>
            <strong>{figure(interval.difference)}</strong> {unit}
          </span>
          <span className="whisker" aria-hidden>
            <Whisker {...interval} />
          </span>
        </div>
      )}
      <small>
        {interval && `95% interval ${figure(interval.low)} to ${figure(interval.high)} · `}
        {!interval && effect.moreRuns !== null && `About ${number(effect.moreRuns)} more runs · `}
        <span className="arms">{arms}</span>
      </small>
    </li>
  );
}

export function EffectList({ effects }: { effects: Effects }) {
  return (
    <ul className="effects">
      {(Object.keys(MEASURES) as Measure[]).map((measure) => (
        <EffectRow key={measure} measure={measure} effect={effects[measure]} />
      ))}
    </ul>
  );
}

export const hasTrials = (effects: Effects) =>
  (Object.keys(MEASURES) as Measure[]).some(
    (measure) => effects[measure].shown + effects[measure].withheld > 0,
  );
