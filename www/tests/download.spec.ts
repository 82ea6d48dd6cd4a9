import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test, type Page } from "@playwright/test";
import { cachedUrls, MODEL_URL, openWith, settled, SHORT_TEXT, shown } from "./site";

const ASSETS = join(import.meta.dirname, "../dist/assets");

function builtModel(): Buffer {
  const name = readdirSync(ASSETS).find((file) => MODEL_URL.test(file));
  if (!name) throw new Error("dist holds no model");
  return readFileSync(join(ASSETS, name));
}

async function cachedModels(page: Page): Promise<string[]> {
  return (await cachedUrls(page)).filter((url) => MODEL_URL.test(url));
}

test("a truncated, wrong or missing model is refused and not cached; a retry mends it", async ({
  page,
}) => {
  const wrong = builtModel();
  wrong.writeUInt8(wrong.readUInt8(wrong.length - 1) ^ 1, wrong.length - 1);
  const cases = [
    { response: { body: wrong.subarray(0, 1000) }, message: "it ends after" },
    { response: { body: wrong }, message: "SHA-256" },
    { response: { status: 404 }, message: "the server answered 404" },
  ];
  const retry = page.getByRole("button", { name: "Try again" });

  for (const [index, { response, message }] of cases.entries()) {
    await page.route(MODEL_URL, (route) => route.fulfill(response));
    await (index === 0 ? page.goto("./") : retry.click());
    await settled(page, "error");
    await expect(page.locator("#message")).toContainText("The model file did not download");
    await expect(page.locator("#message")).toContainText(message);
    expect(await cachedModels(page)).toEqual([]);
    await page.unroute(MODEL_URL);
  }

  await retry.click();
  await settled(page);
  await expect(page.locator(".fact").first()).toBeVisible();
  expect(await cachedModels(page)).toHaveLength(1);
});

test("a second visit downloads nothing, unless the cached model is damaged", async ({ page }) => {
  let downloads = 0;
  page.on("request", (request) => (downloads += Number(MODEL_URL.test(request.url()))));
  await openWith(page, "./", SHORT_TEXT);
  const models = await cachedModels(page);
  expect(downloads).toBe(1);

  await page.reload();
  await settled(page);
  expect(downloads).toBe(1);

  await page.evaluate(async ([url = ""]) => {
    const [name = ""] = await caches.keys();
    const cache = await caches.open(name);
    const size = (await (await cache.match(url))?.blob())?.size ?? 0;
    await cache.put(url, new Response(new Uint8Array(size)));
    await cache.put("assets/model-0-earlier.ncdre", new Response("old"));
  }, models);
  await page.reload();
  await settled(page);
  expect(downloads).toBe(2);
  expect(await cachedModels(page)).toEqual(models);
});

test("a browser fetches the one runtime that it can run, and both find the same", async ({
  browser,
}) => {
  const visit = async (relaxedSimd: boolean) => {
    const page = await browser.newPage({ serviceWorkers: "block" });
    if (!relaxedSimd) await page.addInitScript(() => (WebAssembly.validate = () => false));
    await openWith(page, "./?backend=cpu", SHORT_TEXT);
    const runtimes = (await cachedUrls(page)).filter((url) => url.endsWith(".wasm"));
    const { facts } = await shown(page);
    await page.close();
    return { runtimes, claims: facts.map((it) => it.claim), scores: facts.map((it) => it.score) };
  };
  const [relaxed, plain] = [await visit(true), await visit(false)];
  expect(relaxed.runtimes).toEqual([expect.stringContaining("/relaxed-runtime-")]);
  expect(plain.runtimes).toEqual([expect.stringContaining("/runtime-")]);
  expect(plain.claims).toContain("Ada Berg was born in Oslo");
  expect(relaxed.claims).toEqual(plain.claims);
  expect(relaxed.scores).toEqual(plain.scores.map((score) => expect.closeTo(score, 1)));
  // Each kernel rounds in its own way, so equal scores would mean that one did not run.
  expect(relaxed.scores).not.toEqual(plain.scores);
});

test("no file is too large for a static host", () => {
  const sizes = readdirSync(ASSETS).map((file) => statSync(join(ASSETS, file)).size);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(25 * 2 ** 20);
});

test("a full cache does not stop the page", async ({ page }) => {
  await page.addInitScript(() => {
    Cache.prototype.put = () => Promise.reject(new DOMException("full", "QuotaExceededError"));
  });
  await openWith(page, "./?backend=cpu", SHORT_TEXT);
  await expect(page.locator(".fact").first()).toBeVisible();
  await expect(page.locator("#backend")).toHaveText("On the CPU · the address asks for it");
  expect(await cachedUrls(page)).toEqual([]);
});
