import { asObjects } from "../builder/fields.ts";

/** Whether a session with these permissions is that of `opencode run`, which has nobody to ask. */
export const isHeadlessSession = (permission: unknown): boolean =>
  asObjects(permission).some((rule) => rule.permission === "question" && rule.action === "deny");
