import { number, type Setting } from "./setting.ts";

// A tenth costs a run little, and measures a lesson in under three times the runs that an even split needs.
const share = number(
  "The share of lessons that are withheld at random, to measure their effect. 0 turns it off",
  0.1,
  [0, 0.5],
  {
    variable: "REASONINGBANK_HOLDOUT",
  },
);

const holdout: Setting<number> = {
  ...share,
  parse: (given) => (/^(off|false|no)$/i.test(String(given)) ? 0 : share.parse(given)),
};

export const MEASURE_SETTINGS = { holdout };
