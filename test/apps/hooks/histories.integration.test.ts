import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Talk, WRITE_HISTORY } from "../../transcripts/agent-records.ts";
import { conversation, storedRuns } from "./conversation.ts";
import { newUser, type User } from "./user.ts";

type Agent = keyof typeof WRITE_HISTORY;

const write = (user: User, agent: Agent, talk: Omit<Talk, "cwd">) =>
  WRITE_HISTORY[agent](user.home, { ...talk, cwd: user.cwd }, user.env.XDG_DATA_HOME);

it.each([
  ["gemini", "claude-code"],
  ["cursor", "codex"],
  ["copilot", "gemini"],
  ["opencode", "cursor"],
  ["pi", "claude-code"],
] as const)("a correction in the history of %s becomes a rule that %s is told", async (agent, other) => {
  const user = newUser({ "blog/.git/HEAD": "ref: refs/heads/main\n" });
  const turns = [
    { prompt: "Add a date library", calls: [{ command: "yarn add dayjs" }] },
    { prompt: "No, never use yarn here. Always use pnpm.", calls: [{ command: "pnpm add dayjs" }] },
  ];
  write(user, agent, { session: "past", turns });
  const elsewhere = { cwd: join(user.home, "blog") };
  expect(await user.command(["learn"], elsewhere)).toMatchObject({
    stdout: expect.stringContaining("Read 2 runs from 1 file"),
    stderr: "",
  });
  expect(JSON.stringify(await conversation(user, "next", other).start())).toMatch(/never use yarn/i);
  expect(await conversation({ ...user, ...elsewhere }, "apart", other).start()).toBeUndefined();
});

describe.each(["gemini", "cursor"] as const)("what the hooks of %s recorded", (agent) => {
  it.each(["with", "without"])(
    "is stored once, with its results, when they fire %s the transcript",
    async (how) => {
      const user = newUser();
      const call = { command: "make check", output: "no rule", exitCode: 2 };
      const talk = {
        session: "one",
        start: Date.now(),
        turns: [{ prompt: "Raise the tax rate", calls: [call] }],
      };
      const path = write(user, agent, talk);
      const live = conversation(user, "one", agent, how === "with" ? { transcript_path: path } : {});
      await live.prompt("Raise the tax rate");
      await live.after(call);
      await live.stop();
      await user.settled();
      await user.command(["learn"]);
      const runs = (await storedRuns(user)).map(({ run }) => run);
      expect(runs).toMatchObject([
        { agent, steps: [{ input: "make check", output: "no rule", exitCode: 2 }] },
      ]);
      expect(runs[0].messages?.map(({ kind }) => kind)).toEqual(["request", "reply"]);
      expect((await user.command(["learn"])).stdout).toContain("1 already known");
    },
  );
});
