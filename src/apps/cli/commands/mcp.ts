import { statSync } from "node:fs";
import type { Command } from "commander";
import { BankError } from "../../../model/error.ts";
import { homeFolder } from "../../../settings/folders.ts";
import { defineCommand, readBankOptions } from "../command.ts";
import { warn } from "../terminal.ts";

function enterFolder(folder: string): void {
  const path = folder.replace(/^~(?=[/\\]|$)/, () => homeFolder(process.env));
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new BankError("not_found", `${folder} is not a folder. Name the project's folder with --folder.`);
  process.chdir(path);
}

async function serveOnStdio(this: Command): Promise<void> {
  const [{ openBank }, { createIdleMcpServer, createMcpServer }, { serveStdio }] = await Promise.all([
    import("../../../bank.ts"),
    import("../../mcp/server.ts"),
    import("@modelcontextprotocol/server/stdio"),
  ]);
  const { isSecondMcpServer } = await import("../../../features/hooks/install/marketplace-plugin.ts");
  if (isSecondMcpServer({ cwd: process.cwd(), env: process.env })) {
    serveStdio(createIdleMcpServer);
    return;
  }
  const { folder } = this.opts<{ folder?: string }>();
  // A client with no folder open leaves its placeholder as it is.
  if (folder && !folder.startsWith("${")) enterFolder(folder);
  const bank = await openBank(readBankOptions(this));
  serveStdio(() => createMcpServer(bank, { folder: process.cwd() }), {
    onerror: (error) => warn(error.message),
  });
  // Once the client has disconnected and the last write is done, nothing else keeps the process alive.
  process.once("beforeExit", () => bank.close());
}

export function registerMcp(program: Command): void {
  defineCommand(program, "mcp", "serve the bank to an agent over MCP, on stdio", "mcp --project shop")
    .option("--folder <path>", "the project's folder, if the client starts servers elsewhere")
    .action(serveOnStdio);
}
