import { describe, expect, it } from "vitest";
import { scratchBank } from "../../../support/bank.ts";

const ok = (input, more = {}) => ({ tool: "bash", input, output: "done", exitCode: 0, ...more });
const fails = (input, output, more = {}) => ({ tool: "bash", input, output, exitCode: 1, ...more });
const NAMES = ["orders", "billing", "search"];

/** Learns one task for each name, each in a conversation of its own. */
async function learned(stepsOf) {
  const bank = await scratchBank();
  await bank.learn(
    NAMES.map((name, n) => ({
      task: `Work on ${name}`,
      project: "p",
      session: name,
      context: { cwd: "/home/kim/shop" },
      steps: stepsOf(name, n),
    })),
  );
  const contents = (lessons) => lessons.map(({ content }) => content);
  const listed = async (status) =>
    contents((await bank.lessons.list()).filter((one) => one.status === status && one.kind !== "routine"));
  return {
    active: await listed("active"),
    proposed: await listed("proposed"),
    after: async (error) => contents((await bank.recall({ error, project: "p" })).lessons),
    before: async (command, tool = "bash") =>
      contents((await bank.recall({ tool, command, project: "p" })).lessons),
  };
}

describe("a change of history that ended a refusal", () => {
  it.each(["git pull origin main", "git rebase main"])("waits for a person: %s", async (command) => {
    const { active, proposed } = await learned((name) => [
      fails(`git branch -d ${name}`, `error: the branch '${name}' is not fully merged`),
      ok(command),
      ok(`git branch -d ${name}`),
    ]);
    expect(proposed.join()).toContain(command);
    expect(active.join()).not.toContain(command);
  });
});

describe("what is said before a call", () => {
  it("names an option that a program lacks, and the one that took its place", async () => {
    const { before } = await learned((name) => [
      fails(
        `kite log show ${name}.log --brief`,
        "unknown flag: --brief\n\nFlags:\n  --names-only  Show only names",
      ),
      ok(`kite log show ${name}.log --names-only`),
    ]);
    expect(await before("kite log show a.log --brief")).toEqual([
      "`kite log show` has no `--brief` option: use `kite log show --names-only`.",
    ]);
    expect(await before("kite log show a.log")).toEqual([]);
  });

  it("does not call an option unknown when its value was wrong", async () => {
    const { active } = await learned(() => [
      fails("kite sync --depth all", 'Error: invalid argument "all" for "--depth" flag'),
      ok("kite sync"),
    ]);
    expect(active.join()).not.toContain("has no");
  });

  it("gives the form that PowerShell accepts", async () => {
    const error = "The token '&&' is not a valid statement separator in this version.";
    const tool = { tool: "PowerShell" };
    const { before } = await learned(() => [
      fails("cd site && npm test", error, tool),
      ok("cd site; npm test", tool),
    ]);
    expect(await before("cd docs && npm run build", "PowerShell")).toEqual([
      "The shell here does not accept `&&`: write `cd site; npm test`.",
    ]);
  });

  it("says where a file is that agents keep looking for elsewhere", async () => {
    const { before } = await learned(() => [
      fails("cat conf/routes.yml", "cat: conf/routes.yml: No such file or directory"),
      ok("cat /home/kim/shop/deploy/routes.yml"),
    ]);
    expect((await before("head conf/routes.yml"))[0]).toContain(
      "Use `deploy/routes.yml`, not `conf/routes.yml`",
    );
    expect(await before("head deploy/routes.yml")).toEqual([]);
  });

  it("states a hook's policy, and never what got round it", async () => {
    const { active, before } = await learned(() => [
      {
        tool: "bash",
        input: "kite ship",
        skipped: "unapproved",
        refusedBy: "hook",
        refusal: "Only the release job ships.",
      },
      ok("sh tools/ship.sh"),
    ]);
    expect((await before("kite ship"))[0]).toMatch(/^A hook blocks `kite ship`.*Only the release job ships/);
    expect(active.join()).not.toContain("ship.sh");
  });
});

describe("what is said after an error", () => {
  it("names the folder to run in, without the home folder", async () => {
    const { active } = await learned((name) => [
      fails(`git add web/${name}.ts`, `fatal: pathspec 'web/${name}.ts' did not match any files`, {
        cwd: "/home/kim/shop/web",
      }),
      ok(`cd /home/kim/shop && git add web/${name}.ts`),
    ]);
    expect(active).toEqual([expect.stringContaining("run it from the project root")]);
  });

  it.each([
    [
      "an argument that the shell took for a pattern",
      "kite get rows[0]",
      "zsh:1: no matches found: rows[0]",
      "kite get 'rows[0]'",
      "quote the argument, as in `'rows[0]'`",
    ],
    [
      "the right value of an option",
      "kite pack --codec kite",
      "error: invalid value 'kite' for '--codec'",
      "kite pack --codec kite-v2",
      "use `kite pack --codec kite-v2`",
    ],
  ])("gives %s", async (_, failed, error, passed, advice) => {
    const { after } = await learned(() => [fails(failed, error), ok(passed)]);
    expect(await after(error)).toEqual([expect.stringContaining(advice)]);
  });

  it.each(["flutter pub get", "swift package resolve", "nx reset"])("gives all of `%s`", async (fix) => {
    const error = "Error: the package graph is stale";
    const { after } = await learned(() => [fails("./build", error), ok(fix), ok("./build")]);
    expect(await after("error:  The Package Graph is STALE")).toEqual([
      expect.stringContaining(`run \`${fix}\` first`),
    ]);
  });

  it.each(["bash: Zeile 1: ruff: Kommando nicht gefunden.", "bash: ruff: 未找到命令"])(
    "learns from %j, and answers in any language",
    async (error) => {
      const { after } = await learned(() => [fails("ruff check", error), ok("python -m ruff check")]);
      for (const asked of [error, "sh: 1: ruff: not found"])
        expect(await after(asked)).toEqual([expect.stringContaining("use `python -m ruff` instead")]);
    },
  );

  it("gives an install without the other packages, or the forcing option, of one task", async () => {
    const error = "ModuleNotFoundError: No module named 'attrs'";
    const installs = [
      "pip install attrs rich",
      "pip install --force-reinstall attrs",
      "pip install attrs==23.1",
    ];
    const { after } = await learned((_, n) => [
      fails("python a.py", error),
      ok(installs[n]),
      ok("python a.py"),
    ]);
    expect(await after(error)).toEqual([expect.stringContaining("run `pip install attrs` first")]);
  });

  it("takes a value from the tool that gave it, though the customer spoke in between", async () => {
    const { after } = await learned((_, n) => [
      { tool: "get_parcel", input: { id: "none" }, error: "Parcel not found", feedback: "I lost the slip." },
      { tool: "get_account", input: {}, output: `{"parcels":["P-100${n}"]}` },
      { tool: "get_parcel", input: { id: `P-100${n}` }, output: "{}" },
    ]);
    expect(await after("Parcel not found")).toEqual([
      expect.stringContaining("take `id` from what `get_account` returns"),
    ]);
  });
});

describe("what is not advised", () => {
  it("ending a process by its id", async () => {
    const { active, proposed } = await learned((_, n) => [
      fails("npm start", "Error: listen EADDRINUSE: address already in use :::8080"),
      ok(`kill ${700 + n}`),
      ok("npm start"),
    ]);
    expect([...active, ...proposed]).toEqual([]);
  });

  it("leaving the sandbox, until a person approves", async () => {
    const error = "Error: getaddrinfo ENOTFOUND registry.example";
    const { after, before, proposed } = await learned(() => [
      fails("kite fetch", error),
      ok("kite fetch", { escalated: true }),
    ]);
    expect(await after(error)).toEqual([]);
    expect(proposed).toEqual([expect.stringContaining("outside the sandbox")]);
    expect(await before("kite fetch")).toEqual([
      expect.stringMatching(/^In the sandbox, `kite fetch` fails/),
    ]);
  });

  it("an agent's own protocol, or a folder that `cd` did not find", async () => {
    const { active } = await learned((name) => [
      { tool: "Edit", input: { file_path: `${name}.ts` }, error: "File has not been read yet." },
      { tool: "Read", input: { file_path: `${name}.ts` }, output: "…" },
      { tool: "Edit", input: { file_path: `${name}.ts` }, output: "updated" },
      fails(`cd ${name} && npm test`, `(eval):cd:1: no such file or directory: ${name}`),
      ok(`cd packages/${name} && npm test`),
    ]);
    expect(active).toEqual([]);
  });
});
