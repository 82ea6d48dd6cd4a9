/** Web pages, PDF, Word, Excel and e-mail are read by a module of their own. */

import { expect } from "@playwright/test";
import { strToU8, zipSync } from "fflate";
import { exported, factRow, openFile, openWorkbench, settled, SHORT_TEXT, test } from "./site";

const READERS_URL = /readers-0.*\.wasm$/;
const MAIL = `From: Eva Lund <eva@example.com>\nSubject: Ada\n\n${SHORT_TEXT}`;

/** It has no table of objects, so that the reader must find them. */
function pdf(operators: string): string {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
    `<</Length ${operators.length}>>stream\n${operators}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
  ].map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`);
  return `%PDF-1.4\n${objects.join("")}trailer\n<</Root 1 0 R>>\n%%EOF`;
}

test("each kind is read, and a file that stops its parser costs only itself", async ({ app }) => {
  const word =
    "<w:document><w:body><w:p><w:r><w:t>In Word.</w:t></w:r></w:p></w:body></w:document>";
  const files = {
    // This nesting is within the limit, and too deep for the stack of a worker.
    "deep.pdf": strToU8(pdf("[".repeat(19_000))),
    "a.pdf": strToU8(pdf("BT /F 10 Tf 40 700 Td (In a PDF.) Tj ET")),
    "a.docx": zipSync({ "word/document.xml": strToU8(word) }),
    "a.html": strToU8("<nav><a href='/'>Home</a></nav><article><p>In a page.</p></article>"),
    "a_files/script.js": strToU8("draw();"),
    "a.eml": strToU8(MAIL),
  };
  await openFile(app, "mixed.zip", Buffer.from(zipSync(files)));
  await expect(app.locator("#read-failures li")).toHaveText([/deep.pdf: its parser failed/]);
  expect(await exported(app)).toMatchObject([
    { text: "In a PDF." },
    { text: "In Word." },
    { text: "In a page." },
    { text: MAIL, subject: "Ada" },
  ]);
});

test("the readers are downloaded when first needed, and then kept", async ({ page }) => {
  let downloads = 0;
  await page.route(READERS_URL, (route) => (++downloads === 1 ? route.abort() : route.continue()));
  await page.goto("./");
  await openWorkbench(page);
  await openFile(page, "a.txt", "It rained.");
  expect(downloads).toBe(0);
  await openFile(page, "a.eml", MAIL);
  await expect(page.locator("#read-failures")).toContainText("Check your connection");
  await openFile(page, "a.eml", MAIL);
  await expect(factRow(page, "was born in Oslo")).toBeVisible();

  await page.reload();
  await settled(page);
  await openFile(page, "b.eml", MAIL.replace("Oslo", "Bergen"));
  await expect(factRow(page, "was born in Bergen")).toBeVisible();
  expect(downloads).toBe(2);
});
