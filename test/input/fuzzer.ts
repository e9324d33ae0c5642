// Run by fuzz.test.ts, as a process that can be capped and killed. It prints a line before and after each parser.
import { writeSync } from "node:fs";
import { inspect } from "node:util";
import fc from "fast-check";
import { PARSERS } from "./parsers.ts";

const [runs, seed, only = ""] = process.argv.slice(2);
/** Processor time, which a busy machine does not stretch. A sound parser needs a tenth of this, or less. */
const MOST_SECONDS = 10;

const say = (line: object) => writeSync(1, `${JSON.stringify(line)}\n`);
const spent = () => (process.cpuUsage().user + process.cpuUsage().system) / 1e6;
/** With each long repeat written once. */
const brief = (input: unknown) =>
  inspect(Buffer.isBuffer(input) ? input.toString("latin1") : input, { maxStringLength: null, depth: 9 })
    .replace(/(.{1,80}?)\1{40,}/gs, "«$1»…")
    .slice(0, 3000);

for (const [name, { inputs, parse }] of Object.entries(PARSERS).filter(([name]) =>
  only.split(",").some((part) => name.includes(part)),
)) {
  say({ name, fault: "It hung, or ran out of memory." });
  let [taken, slowest] = [0, 0];
  let hardest: unknown;
  const property = fc.asyncProperty(fc.noBias(inputs), async (input) => {
    const start = spent();
    if (await parse(input)) taken++;
    if (spent() - start > slowest) [slowest, hardest] = [spent() - start, input];
    if (slowest > MOST_SECONDS) throw new Error(`It took ${slowest} s.`);
  });
  const found = await fc.check(property, { numRuns: Number(runs), seed: Number(seed), endOnFailure: true });
  const cause = (found.errorInstance as Error | undefined)?.stack?.slice(0, 1500);
  const fault = found.failed
    ? `${cause}\nInput ${found.numRuns}: ${brief(found.counterexample?.[0])}`
    : undefined;
  say({
    name,
    fault,
    taken,
    slowest,
    hardest: slowest > 0.5 ? brief(hardest) : undefined,
    megabytes: process.resourceUsage().maxRSS / 1024,
  });
}
