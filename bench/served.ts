import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { BIN, quantile } from "./measure.ts";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const RELEASE_COMMIT = "d22ac90";

/** The command of release 0.1.0: in the built checkout that is `given`, or in one that is built from git in `scratch`. */
export function releaseBin(given: string | undefined, scratch: string): string {
  const checkout = given ? resolve(given) : join(scratch, "release");
  if (!given) {
    const archive = join(scratch, "release.tar");
    mkdirSync(checkout);
    execFileSync("git", ["archive", "-o", archive, RELEASE_COMMIT], { cwd: ROOT });
    execFileSync("tar", ["-xf", archive], { cwd: checkout });
    // Installing also builds it.
    execFileSync("npm", ["ci"], { cwd: checkout, stdio: ["ignore", "ignore", "inherit"] });
  }
  return join(checkout, "dist", "bin.cjs");
}

/** A built server on a free port of loopback, with `home` as its user's. It ends with this process at the latest. */
export async function startServer(bank: string, home: string, bin = BIN) {
  const child = spawn(
    process.execPath,
    [bin, "serve", "--port", "0", "--embedder", "none", "--llm", "none"],
    {
      env: {
        PATH: process.env.PATH,
        NODE_OPTIONS: process.env.NODE_OPTIONS,
        HOME: home,
        REASONINGBANK_BANK: bank,
      },
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  process.on("exit", () => child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const [said] = await Promise.race([once(child.stdout, "data"), exited]);
  const url = / at (http\S+)/.exec(String(said))?.[1];
  if (!url) throw new Error(`The server did not start. Try \`node ${bin} serve\` on that bank.`);
  const stop = async (signal: NodeJS.Signals) => {
    child.kill(signal);
    await exited;
  };
  return { child, url, stop };
}

export const percentileOf = (times: number[], share: number) => Math.round(quantile(times, share));
