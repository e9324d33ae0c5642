import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    setupFiles: ["test/support/isolate.ts"],
    // Many tests start real processes. The limit only ends a hang: speed is measured in bench/.
    testTimeout: 120_000,
    hookTimeout: 300_000,
  },
});
