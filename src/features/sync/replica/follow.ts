import { setTimeout as sleep } from "node:timers/promises";
import type { Context } from "../../../core/context.ts";
import { parseServerAddress } from "../../../settings/bank-address.ts";
import { createServerClient } from "./client.ts";
import { isServerUnavailable, SERVER_RETRY_MS } from "./link.ts";
import { MAX_LONG_POLL_SECONDS } from "./protocol.ts";
import { pull } from "./pull.ts";
import { fetchGrant, pushFacts } from "./push-pull.ts";

/** A busy server always has new facts, and each exchange costs both sides a transaction. */
const POLL_PAUSE_MS = 50;

/** Long-polls the server for facts, and pushes unsent ones. It survives outages, and ends only by throwing. */
export async function followServer(replica: Context): Promise<never> {
  const { settings } = replica;
  const client = createServerClient(
    parseServerAddress(settings),
    settings.namespace,
    replica.env,
    MAX_LONG_POLL_SECONDS * 1000,
  );
  for (let warned = false; ; await sleep(SERVER_RETRY_MS)) {
    try {
      const grant = await fetchGrant(replica, client);
      for (warned = false; ; await sleep(POLL_PAUSE_MS)) {
        await pushFacts(replica, client, grant);
        await pull(replica, client, MAX_LONG_POLL_SECONDS);
      }
    } catch (error) {
      if (!isServerUnavailable(error)) throw error;
      if (!warned) replica.warn(error.message);
      warned = true;
    }
  }
}
