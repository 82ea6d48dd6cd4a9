/** A key or a click changes what the person meant it to, and nothing else. */

import { expect } from "@playwright/test";
import { exported, factRow, factsIn, keys, lines, mention, openFile, pick, press } from "./site";
import { settled, showTab, test } from "./site";

const TEXT = "Ada Berg met Eva in Oslo. Later she left Oslo for Rome.";

function entity(type: string, words: string, from = 0) {
  const start = TEXT.indexOf(words, from);
  return { type, mentions: [{ start, end: start + words.length }] };
}

/** The document is done, so the model adds no fact, and it knows none of these relations. */
const DOCUMENT = {
  id: "meeting",
  text: TEXT,
  entities: [
    entity("PER", "Ada Berg"),
    entity("PER", "Eva"),
    entity("LOC", "Oslo"),
    entity("LOC", "Oslo", 26),
    entity("LOC", "Rome"),
  ],
  relations: [
    { head: 0, tail: 1, relation: "greeted", score: 0.9, status: "predicted" },
    { head: 0, tail: 2, relation: "toured", score: 0.8, status: "predicted" },
    { head: 0, tail: 4, relation: "fled_to", score: 0.3, status: "predicted" },
  ],
  done: true,
};

test.beforeEach(({ app }) => openFile(app, "meeting.jsonl", lines(DOCUMENT)));

test("a mention is retyped, not doubled, after arrow keys, a double click or a drag", async ({
  app,
}) => {
  const types = () =>
    app.locator(".mention").evaluateAll((all) => all.map((it) => it.dataset.type));
  await keys(app, "i", "ArrowRight", "Shift+ArrowRight");
  await press(app.locator("#selection"), "ORG");
  await expect.poll(types).toEqual(["ORG", "PER", "LOC", "LOC", "LOC"]);

  await settled(app);
  await mention(app, "Ada Berg").dblclick({ position: { x: 8, y: 8 } });
  await press(app.locator("#selection"), "MISC");
  await settled(app);
  await mention(app, "Rome").hover({ position: { x: 2, y: 8 } });
  await app.mouse.down();
  await mention(app, "Rome").hover({ position: { x: 30, y: 8 } });
  await app.mouse.up();
  await press(app.locator("#selection"), "ORG");
  await expect.poll(types).toEqual(["MISC", "PER", "LOC", "LOC", "ORG"]);
});

test("keys skip no fact after a relabelling, and decide none after a merge", async ({ app }) => {
  await keys(app, "l");
  await expect(app.locator("#choices")).not.toContainText("greeted");
  await pick(app, "hugged");
  // The new relation is scored a moment later, which may move its fact up the list.
  await expect(app.locator(".fact[data-relation=hugged]")).toHaveAttribute("data-score", /\d/);
  await keys(app, "j");
  await expect(app.locator(".fact[aria-current=true]")).toContainText("toured");

  await mention(app, "Oslo").click();
  await keys(app, "m");
  await expect(app.locator("#choices")).toContainText("she left [Oslo]");
  await pick(app, "Oslo");
  await keys(app, "r");
  await expect(app.locator("#notice")).toHaveText("No fact is chosen.");

  await app.getByRole("searchbox").fill("Rome");
  await keys(app, "Enter", "a");
  expect((await exported(app)).flatMap(factsIn)).toEqual([
    "Ada Berg fled_to Rome confirmed",
    "Ada Berg greeted Eva rejected",
    "Ada Berg hugged Eva confirmed",
    "Ada Berg toured Oslo predicted",
  ]);
});

test("an Accept is taken back with no loss, and no notice outlives what it says", async ({
  app,
}) => {
  await press(factRow(app, "fled_to"), "Accept");
  await press(factRow(app, "fled_to"), "Accept");
  await expect(factRow(app, "fled_to")).toHaveAttribute("data-status", "predicted");

  await mention(app, "Eva").click();
  await keys(app, "Delete");
  await expect(app.locator("#notice")).toContainText("1 decided fact went");
  await press(factRow(app, "toured"), "Accept");
  await expect(app.locator("#notice")).toBeHidden();

  await settled(app);
  await keys(app, "d", "d");
  await expect(app.locator("#notice")).toContainText("Done.");
  await keys(app, "Control+z");
  await expect(app.locator("#notice")).toBeHidden();
});

test("a label in use is renamed, and Inside starts afresh in another document", async ({ app }) => {
  await press(app, "Labels");
  await press(app, "Rename greeted");
  await app.keyboard.type("waved to");
  await keys(app, "Enter");
  await press(app, "Close");
  await expect(factRow(app, "Ada Berg waved to Eva")).toBeVisible();

  await showTab(app, "Inside");
  await app.getByRole("combobox", { name: "Node" }).selectOption("Mention: Rome");
  await expect(app.locator("#scale")).toContainText("Rome");
  await openFile(app, "other.jsonl", lines({ ...DOCUMENT, text: `${TEXT} It rained.` }));
  await expect(app.locator("#scale")).toContainText("Ada Berg");
});
