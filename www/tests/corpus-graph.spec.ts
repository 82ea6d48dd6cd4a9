/** The graph of all the open documents. */

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";
import { unzipSync } from "fflate";
import { findProgram } from "./programs";
import { downloaded, entityIn, exportAs, keys, lines, openFile, press } from "./site";
import { saved, settled, test } from "./site";

/** A done document, with one fact from its first entity to its second. */
function stating(id: string, text: string, relation: string, ...entities: [string, RegExp][]) {
  // A file counts code points, so each character of two UTF-16 units is searched as one.
  const counted = text.replace(/\p{Extended_Pictographic}/gu, "x");
  return {
    id,
    text,
    entities: entities.map(([type, pattern]) => entityIn(counted, type, pattern)),
    relations: [{ head: 0, tail: 1, relation }],
    done: true,
  };
}

const SMITH: [string, RegExp] = ["PER", /John Smith/];
const CORVO: [string, RegExp] = ["ORG", /Corvo Bank/];
const CORPUS = lines(
  stating("a", "John Smith works for Corvo Bank.", "P108", SMITH, CORVO),
  stating("b", "It rained 🌧 all day. Corvo Bank hired John Smith.", "P108", SMITH, CORVO),
  stating("c", "John Smith plays for Leeds Rovers.", "P54", SMITH, ["ORG", /Leeds Rovers/]),
  stating("d", "Corvo Bank is in the U.S. now.", "P17", CORVO, ["LOC", /U\.S\./]),
  stating(
    "e",
    "The American firm <b>Tarn</b> grew.",
    "<i>x</i>",
    ["ORG", /<b>.*b>/],
    ["LOC", /American/],
  ),
);

async function openGraph(page: Page): Promise<void> {
  await press(page, "Corpus graph");
  await built(page);
}

async function built(page: Page): Promise<void> {
  await expect(page.locator("#corpus-graph")).toHaveAttribute("aria-busy", "false");
}

function found(page: Page) {
  return page.locator("#found-nodes").getByRole("option");
}

async function search(page: Page, query: string): Promise<void> {
  await page.getByRole("combobox", { name: "Search for an entity" }).fill(query);
}

async function exportGraph(page: Page, choice: string) {
  return downloaded(page, async () => {
    await press(page, "Export…");
    await page.locator("#choices").getByRole("option", { name: choice }).click();
  });
}

test("a search finds all that is said of an entity, and an edge leads to its sentence", async ({
  app,
}) => {
  await openFile(app, "corpus.jsonl", CORPUS);
  await keys(app, "g");
  await built(app);
  await expect(app.locator("#graph-status")).toHaveText(
    "4 facts about 6 entities, from 5 documents",
  );
  await app.keyboard.type("us");
  await keys(app, "Enter");
  await expect(app.locator("#node-name")).toBeFocused();
  await expect(app.locator("#node-name")).toContainText("United States");
  await expect(app.locator(".statement .claim")).toHaveText([
    "Corvo Bank is in the country of United States",
    "<b>Tarn</b> <i>x</i> United States",
  ]);

  await press(app.locator(".statements"), "Corvo Bank");
  await press(app, "1 more passage");
  await app.locator(".statements .source", { hasText: "hired" }).click();
  await settled(app);
  await expect(app.locator("#document b")).toHaveText("b");
  await expect(app.locator(".fact[aria-current=true]")).toContainText("worked for Corvo Bank");

  // The graph opens where it was left, and its drawing leads to a sentence too.
  await openGraph(app);
  await press(app, "Back");
  await app.locator("#neighbours .edge-label text", { hasText: "country" }).click();
  await expect(app.locator("#document b")).toHaveText("d");
  await settled(app);
  await expect(app.locator("#text [style*=heat]").first()).toBeVisible();
});

test("merges and splits are saved, and give the command the same graph", async ({ app }, info) => {
  await openFile(app, "corpus.jsonl", CORPUS);
  await openGraph(app);
  await search(app, "smith");
  await expect(found(app)).toHaveText([/Corvo Bank/, /Leeds Rovers/]);
  await press(app, "Merge…");
  await keys(app, "Enter");
  await expect(found(app)).toHaveText([/Corvo Bank, Leeds Rovers/]);
  await built(app);
  await press(app.getByRole("dialog"), "Undo");
  await expect(found(app)).toHaveCount(2);
  await built(app);

  await press(app, "Split…");
  await app.getByRole("checkbox", { name: /hired/ }).check();
  await press(app, "Split off 1");
  await expect(found(app)).toHaveCount(3);
  await keys(app, "Escape");
  await saved(app);
  await app.reload();
  await settled(app);
  const documents = await exportAs(app, "jsonl");
  await openGraph(app);
  await search(app, "smith");
  await expect(found(app)).toHaveCount(3);

  const [corpus, aliases] = [info.outputPath("corpus.jsonl"), info.outputPath("aliases.jsonl")];
  writeFileSync(corpus, documents.content);
  writeFileSync(aliases, (await exportGraph(app, "Alias file")).content);
  const command = (...options: string[]) =>
    execFileSync(
      findProgram("NCDRE_BIN", "ncdre"),
      ["graph", corpus, "--aliases", aliases, ...options],
      {
        stdio: "pipe",
      },
    ).toString();
  for (const [choice, format] of Object.entries({
    "JSON Lines": "jsonl",
    GraphML: "graphml",
    Turtle: "turtle",
  })) {
    expect((await exportGraph(app, choice)).content.toString()).toBe(command("--format", format));
  }
  const zip = unzipSync((await exportGraph(app, "Neo4j")).content);
  expect(Object.keys(zip)).toEqual(["nodes.csv", "relationships.csv"]);

  const openAliases = (text: string) =>
    app
      .locator("#open-aliases")
      .setInputFiles({ name: "mine.jsonl", mimeType: "text/plain", buffer: Buffer.from(text) });
  await openAliases('{"nam": "John Smith"}');
  await expect(app.locator("#graph-status")).toContainText("mine.jsonl: line 1: unknown field");
  await expect(found(app)).toHaveCount(3);
  await openAliases('{"name": "John Smith"}');
  await expect(found(app)).toHaveCount(1);
  await keys(app, "Escape");
});

test("documents that the model has not read join the graph as it reads them", async ({ app }) => {
  const texts = ["Ada Berg was born in Oslo.", "Jon Holm was born in Oslo."];
  await openFile(app, "raw.jsonl", lines(...texts.map((text) => ({ text }))));
  await openGraph(app);
  await press(app, "Read it");
  await search(app, "oslo");
  await expect(app.locator(".statement", { hasText: "was born in Oslo" })).toHaveCount(2);
  await keys(app, "Escape");
});

test("it is accessible in both themes, and fits a phone", async ({ app }) => {
  await openFile(app, "corpus.jsonl", CORPUS);
  await openGraph(app);
  await search(app, "");
  for (const colorScheme of ["dark", "light"] as const) {
    await app.emulateMedia({ colorScheme });
    const { violations } = await new AxeBuilder({ page: app }).include("dialog").analyze();
    expect(violations).toEqual([]);
  }
  await app.setViewportSize({ width: 360, height: 700 });
  await expect(app.locator("#node-name")).toBeHidden();
  await found(app).first().click();
  await expect(found(app).first()).toBeHidden();
  await expect(app.getByRole("button", { name: "Split…" })).toBeInViewport({ ratio: 1 });
  await expect(app.getByRole("button", { name: "Export…" })).toBeInViewport({ ratio: 1 });
  await press(app, "Back");
  await expect(found(app).first()).toBeVisible();
  await keys(app, "Escape");
  await app.setViewportSize({ width: 1280, height: 900 });
});
