/** What the browser tests do with the page. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test as base, type Locator, type Page } from "@playwright/test";
import type { FileDocument, ModelInfo } from "../src/json.generated";

export const SHORT_TEXT = "Ada Berg was born in Oslo.";
/** Any usable model finds its three plain facts: a birth, a death and a marriage. */
export const LIFE = `${SHORT_TEXT} Berg married Jonas Weber. Berg died in Paris.`;
/** Matches the address of the model's first part. */
export const MODEL_URL = /model-0.*\.ncdre$/;

declare global {
  interface Window {
    /** The type of each request sent to a model's worker. */
    asked: string[];
  }
}

/**
 * Starting the model takes seconds, so `app` is one page for all tests. Its workbench is open, and
 * its work is cleared after each test. A test fails if that page logs an error, as it does for a
 * breach of its policy, or asks another origin.
 */
export const test = base.extend<{ app: Page }, { shared: { page: Page; faults: string[] } }>({
  shared: [
    async ({ browser }, use, { project }) => {
      const { baseURL = "", viewport, serviceWorkers } = project.use;
      const permissions = ["clipboard-read", "clipboard-write"];
      const context = await browser.newContext({ baseURL, viewport, serviceWorkers, permissions });
      const faults: string[] = [];
      context.on("request", (request) => {
        const url = request.url();
        if (!url.startsWith(baseURL) && !url.startsWith("blob:")) faults.push(url);
      });
      context.on("weberror", (error) => faults.push(error.error().message));
      context.on("console", (message) => {
        if (message.type() === "error") faults.push(message.text());
      });
      await context.addInitScript(recordRequests);
      const page = await context.newPage();
      await page.goto("./");
      await openWorkbench(page);
      await use({ page, faults });
      await context.close();
    },
    { scope: "worker" },
  ],
  app: async ({ shared: { page, faults } }, use) => {
    await settled(page);
    await use(page);
    expect(faults.splice(0)).toEqual([]);
    await clearWork(page);
  },
});

function recordRequests(): void {
  window.asked = [];
  Worker.prototype.postMessage = new Proxy(Reflect.get(Worker.prototype, "postMessage"), {
    apply(post, worker, values: [{ type?: string }]) {
      window.asked.push(values[0].type ?? "file");
      Reflect.apply(post, worker, values);
    },
  });
}

/** The page remembers the choice, in every tab of the same context. */
export async function openWorkbench(page: Page): Promise<void> {
  const toggle = page.getByRole("button", { name: /^(Open|Close) workbench$/ });
  if ((await toggle.innerText()).startsWith("Open")) await toggle.click();
}

/** Asks the engine about the model that the site was built with. */
export async function modelInfo(): Promise<ModelInfo> {
  const at = (path: string) => join(import.meta.dirname, path);
  const api = await import("../generated/ncdre_web.js");
  await api.default({ module_or_path: readFileSync(at("../generated/ncdre_web_bg.wasm")) });
  const model = readFileSync(process.env.NCDRE_MODEL ?? at("../../models/bundled.ncdre"));
  const engine = api.Engine.cpu(model);
  const info = JSON.parse(engine.info()) as ModelInfo;
  engine.free();
  return info;
}

/** Makes an entity for a file from its type and a pattern that matches each mention in `text`. */
export function entityIn(text: string, type: string, pattern: RegExp) {
  const mentions = Array.from(text.matchAll(new RegExp(pattern, "g")), (found) => ({
    start: found.index,
    end: found.index + found[0].length,
  }));
  return { type, mentions };
}

export async function clearWork(page: Page): Promise<void> {
  await showTab(page, "Facts");
  await page.getByRole("slider").fill("0.5");
  await press(page, "Clear saved work");
  await press(page, "Clear everything");
  await expect(page.locator("#notice")).toContainText("cleared");
  await press(page, "Dismiss");
}

export async function press(within: Page | Locator, name: string): Promise<void> {
  await within.getByRole("button", { name, exact: true }).click();
}

export async function keys(page: Page, ...names: string[]): Promise<void> {
  for (const name of names) await page.keyboard.press(name);
}

export async function showTab(page: Page, name: string): Promise<void> {
  await page.getByRole("tab", { name }).click();
}

/** Answers the open list of choices with its first match. */
export async function pick(page: Page, query: string): Promise<void> {
  await page.getByRole("dialog").getByRole("combobox").fill(query);
  await keys(page, "Enter");
  await expect(page.getByRole("dialog")).toBeHidden();
  await settled(page);
}

export async function choosePair(page: Page, head: string, tail: string): Promise<void> {
  await page.locator("#head").click();
  await pick(page, head);
  await page.locator("#tail").click();
  await pick(page, tail);
}

/** Finds a fact by its words or, where the words depend on the model, by its place in the list. */
export function factRow(page: Page, fact: string | number): Locator {
  const rows = page.locator("li:has(.fact)");
  return typeof fact === "number" ? rows.nth(fact) : rows.filter({ hasText: fact });
}

export function mention(page: Page, words: string): Locator {
  return page.locator(".mention", { hasText: new RegExp(`^${words}$`) }).first();
}

export function lines(...documents: object[]): string {
  return documents.map((it) => JSON.stringify(it)).join("\n");
}

export async function openFile(page: Page, name: string, content: string | Buffer): Promise<void> {
  const file = { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
  // The last file's notice must not be taken for this one's.
  const dismiss = page.getByRole("button", { name: "Dismiss" });
  if (await dismiss.isVisible()) await dismiss.click();
  await page.locator("#open-files").setInputFiles(file);
  await expect(page.locator("#notice")).toContainText("Opened");
  await settled(page);
}

export async function downloaded(page: Page, start: () => Promise<void>) {
  const [download] = await Promise.all([page.waitForEvent("download"), start()]);
  return { name: download.suggestedFilename(), content: readFileSync(await download.path()) };
}

export function exportAs(page: Page, format: string) {
  return downloaded(page, async () => {
    await press(page, "Export");
    await page.locator(`[name=format][value=${format}]`).check();
    await page.getByRole("button", { name: /^Export \d/ }).click();
  });
}

export async function exported(page: Page): Promise<FileDocument[]> {
  const { content } = await exportAs(page, "jsonl");
  return content
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line) as FileDocument);
}

/** Lists the facts as "head relation tail status", sorted. */
export function factsIn({ entities = [], relations }: FileDocument): string[] {
  const name = (index: number) => entities[index]?.name;
  return relations
    .map((it) => [name(it.head), it.relation, name(it.tail), it.status].join(" "))
    .sort();
}

export async function saved(page: Page): Promise<void> {
  await expect(page.locator("#saving")).toHaveAttribute("data-state", "saved");
}

export async function submit(page: Page, text: string): Promise<void> {
  await page.locator("#input").fill(text);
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
  await expect.poll(() => page.locator("#text").textContent()).toBe(text);
  await settled(page);
}

/** Holds the model back until `text` has replaced the example, which therefore never runs. */
export async function openWith(page: Page, address: string, text: string): Promise<void> {
  let release: () => void = () => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  await page.route(MODEL_URL, (route) => released.then(() => route.continue()));
  await page.goto(address);
  await openWorkbench(page);
  await expect(page.locator("#message")).toHaveText("Downloading the model");
  await submit(page, text);
  release();
  await settled(page);
}

export function theWorker(page: Page) {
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
