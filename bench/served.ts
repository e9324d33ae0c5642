import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const BIN = fileURLToPath(new URL("../dist/bin.cjs", import.meta.url));

/** The built server on a free port of loopback. It ends with this process at the latest. */
export async function startServer(bank: string) {
  const child = spawn(
    process.execPath,
    [BIN, "serve", "--port", "0", "--embedder", "none", "--llm", "none"],
    {
      env: { ...process.env, REASONINGBANK_BANK: bank },
      stdio: ["ignore", "pipe", "ignore"],
    },
  );
  process.on("exit", () => child.kill("SIGKILL"));
  const [said] = await Promise.race([once(child.stdout, "data"), once(child, "exit")]);
  const url = / at (http\S+)/.exec(String(said))?.[1];
  if (!url) throw new Error("The server did not start. Try `reasoningbank serve` on that bank.");
  return { child, url };
}
