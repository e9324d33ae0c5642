import { defineConfig } from "tsdown";

export default defineConfig({
  entry: { index: "src/index.ts", bin: "src/surfaces/bin.ts" },
  platform: "node",
  target: "node20",
  fixedExtension: false,
  dts: { compilerOptions: { incremental: false, tsBuildInfoFile: undefined } },
  logLevel: "warn",
});
