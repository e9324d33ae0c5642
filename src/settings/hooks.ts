import { number, toggle } from "./setting.ts";

export const HOOK_SETTINGS = {
  "hooks.enabled": toggle("Whether hooks and `run` record and recall. `pause` and `resume` set it", true, {
    variable: "REASONINGBANK_HOOKS",
  }),
  "hooks.guard": toggle("Whether a call that is known to fail is turned back once", false),
  "hooks.waitMs": number("How long a hook may wait for a postgres:// bank, in all", 1000, [1, 3000]),
  // Longer than most pauses for thought, and short enough that a killed agent leaves nothing behind for long.
  "hooks.followSeconds": number(
    "How long after a hook a server's bank is still followed. 0 turns it off",
    300,
    [0, 86_400],
  ),
  // Room for about ten lessons, and a quarter of what the strictest agent accepts from a hook.
  "brief.budget": number("The most tokens that the opening brief may take. 0 turns it off", 600, [0, 2000], {
    repository: true,
  }),
};
