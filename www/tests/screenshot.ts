import { join } from "node:path";
import { test } from "@playwright/test";
import { settled } from "./site";

test("writes docs/screenshot.png", async ({ page }) => {
  await page.goto("./");
  await settled(page);
  await page.screenshot({
    path: join(import.meta.dirname, "../../docs/screenshot.png"),
    fullPage: true,
  });
});
