import type { VectorIndex } from "../../vectors.ts";
import type { Scope } from "../connection.ts";
import type { Transact } from "./build.ts";
import { nearest, releaseViews } from "./nearest.ts";

export { VECTOR_SCHEMA, vectorTable } from "./table.ts";

export function vectorIndex(scope: Scope, transact: Transact): VectorIndex {
  return {
    async nearest(space, vector, filter) {
      return nearest(scope, space, vector, filter);
    },

    async indexVectors(space, options = {}) {
      // A bank in memory has no folder to keep graphs in.
      if (scope.db.path === ":memory:") return;
      await (await import("./build.ts")).indexSpace(scope, transact, space, options);
    },

    async purgeVectorIndexes() {
      await (await import("./build.ts")).purgeGraphs(scope.namespace, transact);
      releaseViews(scope.db);
    },
  };
}
