import { HOSTS } from "../../install/hosts.ts";
import type { Change } from "../../install/plan.ts";
import { bold, dim, green, red, yellow } from "../terminal.ts";

const MARKS = { create: green("+"), update: yellow("~"), remove: red("-"), none: dim("="), failed: red("✗") };

/** Each file under its agent's name. `deed` words what happens to one that changes. */
export function changeLines(changes: Change[], deed: (change: Change) => string): string {
  return changes
    .flatMap((change, index) => {
      const { agent, action, path, problem } = change;
      const line = `  ${MARKS[action]} ${problem ?? `${path}  ${dim(action === "none" ? "up to date" : deed(change))}`}`;
      return agent === changes[index - 1]?.agent ? [line] : [bold(HOSTS[agent].title), line];
    })
    .join("\n");
}
