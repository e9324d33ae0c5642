import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

type Engine = Pick<typeof import("@photostructure/sqlite"), "DatabaseSync">;

const PACKAGE = "@photostructure/sqlite";
let engine: Engine | undefined;

/**
 * The package's prebuilt binary, loaded directly. Resolving the package and running its wrapper take a fifth
 * of Node's own start, which hooks cannot spare, and add nothing that the store uses.
 */
function prebuilt(folders: string[]): Engine | undefined {
  const root = folders.map((folder) => join(folder, PACKAGE)).find((folder) => existsSync(folder));
  if (root === undefined || existsSync("/etc/alpine-release")) return undefined;
  const module = { exports: {} as Engine };
  try {
    const system = `${process.platform}-${process.arch}`;
    process.dlopen(module, join(root, "prebuilds", system, "@photostructure+sqlite.glibc.node"));
    return module.exports;
  } catch {
    // The package's own loader knows the other systems and layouts, and reports what is wrong.
    return undefined;
  }
}

export function sqliteEngine(): Engine {
  if (engine) return engine;
  const load = createRequire(import.meta.url);
  engine = prebuilt(load.resolve.paths(PACKAGE) ?? []) ?? (load(PACKAGE) as Engine);
  return engine;
}
