/** The page as a visitor sees it, with the workbench closed. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import { MIN_PREDICTIONS, type RelationRates } from "../src/accuracy";
import { EXAMPLES } from "../src/examples";
import { count, wholePercent } from "../src/format";
import { fragmentOf } from "../src/link";
import { entityIn, factRow, keys, lines, MODEL_URL, openWorkbench, pick, press } from "./site";
import { downloaded, read, saved, settled, SHORT_TEXT, showTab, submit, test } from "./site";

const TEXT = "Ada Berg works for Corvo Bank in Oslo and met Eva in Rome.";

/** The file's own scores stand, since the model is held back. */
const SCORED = {
  text: TEXT,
  entities: [
    entityIn(TEXT, "PER", /Ada Berg/),
    entityIn(TEXT, "ORG", /Corvo Bank/),
    entityIn(TEXT, "LOC", /Oslo/),
    entityIn(TEXT, "PER", /Eva/),
    entityIn(TEXT, "LOC", /Rome/),
  ],
  relations: [
    { head: 0, tail: 1, relation: "P108", score: 0.88 },
    { head: 0, tail: 4, relation: "P551", score: 0.51 },
    { head: 1, tail: 2, relation: "P159", score: 0.8 },
  ].map((fact) => ({ ...fact, status: "predicted" })),
};

async function visitWithoutModel(page: Page): Promise<void> {
  await page.route(MODEL_URL, () => undefined);
  await page.goto("./");
  await expect(page.locator(".fact").first()).toBeVisible();
}

async function openScored(page: Page): Promise<void> {
  const buffer = Buffer.from(lines(SCORED));
  await page.locator("#open-files").setInputFiles({ name: "a.jsonl", mimeType: "", buffer });
  await expect(page.locator("#text")).toHaveText(TEXT);
}

test("the first screen has no annotator's control or key, and the workbench is remembered", async ({
  page,
}) => {
  await page.setViewportSize({ width: 1366, height: 650 });
  await visitWithoutModel(page);
  await expect(page.getByRole("tab")).toHaveText(["Facts", "Graph"]);
  await expect(page.locator("#app")).not.toContainText(/Mark done|Mentions hold|Threshold|Accept/);
  await expect(page.locator(".legend")).toBeInViewport({ ratio: 1 });
  await keys(page, "r", "d", "j");
  await expect(factRow(page, 1).locator(".fact")).toHaveAttribute("aria-current", "true");
  await expect(page.locator("li[data-status=rejected]")).toHaveCount(0);

  await openWorkbench(page);
  await page.reload();
  await expect(page.getByRole("button", { name: "Mark done" })).toBeVisible();
  await expect(page.locator(".legend")).toBeInViewport({ ratio: 1 });
  await press(page, "Close workbench");
  await page.reload();
  await expect(page.getByRole("tab")).toHaveCount(2);
  await openScored(page);
  await expect(page.getByRole("button", { name: "Mark done" })).toBeVisible();
});

test("a score is named, doubtful facts come apart, and a relation's record is quoted", async ({
  page,
}) => {
  await visitWithoutModel(page);
  await openScored(page);
  await press(page, "Close workbench");
  await expect(page.getByText("Chance it is right")).toBeVisible();
  await expect(page.locator(".chance")).toHaveText(["88%", "80%", "51%"]);
  const doubtful = page.locator(".fact-group", { hasText: "Doubtful" });
  await expect(doubtful.locator(".claim")).toHaveText(["Ada Berg lived in Rome"]);

  const path = join(import.meta.dirname, "../../models/scores.json");
  const { news } = JSON.parse(readFileSync(path, "utf8")) as {
    news: { shown_p: number; by_relation: Record<string, RelationRates> };
  };
  for (const { relation } of SCORED.relations) {
    await page.locator(`.fact[data-relation=${relation}]`).click();
    const own = news.by_relation[relation];
    const rate = own && own.predicted >= MIN_PREDICTIONS ? own.p : news.shown_p;
    await expect(page.locator("#chosen-fact")).toContainText(`On news, ${wholePercent(rate)}`);
  }
});

test("a paste replaces an example, and one's own text comes back after an example or a link", async ({
  page,
  context,
}) => {
  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await visitWithoutModel(page);
  const box = page.locator("#input");
  await page.evaluate((text) => navigator.clipboard.writeText(text), SHORT_TEXT);
  await box.click();
  await keys(page, "ControlOrMeta+v");
  await expect(box).toHaveValue(SHORT_TEXT);
  await keys(page, "ControlOrMeta+v");
  await expect(box).toHaveValue(SHORT_TEXT.repeat(2));

  const back = page.getByRole("button", { name: "Back to “Ada Berg" });
  await press(page, EXAMPLES[1].title);
  await back.click();
  await expect(box).toHaveValue(SHORT_TEXT.repeat(2));

  await page.goto(`./${await fragmentOf({ text: "It rained.", sentences: [], entities: null })}`);
  await expect(box).toHaveValue("It rained.");
  await press(page, EXAMPLES[1].title);
  await saved(page);
  await page.reload();
  await back.click();
  await expect(page.locator("#text")).toHaveText(SHORT_TEXT.repeat(2));
});

test("a link opens at its fact though that is under the threshold, and after a reload too", async ({
  page,
}) => {
  await page.goto("./");
  await openWorkbench(page);
  await settled(page);
  await page.getByRole("slider").fill("0.05");
  const weak = page.locator(".fact", { has: page.locator(".number", { hasText: /^0\.[0-4]/ }) });
  // Which example has such a fact depends on the model.
  for (const { title, text } of EXAMPLES) {
    await press(page, title);
    await expect(page.locator("#text")).toHaveText(text);
    if ((await weak.count()) > 0) break;
  }
  const text = await page.locator("#input").inputValue();
  await weak.first().click();
  const claim = (await weak.first().locator(".claim").textContent()) ?? "";
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press(page, "Copy link");
  await expect(page.locator("#notice")).toContainText("Link copied");
  const link = await page.evaluate(() => navigator.clipboard.readText());
  await press(page, "Close workbench");
  await read(page, SHORT_TEXT);

  await page.goto(link);
  await expect(page.locator("#input")).toHaveValue(text);
  await expect(page.locator("#chosen-fact h2")).toHaveText(claim);
  await saved(page);
  await page.reload();
  await expect(page.locator("#chosen-fact h2")).toHaveText(claim);
  await expect(page.locator("#chosen-fact")).toContainText("Doubtful");
});

test("a fact that restates another is listed only when it is asked for", async ({ app }) => {
  await read(app, "Ada Berg married Jonas Weber.");
  const marriages = app.locator(".fact[data-relation=P26]");
  await expect(marriages).toHaveCount(2);
  const total = await app.locator(".fact").count();
  await press(app, "Close workbench");
  await expect(marriages).toHaveCount(1);
  const restated = total - (await app.locator(".fact").count());
  const toggle = app.getByRole("switch", { name: `Show ${count(restated, "restated fact")}` });
  await toggle.check();
  await expect(app.locator(".fact")).toHaveCount(total);
  await showTab(app, "Graph");
  await expect(app.locator(".edge").first()).toBeAttached();
  await toggle.uncheck();
  await openWorkbench(app);
});

test("the graph names every edge clear of every node, and lets the page scroll", async ({
  page,
}) => {
  await page.setViewportSize({ width: 800, height: 600 });
  await visitWithoutModel(page);
  await showTab(page, "Graph");
  await expect(page.locator(".edge").first()).toBeAttached();
  await expect(page.locator(".edge-label")).toHaveCount(await page.locator(".edge").count());
  const overlaps = await page.locator(".node rect, .edge-label rect").evaluateAll((all) => {
    const boxes = all.map((it) => it.getBoundingClientRect());
    const meet = (a: DOMRect, b: DOMRect) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return boxes.filter((a) => boxes.some((b) => a !== b && meet(a, b))).length;
  });
  expect(overlaps).toBe(0);

  await page.locator(".graph").hover();
  const before = await page.evaluate(() => scrollY);
  await expect(async () => {
    await page.mouse.wheel(0, 2000);
    expect(await page.evaluate(() => scrollY)).toBeGreaterThan(before);
  }).toPass();
});

test("a relation is found by an alias", async ({ app }) => {
  await read(app, SHORT_TEXT);
  await press(app, "Add fact");
  await pick(app, "deathplace");
  await expect(factRow(app, "died in")).toHaveAttribute("data-status", "confirmed");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("saving an example's figure asks before it downloads the model", async ({ page }) => {
    await page.goto("./");
    await press(page, "Save as SVG");
    await expect(page.locator("#notice")).toContainText(/needs the model: about \d+ MB/);
    const { content } = await downloaded(page, () => press(page, "Download and save"));
    expect(content.toString()).toMatch(/^<svg/);
  });

  test("Find facts starts the download, which fails in plain words and resumes online", async ({
    page,
    context,
  }) => {
    await page.goto("./");
    await expect(page.locator(".fact").first()).toBeVisible();
    await context.setOffline(true);
    await page.locator("#input").fill(SHORT_TEXT);
    await expect(page.locator(".composer .primary")).toContainText(/downloads \d+ MB/);
    await submit(page, SHORT_TEXT);
    await expect(page.locator("#message")).toContainText("Check your connection");
    await context.setOffline(false);
    await expect(factRow(page, "was born in Oslo").locator(".excerpt")).toHaveText(SHORT_TEXT);
  });
});
