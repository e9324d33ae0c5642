import { statSync } from "node:fs";
import { join } from "node:path";
import type { Connection } from "../connection.ts";
import { type Graph, native, type Usearch } from "./native.ts";
import type { Shard } from "./table.ts";

// The least that keeps recall@10 above 0.95 at a million lessons, in bench/recall-speed.ts.
const LINKS = 16;
const BUILD_BREADTH = 96;
const SEARCH_BREADTH = 96;
/** Rounding to bytes averages out over a long vector, and would blur a short one. */
const FEWEST_DIMENSIONS_FOR_BYTES = 128;

/** Graphs are a cache of the rows, kept beside the bank. */
export function graphFolder(db: Connection): string {
  return `${db.path}-vectors`;
}

export function emptyGraph({ Index }: Usearch, dimensions: number): Graph {
  return new Index({
    dimensions,
    metric: "cos",
    quantization: dimensions < FEWEST_DIMENSIONS_FOR_BYTES ? "f32" : "i8",
    connectivity: LINKS,
    expansion_add: BUILD_BREADTH,
    expansion_search: SEARCH_BREADTH,
  });
}

/** The shard's file, if it is there and whole. Mapping one that was cut short would abort the process. */
export function graphFile(db: Connection, shard: Shard): string | undefined {
  if (shard.graph === null) return undefined;
  const path = join(graphFolder(db), shard.graph);
  return statSync(path, { throwIfNoEntry: false })?.size === shard.graph_bytes ? path : undefined;
}

/** The shard's graph: mapped read-only by `view`, or copied into memory by `load`, to be added to. */
export function openGraph(db: Connection, shard: Shard, how: "view" | "load"): Graph | undefined {
  const path = graphFile(db, shard);
  const usearch = path && native();
  if (!usearch) return undefined;
  const graph = emptyGraph(usearch, shard.dimensions);
  try {
    graph[how](path);
    return graph.size() === shard.graph_size ? graph : undefined;
  } catch {
    // Damaged, or replaced by another process just now. The rows answer in its place.
    return undefined;
  }
}
