import { describe, expect, it } from "vitest";
import { AGENT_NAMES } from "../../../src/transcripts/agents/index.ts";
import { fixedRun } from "../../support/bank.ts";
import { conversation, FAILING, storedRuns, teach, WORKING } from "./conversation.ts";
import { EVENTS } from "./events.ts";
import { newUser } from "./user.ts";

const THE_FIX = expect.stringContaining("python3");

describe.each(AGENT_NAMES)("the hooks of %s", (agent) => {
  const { says, denies, start, after } = EVENTS[agent];
  const [startEvent = "", failureEvent = ""] = [start(), after({ ...FAILING, id: "" })].map(
    (event) => (event as { hook_event_name?: string }).hook_event_name,
  );

  it("inject the fix that earlier conversations found", async () => {
    const user = newUser();
    for (const task of ["Add a customer to the demo data", "Give the demo orders a date"]) {
      const earlier = conversation(user, task, agent);
      await earlier.start();
      await earlier.prompt(task);
      for (const call of [FAILING, WORKING]) {
        await earlier.before(call);
        await earlier.after(call);
      }
      expect([await earlier.stop(), await earlier.close()]).toEqual([undefined, undefined]);
      await user.settled();
    }

    const next = conversation(user, "next", agent);
    // The second conversation was told the fix, so it was found only once, and is not yet in the brief.
    expect(await next.start()).toBeUndefined();
    expect(await next.prompt("Translate the footer into Welsh")).toBeUndefined();
    expect(await next.after({ command: "ls", output: "README.md", exitCode: 0 })).toBeUndefined();
    expect(await next.after(FAILING)).toEqual(says(failureEvent, THE_FIX));
    await next.close();
    await user.settled();

    const runs = await storedRuns(user);
    expect(runs.map(({ run }) => [run.agent, run.project, run.steps.length])).toEqual(
      Array(3).fill([agent, user.cwd, 2]),
    );
    expect(runs[2]?.exposures.map(({ moment, step }) => [moment, step])).toEqual([["error", 2]]);
    expect(user.log()).toBe("");
  });

  it("deny a call that is known to fail once, and only with the guard on", async () => {
    const user = newUser();
    await teach(user);
    expect(await conversation(user, "briefed", agent).start()).toEqual(says(startEvent, THE_FIX));
    const warns = agent === "claude-code" || agent === "codex";
    expect(await conversation(user, "unguarded", agent).before(FAILING)).toEqual(
      warns ? says("PreToolUse", THE_FIX) : undefined,
    );

    await user.command(["config", "set", "hooks.guard", "true"]);
    const guarded = conversation(user, "guarded", agent);
    expect(await guarded.before(WORKING)).toBeUndefined();
    expect(await guarded.before(FAILING)).toEqual(denies(THE_FIX));
    expect(await guarded.before(FAILING)).toBeUndefined();
  });
});

it("does not warn of a call once the agent has run its fix", async () => {
  const user = newUser();
  await user.withBank((bank) => bank.learn([1, 2, 3].map((n) => fixedRun(n, { project: user.cwd }))));
  const test = { command: "npm test", output: "", exitCode: 0 };
  expect(JSON.stringify(await conversation(user, "fresh").before(test))).toContain("npm ci");
  const prepared = conversation(user, "prepared");
  await prepared.after({ command: "npm ci", output: "added 120 packages", exitCode: 0 });
  expect(await prepared.before(test)).toBeUndefined();
});

it("answers once when Cursor also runs the hooks of Claude Code", async () => {
  const user = newUser();
  await teach(user);
  expect(
    await conversation(user, "one", "claude-code", { cursor_version: "2.5.0" }).after(FAILING),
  ).toBeUndefined();
});

it("tells and records once when Copilot CLI has the hooks in two files", async () => {
  const user = newUser();
  await teach(user);
  const { start, prompt, after } = EVENTS.copilot;
  const talk = conversation(user, "one", "copilot");
  const told: boolean[] = [];
  for (const event of [start(), prompt("Seed the data"), after({ ...FAILING, id: "" })])
    told.push(Boolean(await talk.fire(event)), Boolean(await talk.fire(event)));
  expect(told).toEqual([true, false, false, false, true, false]);
  await talk.stop();
  await user.settled();
  const recorded = (await storedRuns(user)).filter(({ run }) => run.agent === "copilot");
  expect(recorded.map(({ run }) => [run.messages?.length, run.steps.length])).toEqual([[1, 1]]);
});

it("does not take a command's own last line for one of Gemini's", async () => {
  const user = newUser();
  const talk = conversation(user, "one", "gemini");
  await talk.after({ command: "bin/seed", output: "seeding\nError: no database", exitCode: 3 });
  await talk.close();
  await user.settled();
  expect((await storedRuns(user))[0]?.run.steps).toMatchObject([
    { output: "seeding\nError: no database", exitCode: 3 },
  ]);
});
