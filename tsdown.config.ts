import { defineConfig } from "tsdown";

const common = { platform: "node", target: "node20", fixedExtension: false, logLevel: "warn" } as const;
const commonJs = { ...common, format: "cjs", dts: false } as const;

export default defineConfig([
  {
    ...common,
    entry: {
      index: "src/index.ts",
      cli: "src/surfaces/cli/main.ts",
      worker: "src/surfaces/hooks/worker.ts",
      bin: "src/surfaces/bin.ts",
    },
    dts: { compilerOptions: { incremental: false, tsBuildInfoFile: undefined } },
  },
  { ...commonJs, entry: { bin: "src/surfaces/bin.ts" } },
  // All that a hook always needs goes into one file, since each further one would cost it time.
  {
    ...commonJs,
    entry: { quick: "src/surfaces/quick.ts" },
    inputOptions: { preserveEntrySignatures: "allow-extension" },
    outputOptions: {
      dynamicImportInCjs: false,
      chunkFileNames: "quick-[name].cjs",
      comments: false,
    },
  },
]);
