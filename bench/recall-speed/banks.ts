import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Corpus, WORK } from "./corpus.ts";
import { range, tenthBest } from "./exact.ts";
import { openBank } from "./package.ts";
import { type Cost, costOf } from "./timing.ts";

/** Nearly all lessons are in one project, which is the hard case for speed. The rest test the filter. */
const projectOf = (number: number): string => (number % 100 === 0 ? "small" : "large");
const LESSONS_PER_CALL = 50_000;

export interface BuiltBank {
  size: number;
  path: string;
  add: Cost;
  embed: Cost;
  megabytes: number;
  /** By project: see `tenthBest`. */
  tenths: { large: number[]; small: number[] };
}

async function build(corpus: Corpus, size: number, folder: string): Promise<BuiltBank> {
  const path = join(folder, "bank.db");
  const numbers = range(size);
  const plain = await openBank({ bank: path, embedder: "none" });
  const add = await costOf(async () => {
    for (let from = 0; from < size; from += LESSONS_PER_CALL) {
      const part = numbers.slice(from, from + LESSONS_PER_CALL);
      await plain.lessons.add(
        part.map((number) => ({ ...corpus.lesson(number), project: projectOf(number) })),
      );
    }
  });
  await plain.close();
  const bank = await openBank({ bank: path, embedder: corpus.embedder });
  const embed = await costOf(() => bank.embed());
  await bank.close();

  const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
  const megabytes = files.reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) / 2 ** 20;
  const tenthsIn = (project: string) =>
    tenthBest(
      corpus,
      numbers.filter((number) => projectOf(number) === project),
    );
  return {
    size,
    path,
    add,
    embed,
    megabytes,
    tenths: { large: tenthsIn("large"), small: tenthsIn("small") },
  };
}

/** A bank of `size` lessons, built through the public API. It is kept for the next run. */
export async function builtBank(corpus: Corpus, size: number): Promise<BuiltBank> {
  const folder = join(WORK, `${size}`);
  const record = join(folder, "built.json");
  if (!existsSync(record)) {
    console.error(`Building ${size} lessons in ${folder}…`);
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true });
    writeFileSync(record, JSON.stringify(await build(corpus, size, folder)));
  }
  return JSON.parse(readFileSync(record, "utf8"));
}
