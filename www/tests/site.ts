/** What the browser tests do with the page. */

import { expect, type Page, type Worker } from "@playwright/test";

export const SHORT_TEXT = "Ada Berg was born in Oslo.";
/** Of its first part. */
export const MODEL_URL = /model-0.*\.ncdre$/;

export async function submit(page: Page, text: string): Promise<void> {
  await page.getByRole("textbox").fill(text);
  await page.getByRole("button", { name: "Find facts" }).click();
}

/** Waits until the page is no longer busy, and fails with its message unless it ended as `state`. */
export async function settled(page: Page, state = "done"): Promise<void> {
  const status = page.locator("#status");
  await expect(status).toHaveAttribute("data-state", /^(?!busy)/);
  expect(await status.getAttribute("data-state"), await status.innerText()).toBe(state);
}

export async function read(page: Page, text: string): Promise<void> {
  await submit(page, text);
  await settled(page);
}

/** Holds the model back until `text` has replaced the example, which therefore never runs. */
export async function openWith(page: Page, address: string, text: string): Promise<void> {
  let release: () => void = () => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(MODEL_URL, (route) => released.then(() => route.continue()));
  await page.goto(address);
  await expect(page.getByRole("status")).toHaveText("Downloading the model");
  await submit(page, text);
  release();
  await settled(page);
}

export function theWorker(page: Page): Worker {
  const worker = page.workers().at(-1);
  if (!worker) throw new Error("the page has no worker");
  return worker;
}

/** The facts and the heatmap, with their exact values. */
export function shown(page: Page) {
  return page.evaluate(() => ({
    facts: [...document.querySelectorAll<HTMLElement>(".fact")].map((fact) => ({
      claim: fact.querySelector(".claim")?.textContent ?? "",
      score: Number(fact.dataset.score),
    })),
    words: [...document.querySelectorAll<HTMLElement>("#text .word")].map((word) => ({
      text: word.textContent,
      weight: Number(word.dataset.weight),
    })),
  }));
}

export type Shown = Awaited<ReturnType<typeof shown>>;

export function cachedUrls(page: Page): Promise<string[]> {
  return page.evaluate(async () => {
    const opened = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
    const requests = await Promise.all(opened.map((cache) => cache.keys()));
    return requests.flat().map((request) => request.url);
  });
}
