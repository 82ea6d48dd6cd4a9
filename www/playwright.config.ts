import { defineConfig } from "@playwright/test";
import { findProgram } from "./tests/programs";

const PORT = 4391;
// Not the root, so that any absolute URL in the build breaks the tests.
const BASE = "/some/sub-path/";
const url = `http://127.0.0.1:${PORT}${BASE}`;

function browser(...extra: string[]) {
  const quiet = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
  ];
  const executablePath = findProgram("CHROMIUM", "chromium", "chromium-browser", "google-chrome");
  return { launchOptions: { executablePath, args: [...quiet, ...extra] } };
}

const MINUTE = 60_000;

// The time limits only end a hang: they leave room for a busy machine with two cores.
export default defineConfig({
  testDir: "tests",
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  timeout: 5 * MINUTE,
  expect: { timeout: 2 * MINUTE },
  // A service worker would hide requests from the tests, so only its own test allows one.
  use: {
    serviceWorkers: "block",
    actionTimeout: MINUTE,
    baseURL: url,
    viewport: { width: 1280, height: 900 },
  },
  webServer: { command: `vite preview --port ${PORT} --strictPort --base ${BASE}`, url },
  projects: [
    { name: "unit", testMatch: "*.test.ts", timeout: MINUTE, expect: { timeout: MINUTE / 2 } },
    {
      name: "cpu",
      testMatch: "*.spec.ts",
      testIgnore: ["webgpu.spec.ts", "firefox.spec.ts"],
      use: browser("--disable-gpu"),
    },
    { name: "firefox", testMatch: "firefox.spec.ts" },
    {
      name: "webgpu",
      testMatch: "webgpu.spec.ts",
      timeout: 15 * MINUTE,
      expect: { timeout: 10 * MINUTE },
      // SwiftShader even where there is a GPU, so that every machine tests the same thing.
      use: browser("--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"),
    },
    {
      name: "bench",
      testMatch: "bench.ts",
      timeout: 30 * MINUTE,
      use: browser("--enable-unsafe-webgpu"),
    },
    { name: "features", testMatch: "features.ts", use: browser("--disable-gpu") },
    { name: "screenshot", testMatch: "screenshot.ts", use: browser("--disable-gpu") },
  ],
});
