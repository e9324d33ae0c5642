import { quantile, timed } from "../measure.ts";

const STRETCH = 25;

export interface Cost {
  seconds: number;
  cpuSeconds: number;
}

export async function costOf(work: () => Promise<unknown>): Promise<Cost> {
  const before = process.cpuUsage();
  const seconds = (await timed(work)) / 1000;
  const { user, system } = process.cpuUsage(before);
  return { seconds, cpuSeconds: (user + system) / 1e6 };
}

/** Times each job on each input. The jobs take turns in short stretches, so that all meet the same machine. */
export async function sideBySide<Input>(jobs: ((input: Input) => unknown)[], inputs: Input[]) {
  const times = jobs.map((): number[] => []);
  for (let from = 0; from < inputs.length; from += STRETCH) {
    for (const [index, job] of jobs.entries()) {
      for (const input of inputs.slice(from, from + STRETCH))
        times[index]?.push(await timed(() => job(input)));
    }
  }
  return times.map((ms) => ({ p50: quantile(ms, 0.5), p95: quantile(ms, 0.95) }));
}

export const rounded = (value = Number.NaN): number => Number(value.toPrecision(3));
