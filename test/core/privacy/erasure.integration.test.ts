// Every field of every turn holds a mark, and the turns come in by every way. Whichever control keeps the private
// turns out, none of their marks may be found anywhere, and every mark of the other turns must be.
import { mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it } from "vitest";
import type { Bank, LlmRequest } from "../../../src/index.ts";
import { filesUnder, newUser } from "../../apps/hooks/user.ts";
import { serving } from "../../apps/server/serving.ts";
import { befriend, member } from "../../features/sync/swarm.ts";
import { scriptedBank } from "../../llm/scripted.ts";
import { scratchBank } from "../../support/bank.ts";
import { seeded, shuffled } from "../../support/chance.ts";
import { describeOnPostgres, scratchPostgres } from "../../support/postgres.ts";
import { scratch } from "../../support/scratch.ts";
import {
  claudeTranscript,
  codexTranscript,
  hooks,
  library,
  mcp,
  nativeFile,
  nativeRun,
  type WayIn,
} from "./marked-turns.ts";
import { createTraceReader, type Traces } from "./traces.ts";

const CONTROLS = ["forget", "exclude", "exclude --forget", "pause"] as const;
type Control = (typeof CONTROLS)[number];
type Place = "file" | "replica" | "postgres";

const SEED = process.env.REASONINGBANK_TEST_SEED ?? "1";
/** A scenario takes seconds, so only a soak runs every pair. These cover each control and each place. */
const USUAL_CONTROLS: Record<Place, Control[]> = {
  file: ["exclude", "exclude --forget", "pause"],
  replica: ["forget"],
  postgres: ["forget"],
};
const controlsFor = (place: Place) => (process.env.SOAK ? CONTROLS : USUAL_CONTROLS[place]);
const PRIVATE = /quokka[a-z]*/gi;
const KEPT = /wombat[a-z]*/gi;
const AGENT_HISTORY = /^home\/\.(?:claude|codex)/;
/** Shared by the scenarios' processes, which would each time compile the command into a new home folder. */
const COMPILE_CACHE = join(homedir(), "compile-cache");

/** A model that copies the wishes which it reads into its lessons and its reasons. */
const wishesIn = (request: LlmRequest) =>
  [...new Set(JSON.stringify(request).match(/From now on, always use [a-z]+ for the tests\./g))].join(" ");
const QUOTING_MODEL = {
  judge: (request: LlmRequest) => ({ reasons: [`A2 passed. ${wishesIn(request)}`], result: "success" }),
  distil: (request: LlmRequest) => ({
    lessons: [
      {
        title: "Install first",
        when: "A module is missing",
        content: `Install it. ${wishesIn(request)}`,
        steps: ["A2"],
      },
    ],
  }),
};

/** A user with two repositories, their bank, and another bank that gets its facts: a peer, or a colleague's replica. */
async function setUp(place: Place) {
  const user = newUser({
    "payroll/.git/HEAD": "ref: refs/heads/main\n",
    // A follower would outlive the test.
    "config/reasoningbank/config.json": '{"hooks.followSeconds": 0}',
  });
  const payroll = join(user.home, "payroll");
  for (const name of ["objects", "refs"]) mkdirSync(join(payroll, ".git", name));
  const own = { cwd: user.cwd, env: user.env, project: undefined, onWarning: () => undefined };
  const address = place === "postgres" ? scratchPostgres() : join(user.data, "bank.db");
  const server = await serving(place === "replica" ? {} : { ...own, bank: address });
  const token = place === "replica" ? await server.token("ann") : undefined;
  const location = token ? server.url : address;
  Object.assign(
    user.env,
    { REASONINGBANK_BANK: location, NODE_COMPILE_CACHE: COMPILE_CACHE },
    token && { REASONINGBANK_TOKEN: token },
  );
  const folders = new Map([["home", user.home]]);

  let bank: Bank;
  let exchange: () => Promise<unknown>;
  if (token) {
    const [home, light] = [scratch(), scratch()];
    const admin = await server.token("root", "admin");
    bank = await scratchBank({ ...own, bank: location });
    exchange = async () => {
      // Listing contributors copies every run. The other replica has only lessons.
      await (await server.client({ env: { HOME: home }, token: admin })).contributors.list();
      await server.client({ env: { HOME: light }, token: admin });
    };
    folders.set("server", dirname(server.path)).set("other", home).set("light", light);
  } else {
    const [self, peer] = [await member("ann", { ...own, bank: location }), await member("bob")];
    await befriend(self, peer);
    bank = self.bank;
    exchange = () => bank.sync.once();
    folders.set("other", dirname(peer.path));
  }
  const model = await scriptedBank(QUOTING_MODEL, { ...own, bank: location });
  const reader = createTraceReader();

  async function readTraces(): Promise<Traces> {
    await exchange();
    const out = scratch();
    await (token ? server.bank : bank).export(join(out, "export.jsonl"));
    await bank.library.publish(join(out, "published"), { allProjects: true });
    return new Map([
      ["export", readFileSync(join(out, "export.jsonl"), "utf8")],
      ["model", JSON.stringify(model.llm.requests.splice(0))],
      ["server's log", server.log.join()],
      ...reader.inFolders(new Map([...folders, ["out", out]]), AGENT_HISTORY),
      ...(place === "postgres" ? await reader.inPostgres(address) : []),
    ]);
  }
  return { user, payroll, server, token, bank, model, readTraces };
}

const marksIn = (text: string | undefined, marks: RegExp) => [...new Set(text?.match(marks))];
const textUnder = (traces: Traces, prefix: string) =>
  [...traces].flatMap(([place, text]) => (place.startsWith(prefix) ? text : [])).join();
const missingFrom = (traces: Traces, prefix: string, marks: Iterable<string>) => {
  const text = textUnder(traces, prefix);
  return [...marks].filter((mark) => !text.includes(mark));
};

async function check(place: Place, control: Control) {
  const random = seeded(`${SEED}/${place}/${control}`);
  const { user, payroll, server, token, bank, model, readTraces } = await setUp(place);
  const erases = control.endsWith("forget");
  const files = scratch();
  const ways: Record<string, WayIn> = {
    claude: claudeTranscript(user),
    codex: codexTranscript(user),
    native: nativeFile(files),
    hooks: hooks(user),
    mcp: mcp(user, { writesLessons: control !== "forget", marksKeys: !erases }),
    library: library(bank),
  };
  // A team's server cannot know a member's own settings, so they do not stop a request made by hand.
  if (erases || !token)
    ways.http = async (turn) => {
      const { status } = await server.ask("POST /v1/learn", { token, body: { runs: [nativeRun(turn)] } });
      expect(status).toBe(200);
    };

  const planted = { kept: new Set<string>(), private: new Set<string>() };
  async function takeTurns(name: string, isPrivate: boolean) {
    for (const [way, take] of shuffled(Object.entries(ways), random))
      await take({
        id: `${way}-${name}`,
        // A conversation that begins in an excluded folder is left out whole, so a kept turn opens the shared one.
        session: random() < 0.75 || name === "first" ? way : `${way}-${name}`,
        cwd: isPrivate && control.startsWith("exclude") ? payroll : user.cwd,
        explainsRefusal: (way === "claude") === (control !== "pause"),
        talksAfter: random() < 0.5,
        padding: Math.floor(random() * 40),
        mark(field) {
          const mark = `${isPrivate ? "quokka" : "wombat"}${way}${name}${field}z`;
          planted[isPrivate ? "private" : "kept"].add(mark);
          return mark;
        },
      });
    const queued = () => filesUnder(user.data).filter((path) => /queue[/\\]/.test(path));
    await expect.poll(queued, { timeout: 90_000 }).toEqual([]);
    if (random() < 0.5) await learn();
    // Times are in milliseconds, and a turn must not share one with the start or the end of a pause.
    await sleep(5);
  }
  async function learn() {
    await bank.learnFiles();
    await bank.learnFiles([files]);
  }
  async function command(...args: string[]) {
    const { status, stdout, stderr } = await user.command(args);
    expect(status, stderr).toBe(0);
    return stdout;
  }

  if (control === "exclude") await command("projects", "exclude", payroll);
  await takeTurns("first", false);
  if (control === "pause") await command("pause");
  await takeTurns("second", true);
  if (control === "pause") await command("resume");
  // The conversations go on either before the erasure or after it.
  const goesOnFirst = random() < 0.5;
  if (goesOnFirst) await takeTurns("third", false);
  await learn();

  if (erases) {
    await model.bank.reflection.run({ limit: 12 });
    const before = await readTraces();
    for (const where of ["export", "other"])
      expect.soft(missingFrom(before, where, planted.private), `never in ${where}`).toEqual([]);
    const runs = (await bank.runs.list()).filter(({ task }) => task.includes("quokka"));
    const ids = shuffled(runs, random).map(({ id }) => id);
    const said = await (control === "forget"
      ? command("runs", "forget", ...ids)
      : command("projects", "exclude", payroll, "--forget"));
    expect.soft(said).toMatch(/^Forgetting erases \d+ runs.*, and these lessons:/);
  }

  async function expectOnlyKeptMarks(when: string) {
    const traces = await readTraces();
    const leaks = [...traces].flatMap(([where, text]) => {
      const marks = marksIn(text, PRIVATE);
      return marks.length > 0 ? `${where}: ${marks.join(" ")}` : [];
    });
    expect.soft(leaks, `leaked ${when}`).toEqual([]);
    expect.soft(missingFrom(traces, "export", planted.kept), `lost ${when}`).toEqual([]);
    for (const where of ["other", "out/published"])
      expect.soft(textUnder(traces, where), where).toMatch(KEPT);
    return traces;
  }
  await expectOnlyKeptMarks("at once");
  // Once erased, a run stays out even if its project is let in again.
  if (control === "exclude --forget") await command("projects", "include", payroll);
  if (!goesOnFirst) await takeTurns("third", false);
  await learn();
  await model.bank.reflection.run();
  expect((await expectOnlyKeptMarks("after learning again")).get("model")).toMatch(KEPT);
}

describe.each(["file", "replica"] as const)("a bank that is a %s", (place) => {
  it.each(controlsFor(place))("holds no private mark after %s, and every other mark", (control) =>
    check(place, control),
  );
});

describeOnPostgres("a bank in PostgreSQL", () => {
  it.each(controlsFor("postgres"))("holds no private mark after %s, and every other mark", (control) =>
    check("postgres", control),
  );
});
