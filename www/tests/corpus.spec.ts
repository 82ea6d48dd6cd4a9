/** Files in and out, many documents, and a model of one's own. */

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, type Page } from "@playwright/test";
import { wholePercent } from "../src/format";
import { findProgram } from "./programs";
import {
  choosePair,
  clearWork,
  exportAs,
  exported,
  factRow,
  factsIn,
  keys,
  openFile,
} from "./site";
import {
  lines,
  modelInfo,
  pick,
  read,
  press,
  saved,
  settled,
  SHORT_TEXT,
  showTab,
  test,
} from "./site";

/** Offsets in a file count code points. The second fact is one that the model will not find. */
const GOLD = {
  id: "gold",
  text: "😀 Ada Berg was born in Oslo. She died in Paris.",
  entities: [
    { type: "PER", mentions: [{ start: 2, end: 10 }] },
    { type: "LOC", mentions: [{ start: 23, end: 27 }] },
    { type: "LOC", mentions: [{ start: 41, end: 46 }] },
  ],
  relations: [
    { head: 0, tail: 1, relation: "P19" },
    { head: 2, tail: 1, relation: "P190" },
  ],
  done: true,
};

const RAW = [
  { id: "one", text: SHORT_TEXT },
  { id: "two", text: "Jonas Weber was born in Vienna." },
  { id: "three", text: "Nora Keane died in Dublin." },
];

/** Drags a folder with these files from the disk onto the page. */
async function drop(page: Page, files: Record<string, string>): Promise<void> {
  const folder = test.info().outputPath("dropped");
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  const session = await page.context().newCDPSession(page);
  const drag = { x: 400, y: 40, data: { items: [], files: [folder], dragOperationsMask: 1 } };
  await session.send("Input.dispatchDragEvent", { type: "dragEnter", ...drag });
  await session.send("Input.dispatchDragEvent", { type: "dragOver", ...drag });
  await expect(page.getByText("Drop to open")).toBeVisible();
  await session.send("Input.dispatchDragEvent", { type: "drop", ...drag });
  await expect(page.locator("#notice")).toContainText("Opened");
}

test("a dropped corpus is stepped through, marked done and listed", async ({ app }) => {
  await drop(app, { "notes.jsonl": lines(...RAW) });
  await expect(app.locator("#document")).toHaveText("one1 of 3");
  await expect(factRow(app, "was born in Oslo")).toBeVisible();
  await keys(app, "d", "n");
  await expect(factRow(app, "was born in Vienna")).toBeVisible();
  await press(app, "Next document");
  await expect(factRow(app, "died in Dublin")).toBeVisible();
  await press(app, "Mark done");
  await press(app, "Next unfinished");
  await expect(app.locator("#document")).toHaveText("two2 of 3");

  await app.locator("#document").click();
  await press(app, "Unfinished 1");
  await expect(app.locator(".entry")).toHaveText(["two"]);
  await press(app, "Remove two");
  await expect(app.locator(".entry")).toHaveCount(0);
  await press(app, "Undo removing “two”");
  await app.locator(".entry").click();
  expect((await exported(app)).map(({ id, done }) => [id, done])).toEqual([
    ["one", true],
    ["two", undefined],
    ["three", true],
  ]);

  const { content } = await exportAs(app, "docred");
  expect(JSON.parse(content.toString())).toMatchObject([
    { title: "one" },
    { title: "two", done: false },
    { title: "three" },
  ]);
});

test("gold is shown against what the model predicts", async ({ app }) => {
  await openFile(app, "gold.jsonl.gz", gzipSync(lines(GOLD, { ...GOLD, id: "again" })));
  await expect(app.locator(".claim")).toHaveText([
    "Ada Berg was born in Oslo",
    "Paris is twinned with Oslo",
  ]);
  await showTab(app, "Gold");
  const section = (title: string) =>
    app.locator(".fact-group", { hasText: title }).locator(".claim");
  await expect(section("missed")).toHaveText(["Paris is twinned with Oslo"]);
  await expect(section("not gold")).toContainText(["Ada Berg died in Paris"]);
  const wrong = (await section("not gold").count()) - 1;
  await expect(section("In both")).toHaveText(["Ada Berg was born in Oslo"]);
  await press(factRow(app, "died in Paris"), "Accept");
  await press(app, "Predict the other 1");
  const rates = (agreed: number, extra: number, missed: number) =>
    [extra, missed, (extra + missed) / 2]
      .map((it) => wholePercent(agreed / (agreed + it)))
      .join("");
  await expect(app.locator("#rates tbody tr")).toHaveText([
    `This document${rates(2, wrong, 1)}`,
    `2 of 2 done documents${rates(3, 2 * wrong + 1, 2)}`,
  ]);
});

test("every format that is written is read back with the same entities and facts", async ({
  app,
}) => {
  await openFile(app, "gold.jsonl", lines(GOLD));
  const files = [];
  for (const format of [
    "jsonl",
    "docred",
    "pubtator",
    "bioc-xml",
    "bioc-json",
    "brat",
    "label-studio",
  ]) {
    files.push(await exportAs(app, format));
  }
  await clearWork(app);
  await app.locator("#open-files").setInputFiles(
    files.map(({ name, content }, index) => ({
      name: `${index}-${name}`,
      mimeType: "text/plain",
      buffer: content,
    })),
  );
  await expect(app.locator("#notice")).toContainText("Opened 7 documents.");
  const documents = await exported(app);
  expect(new Set(documents.map(({ id }) => id)).size).toBe(7);
  for (const document of documents) {
    expect(factsIn(document)).toEqual(["Ada Berg P19 Oslo confirmed", "Paris P190 Oslo confirmed"]);
  }
});

test("reports keep a person's text as text", async ({ app }) => {
  const entities = [{ ...GOLD.entities[0], name: "=SUM(1)<script>" }, ...GOLD.entities.slice(1)];
  await openFile(app, "gold.jsonl", lines({ ...GOLD, id: "../<b>", entities }));
  const csv = await exportAs(app, "csv");
  expect(csv.name).toBe("b.csv");
  expect(csv.content.toString().replaceAll('"', "")).toMatch(
    /'=SUM\(1\)<script>,PER,P19,place of birth,Oslo,LOC,[\d.]+,confirmed/,
  );
  for (const format of ["graphml", "html"]) {
    expect((await exportAs(app, format)).content.toString()).toContain("=SUM(1)&lt;script&gt;");
  }
});

test("brat pairs and other encodings open, and a bad document costs only itself", async ({
  app,
}) => {
  const ann = "T1\tPER 0 8\tAda Berg\nT2\tLOC 21 25\tOslo\nR1\tP19 Arg1:T1 Arg2:T2\n";
  await drop(app, {
    "a.txt": SHORT_TEXT,
    "a.ann": ann,
    "lone.ann": ann,
    "some.jsonl": `${lines(...RAW.slice(1))}\n{"text": 1}`,
  });
  await expect(app.locator("#notice p")).toHaveText("Opened 3 documents.");
  await expect(app.locator("#read-failures li")).toHaveText([
    /^dropped.lone.ann: .*\.txt/,
    /^dropped.some.jsonl: line 3/,
  ]);
  await expect(factRow(app, "was born in Oslo")).toHaveAttribute("data-status", "confirmed");

  await openFile(app, "old.txt", Buffer.from("Zoë Berg was born in Orléans.", "latin1"));
  await press(app, "Read as Windows-1252");
  await expect(factRow(app, "Zoë Berg was born in Orléans")).toBeVisible();

  await openFile(app, "wide.txt", Buffer.from("Zoë Berg was born in Köln.", "utf16le"));
  await expect(app.locator("#open-report")).not.toContainText("--encoding");
  await press(app, "Read as UTF-16");
  await expect(factRow(app, "Zoë Berg was born in Köln")).toBeVisible();

  await openFile(app, "some.jsonl", lines(...RAW.slice(1)));
  await expect(app.locator("#notice")).toHaveText("Opened no documents. 2 were here already.");
});

test("a thousand documents open, and predicting them shows progress and can be cancelled", async ({
  app,
}) => {
  const many = Array.from({ length: 1000 }, (_, id) => ({
    id,
    text: `Ada Berg was born in ${1000 + id}.`,
  }));
  await openFile(app, "many.jsonl", lines(...many));
  await app.locator("#document").click();
  await press(app, "Predict 999 unfinished documents");
  await expect(app.locator(".task")).toContainText(/[1-9]\d* of 999/);
  await press(app, "Swap head and tail");
  await expect(app.locator("#verdict")).toContainText("No fact here");
  await press(app, "Cancel");
  await expect(app.locator(".task")).toBeHidden();

  await app.locator("#document").click();
  await app.getByRole("searchbox", { name: "Search documents" }).fill("in 1999");
  await app.locator(".entry").click();
  await expect(factRow(app, "was born in 1999")).toBeVisible();
});

test("too many documents and a file that is no model are refused, and the page goes on", async ({
  app,
}) => {
  await read(app, SHORT_TEXT);
  const buffer = Buffer.from('{"text": "a"}\n'.repeat(20_001));
  await app
    .locator("#open-files")
    .setInputFiles({ name: "many.jsonl", mimeType: "text/plain", buffer });
  await expect(app.locator("#notice")).toContainText("over the limit of 20,000 documents");

  await app
    .locator("#open-files")
    .setInputFiles({ name: "bad.ncdre", mimeType: "text/plain", buffer: Buffer.from("no model") });
  await expect(app.locator("#notice")).toContainText("bad.ncdre was not opened");
  await press(app, "Swap head and tail");
  await expect(app.locator("#verdict")).toContainText("No fact here");
});

test("correct, export, fine-tune, and open the new model", async ({ app }, info) => {
  test.slow();
  const trainer = findProgram("NCDRE_TRAIN_BIN", "ncdre-train");
  // One correction reaches only text that is much like its own.
  const alike = { id: "two", text: "Eva Berg was born in Oslo." };
  await openFile(app, "notes.jsonl", lines(...RAW.with(1, alike)));
  await factRow(app, "was born in Oslo").locator(".fact").click();
  await press(app, "Relabel");
  await pick(app, "hails from");
  await expect(factRow(app, "Ada Berg hails from Oslo")).toBeVisible();
  await keys(app, "d", "n", "n");
  await press(factRow(app, "died in Dublin"), "Accept");
  await choosePair(app, "Dublin", "Nora Keane");
  await press(app, "Add fact");
  await pick(app, "head of government");
  const decisions = async () =>
    (await exported(app)).map((it) => factsIn(it).filter((fact) => !fact.endsWith("predicted")));
  const before = await decisions();

  const [corrections, model] = [
    info.outputPath("corrections.jsonl"),
    info.outputPath("mine.ncdre"),
  ];
  writeFileSync(corrections, (await exportAs(app, "jsonl")).content);
  // From one example, the default epochs leave another text's score too near the threshold.
  execFileSync(trainer, ["finetune", corrections, "-o", model, "--epochs", "10"], {
    stdio: "pipe",
  });

  await press(app, "Model");
  await app.locator("#open-model").setInputFiles(model);
  await expect(app.locator("#notice")).toHaveText("Predicted 1 document.");
  const { relations } = await modelInfo();
  await expect(app.locator("#about")).toContainText(
    `mine.ncdre knows ${relations.length + 1} relations`,
  );

  // The second document was never opened, and has the new relation from the new model alone.
  expect((await exported(app)).flatMap(factsIn)).toContain("Eva Berg hails from Oslo predicted");
  expect(await decisions()).toEqual(before);

  await saved(app);
  await app.reload();
  await settled(app);
  expect((await exported(app)).flatMap(factsIn)).toContain("Eva Berg hails from Oslo predicted");
  await keys(app, "p", "p");
  await expect(factRow(app, "Ada Berg hails from Oslo").locator(".number")).toHaveText(
    /^(0\.[5-9]\d|1\.00)$/,
  );
});
