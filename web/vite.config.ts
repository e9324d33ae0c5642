import { defineConfig } from "vite";

export default defineConfig({
  base: "./",
  logLevel: "warn",
  cacheDir: "../.cache/vite",
  build: {
    outDir: "../dist/web",
    emptyOutDir: true,
    // The Content-Security-Policy allows no data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 700,
    license: { fileName: "LICENSES.md" },
    // The libraries' "use client" means nothing where there is no server rendering.
    rolldownOptions: {
      onLog: (level, log, next) => (log.code === "MODULE_LEVEL_DIRECTIVE" ? undefined : next(level, log)),
    },
  },
});
