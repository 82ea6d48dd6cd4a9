/** Opening files loses no work and makes no copies. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { zipSync } from "fflate";
import { clearWork, exportAs, exported, factRow, factsIn, lines, openFile, press } from "./site";
import { saved, settled, SHORT_TEXT, test } from "./site";

const ENTITIES = [
  { type: "PER", mentions: [{ start: 0, end: 8 }] },
  { type: "LOC", mentions: [{ start: 21, end: 25 }] },
];
const GOLD = {
  text: SHORT_TEXT,
  entities: ENTITIES,
  relations: [{ head: 0, tail: 1, relation: "toured" }],
  done: true,
};

test("ignored pairs and judged relations are kept through a save and an export", async ({
  app,
}) => {
  const kept = { ignored_pairs: [[1, 0]], judged: ["toured"] };
  await openFile(app, "gold.jsonl", lines({ ...GOLD, ...kept }));
  await saved(app);
  await app.reload();
  expect(await exported(app)).toMatchObject([kept]);
});

test("a rerun deletes no fact that came back from Label Studio", async ({ app }) => {
  await openFile(app, "started.jsonl", lines({ ...GOLD, done: false }));
  const { name, content } = await exportAs(app, "label-studio");
  await clearWork(app);
  await openFile(app, name, content);
  await expect(app.locator(".word").first()).toBeVisible();
  await expect(factRow(app, "Ada Berg toured Oslo")).toBeVisible();
});

test("an export opens as no copies, and another version only as the person chooses", async ({
  app,
}) => {
  const other = { ...GOLD, text: `${SHORT_TEXT} It rained.` };
  await openFile(app, "gold.jsonl", lines({ ...GOLD, id: "same" }, { ...other, id: "same" }));
  for (const format of ["jsonl", "brat"]) {
    const { name, content } = await exportAs(app, format);
    await openFile(app, name, content);
    await expect(app.locator("#notice")).toHaveText("Opened no documents. 2 were here already.");
  }

  const changed = lines({ ...GOLD, relations: [{ head: 0, tail: 1, relation: "left" }] });
  const facts = async () => (await exported(app)).flatMap(factsIn).map((it) => it.split(" ")[2]);
  await openFile(app, "changed.jsonl", changed);
  await press(app, "Replace mine");
  expect(await facts()).toEqual(["left", "toured"]);
  await app.locator("#document").click();
  await press(app, "Undo replacing 1 document");
  await press(app, "Close");
  await openFile(app, "changed.jsonl", changed);
  await press(app, "Keep both");
  expect(await facts()).toEqual(["toured", "toured", "left"]);
});

test("the list opens at the current document, shows what was corrected, and removes many", async ({
  app,
}) => {
  const many = Array.from({ length: 300 }, (_, id) => ({
    ...GOLD,
    id,
    text: `${SHORT_TEXT} ${id}`,
  }));
  await openFile(app, "many.jsonl", lines(...many));
  await app.locator("#document").click();
  await app.getByRole("searchbox", { name: "Search documents" }).fill("250");
  await app.locator(".entry").click();
  await press(factRow(app, "toured"), "Reject");
  await app.locator("#document").click();
  await expect(app.locator(".entry[aria-current=true]")).toBeInViewport();
  await expect(app.locator(".entry[aria-current=true]")).toContainText("Corrected");
  await expect(app.locator(".entry", { hasText: /^251/ })).toContainText("1 fact as opened");

  await app.getByLabel("Select 249").check();
  await app.getByLabel("Select 252").click({ modifiers: ["Shift"] });
  await press(app, "Remove 4 documents");
  await app.getByLabel("Select all").check();
  await press(app, "Remove 296 documents");
  await press(app, "Undo removing 296 documents");
  await press(app, "Close");

  // Another message has come since, and the earlier changes can still be undone.
  await exportAs(app, "jsonl");
  await app.locator("#document").click();
  await press(app, "Undo removing 4 documents");
  await press(app, "Undo opening 300 documents");
  await expect(app.locator(".entry")).toHaveText([/^250.*Corrected/]);
  await press(app, "Close");
});

test("a folder opens once, without hidden files, and only what failed is read again", async ({
  app,
}, info) => {
  const latin1 = (text: string) => Buffer.from(text, "latin1");
  const files = {
    ".git/HEAD": "ref: refs/heads/main",
    "a/note.txt": "It rained in Málaga.",
    "b/note.txt": "It rained in Tromsø.",
    "b/old.zip": zipSync({
      "sound.txt": Buffer.from("It rained in Köln."),
      "old.txt": latin1("It rained in Orléans."),
    }),
    "b/mixed.jsonl": Buffer.concat([
      Buffer.from('{"text": "It rained in Malmö."}\n'),
      latin1('{"text": "It rained in Zürich."}\n'),
    ]),
  };
  const folder = info.outputPath("notes");
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  await app.locator("#open-folder").setInputFiles(folder);
  await expect(app.locator("#notice")).toContainText("Opened 4 documents.");
  await exportAs(app, "jsonl");
  await expect(app.locator("#open-report li b")).toHaveText([
    "notes/b/mixed.jsonl",
    "notes/b/old.zip/old.txt",
  ]);

  await press(app, "Read as Windows-1252");
  await expect(app.locator("#notice")).toContainText("Opened 2 documents.");
  await expect(app.locator("#open-report")).toBeHidden();
  await app.locator("#open-folder").setInputFiles(folder);
  await expect(app.locator("#notice")).toHaveText("Opened no documents. 4 were here already.");
  await settled(app);
  const places = (await exported(app)).map(({ text }) => text.slice("It rained in ".length, -1));
  expect(places).toEqual(["Málaga", "Malmö", "Tromsø", "Köln", "Zürich", "Orléans"]);
});
