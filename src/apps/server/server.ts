import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { type DestinationStream, pino } from "pino";
import type { Context } from "../../core/context.ts";
import { describeBank } from "../../features/serve/address.ts";
import { openServedBank } from "../../features/serve/context.ts";
import { createServerOwner } from "../../features/sync/access/owner.ts";
import { hasTokens } from "../../features/sync/access/tokens.ts";
import { BankError, errorMessage } from "../../model/error.ts";
import { isLoopback } from "../../settings/bank-address.ts";
import { createApp } from "./app.ts";

/** How long requests in progress, and then learning, may take to end. Less than the ten seconds that Docker waits. */
const GRACE_MS = 8000;
/** Longer than a proxy's usual minute, so that it is never the server that drops an idle connection first. */
const KEEP_ALIVE_MS = 65_000;

export interface ServeOptions {
  host: string;
  /** 0 picks a free port. */
  port: number;
  tls?: { cert: Buffer; key: Buffer };
  /** Where the JSON log goes. Default: stderr. */
  logTo?: DestinationStream;
  /** Learns on a thread of its own, so that no request waits for the processor. */
  learnsOnThread?: boolean;
}

export interface RunningServer {
  url: string;
  /** Signs the user in to the dashboard of a server without tokens. `required` if nothing else would. */
  signIn?: { key: string; required: boolean };
  /** Stops accepting requests, and resolves once those in progress are answered. The bank stays open. */
  stop(): Promise<void>;
}

export async function startServer(
  context: Context,
  { host, port, tls, logTo, learnsOnThread = false }: ServeOptions,
): Promise<RunningServer> {
  const local = isLoopback(host);
  const usesTokens = await hasTokens(context);
  if (!usesTokens && !local) {
    throw new BankError(
      "invalid_setting",
      `Serving on ${host} needs tokens. Make one first: \`reasoningbank tokens create NAME\`.`,
    );
  }
  const log = pino(
    {
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    logTo ?? process.stderr,
  );
  const stopping = new AbortController();
  const logging = { ...context, warn: (message: string) => log.warn(context.redact(message)) };
  const owner = local ? createServerOwner() : undefined;
  const bank = await openServedBank(logging, learnsOnThread);
  const app = createApp(logging, { owner, bank, log, stopping: stopping.signal });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, ...tls };
  let server: ReturnType<typeof createServer>;
  try {
    server = tls ? createSecureServer(options, listener) : createServer(options, listener);
    await once(server.listen(port, host), "listening");
  } catch (error) {
    await bank.learner.stop(0);
    const advice = tls ? "Check --cert, --key, --host and --port" : "Choose another --port or --host";
    throw new BankError(
      "invalid_setting",
      `Cannot serve on ${host}:${port} (${errorMessage(error)}). ${advice}.`,
    );
  }
  const bound = server.address() as AddressInfo;
  const urlAt = (name: string) =>
    `http${tls ? "s" : ""}://${name.includes(":") ? `[${name}]` : name}:${bound.port}`;
  const url = urlAt(host);
  const required = await owner?.shareKey(urlAt(bound.address), context.env).catch(async (error) => {
    server.close();
    await bank.learner.stop(0);
    throw new BankError(
      "invalid_setting",
      `The server's key cannot be saved (${errorMessage(error)}). Make your data folder writable.`,
    );
  });
  log.info({ url, bank: describeBank(context).location }, "serving");
  if (!local && !tls)
    log.warn("Tokens and runs travel unencrypted. Give --cert and --key, or put a TLS proxy in front.");
  bank.learner.startSweeping();

  return {
    url,
    signIn: owner && !usesTokens ? { key: owner.key, required: required === true } : undefined,
    async stop() {
      stopping.abort();
      const end = performance.now() + GRACE_MS;
      // A connection that is kept alive is closed as soon as its request has been answered.
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
      await new Promise((closed) => server.close(closed));
      clearInterval(sweep);
      clearTimeout(deadline);
      await bank.learner.stop(end - performance.now());
      log.info("stopped");
    },
  };
}
