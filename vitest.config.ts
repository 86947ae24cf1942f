import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "test/support/test-data.ts",
    // By default one core is left idle, which on two cores is half.
    maxWorkers: "100%",
    projects: [
      // Needs only Node.
      {
        test: {
          name: "unit",
          include: ["test/{unit,properties,commands}/**/*.test.ts"],
          testTimeout: process.env.FUZZ_RUNS ? 0 : 180_000,
        },
      },
      // Needs the real tools; see docs/development.md.
      { test: { name: "hosts", include: ["test/hosts/**/*.test.ts"], testTimeout: 300_000, hookTimeout: 600_000 } },
      // Needs some of those tools, and in part other projects' manifests.
      {
        test: {
          name: "acceptance",
          include: ["test/acceptance/**/*.test.ts"],
          maxConcurrency: 2,
          // Node itself loads a built library, as it does for users.
          server: { deps: { external: [/\/dist\/lib\//] } },
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
    ],
  },
});
