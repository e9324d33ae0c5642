import type { Indicators } from "./indicators.ts";

export const REGIMES = ["rising", "falling", "ranging", "volatile"] as const;
export type Regime = (typeof REGIMES)[number];

// Both were chosen on the tuning seeds of bench/trading-learning.ts.
const TRENDING = 0.9;
const TURBULENT = Math.log(1.6);

export function regimeOf({ trend, turbulence }: Indicators): Regime {
  if (turbulence > TURBULENT) return "volatile";
  if (Math.abs(trend) < TRENDING) return "ranging";
  return trend > 0 ? "rising" : "falling";
}
