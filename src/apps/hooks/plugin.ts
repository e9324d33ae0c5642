// The entry that the file which `init` writes loads into an agent's own process. It does no work there: each event goes
// to a hook process, as any other agent's does. So no fault of a bank's can reach the agent.
import { spawn } from "node:child_process";
import { tryParseJson } from "../../analysis/text/json.ts";
import { HOOK_TIMEOUT_SECONDS, type PluginSettings } from "../../features/hooks/invocation.ts";
import type { HookReply } from "../../model/hook-event.ts";
import type { HookCommand, PluginLink } from "../../transcripts/agents/descriptor.ts";
import { AGENTS } from "../../transcripts/agents/index.ts";
import { asFields, asString } from "../../transcripts/builder/fields.ts";

function parseReply(output: string): HookReply | undefined {
  const { text, deny } = asFields(tryParseJson(output));
  const said = asString(text);
  return said ? { text: said, deny: deny === "guard" || deny === "check" ? deny : undefined } : undefined;
}

function runHookProcess({ command, args = [] }: HookCommand, input: string): Promise<HookReply | undefined> {
  return new Promise((resolve, reject) => {
    const child = spawn(command, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
    const deadline = setTimeout(() => {
      child.kill("SIGKILL");
      reject(new Error(`the hook gave no answer within ${HOOK_TIMEOUT_SECONDS} s`));
    }, HOOK_TIMEOUT_SECONDS * 1000);
    let output = "";
    child.on("error", reject).on("close", () => {
      clearTimeout(deadline);
      resolve(parseReply(output));
    });
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    // A hook that has ended early closes the pipe, and has logged why.
    child.stdin.on("error", () => undefined).end(input);
  });
}

function createLink({ agent, hook, events, mcp }: PluginSettings): PluginLink {
  const { callEvent, quietTools } = AGENTS[agent].hooks;
  const guard: PluginLink["guard"] =
    (handler) =>
    async (...args) => {
      try {
        return await handler(...args);
      } catch (error) {
        // The log's module is gone if the package was removed while the agent ran.
        const log = await import("../../features/hooks/log.ts").catch(() => undefined);
        log?.logHookError(process.env, `plugin ${agent}`, error);
        return undefined;
      }
    };
  const send: PluginLink["send"] = guard((event, fields) => {
    const isQuiet = event === callEvent && quietTools.includes(asString(fields.tool_name) ?? "");
    if (isQuiet || !events.includes(event)) return undefined;
    return runHookProcess(hook, JSON.stringify({ hook_event_name: event, ...fields }));
  });
  return { send, guard, mcp };
}

/**
 * Returns what the agent expects of a plugin. `host` is what it passes to one. Files that an earlier version wrote
 * call this too.
 */
export async function startPlugin(host: never, settings: PluginSettings): Promise<unknown> {
  const link = createLink(settings);
  return link.guard(async () => (await AGENTS[settings.agent].install.loadPlugin?.())?.(host, link))();
}
