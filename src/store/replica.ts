import { BankError } from "../model/error.ts";
import type { Namespace, Store } from "./port.ts";

/** A replica's file as the store of the server at `url`. It holds one namespace, and so can reach no other. */
export function replicaStore(file: Store, url: string, getNamespace: () => Namespace): Store {
  return {
    location: url,
    namespace(name) {
      if (name === getNamespace().name) return getNamespace();
      throw new BankError(
        "invalid_input",
        `A server's bank is used one namespace at a time, and "${name}" is not "${getNamespace().name}". Give --namespace, or run this on the server.`,
      );
    },
    // Even with no facts here yet, since the server may have some.
    namespaces: async () => [getNamespace().name],
    purge: () => file.purge(),
    inspect: () => file.inspect(),
    size: () => file.size(),
    close: () => file.close(),
  };
}
