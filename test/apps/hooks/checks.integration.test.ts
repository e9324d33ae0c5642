import { rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, it } from "vitest";
import { AGENT_NAMES } from "../../../src/transcripts/agents/index.ts";
import { conversation, storedRuns } from "./conversation.ts";
import { EVENTS } from "./events.ts";
import { filesUnder, newUser } from "./user.ts";

const ran = (command: string) => ({ command, output: "", exitCode: 0 });
const [EDIT, TEST, PUSH] = [ran("echo 1 > a.js"), ran("npm test"), ran("git push origin main")];
const NOT_MAIN = "Never push to main.";
const TEST_FIRST = "Always run `npm test` before committing.";
const TEST_LAST = "Always run `npm test` before you finish.";
const naming = (rule: string) => expect.stringContaining(rule.slice(0, -1));

async function userWith(rules: string[], enforced = true) {
  const user = newUser();
  await user.withBank(async (bank) => {
    for (const [n, content] of rules.entries()) {
      await bank.lessons.add({ kind: "rule", key: `rule/r${n}`, title: content, content });
      if (enforced) await bank.lessons.enforce(`rule/r${n}`);
    }
  });
  return user;
}

describe.each(AGENT_NAMES)("a check in %s", (agent) => {
  it("turns a call and a stop back once, within one run, and is not taken for the user", async () => {
    const user = await userWith([NOT_MAIN, TEST_LAST]);
    const { denies, resumes } = EVENTS[agent];
    const talk = conversation(user, "one", agent);
    await talk.prompt("Change the price");
    expect(await talk.before(PUSH)).toEqual(denies(naming(NOT_MAIN), expect.stringContaining("a rule")));
    expect(await talk.before(ran("git push -u origin HEAD:main"))).toBeUndefined();
    await talk.after(EDIT);
    const turnedBack = await talk.stop();
    expect(turnedBack).toEqual(resumes(naming(TEST_LAST)));
    // Some agents send the reason as a prompt, and the next stop need not say that it is a second one.
    await talk.prompt(turnedBack.reason ?? turnedBack.followup_message ?? turnedBack.text);
    expect(await talk.stop()).toBeUndefined();
    await user.settled();

    const [only, ...others] = await storedRuns(user);
    expect([only?.run.steps.map(({ skipped }) => skipped), others]).toEqual([["unapproved", undefined], []]);
    expect(only?.run.messages?.filter(({ from }) => from === "person")).toMatchObject([
      { text: "Change the price" },
    ]);
    expect(only?.exposures.filter(({ moment }) => moment === "stop")).toHaveLength(1);
    expect(user.log()).toBe("");
  });
});

it("counts the edits of earlier turns before a call, but lets a turn that edited nothing stop", async () => {
  const user = await userWith([TEST_FIRST, TEST_LAST]);
  const talk = conversation(user, "one");
  await talk.prompt("Change the price");
  await talk.after(EDIT);
  expect(await talk.fire({ hook_event_name: "StopFailure" })).toBeUndefined();
  await talk.prompt("Which files are there?");
  await talk.after(ran("ls"));
  expect(await talk.stop()).toBeUndefined();
  await user.settled();
  await talk.prompt("Save the work");
  expect(await talk.before(ran("git commit -m x"))).toEqual(EVENTS["claude-code"].denies(naming(TEST_FIRST)));
});

it("marks a call as awaited until the hook in the background has recorded its result", async () => {
  const user = await userWith([TEST_LAST]);
  const talk = conversation(user, "one");
  await talk.prompt("Change the price");
  await talk.after(EDIT);
  const call = { ...TEST, id: "slow" };
  await talk.fire(EVENTS["claude-code"].before(call));
  const record = await talk.afterLater(call);
  const isAwaited = () => filesUnder(user.queue).some((path) => path.endsWith(".awaited"));
  expect(isAwaited()).toBe(true);
  await record();
  expect([isAwaited(), await talk.stop()]).toEqual([false, undefined]);
  await user.settled();
});

it("turns nothing back when it cannot note that it did", async () => {
  const user = await userWith([NOT_MAIN]);
  const talk = conversation(user, "one");
  await talk.prompt("Change the price");
  const folder = dirname(filesUnder(user.queue)[0] ?? "");
  rmSync(folder, { recursive: true });
  writeFileSync(folder, "");
  expect(await talk.before(PUSH)).toBeUndefined();
  expect(user.log()).toContain("ENOTDIR");
});

describe("a rule whose check is not agreed to", () => {
  it.each(["claude-code", "gemini"] as const)(
    "is a reminder in %s, even with the guard on",
    async (agent) => {
      const user = await userWith([NOT_MAIN], false);
      await user.command(["config", "set", "hooks.guard", "true"]);
      const talk = conversation(user, "one", agent);
      const reminder = (event: string) => EVENTS[agent].says(event, naming(NOT_MAIN));
      expect([await talk.before(PUSH), await talk.after(PUSH)]).toEqual(
        agent === "gemini" ? [undefined, reminder("AfterTool")] : [reminder("PreToolUse"), undefined],
      );
    },
  );

  it("is told after the brief once at its request and once at its call, and again after a compaction", async () => {
    const user = await userWith([NOT_MAIN], false);
    const talk = conversation(user, "one");
    const told = async () => [await talk.before(PUSH), await talk.prompt("Commit and push")].map(Boolean);
    expect(await talk.start()).toBeDefined();
    expect(await told()).toEqual([true, true]);
    await talk.stop();
    await user.settled();
    expect(await told()).toEqual([false, false]);
    await talk.start("compact");
    expect(await told()).toEqual([true, true]);
  });
});

it("gives a pattern that is due at a call as a reminder, even with the guard on", async () => {
  const user = newUser();
  const content = "Start a commit's subject with its ticket.";
  await user.withBank((bank) =>
    bank.lessons.add({ kind: "pattern", title: content, content, triggers: ["work:commit"] }),
  );
  await user.command(["config", "set", "hooks.guard", "true"]);
  expect(await conversation(user, "one").before(ran("git commit -m x"))).toEqual(
    EVENTS["claude-code"].says("PreToolUse", naming(content)),
  );
});
