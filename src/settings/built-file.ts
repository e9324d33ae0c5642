import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** A file of the package's build. A thread always runs the build, since Node cannot load the sources. */
export function builtFile(name: string): string {
  const manifest = createRequire(import.meta.url).resolve("reasoningbank/package.json");
  return join(dirname(manifest), "dist", name);
}
