import { type ConfigChange, writesFile } from "../../../features/hooks/install/reconcile.ts";
import type { LoadedSettings } from "../../../settings/load.ts";
import { AGENTS } from "../../../transcripts/agents/index.ts";
import { bold, dim, green, red, wrapText, yellow } from "../terminal.ts";

const MARKS = { create: green("+"), update: yellow("~"), remove: red("-"), none: dim("="), failed: red("✗") };

/** Lists each file under its agent's name. `describe` says what happens to a file that changes. */
export function formatConfigChanges(
  changes: ConfigChange[],
  describe: (change: ConfigChange) => string,
): string {
  return changes
    .flatMap((change, index) => {
      const { agent, action, path, problem } = change;
      const line = `  ${MARKS[action]} ${problem ?? `${path}  ${dim(action === "none" ? "up to date" : describe(change))}`}`;
      return agent === changes[index - 1]?.agent ? [line] : [bold(AGENTS[agent].title), line];
    })
    .join("\n");
}

/** What is recorded, where it is kept, and how to stop it. */
export function formatPrivacyNotice({ values }: LoadedSettings, bank: string, turnsBack: boolean): string {
  const secrets = values["redact.enabled"] ? "with secrets removed first" : "with redaction turned OFF";
  const models = [values.llm, values.embedder].filter((name) => name !== "none" && name !== "local");
  return [
    `Recorded: your requests, the agent's tool calls, the start and end of their output, and its replies, ${secrets}. They are kept in ${bank}.`,
    models.length > 0
      ? `Excerpts go to the models that you set: ${models.join(", ")}.`
      : "Nothing is sent anywhere, except that recalled lessons go to your agent.",
    ...(values["hooks.guard"] ? ["The guard is on: a call that is known to fail is turned back once."] : []),
    turnsBack
      ? `A call or a stop that breaks the check of ${values["hooks.checks"] ? "any rule of yours" : "a rule that you enforce"} is turned back once. Hooks never approve a call.`
      : "Hooks never block or approve a call.",
    values.holdout > 0
      ? `To measure whether lessons help, ${Number((100 * values.holdout).toPrecision(3))}% of them are withheld at random from each conversation: never a pinned lesson, a safety warning or a wish of yours. \`reasoningbank lift\` shows the result, and \`config set holdout 0\` turns it off.`
      : "The holdout is off: no lesson is withheld, so none has its effect measured.",
    "`reasoningbank pause` stops all of it, `projects exclude` leaves out one project, and `uninstall` undoes this.",
  ]
    .map((line) => wrapText(line))
    .join("\n");
}

export function formatInstallResult(changes: ConfigChange[], root: string | undefined): string[] {
  const changed = changes.filter(writesFile);
  const failed = changes.filter(({ problem }) => problem);
  if (changed.length === 0 && failed.length === 0) return ["Already installed. Nothing was changed."];
  return [
    ...failed.map(({ agent, problem }) => `Not installed for ${AGENTS[agent].title}. ${problem}`),
    ...(changed.length > 0
      ? ["Installed, from each agent's next conversation on. `reasoningbank doctor` fires each hook."]
      : []),
    ...new Set(changed.flatMap(({ agent }) => AGENTS[agent].install.postInstallNote ?? [])),
    ...(changed.length > 0 && root !== undefined
      ? [
          ...new Set(changed.flatMap(({ agent }) => AGENTS[agent].install.projectNote ?? [])),
          "These files name paths on this machine, so keep them out of commits.",
        ]
      : []),
  ];
}
