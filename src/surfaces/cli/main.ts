import { Command, CommanderError } from "commander";
import { BankError } from "../../model/error.ts";
import { VERSION } from "../../version.ts";
import { warn } from "./terminal.ts";

type Loader = () => Promise<{ register(program: Command, whole: () => Promise<Command>): void }>;

/** In the order that help shows. Only the command that was named is loaded, which keeps start-up short. */
const COMMANDS = new Map<string, Loader>([
  ["learn", () => import("./commands/learn.ts")],
  ["recall", () => import("./commands/recall.ts")],
  ["init", () => import("./commands/init.ts")],
  ["ui", () => import("./commands/ui.ts")],
  ["replay", () => import("./commands/replay.ts")],
  ["why", () => import("./commands/why.ts")],
  ["run", () => import("./commands/run.ts")],
  ["reflect", () => import("./commands/reflect.ts")],
  ["lessons", () => import("./commands/lessons.ts")],
  ["runs", () => import("./commands/runs.ts")],
  ["projects", () => import("./commands/projects.ts")],
  ["stats", () => import("./commands/stats.ts")],
  ["lift", () => import("./commands/lift.ts")],
  ["embed", () => import("./commands/embed.ts")],
  ["tune", () => import("./commands/tune.ts")],
  ["suggest", () => import("./commands/suggest.ts")],
  ["decide", () => import("./commands/decide.ts")],
  ["mine", () => import("./commands/library.ts")],
  ["review", () => import("./commands/library.ts")],
  ["publish", () => import("./commands/library.ts")],
  ["health", () => import("./commands/library.ts")],
  ["bundle", () => import("./commands/library.ts")],
  ["export", () => import("./commands/transfer.ts")],
  ["import", () => import("./commands/transfer.ts")],
  ["sync", () => import("./commands/sync.ts")],
  ["backup", () => import("./commands/upkeep.ts")],
  ["repair", () => import("./commands/upkeep.ts")],
  ["pause", () => import("./commands/pause.ts")],
  ["resume", () => import("./commands/pause.ts")],
  ["uninstall", () => import("./commands/uninstall.ts")],
  ["hook", () => import("./commands/hook.ts")],
  ["mcp", () => import("./commands/mcp.ts")],
  ["serve", () => import("./commands/serve.ts")],
  ["tokens", () => import("./commands/tokens.ts")],
  ["contributors", () => import("./commands/tokens.ts")],
  ["trade", () => import("./commands/trade.ts")],
  ["config", () => import("./commands/config.ts")],
  ["doctor", () => import("./commands/doctor.ts")],
  ["completion", () => import("./commands/completion.ts")],
]);

export async function buildProgram(name = ""): Promise<Command> {
  const program = new Command("reasoningbank")
    .description("Learns lessons from AI agents' runs, and recalls the right one at the right moment.")
    .version(VERSION, "--version", "show the version")
    .option("--bank <path|url>", "the bank's file, database or server (default: in your data folder)")
    .option("--namespace <name>", 'the part of the bank in use (default: "default")')
    .option("--project <name>", "the project (default: this folder's repository)")
    .option("--embedder <name>", "none, local, or PROVIDER:MODEL")
    .option("--llm <provider:model>", "a model to judge and distil with (default: none)")
    .option("--json", "print one JSON value on stdout")
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError("(add --help to see the usage)")
    .exitOverride();
  const named = COMMANDS.get(name);
  const modules = await Promise.all((named ? [named] : [...COMMANDS.values()]).map((load) => load()));
  for (const { register } of new Set(modules)) register(program, buildProgram);
  return program;
}

export async function main(args: string[]): Promise<void> {
  try {
    await (await buildProgram(args[0])).parseAsync(args, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError) {
      process.exitCode = error.exitCode === 0 ? 0 : 2;
    } else if (error instanceof BankError) {
      warn(error.message);
      process.exitCode = 1;
    } else throw error;
  }
}
