import { execFile } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export const PROGRAMS = "REASONINGBANK_TEST_POSTGRES_BIN";

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  await once(listener.close(), "close");
  return port;
}

/** A PostgreSQL server of the caller's own, on loopback, which it may crash and whose files it may read. */
export async function ownPostgres(settings = "") {
  const home = mkdtempSync(join(tmpdir(), "reasoningbank-postgres-"));
  const data = join(home, "data");
  // The server refuses to run as root.
  const owner = process.getuid?.() === 0 ? ["runuser", "-u", "nobody", "--"] : [];
  if (owner.length > 0) chmodSync(home, 0o733);
  const call = (program: string, ...options: string[]) => {
    const [command = "", ...rest] = [
      ...owner,
      join(process.env[PROGRAMS] ?? "", program),
      "-D",
      data,
      ...options,
    ];
    return promisify(execFile)(command, rest, { cwd: home });
  };
  const port = await freePort();
  const start = () =>
    call(
      "pg_ctl",
      "start",
      "-t",
      "300",
      "-l",
      join(home, "log"),
      "-o",
      `-h 127.0.0.1 -p ${port} -k '' ${settings}`,
    );
  /** Stops it without a checkpoint, as a loss of power would. */
  const crash = () => call("pg_ctl", "stop", "-m", "immediate");
  await call("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale", "C", "--no-sync");
  await start();
  const remove = () => crash().finally(() => rmSync(home, { recursive: true, force: true }));
  return { url: `postgres://postgres@127.0.0.1:${port}/postgres`, data, start, crash, remove };
}
