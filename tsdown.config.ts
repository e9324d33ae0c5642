import { defineConfig, type UserConfig } from "tsdown";
import { licenceNotices } from "./.ci/licence-notices.ts";

// Every library that is not in `dependencies`, `optionalDependencies` or `peerDependencies` is bundled.
const common = {
  platform: "node",
  target: "node20",
  fixedExtension: false,
  logLevel: "warn",
  checks: { pluginTimings: false },
  deps: {
    onlyBundle: false,
    // The public types name no library, so the libraries' own types need not be read.
    neverBundle: (id, importer) => importer?.endsWith(".d.ts") === true && /^[@a-z][^:]*$/.test(id),
  },
  // The `main` of jsonc-parser loads its parts in a way that no bundler can follow.
  inputOptions: { resolve: { mainFields: ["module", "main"] } },
  plugins: [licenceNotices("dist/LICENSES.md")],
} satisfies UserConfig;
const commonJs = { ...common, format: "cjs", dts: false } as const;
const publicEntries = { index: "src/index.ts", ai: "src/apps/ai-sdk/ai.ts", trading: "src/trading/index.ts" };

export default defineConfig([
  {
    ...common,
    entry: {
      ...publicEntries,
      "trading-agent": "src/trading/swarm/agent.ts",
      cli: "src/apps/cli/main.ts",
      "reading-thread": "src/core/record/reading/thread.ts",
      "learning-thread": "src/features/serve/learning/thread.ts",
      follower: "src/apps/hooks/follower.ts",
      worker: "src/apps/hooks/worker.ts",
      plugin: "src/apps/hooks/plugin.ts",
    },
    dts: {
      entry: Object.values(publicEntries),
      compilerOptions: { incremental: false, tsBuildInfoFile: undefined },
    },
    outputOptions: {
      // Nearly every command opens a bank and learns or recalls. Node loads that far sooner from one file than from 150.
      codeSplitting: {
        groups: [
          {
            name: "core",
            test: /src[\\/](?:bank[\\/]open|core[\\/]record[\\/]learn-files|core[\\/]lessons[\\/]findings)\.ts$/,
          },
        ],
      },
    },
  },
  { ...commonJs, entry: { bin: "src/apps/bin.ts" } },
  // What every hook needs is one file, and what it needs to answer is a second, since each further file costs it time.
  {
    ...commonJs,
    entry: { quick: "src/apps/quick.ts" },
    minify: true,
    inputOptions: {
      ...common.inputOptions,
      preserveEntrySignatures: "allow-extension",
      checks: { ineffectiveDynamicImport: false },
    },
    outputOptions: {
      dynamicImportInCjs: false,
      chunkFileNames: "quick-[name].cjs",
      codeSplitting: {
        groups: [
          { name: "core", tags: ["$initial"] },
          { name: "answer", test: /answer-event/ },
        ],
      },
    },
  },
]);
