import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/bin.cjs", import.meta.url));

/** A path inside the folder of public recorded runs. Without that folder, the benchmark ends and says why. */
export function realData(path: string): string {
  const root =
    process.env.REASONINGBANK_TEST_DATA ?? fileURLToPath(new URL("../../shared/data", import.meta.url));
  if (existsSync(root)) return join(root, path);
  console.log(`Skipped: no real data at ${root}. Set REASONINGBANK_TEST_DATA.`);
  process.exit(0);
}

/** A folder that is removed when the benchmark ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "reasoningbank-bench-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function quantile(values: number[], share: number): number {
  return (
    values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(share * values.length))] ??
    Number.NaN
  );
}

export const median = (values: number[]): number => quantile(values, 0.5);

/** Milliseconds that `work` takes. */
export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

const REPORT_MEMORY = `data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))`;

/** Runs Node to its end. Extra certificates would add the same delay to every start, and flatter any ratio. */
export function runNode(
  args: string[],
  options: { input?: string; cwd?: string; env?: NodeJS.ProcessEnv } = {},
) {
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined, ...options.env };
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    ...options,
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  if (status !== 0) throw new Error(`node ${args.join(" ")} failed: ${stderr}`);
  return { ms: performance.now() - start, stdout, stderr };
}

/** As `runNode`, with the peak of resident memory. */
export function runNodeForMemory(args: string[]) {
  const result = runNode(["--import", REPORT_MEMORY, ...args]);
  return { ...result, megabytes: Number(/peak (\d+)/.exec(result.stderr)?.[1]) / 1024 };
}
