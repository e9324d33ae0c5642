/** From the top down. A layer may import itself and those below it. */
const LAYERS = [
  "^src/surfaces/",
  "^src/trading/",
  "^src/(bank/|bank\\.ts|index\\.ts)",
  "^src/(learn|recall|measure|swarm)/",
  "^src/formats/",
  "^src/(store/|embed/|llm/|settings/|context\\.ts|version\\.ts)",
  "^src/model/",
];

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) => ({
      name: "imports-point-down",
      severity: "error",
      from: { path: layer },
      to: { path: LAYERS.slice(0, index + 1) },
    })),
    {
      name: "every-file-has-a-layer",
      severity: "error",
      from: {},
      to: { path: "^src/", pathNot: LAYERS },
    },
    {
      name: "trading-uses-only-the-public-api",
      severity: "error",
      from: { path: "^src/trading/" },
      to: { path: "^src/", pathNot: ["^src/trading/", "^src/index\\.ts$"] },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: { path: "^src/" },
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only", "dynamic-import"] } },
    },
    {
      name: "no-development-packages",
      severity: "error",
      from: { path: "^src/" },
      to: { dependencyTypes: ["npm-dev"], dependencyTypesNot: ["type-only", "npm-peer"] },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
