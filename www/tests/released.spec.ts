/**
 * What an earlier release made still opens whole. The files in `released` came from the page of
 * commit c661b30, and must never be regenerated: add new ones for a later release.
 */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@playwright/test";
import type { FileDocument } from "../src/json.generated";
import { exported, factRow, factsIn, MODEL_URL, openWorkbench, press, saved } from "./site";

const fixture = (name: string) => readFileSync(join(import.meta.dirname, "released", name), "utf8");

interface Dump {
  version: number;
  stores: Record<string, Record<string, unknown>>;
}

// With no model, whatever the page shows must have come from the fixture.
test.beforeEach(({ context }) => context.route(MODEL_URL, () => undefined));

async function fillDatabase({ version, stores }: Dump): Promise<void> {
  const request = indexedDB.open(`ncdre:${new URL(".", location.href).pathname}`, version);
  request.onupgradeneeded = () => {
    for (const [name, entries] of Object.entries(stores)) {
      const store = request.result.createObjectStore(name);
      for (const [key, value] of Object.entries(entries)) store.put(value, key);
    }
  };
  await new Promise((resolve) => (request.onsuccess = resolve));
  request.result.close();
}

test("work saved in database version 1 opens whole, and can be saved again", async ({ page }) => {
  await page.route("**/blank", (route) => route.fulfill({ contentType: "text/html", body: "" }));
  await page.goto("./blank");
  await page.evaluate(fillDatabase, JSON.parse(fixture("saved-work.json")) as Dump);
  await page.goto("./");
  await expect(page.locator("#input")).toHaveValue("Half a sent");
  await expect(page.locator("#text")).toHaveText("Tom Okafor was born in Halifax.");

  await press(page, "Labels");
  for (const label of ["Boat", "paddles in", "never used"]) {
    await expect(page.getByRole("dialog")).toContainText(label);
  }
  await press(page, "Close");
  await press(page, "Documents 4");
  await page.locator(".entry").first().click();
  const lines = fixture("export.jsonl").trim().split("\n");
  expect(await exported(page)).toMatchObject(lines.map((line) => JSON.parse(line) as FileDocument));

  await press(factRow(page, "was born in Oslo"), "Accept");
  await saved(page);
  await page.reload();
  expect((await exported(page)).flatMap(factsIn)).toContain("Ada Berg P19 Oslo confirmed");
});

test("links of version 1 open with their text, entities and pair", async ({ page }) => {
  const links = JSON.parse(fixture("links.json")) as { plain: string; corrected: string };
  const text = "😀 Ada Berg was born in Oslo. Berg kept a canoe.";
  await page.goto(`./${links.corrected}`);
  await expect(page.locator("#text")).toHaveText(text);
  await expect(page.locator("[data-role=head]")).toHaveText(["Ada Berg", "Berg"]);
  await expect(page.locator("[data-role=tail]")).toHaveAttribute("data-type", "Boat");

  // This link leaves the entities to the model.
  await page.context().unroute(MODEL_URL);
  await page.goto("about:blank");
  await page.goto(`./${links.plain}`);
  await expect(page.locator("#text")).toHaveText(text);
  await openWorkbench(page);
  await expect(page.locator("#head")).toContainText("Oslo");
  await expect(page.locator("#tail")).toContainText("Ada Berg");
});
