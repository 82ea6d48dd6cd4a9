/** Opening files loses no work and makes no copies. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "@playwright/test";
import { zipSync } from "fflate";
import { clearWork, exportAs, exported, factRow, factsIn, lines, openFile, press } from "./site";
import { mention, saved, settled, SHORT_TEXT, test } from "./site";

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

test("ignored pairs, judged relations and other fields outlast a save, a rerun and an export", async ({
  app,
}) => {
  const fields = { url: "https://example.org/a", source: { year: 1999, tags: ["a", null] } };
  const kept = { ignored_pairs: [[1, 0]], judged: ["toured"], ...fields };
  const unread = { text: "Jonas Weber was born in Vienna.", ...fields };
  await openFile(app, "two.jsonl", lines({ ...GOLD, done: false, ...kept }, unread));
  await mention(app, "Oslo").click();
  await press(app, "ORG");
  await settled(app);
  await press(app, "Next document");
  await expect(factRow(app, "was born in Vienna")).toBeVisible();
  await saved(app);
  await app.reload();
  expect(await exported(app)).toMatchObject([kept, fields]);
});

test("Label Studio gives back unfinished work, a done document with no entities, and “alias”", async ({
  app,
}) => {
  const relations = [...GOLD.relations, { head: 1, tail: 0, relation: "P19", status: "rejected" }];
  const started = { ...GOLD, relations, done: false, source: "a diary" };
  const empty = { text: "It rained.", entities: [], done: true };
  const alias = {
    ...GOLD,
    text: "Ada Berg was known as Addy.",
    entities: [ENTITIES[0], { type: "PER", mentions: [{ start: 22, end: 26 }] }],
    relations: [{ head: 0, tail: 1, relation: "alias" }],
  };
  await openFile(app, "three.jsonl", lines(started, empty, alias));
  const before = await exported(app);
  const { name, content } = await exportAs(app, "label-studio");
  await expect(app.locator("#notice li", { hasText: "rejected" })).toBeVisible();
  await clearWork(app);
  await openFile(app, name, content);
  await expect(app.locator(".word").first()).toBeVisible();

  const after = await exported(app);
  expect(after).toMatchObject([{ source: "a diary" }, empty, { done: true }]);
  expect(after[0]?.done).toBeUndefined();
  const standing = (documents: typeof after) =>
    documents.flatMap(factsIn).filter((fact) => !fact.endsWith("rejected"));
  expect(standing(after)).toEqual(standing(before));
  expect(standing(after)).toEqual(
    expect.arrayContaining([
      "Ada Berg toured Oslo confirmed",
      "Ada Berg P19 Oslo predicted",
      "Ada Berg alias Addy confirmed",
    ]),
  );
});

test("a table's guessed text column is reported, and an unclear one is asked for", async ({
  app,
}) => {
  await openFile(app, "clear.csv", `year,story\n1931,${SHORT_TEXT}\n`);
  await expect(app.locator("#read-notices")).toContainText(/clear\.csv: .*story/);

  const text = "Jonas Weber was born in Vienna.";
  await openFile(app, "unclear.csv", `question,answer\nWhere was Jonas Weber born?,${text}\n`);
  await expect(app.locator("#read-failures")).toContainText(/question.*answer/);
  await expect(app.locator("#open-report")).not.toContainText("--text-field");
  await app.getByLabel("The column or field that holds the text").fill("answer");
  await press(app, "Read again");
  await expect(app.locator("#text")).toHaveText(text);
  await expect(app.locator("#open-report")).toBeHidden();
  expect(await exported(app)).toMatchObject([
    { text: SHORT_TEXT, year: "1931" },
    { text, question: "Where was Jonas Weber born?" },
  ]);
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
    // A file is taken as UTF-8 if its first line beyond ASCII is, so the old line comes first.
    "b/mixed.jsonl": Buffer.concat([
      latin1('{"text": "It rained in Zürich."}\n'),
      Buffer.from('{"text": "It rained in Malmö."}\n'),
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
  await expect(app.locator("#read-failures li b")).toHaveText([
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
