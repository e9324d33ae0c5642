// The coordinator's line to the agent in one sandbox.
import { BankError } from "../../index.ts";
import { REPLY_MARK, type Reply, type Requests } from "./protocol.ts";
import type { Sandboxes } from "./sandbox.ts";

/** The agent died, hung, or failed in a way that another might not. */
export class Crash extends Error {}

export interface Line {
  /** One request at a time. */
  ask<Name extends keyof Requests>(
    name: Name,
    body: Parameters<Requests[Name]>[0],
  ): Promise<Awaited<ReturnType<Requests[Name]>>>;
  /** Tears the sandbox down. A request that is waiting then fails. */
  close(): Promise<void>;
}

/** No reply is near this long, so a strategy that prints without end cannot fill the coordinator's memory. */
const KEPT_OUTPUT = 65_536;
const KEPT_ERRORS = 300;

function replyIn(line: string): Reply | undefined {
  if (!line.startsWith(REPLY_MARK)) return undefined;
  try {
    return { ...JSON.parse(line.slice(REPLY_MARK.length)) };
  } catch {
    return { fault: "its reply was garbled" };
  }
}

export async function openLine(sandboxes: Sandboxes, agent: string, patienceMs: number): Promise<Line> {
  let [output, errors] = ["", ""];
  let waiting: ((reply: Reply) => void) | undefined;
  let ended: Reply | undefined;
  const end = (fault: string) => {
    ended ??= { fault };
    waiting?.(ended);
  };
  const sandbox = await sandboxes.start(agent, {
    onOutput(text) {
      const lines = (output + text).split("\n");
      output = lines.pop()?.slice(-KEPT_OUTPUT) ?? "";
      for (const reply of lines.map(replyIn)) if (reply) waiting?.(reply);
    },
    onErrorOutput(text) {
      errors = (errors + text).slice(-KEPT_ERRORS);
    },
    onExit: (how) =>
      end([`it ended with ${how}`, errors.replace(/\s+/g, " ").trim()].filter(Boolean).join(": ")),
  });
  let closing: Promise<void> | undefined;

  return {
    async ask(name, body) {
      const timer = setTimeout(end, patienceMs, `it gave no answer in ${patienceMs / 1000} s`);
      const reply = await new Promise<Reply>((resolve) => {
        if (ended) return resolve(ended);
        waiting = resolve;
        sandbox.send(`${JSON.stringify({ name, body })}\n`).catch((error: Error) => end(error.message));
      });
      clearTimeout(timer);
      if (reply.fault === undefined) return reply.value as never;
      throw reply.code ? new BankError(reply.code, reply.fault) : new Crash(reply.fault);
    },
    close() {
      end("it was stopped");
      closing ??= sandbox.stop();
      return closing;
    },
  };
}
