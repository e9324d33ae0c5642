// A strategy of your own: long while the 10-bar mean is above the 50-bar mean, and short while it is below.
// reasoningbank trade examples/trading/generated-prices.csv --strategy examples/trading/crossover.mjs,mean-reversion
const mean = (bars) => bars.reduce((sum, { close }) => sum + close, 0) / bars.length;

export default {
  name: "crossover",
  signal: (_state, bars) => Math.tanh(25 * (mean(bars.slice(-10)) / mean(bars.slice(-50)) - 1)),
};
