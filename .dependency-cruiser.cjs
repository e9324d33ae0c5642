/** From the top down. A layer may import itself and those below it. */
const LAYERS = [
  "^src/apps/",
  "^src/trading/",
  "^src/(index\\.ts|bank\\.ts|bank/)",
  "^src/features/",
  "^src/core/",
  "^src/transcripts/",
  "^src/(store|embed|llm|settings)/",
  "^src/analysis/",
  "^src/model/",
];

const rules = [
  ...LAYERS.slice(1).map((layer, index) => ({
    name: "imports-point-down",
    from: { path: layer },
    to: { path: LAYERS.slice(0, index + 1) },
  })),
  { name: "every-file-has-a-layer", from: {}, to: { path: "^src/", pathNot: LAYERS } },
  {
    name: "features-stay-apart",
    from: { path: "^src/features/([^/]+)/" },
    to: { path: "^src/features/", pathNot: "^src/features/$1/" },
  },
  { name: "apps-stay-out-of-the-store", from: { path: "^src/apps/" }, to: { path: "^src/store/" } },
  {
    name: "trading-uses-only-the-public-api",
    from: { path: "^src/trading/" },
    to: { path: "^src/", pathNot: ["^src/trading/", "^src/index\\.ts$"] },
  },
  {
    name: "the-dashboard-takes-only-types",
    from: { path: "^web/" },
    to: { path: "^src/", dependencyTypesNot: ["type-only"] },
  },
  { name: "no-cycles", from: {}, to: { circular: true } },
];

module.exports = {
  forbidden: rules.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
