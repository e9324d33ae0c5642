import { spawn } from "node:child_process";
import { once } from "node:events";
import { BIN } from "./cli.ts";

/** The built `reasoningbank ui`, on a free port. `stop` interrupts it, and gives its exit status. */
export async function startUi(bank: string) {
  const args = [BIN, "ui", "--no-open", "--port", "0", "--bank", bank, "--embedder", "none"];
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(child, "exit");
  const [printed] = await Promise.race([once(child.stdout, "data"), ended]);
  const url = /http:\/\/[\d.:]+/.exec(String(printed))?.[0];
  if (!url) throw new Error("`reasoningbank ui` printed no address. Is the package built?");
  return {
    url,
    async stop(): Promise<number | null> {
      child.kill("SIGINT");
      return (await ended)[0];
    },
  };
}
