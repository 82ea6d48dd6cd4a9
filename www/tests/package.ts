/** Runs the npm package in a browser, from its source. */

import { join } from "node:path";
import { test, type Page } from "@playwright/test";
import { createServer } from "vite";
import type { LoadOptions } from "../package/index";

/** A model's address starts from the repository's root. */
export async function loadPackage(host: Page, options: LoadOptions & { model: string }) {
  const server = await createServer({
    configFile: false,
    root: join(import.meta.dirname, "../.."),
    logLevel: "silent",
    cacheDir: test.info().outputPath("vite"),
    optimizeDeps: { noDiscovery: true },
    server: { host: "127.0.0.1", port: 0, watch: null, ws: false },
  });
  host.on("close", () => void server.close());
  await host.goto(`${(await server.listen()).resolvedUrls?.local[0] ?? ""}www/.prettierrc.json`);
  return host.evaluateHandle(async (options) => {
    const url = "/www/package/index.ts";
    const { load } = (await import(url)) as typeof import("../package/index");
    return load(options);
  }, options);
}
