import {
  chmodSync,
  cpSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, relative } from "node:path";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, it } from "vitest";
import {
  getJsonValue,
  removeJsonValue,
  setJsonValue,
} from "../../../src/features/hooks/install/json-text.ts";
import { AGENT_NAMES } from "../../../src/transcripts/agents/index.ts";
import { BIN, node } from "../../support/cli.ts";
import { teach } from "./conversation.ts";
import { execute, filesUnder, newUser, type User } from "./user.ts";

const ALL = ["--agent", AGENT_NAMES.join(",")];
const text = (user: User, path: string) => readFileSync(join(user.home, path), "utf8");
/** Every file outside our own folders, byte for byte. */
const snapshot = (user: User) =>
  Object.fromEntries(
    filesUnder(user.home)
      .map((path) => [relative(user.home, path), readFileSync(path, "latin1")])
      .filter(([name]) => !/^(data|\.cache)\//.test(name ?? "")),
  );

const OWN_SETTINGS = {
  ".claude/settings.json": `{
\t// Mine.
\t"permissions": {"allow": ["Bash(ls:*)"]},
\t"hooks": {
\t\t"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}], // the bell
\t\t"PreToolUse": []
\t} // the end
}`,
  ".claude.json": '{"numStartups":4,"mcpServers":{}}',
  ".codex/config.toml": '# Mine.\r\nmodel = "o3"\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs" # local',
  ".gemini/settings.json": '\ufeff{\r\n    "theme": "dark", /* for now */\r\n}\r\n',
  ".cursor/hooks.json": Buffer.from(
    '\ufeff{ "version": 1, "hooks": { "stop": [{ "command": "./audit.sh" }] } }',
    "utf16le",
  ),
  ".cursor/mcp.json": "",
  ".copilot/hooks/mine.json": '{"version": 1, "hooks": {}}',
  ".copilot/mcp-config.json": '{"mcpServers": {"docs": {"command": "docs"}}}',
  "config/opencode/opencode.jsonc": '{"mcp": {}} // Mine.',
  ".pi/agent/extensions/mine.ts": "export default () => {};",
};

describe("init", () => {
  it("finds the agents that are there, and says what it changes and records", async () => {
    const user = newUser({ ".codex/config.toml": "", "tools/gemini": "" });
    const before = snapshot(user);
    const env = { PATH: join(user.home, "tools") };
    const { stdout, status } = await user.command(["init", "--dry-run"], { env });
    expect(status).toBe(0);
    for (const part of [".codex/hooks.json", ".gemini/settings.json", "Recorded:", "bank.db"])
      expect(stdout).toContain(part);
    expect(stdout).not.toMatch(/Cursor|Claude Code/);
    const unasked = await user.command(["init"], { env });
    expect([unasked.status, unasked.stderr]).toEqual([2, expect.stringContaining("--yes")]);
    expect(snapshot(user)).toEqual(before);
  });

  it("keeps the user's settings and comments, changes nothing the second time, and is undone to the byte", async () => {
    const user = newUser(OWN_SETTINGS);
    const before = snapshot(user);
    expect((await user.command(["init", ...ALL, "--yes", "--guard"])).status).toBe(0);

    const claude = text(user, ".claude/settings.json");
    expect(claude).toMatch(/\/\/ Mine\.[\s\S]*\], \/\/ the bell[\s\S]*\} \/\/ the end/);
    expect(parse(claude).hooks.Stop.map(({ hooks }) => hooks[0].command)).toEqual([
      "say done",
      expect.stringContaining("hook claude-code"),
    ]);
    const server = { args: [BIN, "mcp"] };
    expect(JSON.parse(text(user, ".claude.json"))).toMatchObject({
      numStartups: 4,
      mcpServers: { reasoningbank: server },
    });
    expect(parseToml(text(user, ".codex/config.toml"))).toMatchObject({
      model: "o3",
      mcp_servers: { docs: {}, reasoningbank: server },
    });
    expect(parse(text(user, ".gemini/settings.json").slice(1)).hooks.BeforeTool[0].hooks[0].timeout).toBe(
      10_000,
    );

    const installed = snapshot(user);
    const again = await user.command(["init", ...ALL, "--json"]);
    expect(new Set(again.json.changes.map(({ action }) => action))).toEqual(new Set(["none"]));
    expect(snapshot(user)).toEqual(installed);
    expect((await user.command(["uninstall"])).status).toBe(0);
    expect(snapshot(user)).toEqual(before);
  });

  it("installs in one project, where uninstall finds it from anywhere and leaves no folder", async () => {
    const user = newUser();
    await user.command(["init", ...ALL, "--scope", "project", "--yes"]);
    expect(readdirSync(user.cwd).sort()).toEqual([
      ".claude",
      ".codex",
      ".cursor",
      ".gemini",
      ".git",
      ".github",
      ".mcp.json",
      ".opencode",
      ".pi",
    ]);
    await user.command(["uninstall"], { cwd: user.home });
    expect(readdirSync(user.cwd)).toEqual([".git"]);
  });

  it("leaves what was added after it, when it is undone", async () => {
    const user = newUser();
    await user.command(["init", "--agent", "codex", "--yes"]);
    const settings = parse(text(user, ".codex/hooks.json"));
    settings.hooks.Stop[0].hooks.push({ type: "command", command: "say done" });
    writeFileSync(join(user.home, ".codex/hooks.json"), JSON.stringify(settings));
    writeFileSync(join(user.home, ".codex/config.toml"), "\n# Later.\n[tui]\nanimations = false\n", {
      flag: "a",
    });
    await user.command(["uninstall"]);
    expect(JSON.parse(text(user, ".codex/hooks.json"))).toEqual({
      hooks: { Stop: [{ hooks: [{ type: "command", command: "say done" }] }] },
    });
    expect(text(user, ".codex/config.toml").trim()).toBe("# Later.\n[tui]\nanimations = false");
  });

  it("names a file that it cannot read, leaves it alone, and goes on to the other agents", async () => {
    const broken = {
      ".claude/settings.json": '{\n"hooks": }',
      ".codex/config.toml": "key = ",
      ".cursor/hooks.json": '{"hooks": []}',
      ".pi/agent/extensions/reasoningbank.js": "// An extension of my own.",
    };
    const user = newUser(broken);
    const { status, stdout } = await user.command(["init", ...ALL, "--yes"]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/settings\.json was left as it is: line 2 is not valid JSON/);
    expect(stdout).toContain("reasoningbank.js was left as it is");
    expect(text(user, ".gemini/settings.json")).toContain("hook gemini");
    await user.command(["uninstall"]);
    expect(snapshot(user)).toMatchObject(broken);
  });

  it("writes through a link, and keeps the file's permissions", async () => {
    const user = newUser({ "dotfiles/gemini.json": "{}", ".gemini/other": "" });
    const [real, link] = [join(user.home, "dotfiles/gemini.json"), join(user.home, ".gemini/settings.json")];
    chmodSync(real, 0o640);
    symlinkSync(real, link);
    await user.command(["init", "--agent", "gemini", "--yes"]);
    expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
    expect(readFileSync(real, "utf8")).toContain("hook gemini");
  });

  it.each([
    [".gemini/settings.json", "../dotfiles/gemini/settings.json", { ".gemini/other": "" }],
    [".gemini", "dotfiles/gemini", {}],
  ])(
    "keeps the link %s when its target does not exist yet, and so does uninstall",
    async (name, to, files) => {
      const user = newUser(files);
      const link = join(user.home, name);
      symlinkSync(to, link);
      await user.command(["init", "--agent", "gemini", "--yes"]);
      expect(text(user, "dotfiles/gemini/settings.json")).toContain("hook gemini");
      expect((await user.command(["uninstall"])).status).toBe(0);
      expect(lstatSync(link).isSymbolicLink()).toBe(true);
      expect(() => text(user, "dotfiles/gemini/settings.json")).toThrow(/ENOENT/);
    },
  );

  it("learns from the history that is there, in the bank that the hooks will use", async () => {
    const user = newUser();
    cpSync(new URL("../../../examples/history", import.meta.url), join(user.home, ".claude/projects/old"), {
      recursive: true,
    });
    const bank = join(user.home, "my bank.db");
    const { json } = await user.command([
      "init",
      "--agent",
      "claude-code",
      "--yes",
      "--json",
      "--bank",
      bank,
    ]);
    expect(json.learned.lessons.added).toBeGreaterThan(0);
    expect(text(user, ".claude/settings.json")).toContain(`--bank '${bank}'`);
  });

  it("writes a command that works from a path with spaces and no PATH, and is harmless once that path is gone", async () => {
    const user = newUser();
    await teach(user);
    const copy = join(user.home, "Jo's $tools", "reasoning bank");
    mkdirSync(copy, { recursive: true });
    cpSync(dirname(BIN), join(copy, "dist"), { recursive: true });
    for (const name of ["node_modules", "package.json"])
      symlinkSync(join(dirname(BIN), "..", name), join(copy, name));
    await node([join(copy, "dist/bin.cjs"), "init", "--agent", "gemini", "--yes"], user);
    const { command } = parse(text(user, ".gemini/settings.json")).hooks.SessionStart[0].hooks[0];
    const input = JSON.stringify({ hook_event_name: "SessionStart", cwd: user.cwd });
    const fire = () => execute("/bin/sh", ["-c", command], { env: { ...user.env, PATH: "" }, input });
    expect((await fire()).stdout).toContain("python3");

    rmSync(copy, { recursive: true });
    expect(await fire()).toEqual({ status: 0, stdout: "", stderr: "" });
    expect(await user.command(["doctor"])).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("has moved"),
    });
    await user.command(["init", "--agent", "gemini", "--yes"]);
    expect(parse(text(user, ".gemini/settings.json")).hooks.SessionStart).toHaveLength(1);
    expect((await user.command(["doctor"])).status).toBe(0);
  });
});

it("doctor fires every hook of every agent, and records nothing", async () => {
  const user = newUser();
  await user.command(["init", ...ALL, "--yes", "--guard"]);
  const { json } = await user.command(["doctor", "--json"]);
  const fired = json.checks.filter(({ detail }) => detail.includes("fired"));
  expect(fired.map(({ name, status, detail }) => [name, status, /(\d+) hooks/.exec(detail)?.[1]])).toEqual([
    ["claude-code", "ok", "10"],
    ["codex", "warning", "9"],
    ["gemini", "ok", "6"],
    ["cursor", "ok", "8"],
    ["copilot", "ok", "8"],
    ["opencode", "ok", "6"],
    ["pi", "ok", "6"],
  ]);
  expect([filesUnder(user.queue), user.log()]).toEqual([[], ""]);
});

it("adds a value to any JSON object, and takes it out again without a trace", () => {
  const objects = fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), fc.jsonValue({ maxDepth: 2 }));
  fc.assert(
    fc.property(
      objects,
      fc.constantFrom("", "  ", "\t"),
      fc.constantFrom("\n", "\r\n", " // note\n"),
      (object, indent, end) => {
        const before = JSON.stringify(object, null, indent).replaceAll("\n", end);
        const after = setJsonValue(before, ["Ours", "list", -1], { a: 1 });
        expect(getJsonValue(after, ["Ours"])).toEqual({ list: [{ a: 1 }] });
        expect(removeJsonValue(after, ["Ours"])).toBe(before);
      },
    ),
  );
});
