import { describe, expect, it } from "vitest";
import { summariseRepeats } from "../../../src/features/reports/browse/repeats.ts";
import type { RecordedRun } from "../../../src/index.ts";
import { fixedRun } from "../../support/bank.ts";
import { dayOfMarch, runSaying, shopBank } from "../../support/rules.ts";

const RULE = "Never open a pull request as a draft.";

/** A conversation a day: `x` says the rule, `.` does not, and `s` is a script's. */
function history(days: string, more: Partial<RecordedRun> = {}): RecordedRun[] {
  return [...days].map((mark, day) =>
    runSaying(mark === "x" ? RULE : "Thanks.", day + 1, {
      ...(mark === "s" && {
        messages: [{ from: "program", kind: "prompt", text: `Build page number ${day + 1}`, step: 0 }],
      }),
      ...more,
    }),
  );
}

async function summarise(runs: RecordedRun[], project?: string) {
  const { bank, context } = await shopBank({ project: undefined });
  await bank.learn(runs);
  const repeats = await summariseRepeats(context, { project });
  const drawn = repeats.periods.map((period) =>
    period.map(({ repeated }) => (repeated ? "x" : ".")).join(""),
  );
  return { ...repeats, drawn };
}

describe("whether repeats are falling", () => {
  it("is not said of few conversations, however they went", async () => {
    expect(await summarise(history("..xxxxxxxx........"))).toMatchObject({
      rules: [{ content: RULE, support: { tasks: 8, contexts: 8 } }],
      drawn: ["xxxxxxx........"],
      trend: "unknown",
      needed: 5,
    });
  });

  it.for([
    ["falling", "xxxxxxxxx.", "....x....."],
    ["rising", "....x.....", "xxxxxxxxx."],
    ["unclear", "xx.xx.xx..", "x..x...x.."],
  ] as const)("is %s from %s to %s", async ([trend, earlier, later]) => {
    expect(await summarise(history(`x${earlier}${later}`))).toMatchObject({ trend, drawn: [earlier, later] });
  });

  it("counts a conversation once, however often the rule was said in it", async () => {
    const runs = [1, 2, 3].map((day) => runSaying(RULE, day, { session: day === 1 ? "first" : "second" }));
    const { rules, drawn } = await summarise(runs);
    expect([rules[0]?.support.tasks, rules[0]?.saidAt, drawn]).toEqual([3, [1, 2].map(dayOfMarch), ["x"]]);
  });

  it("does not fall because a script, or work on another project, took over", async () => {
    const elsewhere = [...Array(10).keys()].map((n) => runSaying("Thanks.", 30 + n, { project: "ledger" }));
    const runs = [...history("xxxxxxxxxxxssssssssss"), ...elsewhere];
    expect(await summarise(runs)).toMatchObject({ trend: "unknown", drawn: ["xxxxxxxxxx"] });
    expect(await summarise(runs, "ledger")).toMatchObject({ rules: [], total: 0, drawn: [""] });
  });

  it("does not rise only because each rule was once new", async () => {
    const things =
      "invoices,migrations,fixtures,lockfiles,snapshots,translations,licences,icons,fonts,certificates";
    const rules = things.split(",").map((thing) => `Never delete ${thing}.`);
    const runs = [RULE, ...rules, ...rules].map((text, day) => runSaying(text, day + 1));
    expect(await summarise(runs)).toMatchObject({ trend: "unclear", drawn: ["..........", "xxxxxxxxxx"] });
  });

  it("has nothing to show of runs with no user", async () => {
    expect(await summarise([1, 2, 3].map((n) => fixedRun(n)))).toMatchObject({ rules: [], total: 0 });
  });
});
