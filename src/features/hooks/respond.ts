// The path of a hook event: apps/hooks/hook.ts reads the payload, `respondToHook` translates it with the agent's
// descriptor, `handleHookEvent` queues it and recalls, and the descriptor formats the reply. Most calls are screened
// out before that, so this file imports only what screening needs.

import { join, resolve } from "node:path";
import { bankLocation } from "../../core/bank-location.ts";
import { conversationKey, queueFolder } from "../../core/record/queue/files.ts";
import { loadSettings } from "../../settings/load.ts";
import { AGENTS } from "../../transcripts/agents/index.ts";
import { asString, type Fields } from "../../transcripts/builder/fields.ts";
import { markCallAwaited } from "./awaited-calls.ts";
import { isScreenedOut } from "./call-screen.ts";
import { HOOK_TRIAL_VARIABLE, type HookInvocation } from "./invocation.ts";

/** Handles one payload from an agent. Returns the JSON value to print, or undefined to stay silent. */
export async function respondToHook(invocation: HookInvocation, payload: Fields): Promise<unknown> {
  const { agent, options, env } = invocation;
  const protocol = AGENTS[agent].hooks;
  const reported = protocol.parseSession(payload);
  if (!reported) return undefined;
  const eventName = asString(payload.hook_event_name) ?? protocol.nameEvent?.(payload);
  if (eventName === undefined) throw new Error("the event has no hook_event_name");
  const parseEvent = protocol.events.get(eventName);
  if (!parseEvent) return undefined;
  const event = parseEvent(payload);
  // For a hook that was installed without a matcher.
  if (event.kind === "call" && protocol.quietTools.includes(event.step.tool)) return undefined;

  const cwd = resolve(reported.cwd ?? ".");
  const { values: settings, origins } = loadSettings(options, { cwd, env });
  if (!settings["hooks.enabled"]) return undefined;

  const bank = bankLocation(settings, { cwd, env });
  const trialFolder = env[HOOK_TRIAL_VARIABLE];
  const queue = trialFolder || queueFolder(bank, settings.namespace, env);
  const project = ["option", "variable"].includes(origins.project) ? settings.project : undefined;
  const session = { ...reported, agent, session: reported.session ?? cwd, cwd, project };
  const place = { folder: join(queue, conversationKey(session)), bank, cwd, settings };
  if (event.kind === "call" && isScreenedOut(place, event.step)) {
    if (event.step.id) markCallAwaited(place.folder, event.step.id);
    return undefined;
  }

  const { answerEvent } = await import("./answer-event.ts");
  const isInBackground = eventName === protocol.backgroundEvent;
  const reply = await answerEvent(invocation, { ...place, queue, session }, event, isInBackground);
  if (trialFolder) return { handled: eventName };
  return reply && protocol.formatReply(reply, eventName);
}
