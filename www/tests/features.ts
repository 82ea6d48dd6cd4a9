/** Times each feature through the npm package and the page, on the files of `bench/features.py`. */

import { readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { expect, test, type Page } from "@playwright/test";
import { loadPackage } from "./package";
import { exportAs, factRow, openWorkbench, press, submit } from "./site";

const FOLDER = process.env.NCDRE_BENCH ?? "";
const SIZES = ["small", "large"];

function input(name: string): string {
  return readFileSync(join(FOLDER, name), "utf8");
}

/** Gives a function that times one feature, and keeps all times so far in `NAME.json`. */
function stopwatch(name: string) {
  const times: Record<string, number[]> = {};
  return async (feature: string, work: () => Promise<unknown>) => {
    const start = performance.now();
    await work();
    (times[feature] ??= []).push((performance.now() - start) / 1e3);
    writeFileSync(join(FOLDER, `${name}.json`), JSON.stringify(times));
  };
}

/** This looks at every frame. An assertion would look only once a second. */
async function until(page: Page, ...selectors: string[]): Promise<void> {
  const matches = (all: string[]) => all.every((it) => document.querySelector(it));
  await page.waitForFunction(matches, selectors, { timeout: 0 });
}

const DONE = ["#status[data-state=done]", "#text:not([aria-busy=true])"];

test("the npm package", async ({ page }) => {
  const time = stopwatch("npm");
  const ncdre = await loadPackage(page, {
    model: "/models/bundled.ncdre",
    workers: availableParallelism(),
  });
  for (const size of SIZES) {
    const text = input(`${size}.txt`);
    // Only a count comes back, since copying the answer out of the browser would be timed too.
    const extract = () =>
      ncdre.evaluate(async (it, text) => (await it.extract(text)).relations.length, text);
    const setSchema = (schema: string | null) =>
      ncdre.evaluate((it, schema) => it.setSchema(schema), schema);
    await time("extract", extract);
    await time("explain", () =>
      ncdre.evaluate(async (it) => (await it.explain(0, 1)).words.length),
    );
    await time("named relations", () => setSchema(input("schema.toml")).then(extract));
    await setSchema(null);
  }
});

test("the page", async ({ browser }) => {
  const time = stopwatch("page");
  async function visit(): Promise<Page> {
    const page = await browser.newPage();
    await page.goto("./?backend=cpu");
    await openWorkbench(page);
    await until(page, "#backend", ...DONE);
    return page;
  }
  async function open(page: Page, name: string): Promise<void> {
    await page.locator("#open-files").setInputFiles(join(FOLDER, name));
    await page.waitForFunction(() =>
      document.querySelector("#notice")?.textContent.includes("Opened"),
    );
    await until(page, ...DONE);
  }
  for (const size of SIZES) {
    const [text, reader] = [input(`${size}.txt`), await visit()];
    await time("extract", async () => {
      await submit(reader, text);
      await reader.waitForFunction(
        (it) => document.querySelector("#text")?.textContent === it,
        text,
      );
      await until(reader, ...DONE);
    });
    await expect(factRow(reader, 0)).toBeVisible();
    await time("explain", async () => {
      await press(reader, "Swap head and tail");
      await until(reader, ...DONE);
    });
    await time("named relations", () => open(reader, "schema.toml"));
    await reader.close();

    const annotator = await visit();
    await time("convert", async () => {
      await open(annotator, `${size}.json`);
      await exportAs(annotator, "csv");
    });
    await time("graph", async () => {
      await press(annotator, "Corpus graph");
      await until(annotator, "#corpus-graph[aria-busy=false]");
    });
    await annotator.close();
  }
});
