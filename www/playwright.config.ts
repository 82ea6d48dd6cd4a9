import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const PORT = 4391;
// Not the root, so that any absolute URL in the build breaks the tests.
const BASE = "/some/sub-path/";
const url = `http://127.0.0.1:${PORT}${BASE}`;

function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found =
    process.env.CHROMIUM ??
    ["chromium", "chromium-browser", "google-chrome"]
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find((path) => existsSync(path));
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set CHROMIUM to a browser.");
  return found;
}

function browser(...extra: string[]) {
  const quiet = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
  ];
  return { launchOptions: { executablePath: findChromium(), args: [...quiet, ...extra] } };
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
  use: { baseURL: url, viewport: { width: 1280, height: 900 } },
  webServer: { command: `vite preview --port ${PORT} --strictPort --base ${BASE}`, url },
  projects: [
    { name: "unit", testMatch: "*.test.ts", timeout: MINUTE, expect: { timeout: MINUTE / 2 } },
    { name: "cpu", testMatch: ["page.spec.ts", "download.spec.ts"], use: browser("--disable-gpu") },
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
    { name: "screenshot", testMatch: "screenshot.ts", use: browser("--disable-gpu") },
  ],
});
