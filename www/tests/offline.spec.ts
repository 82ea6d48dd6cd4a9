import { cpSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import { preview } from "vite";
import {
  exported,
  factRow,
  openWorkbench,
  press,
  read,
  settled,
  SHORT_TEXT,
  showTab,
} from "./site";

test.use({ serviceWorkers: "allow" });

/** Turns a copy of the site into another release, with a new title and a new name for its script. */
function release(site: string): void {
  const assets = readdirSync(join(site, "assets")).filter((name) => name.endsWith(".js"));
  const entry = assets.find((name) => name.startsWith("index-")) ?? "";
  for (const name of [
    "index.html",
    "service-worker.js",
    ...assets.map((name) => `assets/${name}`),
  ]) {
    const old = readFileSync(join(site, name), "utf8");
    const renamed = old.replaceAll(entry, "index-next.js").replace('RELEASE = {"id":"', "$&next");
    writeFileSync(join(site, name), renamed.replace("<title>", "<title>Next "));
  }
  renameSync(join(site, "assets", entry), join(site, "assets/index-next.js"));
}

test("it works offline after one visit, and picks up a new release", async ({ page }, info) => {
  const site = info.outputPath("site");
  cpSync(join(import.meta.dirname, "../dist"), site, { recursive: true });
  const serve = (port: number) =>
    preview({
      configFile: false,
      appType: "mpa",
      build: { outDir: site },
      preview: { host: "127.0.0.1", port },
    });
  let server = await serve(0);
  const address = server.resolvedUrls?.local[0] ?? "";
  try {
    await page.goto(address);
    await settled(page);
    await page.waitForFunction(() => navigator.serviceWorker.controller !== null);
    await expect(page.locator("#new-release")).toBeHidden();

    await server.close();
    await page.reload();
    await openWorkbench(page);
    await read(page, SHORT_TEXT);
    await press(factRow(page, "was born in Oslo"), "Accept");
    expect(await exported(page)).toHaveLength(1);
    await showTab(page, "Graph");
    await expect(page.locator(".node")).toHaveCount(2);

    release(site);
    server = await serve(Number(new URL(address).port));
    await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
    await press(page.locator("#new-release"), "Reload");
    await expect(page).toHaveTitle(/^Next/);
    await expect(factRow(page, "was born in Oslo")).toHaveAttribute("data-status", "confirmed");

    await server.close();
    await page.reload();
    await settled(page);
    await expect(page).toHaveTitle(/^Next/);
  } finally {
    await server.close();
  }
});
