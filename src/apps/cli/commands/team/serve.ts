import { readFileSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { describeBank } from "../../../../features/serve/address.ts";
import { BankError, errorMessage } from "../../../../model/error.ts";
import { contextAction, defineCommand, printOutput } from "../../command.ts";
import { parseWholeNumber } from "../../flags.ts";
import { commandOutput } from "../../output.ts";

interface Options {
  host: string;
  port: number;
  cert?: string;
  key?: string;
}

export const DEFAULT_HTTP_PORT = 7411;

export function parsePortNumber(text: string): number {
  if (parseWholeNumber(text) > 65_535) throw new InvalidArgumentError("Expected a port from 0 to 65535.");
  return Number(text);
}

/** A browser sends no fragment to a server, so the key reaches no log. The dashboard takes it from there. */
export const withKey = (url: string, key: string | undefined) => (key ? `${url}#key=${key}` : url);

function readTlsFiles({ cert, key }: Options) {
  if (cert === undefined && key === undefined) return undefined;
  if (cert === undefined || key === undefined)
    throw new BankError("invalid_input", "HTTPS needs both --cert and --key.");
  try {
    return { cert: readFileSync(cert), key: readFileSync(key) };
  } catch (error) {
    throw new BankError(
      "unreadable_file",
      `The certificate or its key cannot be read (${errorMessage(error)}).`,
    );
  }
}

/** After the first signal, a second one ends the process at once. */
export function waitForStopSignal(): Promise<void> {
  return new Promise((resolve) => {
    const stop = () => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve();
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

export function registerServe(program: Command): void {
  const command = defineCommand(
    program,
    "serve",
    "share the bank over HTTP: an API, MCP, an OpenTelemetry receiver and metrics",
    "serve",
    "serve --host 0.0.0.0 --cert bank.crt --key bank.key",
  )
    .option("--port <number>", "the port, or 0 for any free one", parsePortNumber, DEFAULT_HTTP_PORT)
    .option("--host <address>", "the address. Any but loopback needs tokens", "127.0.0.1")
    .option("--cert <file>", "a TLS certificate chain, in PEM")
    .option("--key <file>", "its private key, in PEM");
  command.action(
    contextAction(async (context, options: Options) => {
      const { startServer } = await import("../../../server/server.ts");
      const { url, signIn, stop } = await startServer(context, {
        ...options,
        tls: readTlsFiles(options),
        learnsOnThread: true,
      });
      const ended = waitForStopSignal();
      // Output that is not a terminal is usually a log.
      const link = withKey(url, process.stdout.isTTY ? signIn?.key : undefined);
      await printOutput(
        command,
        commandOutput({ url }, () => `Serving ${describeBank(context).location} at ${link}`),
      );
      await ended;
      await stop();
      return undefined;
    }),
  );
}
