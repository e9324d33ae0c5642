// The file that an agent with no hooks of its own loads. All of it is ours, so it is written whole.
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { tryParseJson } from "../../../analysis/text/json.ts";
import { asFields, textBetween } from "../../../transcripts/builder/fields.ts";
import type { PluginSettings } from "../invocation.ts";

const HEADER =
  "// Written by `reasoningbank init`, and removed by `reasoningbank uninstall`. Edits are lost.";
const [OPEN, CLOSE] = ["const settings = ", ";\n\nexport default"];

export function formatPluginFile(settings: PluginSettings): string {
  const [entry = ""] = settings.hook.args ?? [];
  const module = pathToFileURL(join(dirname(entry), "plugin.js")).href;
  return `${HEADER}
${OPEN}${JSON.stringify(settings, null, 2)}${CLOSE} async function reasoningbank(host) {
  try {
    const { startPlugin } = await import(${JSON.stringify(module)});
    return (await startPlugin(host, settings)) ?? {};
  } catch {
    // The package has moved, which \`reasoningbank doctor\` reports.
    return {};
  }
}
`;
}

/** Whether `init` wrote a file. One that the user wrote under the same name is left as it is. */
export const isOurPluginFile = (text: string) => text.startsWith(HEADER);

export function parsePluginFile(text: string): PluginSettings | undefined {
  if (!isOurPluginFile(text)) return undefined;
  const settings = asFields(tryParseJson(textBetween(text.replaceAll("\r\n", "\n"), OPEN, CLOSE) ?? ""));
  const { command, args } = asFields(settings.hook);
  if (typeof command !== "string" || !Array.isArray(args) || !Array.isArray(settings.events))
    throw new Error("it was edited, and `reasoningbank init` writes it again");
  return settings as unknown as PluginSettings;
}
