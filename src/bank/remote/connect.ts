import { rmSync } from "node:fs";
import { dirname } from "node:path";
import type { Context } from "../../context.ts";
import { BankError } from "../../model/error.ts";
import { replicaPath, serverOf } from "./address.ts";
import { clientOf } from "./client.ts";
import { hasUnsent } from "./facts.ts";
import { Link } from "./link.ts";
import { replicaStore } from "./store.ts";

async function linked(replica: Context): Promise<Context> {
  const { settings } = replica;
  const store = replicaStore(replica.store, replica.store.location, () => namespace);
  // One store for both, since an embedding model is loaded once for each.
  const link = new Link({ ...replica, store }, clientOf(serverOf(settings), settings.namespace));
  const namespace = link.namespace();
  await link.open();
  return { ...replica, store, namespace, close: () => link.close().finally(replica.close) };
}

/**
 * A server's bank, through a replica on this machine. Every operation runs here, on the user's own files and
 * models, and only facts travel. A replica of a bank that is no longer at the address is made again.
 */
export async function connect(openReplica: () => Promise<Context>): Promise<Context> {
  for (let renewed = false; ; renewed = true) {
    const replica = await openReplica();
    try {
      return await linked(replica);
    } catch (error) {
      const isOutlived = error instanceof BankError && error.code === "conflict" && !(await hasUnsent(replica.namespace));
      await replica.close();
      if (!isOutlived || renewed) throw error;
      const path = replicaPath(replica.store.location, replica.namespace.name, replica.env);
      rmSync(dirname(path), { recursive: true, force: true });
    }
  }
}
