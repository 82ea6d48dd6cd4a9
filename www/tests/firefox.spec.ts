/** Playwright drives only a Firefox of its own, so Puppeteer drives the system's. */

import { expect, test } from "@playwright/test";
import { launch } from "puppeteer-core";
import { findProgram } from "./programs";
import { SHORT_TEXT } from "./site";

/** Puppeteer's own profile switches off updates, telemetry and most else. */
const QUIET = {
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "network.trr.mode": 5,
  "dom.push.connection.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "browser.region.network.url": "",
};

test("Firefox reads a text, shows every view and keeps a decision", async ({ baseURL }) => {
  const executablePath = findProgram("FIREFOX", "firefox-esr", "firefox");
  const browser = await launch({
    browser: "firefox",
    executablePath,
    extraPrefsFirefox: QUIET,
    timeout: 120_000,
  });
  try {
    const page = await browser.newPage();
    const errors: unknown[] = [];
    page.on("pageerror", (error) => errors.push(error));
    page.setDefaultTimeout(120_000);
    await page.setViewport({ width: 1280, height: 900 });
    const texts = (selector: string) =>
      page.$$eval(selector, (all) => all.map((it) => it.textContent));
    await page.goto(baseURL ?? "");
    await page.locator("#input").fill(SHORT_TEXT);
    await page.click(".composer .primary");
    await expect.poll(() => texts(".claim")).toContain("Ada Berg was born in Oslo");
    await expect.poll(() => texts(".clue")).toContain("born");
    await page.click(".workbench-toggle button");
    await page.locator(".fact-list .accept").click();
    const views = {
      graph: ".node",
      pairs: "#matrix",
      scores: "#scores",
      inside: "#flow",
      gold: "#rates",
    };
    for (const [view, content] of Object.entries(views)) {
      await page.click(`#tab-${view}`);
      await page.waitForSelector(content);
    }

    await page.waitForSelector("#saving[data-state=saved]");
    await page.reload();
    await expect
      .poll(() => texts("[data-status=confirmed] .claim"))
      .toEqual(["Ada Berg was born in Oslo"]);
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
});
