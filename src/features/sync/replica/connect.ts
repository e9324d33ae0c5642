import { rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Context } from "../../../core/context.ts";
import { BankError } from "../../../model/error.ts";
import { parseServerAddress, replicaPath } from "../../../settings/bank-address.ts";
import { replicaStore } from "../../../store/replica.ts";
import { createServerClient } from "./client.ts";
import { ReplicaLink } from "./link.ts";
import { hasUnsentFacts, readReplicaState } from "./state.ts";

async function linkToServer(replica: Context): Promise<Context> {
  const { settings } = replica;
  const store = replicaStore(replica.store, replica.store.location, () => namespace);
  // One store for both, since an embedding model is loaded once for each.
  const link = new ReplicaLink(
    { ...replica, store },
    createServerClient(parseServerAddress(settings), settings.namespace, replica.env),
  );
  const namespace = link.namespace();
  await link.open();
  const contributor = (await readReplicaState(replica.namespace)).grant?.contributor;
  return {
    ...replica,
    store,
    namespace,
    contributor,
    link,
    close: () => link.close().finally(replica.close),
  };
}

/**
 * Opens a server's bank through a local replica. Every operation runs here, on the user's own files and
 * models, and only facts are transferred. If the server's bank was replaced, the replica is created again.
 */
export async function connectReplica(replica: Context, reopen?: () => Promise<Context>): Promise<Context> {
  try {
    return await linkToServer(replica);
  } catch (error) {
    const { store, namespace, env } = replica;
    const wasBankReplaced =
      error instanceof BankError && error.code === "conflict" && !(await hasUnsentFacts(namespace));
    await replica.close();
    if (!wasBankReplaced || !reopen) throw error;
    rmSync(dirname(replicaPath(store.location, namespace.name, env)), { recursive: true, force: true });
    return connectReplica(await reopen());
  }
}
