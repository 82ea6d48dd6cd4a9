/** Relations of a person's own. What is checked holds for any model that learns from examples. */

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type { FileDocument } from "../src/json.generated";
import { findProgram } from "./programs";
import { choosePair, downloaded, entityIn, exportAs, exported, factRow, keys } from "./site";
import { LIFE, lines, openFile, openWorkbench, pick, press, read, saved } from "./site";
import { settled, showTab, test } from "./site";

const NAME = "lent money to";
const CORPUS = [
  ["Corvo Bank", "lent $4 million to", "Tarnwell Labs"],
  ["Norland Trust", "lent $9 million to", "Kestrel Freight"],
  ["Marlow Capital", "gave a loan to", "Veldhuis Power"],
  ["Brightfold", "sued", "Corvane Energy"],
  ["Ansell Bank", "lent money to", "Holm Shipping"],
].map(([head = "", verb, tail = ""], index) => {
  const text = `${head} ${verb ?? ""} ${tail} last week.`;
  const entities = [head, tail].map((name) => entityIn(text, "ORG", new RegExp(name)));
  return { id: `d${index}`, text, entities };
});

async function seek(page: Page, name: string): Promise<void> {
  await page.getByLabel("Find a relation").fill(name);
  await keys(page, "Enter");
  await expect(page.getByRole("button", { name: "Show all" })).toBeVisible();
  await settled(page);
}

/** The chosen pair's score for the relation, however low it is. */
async function scoreOf(page: Page, relation: string): Promise<number> {
  await showTab(page, "Scores");
  await settled(page);
  const score = await page.locator(`tr[data-relation="${relation}"]`).getAttribute("data-score");
  await showTab(page, "Facts");
  return Number(score);
}

async function answer(page: Page, key: string): Promise<void> {
  await keys(page, key);
  await expect(page.locator("#offer[aria-busy=true]")).toHaveCount(0);
  await settled(page);
}

async function exportSchema(page: Page): Promise<string> {
  await press(page, "Labels");
  return (await downloaded(page, () => press(page, "Export schema"))).content.toString();
}

async function openSchema(page: Page, text: string): Promise<void> {
  const file = { name: "schema.toml", mimeType: "application/toml", buffer: Buffer.from(text) };
  await page.locator("#open-files").setInputFiles(file);
}

function scoresIn(documents: FileDocument[]): Map<string, number> {
  const scored = documents.flatMap(({ id, relations }) =>
    relations
      .filter(({ relation, score }) => relation === NAME && score !== undefined)
      .map(({ head, tail, score = NaN }) => [`${id} ${head} ${tail}`, score] as const),
  );
  return new Map(scored);
}

test("a name that the model knows is a filter, and asks for no schema", async ({ app }) => {
  await read(app, LIFE);
  await press(app, "Close workbench");
  await app.evaluate(() => (window.asked = []));
  await seek(app, "birthplace");
  await expect(app.locator(".fact .claim")).toHaveText(["Ada Berg was born in Oslo"]);
  await expect(app.getByLabel("Find a relation")).toHaveValue("place of birth");
  await openWorkbench(app);
  await press(factRow(app, "was born in Oslo"), "Reject");
  await press(app, "Show all");
  await expect(factRow(app, "died in Paris")).toBeVisible();
  await settled(app);
  expect(await app.evaluate(() => window.asked)).not.toContain("teach");

  await app.getByLabel("Find a relation").fill("???");
  await keys(app, "Enter");
  await expect(app.getByRole("alert")).toContainText("no letter or digit");
  await app.getByLabel("Find a relation").clear();
});

test("a named relation learns from decisions, and gives the same facts in the command", async ({
  app,
}, info) => {
  await openFile(app, "loans.jsonl", lines(...CORPUS));
  await seek(app, NAME);
  await press(app, "Read 4 more");
  await expect(app.locator("#notice")).toContainText("Predicted 4 documents");
  await app.getByRole("slider").fill("0.05");
  await expect(factRow(app, `Corvo Bank ${NAME} Tarnwell Labs`)).toContainText("suggested");
  await expect(app.locator("#text .word[data-weight]").first()).toBeVisible();
  const [first] = await exported(app);
  expect(first?.relations.find(({ relation }) => relation === NAME)?.suggested).toBe(true);

  // An accepted fact ends the suggestions, and a rejected one lowers the score of its like.
  await press(factRow(app, `Corvo Bank ${NAME} Tarnwell Labs`), "Accept");
  await expect(app.locator("#learning")).toContainText("1 example and no counterexamples");
  await expect(app.locator(".suggested")).toHaveCount(0);
  await keys(app, "n");
  await choosePair(app, "Norland Trust", "Kestrel Freight");
  const before = await scoreOf(app, NAME);
  expect(before).toBeGreaterThan(0.5);
  await press(factRow(app, `Norland Trust ${NAME} Kestrel Freight`), "Reject");
  await expect(app.locator("#learning")).toContainText("1 counterexample");
  expect(await scoreOf(app, NAME)).toBeLessThan(before);
  await keys(app, "ControlOrMeta+z");
  await expect(app.locator("#learning")).toContainText("no counterexamples");
  expect(await scoreOf(app, NAME)).toBe(before);

  // An answer leads to the next offer, and undo leads back, whichever documents they are in.
  await press(app, "Teach it");
  const offered = await app.locator("#offer .offered").innerText();
  await answer(app, "r");
  await expect(app.locator("#learning")).toContainText("1 counterexample");
  await expect(app.locator("#offer .offered")).not.toHaveText(offered);
  await answer(app, "ControlOrMeta+z");
  await expect(app.locator("#offer .offered")).toHaveText(offered);
  await expect(app.locator("#learning")).toContainText("no counterexamples");
  await answer(app, "a");
  await answer(app, "r");
  await expect(app.locator("#learning")).toContainText("2 examples and 1 counterexample");

  const schema = await exportSchema(app);
  expect(schema).toContain(
    "[head: Corvo Bank] lent $4 million to [tail: Tarnwell Labs] last week.",
  );
  const [schemaPath, corpusPath] = [info.outputPath("schema.toml"), info.outputPath("in.jsonl")];
  writeFileSync(schemaPath, schema);
  writeFileSync(corpusPath, lines(...CORPUS));
  const args = ["extract", corpusPath, "--schema", schemaPath, "--backend", "cpu"];
  args.push("--format", "jsonl", "--threshold", "0.01");
  if (process.env.NCDRE_MODEL) args.push("--model", process.env.NCDRE_MODEL);
  const output = execFileSync(findProgram("NCDRE_BIN", "ncdre"), args, {
    stdio: "pipe",
  }).toString();
  const records = output.trim().split("\n");
  const native = scoresIn(records.map((line) => JSON.parse(line) as FileDocument));
  const page = scoresIn(await exported(app));
  expect(page.size).toBeGreaterThan(1);
  // The two round their 8-bit products differently.
  for (const [fact, score] of page) expect(native.get(fact), fact).toBeCloseTo(score, 1);
  for (const [fact, score] of native) if (score > 0.55) expect([...page.keys()]).toContain(fact);

  // The schema comes back with the work, and an export scores the documents that it needs.
  const { content } = await exportAs(app, "jsonl");
  await saved(app);
  await app.reload();
  await settled(app);
  await app.getByRole("slider").fill("0.05");
  expect((await exportAs(app, "jsonl")).content.toString()).toBe(content.toString());
  expect(await exportSchema(app)).toBe(schema);
});

test("a schema is opened and edited, and a bad one is refused with its line", async ({ app }) => {
  await read(app, LIFE);
  await openSchema(app, '[[relation]]\nname = "wed"\nexamples = ["No marks."]');
  await expect(app.locator("#notice")).toContainText(/schema.toml was not opened: line 3: .*head/);

  // A schema may redefine one of the model's relations, which comes back when it is removed.
  await openSchema(app, '[[relation]]\nname = "P19"\ntail = ["ORG"]');
  await expect(app.locator("#notice")).toContainText("Opened 1 relation");
  await expect(factRow(app, "was born in Oslo")).toHaveCount(0);
  await read(app, `${LIFE} It rained.`);
  await expect(factRow(app, "died in Paris")).toBeVisible();
  await expect(factRow(app, "was born in Oslo")).toHaveCount(0);
  await press(app.getByRole("group", { name: "Your relations" }), "place of birth");
  await press(app, "Edit this relation");
  await press(app, "Remove");
  await expect(factRow(app, "was born in Oslo")).toBeVisible();

  await seek(app, "eloped with");
  await press(app, "Edit this relation");
  await press(app.getByRole("group", { name: "Head types" }), "PER");
  await app.getByRole("switch", { name: "both ways" }).check();
  await app.getByRole("textbox", { name: /^Examples/ }).fill("[head: Eva] ran off with Tom.");
  await press(app, "Save");
  await expect(app.getByRole("alert")).toContainText("no [tail: …] mark");
  await app.getByRole("textbox", { name: /^Examples/ }).fill("[head: Eva] wed [tail: Tom].");
  await press(app, "Save");
  await expect(app.locator("#learning")).toContainText("Learnt from 1 example");
  expect(await exportSchema(app)).toMatch(/"eloped with"\nhead = \["PER"\]\nsymmetric = true\n/);
});

test("a decision on a symmetric relation holds for both directions", async ({ app }) => {
  const text = "Eva Holm eloped with Tom Reed.";
  const entities = [/Eva Holm/, /Tom Reed/].map((name) => entityIn(text, "PER", name));
  const relation = "eloped with";
  // The model reports one direction, so one of these rejections is of the other.
  const rejections = [0, 1].map((head) => ({ head, tail: 1 - head, relation, status: "rejected" }));
  const example = "[head: Eva Holm] eloped with [tail: Tom Reed].";
  for (const [index, rejection] of rejections.entries()) {
    const document = { text: text + " Yes.".repeat(index), entities, relations: [rejection] };
    await openFile(app, `${index}.jsonl`, lines(document));
    await openSchema(
      app,
      `[[relation]]\nname = "${relation}"\nsymmetric = true\nexamples = ["${example}"]`,
    );
    await expect(app.locator("#notice")).toContainText("Opened 1 relation");
    await settled(app);
    await app.getByRole("slider").fill("0.05");
    await expect(factRow(app, relation)).toHaveCount(1);
    await expect(factRow(app, relation)).toContainText(/\d/);
  }

  // Adding the reverse changes the decision, and makes no second one.
  await choosePair(app, "Eva Holm", "Tom Reed");
  await press(app, "Add fact");
  await pick(app, relation);
  const decided = (await exported(app)).at(-1)?.relations.filter((it) => it.relation === relation);
  expect(decided).toMatchObject([{ head: 1, tail: 0, status: "confirmed" }]);
});

test("with a model that cannot learn, a relation stays unscored, and the page says why", async ({
  app,
}) => {
  await openFile(app, "loans.jsonl", lines(...CORPUS.slice(0, 1)));
  const model = join(import.meta.dirname, "../../tests/fixtures/released/released.ncdre");
  await app.locator("#open-files").setInputFiles(model);
  await expect(app.locator("#notice")).toContainText("Now using released.ncdre");
  await settled(app);
  await app.getByLabel("Find a relation").fill(NAME);
  await keys(app, "Enter");
  await expect(app.getByRole("alert")).toContainText("only the relations that it was trained on");
  await press(app, "Add fact");
  await pick(app, NAME);
  await expect(factRow(app, NAME)).toContainText("unscored");
  await seek(app, NAME);
  await expect(app.locator("#learning")).toContainText("only the relations that it was trained on");
});
