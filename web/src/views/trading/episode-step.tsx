import type { MarketReading, StepWithCommand, TradingAction } from "../../api/types.ts";
import { capitalise, isoDay, percent, signed } from "../../format.ts";
import { Facts } from "../../parts/page.tsx";
import { Part } from "../lessons/lesson-parts.tsx";

type Order = Omit<TradingAction, "type" | "reasoning">;
type Decision = StepWithCommand & { input: Order; state: MarketReading };

const areNumbers = (values: unknown[]) => values.every((value) => typeof value === "number");

/** Any program may record a state, so all that is shown is checked. */
export function isTradingDecision(step: StepWithCommand): step is Decision {
  const { bar, indicators, regime } = (step.state ?? {}) as Partial<MarketReading>;
  const { symbol, size, confidence } = (step.input ?? {}) as Partial<Order>;
  if (!bar || !indicators || typeof regime !== "string" || typeof symbol !== "string") return false;
  const figures = [bar.time, bar.open, bar.high, bar.low, bar.close, size, confidence];
  return areNumbers([...figures, ...Object.values(indicators)]) && !Number.isNaN(+new Date(bar.time));
}

const price = (value: number) => value.toLocaleString("en-US", { maximumSignificantDigits: 6 });

/** What an agent saw at one bar's close, and what it ordered. */
export function TradingDecision({ step: { tool, input, state } }: { step: Decision }) {
  const { bar, regime, indicators } = state;
  const readings = Object.entries(indicators).map(([name, value]) => [
    capitalise(name),
    name === "volatility" ? `${percent(value, 1)} a bar` : signed(value, 2),
  ]);
  return (
    <>
      <Part title="Order">
        <Facts
          of={{
            Action: `${capitalise(tool)} ${input.symbol}`,
            Size: input.size > 0 && `${percent(input.size, 1)} of equity`,
            Confidence: percent(input.confidence),
          }}
        />
      </Part>
      <Part title="Market">
        <Facts
          of={{
            Day: isoDay(bar.time),
            Regime: capitalise(regime),
            Close: price(bar.close),
            Range: `${price(bar.low)} to ${price(bar.high)}, from an open of ${price(bar.open)}`,
            ...Object.fromEntries(readings),
          }}
        />
      </Part>
    </>
  );
}
