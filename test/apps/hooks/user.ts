import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openBank } from "../../../src/index.ts";
import { BIN, type CliOptions, cli } from "../../support/cli.ts";
import { scratch } from "../../support/scratch.ts";

export function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { recursive: true, encoding: "utf8" })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
}

/** Runs a program to its end, with nothing on stdin but `input`. */
export function execute(program: string, args: string[], { cwd, env, input = "" }: CliOptions) {
  const child = spawn(program, args, { cwd, env, timeout: 300_000 });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (text) => {
      output[name] += text;
    });
  }
  child.stdin.on("error", () => undefined).end(input);
  return new Promise<typeof output & { status: number | null }>((resolve, reject) => {
    child.on("error", reject).on("close", (status) => resolve({ ...output, status }));
  });
}

/** Someone with a home folder that holds `files`, and in it a repository called shop. */
export function newUser(files: Record<string, string | Uint8Array> = {}) {
  const home = scratch({ "shop/.git/HEAD": "ref: refs/heads/main\n", ...files });
  const cwd = join(home, "shop");
  for (const name of ["objects", "refs"]) mkdirSync(join(cwd, ".git", name));
  const env = {
    HOME: home,
    USERPROFILE: home,
    XDG_DATA_HOME: join(home, "data"),
    XDG_CONFIG_HOME: join(home, "config"),
    REASONINGBANK_HOLDOUT: "0",
  };
  const data = join(home, "data", "reasoningbank");
  const queue = join(data, "bank.db-queue");
  const read = (path: string) => (existsSync(path) ? readFileSync(path, "utf8") : "");
  const command = (args: string[], options: CliOptions = {}) =>
    cli(args, { cwd, ...options, env: { ...env, ...options.env } });
  return {
    home,
    cwd,
    env,
    data,
    queue,
    command,
    log: () => read(join(data, "hooks.log")),

    /** Fires one hook, which must exit with 0 and keep stderr clean. Resolves to its answer, if it gave one. */
    async hook(agent: string, event: object, options?: CliOptions) {
      const result = await command(["hook", agent], { ...options, input: JSON.stringify(event) });
      expect([result.status, result.stderr]).toEqual([0, ""]);
      return result.stdout === "" ? undefined : result.json;
    },

    /** Starts a hook, and holds it before any of its code has run. The function returned lets it run to its end. */
    async startHook(agent: string, input: string) {
      const hold = `data:text/javascript,process.send("");await new Promise((go)=>process.once("message",go))`;
      const child = spawn(process.execPath, ["--import", hold, BIN, "hook", agent], {
        cwd,
        env,
        stdio: ["pipe", "ignore", "ignore", "ipc"],
      });
      const exited = once(child, "exit");
      onTestFinished(() => void child.kill());
      child.stdin?.end(input);
      await once(child, "message");
      return async () => {
        child.send("");
        await exited;
      };
    },

    /** Waits until the worker has emptied the queue and let go of its lock. */
    async settled() {
      await expect.poll(() => filesUnder(queue), { timeout: 90_000, interval: 100 }).toEqual([]);
    },

    async withBank<T>(work: (bank: Awaited<ReturnType<typeof openBank>>) => Promise<T>): Promise<T> {
      const bank = await openBank({ cwd, env });
      return work(bank).finally(() => bank.close());
    },
  };
}

export type User = ReturnType<typeof newUser>;
