// What holds for the history of Gemini CLI, Cursor, Copilot CLI, OpenCode and pi alike.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { filesChangedByStep } from "../../src/analysis/calls/changed-files.ts";
import {
  historyFolders,
  historyPaths,
  listRunFiles,
  listWorkingFolders,
} from "../../src/transcripts/discover.ts";
import { scratch } from "../support/scratch.ts";
import { START, WRITE_HISTORY, writeFile } from "./agent-records.ts";
import { lines, readPath, saidIn } from "./readings.ts";

const turns = [
  {
    prompt: "Raise the tax rate\n<reasoningbank>\nNever round.\n</reasoningbank>",
    calls: [{ command: "make check", output: "no rule", exitCode: 2 }, { edit: "src/tax.ts" }],
  },
  { prompt: "Never edit that file by hand" },
];

describe.each(Object.entries(WRITE_HISTORY))("the history of %s", (agent, write) => {
  function setUp() {
    const home = scratch({ "my.shop-v2/a": "" });
    const cwd = join(home, "my.shop-v2");
    return { cwd, env: { HOME: home, USERPROFILE: home }, path: write(home, { session: "one", cwd, turns }) };
  }

  it("is found without the files beside it, and so is its folder", async () => {
    const { env, cwd, path } = setUp();
    expect(listRunFiles(historyPaths(env))).toEqual({ files: [path], skipped: [] });
    expect(await listWorkingFolders(env)).toEqual([cwd]);
  });

  it("gives a run for each request, with its words, calls, edits and time", async () => {
    const { cwd, path } = setUp();
    const { runs, warnings } = await readPath(path);
    expect(warnings).toEqual([]);
    expect(saidIn(runs)).toEqual(["request: Raise the tax rate", "request: Never edit that file by hand"]);
    const result =
      agent === "cursor" ? { pending: true } : { exitCode: 2, output: "no rule", durationMs: 1000 };
    expect(runs[0]).toMatchObject({
      agent,
      session: agent === "opencode" ? "ses_one" : "one",
      context: { cwd },
      startedAt: agent === "cursor" ? START + 30_000 : START,
      steps: [{ input: "make check", ...result }, {}],
      answer: "Done.",
      reaction: "Never edit that file by hand",
    });
    expect(runs[0].steps.flatMap(filesChangedByStep)).toEqual(["src/tax.ts"]);
  });

  if (agent !== "opencode")
    it("passes over a new kind of record, and reports a line that is cut off", async () => {
      const { path } = setUp();
      const { runs } = await readPath(path);
      appendFileSync(
        path,
        `${lines({ type: "weather", id: "w", timestamp: "2026-01-05T10:00:00Z" })}{"type":"mess`,
      );
      expect(await readPath(path)).toEqual({
        runs,
        warnings: [expect.stringContaining("cut off")],
        skipped: [],
      });
    });
});

it.each([
  ["GEMINI_CLI_HOME", "", ".gemini/tmp", "a/chats/session-1.json"],
  ["CURSOR_DATA_DIR", "", "projects", "a/agent-transcripts/1.txt"],
  ["COPILOT_HOME", "", "session-state", "1.jsonl"],
  ["XDG_DATA_HOME", "", "opencode", "opencode-beta.db"],
  ["OPENCODE_DB", "mine.sqlite", "mine.sqlite", ""],
  ["PI_CODING_AGENT_DIR", "", "sessions", "a/1.jsonl"],
  ["PI_CODING_AGENT_SESSION_DIR", "", "", "1.jsonl"],
])("looks where %s says", (name, value, folder, file) => {
  const [home, other] = [scratch({}), scratch({})];
  const path = writeFile(join(other, folder, file), "");
  const env = { HOME: home, USERPROFILE: home, [name]: join(other, value) };
  expect(historyFolders(env)).toEqual([join(other, folder)]);
  expect(listRunFiles(historyPaths(env)).files).toEqual([path]);
});

it("looks where pi's settings say", () => {
  const home = scratch({ ".pi/agent/settings.json": '{"sessionDir": "~/talks"}', "talks/1.jsonl": "" });
  expect(historyPaths({ HOME: home, USERPROFILE: home })).toEqual([join(home, "talks", "1.jsonl")]);
});
