/** Every view, for every person and screen. */

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import {
  factRow,
  keys,
  openWorkbench,
  mention,
  MODEL_URL,
  press,
  settled,
  SHORT_TEXT,
  showTab,
  submit,
  test,
} from "./site";

/** Calls `check` on each view and dialog. */
async function tour(
  page: Page,
  check: (view: string, part?: string) => Promise<void>,
): Promise<void> {
  await press(page, "Close workbench");
  await check("the first screen");
  await showTab(page, "Graph");
  await expect(page.locator("#graph")).toBeVisible();
  await check("the visitor's graph", "#view");
  await showTab(page, "Facts");
  await openWorkbench(page);
  await press(factRow(page, 0), "Reject");
  await press(factRow(page, 1), "Accept");
  await settled(page);
  await check("the workbench");
  const views = {
    Graph: "#graph",
    Pairs: "#matrix",
    Scores: "#scores",
    Inside: "#flow",
    Gold: "#rates",
  };
  for (const [view, content] of Object.entries(views)) {
    await showTab(page, view);
    await expect(page.locator(content)).toBeVisible();
    await check(view, "#view");
  }
  await page.locator(".mention").first().click();
  await check("a selection", ".reading");
  await keys(page, "Escape");
  for (const opener of [
    "Relabel",
    "Documents 1",
    "Export",
    "Labels",
    "Model",
    "Keep it safe",
    "Clear saved work",
    "?",
  ]) {
    await (opener === "?" ? keys(page, "?") : press(page, opener));
    await check(opener, "dialog");
    await press(page, "Close");
  }
  await showTab(page, "Facts");
  await page.getByLabel("Find a relation").fill("bought shares in");
  await keys(page, "Enter");
  await press(page, "Teach it");
  await expect(page.locator("#offer")).toBeVisible();
  await settled(page);
  await check("Teaching", ".panel");
  await press(page, "Edit this relation");
  await check("Definition", "dialog");
  await press(page, "Remove");
  await press(page, "Dismiss");
  await press(page, "New text");
}

for (const colorScheme of ["light", "dark"] as const) {
  test(`axe finds nothing serious in any view, in the ${colorScheme} theme`, async ({ app }) => {
    await app.emulateMedia({ colorScheme });
    const findings: string[] = [];
    await tour(app, async (view, part = "html") => {
      // The legacy mode needs no second page, and there are no frames to miss.
      const { violations } = await new AxeBuilder({ page: app })
        .setLegacyMode()
        .include(part)
        .analyze();
      const serious = violations.filter(
        ({ impact }) => impact === "serious" || impact === "critical",
      );
      findings.push(...serious.map(({ id, nodes }) => `${view}: ${id}: ${nodes[0]?.html ?? ""}`));
    });
    expect(findings).toEqual([]);
  });
}

test("the theme follows the system until it is switched", async ({ app }) => {
  const paper = () =>
    app.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
  await app.emulateMedia({ colorScheme: "dark" });
  const dark = await paper();
  await app.emulateMedia({ colorScheme: "light" });
  const light = await paper();
  expect(light).not.toBe(dark);
  for (const expected of [dark, light]) {
    await press(app, "Switch between light and dark");
    expect(await paper()).toBe(expected);
  }
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true });

  test("it asks before the download, fits in every view, and works by touch", async ({ page }) => {
    const large: string[] = [];
    page.on("request", (request) => {
      if (MODEL_URL.test(request.url()) || request.url().endsWith(".wasm"))
        large.push(request.url());
    });
    await page.goto("./");
    await factRow(page, 1).locator(".fact").tap();
    await expect(factRow(page, 1).locator(".excerpt")).toBeInViewport();
    expect(large).toEqual([]);

    await openWorkbench(page);
    await settled(page, "asking");
    await page.getByRole("button", { name: "Download the model" }).tap();
    await settled(page);
    await tour(page, async (view) => {
      const parts = page.locator("html, .dialog-body, .selection");
      const overflows = await parts.evaluateAll((all) =>
        all.map((it) => it.scrollWidth - Math.min(it.clientWidth, 360)),
      );
      expect(Math.max(...overflows), view).toBe(0);
    });

    await submit(page, `${SHORT_TEXT} She kept a red canoe.`);
    await page.locator(".word", { hasText: "red" }).tap();
    await page.getByRole("button", { name: "Move the end right" }).tap();
    await page.getByRole("button", { name: "MISC", exact: true }).tap();
    await expect(mention(page, "red canoe")).toHaveAttribute("data-type", "MISC");

    await page.reload();
    await settled(page);
    expect(large).toHaveLength(2);
  });
});
