import type { Context } from "../../../core/context.ts";
import { parseServerAddress } from "../../../settings/bank-address.ts";
import type { Grant } from "../access/grant.ts";
import { createServerClient } from "./client.ts";
import { isServerUnavailable } from "./link.ts";
import { ACCESS_PATH } from "./protocol.ts";
import { hasUnsentFacts } from "./state.ts";

/**
 * The `doctor` check of a replica: whether its server answers, the token's scope, and whether any facts are
 * unsent.
 */
export async function checkServer({ settings, namespace, env }: Context) {
  const waiting = (await hasUnsentFacts(namespace)) ? " What was written here waits to be sent." : "";
  try {
    const { scope, contributor } = await createServerClient(
      parseServerAddress(settings),
      namespace.name,
      env,
    )<Grant>(ACCESS_PATH);
    const detail = `reached ${contributor ? `as ${contributor}` : "without a token"}, with the scope ${scope} in ${namespace.name}.${waiting}`;
    return { name: "server", status: waiting ? "warning" : "ok", detail } as const;
  } catch (error) {
    if (!isServerUnavailable(error)) throw error;
    return { name: "server", status: "failed", detail: error.message + waiting } as const;
  }
}
