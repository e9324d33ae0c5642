import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { AGENT_NAMES, AGENTS } from "../../../src/transcripts/agents/index.ts";
import { BIN, node } from "../../support/cli.ts";
import { newUser } from "./user.ts";

/** Loads a plugin as either kind of agent does, and calls each handler with a call, and then with nothing. */
const HOST = `
const handlers = [];
const session = { get: async () => ({ data: {} }) };
const host = { client: { session }, directory: ".", on: (_, handler) => handlers.push(handler) };
const { default: plugin } = await import("data:text/javascript," + encodeURIComponent(process.argv[1]));
handlers.push(...Object.values(await plugin(host)));
const sessionManager = { getSessionId: () => "one", getSessionFile: () => undefined };
for (const handler of handlers) {
  await handler({ tool: "bash", toolName: "bash", sessionID: "one" }, { sessionManager });
  await handler();
}
console.log(handlers.length > 0);`;

describe.each(AGENT_NAMES.filter((agent) => AGENTS[agent].install.loadPlugin))(
  "the plugin of %s",
  (agent) => {
    it("throws nothing into its agent when Node or the package is gone, or an event has another shape", async () => {
      const user = newUser();
      const { json } = await user.command(["init", "--agent", agent, "--yes", "--guard", "--json"]);
      const text = readFileSync(json.changes[0].path, "utf8");
      const load = (code: string) => node(["--input-type=module", "--eval", HOST, "--", code], user);

      const withoutNode = text.replaceAll(/"command": ".*"/g, `"command": "${user.home}/gone/node"`);
      expect(await load(withoutNode)).toMatchObject({ status: 0, stdout: "true\n", stderr: "" });
      expect(user.log()).toMatch(new RegExp(`plugin ${agent}: .*ENOENT`));

      const moved = text.replace(pathToFileURL(dirname(BIN)).href, pathToFileURL(user.home).href);
      expect(await load(moved)).toMatchObject({ status: 0, stdout: "false\n", stderr: "" });
    });
  },
);
