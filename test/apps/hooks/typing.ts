// What `pi -p` and `opencode run` are given is no person's. These send one message as the agents' own front ends do.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { CliOptions } from "../../support/cli.ts";

function start(program: string, args: string[], { cwd, env }: CliOptions) {
  const child = spawn(program, args, { cwd, env, timeout: 300_000 });
  const output = { stderr: "" };
  child.stderr.on("data", (chunk) => {
    output.stderr += chunk;
  });
  return { child, output, closed: once(child, "close"), lines: createInterface({ input: child.stdout }) };
}

export async function typeIntoPi(program: string, text: string, options: CliOptions) {
  const { child, output, closed, lines } = start(program, ["--mode", "rpc", "--model", "scripted"], options);
  child.stdin.write(`${JSON.stringify({ type: "prompt", message: text })}\n`);
  for await (const line of lines) {
    const { type, success } = JSON.parse(line);
    if (success === false || type === "extension_error") output.stderr += line;
    if (success === false || type === "agent_settled") child.stdin.end();
  }
  const [status] = await closed;
  return { status, ...output };
}

/** A stop that is turned back continues after the message has been answered, so the server stays until `settled`. */
export async function typeIntoOpenCode(
  program: string,
  text: string,
  options: CliOptions,
  settled: () => Promise<void>,
) {
  const { child, output, closed, lines } = start(program, ["serve", "--hostname", "127.0.0.1"], options);
  try {
    for await (const line of lines) {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (!url) continue;
      const post = (path: string, body: object) =>
        fetch(url + path, {
          method: "POST",
          headers: { "content-type": "application/json" },
          body: JSON.stringify(body),
        });
      const { id } = (await (await post("/session", {})).json()) as { id: string };
      const response = await post(`/session/${id}/message`, { parts: [{ type: "text", text }] });
      const stdout = await response.text();
      await settled();
      return { status: response.ok ? 0 : response.status, stdout, ...output };
    }
    return { status: 1, ...output };
  } finally {
    child.kill();
    await closed;
  }
}
