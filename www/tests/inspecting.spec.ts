/** Any pair, the I-Decoder, and masking. */

import { expect, type Page } from "@playwright/test";
import {
  entityIn,
  factRow,
  lines,
  modelInfo,
  openFile,
  keys,
  mention,
  press,
  read,
  settled,
  SHORT_TEXT,
  shown,
  showTab,
  test,
} from "./site";

const TEXT =
  "Ada Berg was born in Oslo. Jonas Weber is a painter. " +
  "Berg joined the Nordic Composers Guild. The NCG met in Stockholm, Sweden.";
const ENTITIES = [
  entityIn(TEXT, "PER", /(Ada )?Berg/),
  entityIn(TEXT, "LOC", /Oslo/),
  entityIn(TEXT, "PER", /Jonas Weber/),
  entityIn(TEXT, "ORG", /Nordic Composers Guild|NCG/),
  entityIn(TEXT, "LOC", /Stockholm/),
  entityIn(TEXT, "LOC", /Sweden/),
];

async function openWithEntities(page: Page): Promise<void> {
  await openFile(page, "guild.jsonl", lines({ text: TEXT, entities: ENTITIES }));
  await expect(page.locator("#text .word").first()).toBeVisible();
  await settled(page);
  await page.evaluate(() => (window.asked = []));
}

function scores(page: Page, column: "score" | "masked"): Promise<Record<string, number>> {
  return page
    .locator("#scores tbody tr")
    .evaluateAll(
      (rows, name) =>
        Object.fromEntries(
          rows.map(({ dataset }) => [dataset.relation ?? "", Number(dataset[name])]),
        ),
      column,
    );
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

test("any pair can be inspected, from the matrix or the text, with no second reading", async ({
  app,
}) => {
  await openWithEntities(app);
  await showTab(app, "Pairs");
  await expect(app.locator("#matrix button")).toHaveCount(ENTITIES.length * (ENTITIES.length - 1));
  await app.getByRole("button", { name: "Sweden → Jonas Weber" }).click();
  await keys(app, "ArrowUp");
  await expect(app.getByRole("button", { name: "Stockholm → Jonas Weber" })).toBeFocused();
  await settled(app);
  await expect(app.locator("#verdict")).toContainText("No fact here");
  expect(sum((await shown(app)).words.map(({ weight }) => weight))).toBeCloseTo(1, 3);

  await showTab(app, "Scores");
  const unrelated = Object.values(await scores(app, "score"));
  expect(unrelated).toHaveLength((await modelInfo()).relations.length);
  expect(Math.max(...unrelated)).toBeLessThan(0.5);

  await mention(app, "Berg").click();
  await mention(app, "Oslo").click();
  await settled(app);
  await expect(app.locator("[data-role=head]")).toHaveText(["Ada Berg", "Berg"]);
  expect((await scores(app, "score")).P19).toBeGreaterThan(0.5);
  expect(new Set(await app.evaluate(() => window.asked))).toEqual(new Set(["explain"]));
});

test("C-MSA is shown by node, layer and head, and SM-MSA keeps to its six sub-graphs", async ({
  app,
}) => {
  await openWithEntities(app);
  const ofPair = await shown(app);
  await showTab(app, "Inside");
  await expect(app.locator("#sm-msa b")).toHaveText([
    "intra-entity",
    "inter-entity",
    "sentence-mention",
    "sentence-order",
    "sentence-document",
    "fully connected",
  ]);

  const maps = [ofPair.words];
  const look = async () => maps.push((await shown(app)).words);
  await look();
  await app.locator("#c-msa").getByRole("button", { name: "Head 3" }).click();
  await look();
  await press(app, "Layer 2");
  await look();
  await app.getByRole("combobox", { name: "Node" }).selectOption("Mention: NCG");
  await look();
  await expect(app.locator("#scale")).toHaveText("C-MSA, layer 2, head 3: NCG");
  for (const words of maps) expect(sum(words.map(({ weight }) => weight))).toBeCloseTo(1, 3);
  expect(new Set(maps.map((words) => JSON.stringify(words))).size).toBe(5);

  const attended = app.locator("#flow li:not([data-weight='0']) > :first-child");
  await expect(attended).toHaveText(["Nordic Composers Guild", "NCG"]);
  await app.getByRole("button", { name: "sentence-mention" }).click();
  await expect(attended).toHaveText(["NCG", "Sentence 4"]);
  expect(await app.evaluate(() => window.asked)).toEqual(["lookInside"]);

  await showTab(app, "Facts");
  await expect.poll(() => shown(app)).toEqual(ofPair);
});

test("masking words moves the scores, and unmasking brings them back", async ({ app }) => {
  await read(app, SHORT_TEXT);
  await factRow(app, "was born in").locator(".fact").click();
  await showTab(app, "Scores");
  await settled(app);
  const [before, heatmap] = [await scores(app, "score"), await shown(app)];

  await press(app.getByRole("group", { name: "What if" }), "born");
  await settled(app);
  const oneWord = await scores(app, "masked");
  expect(oneWord.P19).toBeLessThan(before.P19 ?? 0);
  await app.getByRole("switch", { name: "Mask any word" }).check();
  await app.locator(".word", { hasText: "was" }).click();
  await settled(app);
  expect(await scores(app, "masked")).not.toEqual(oneWord);
  expect(await scores(app, "score")).toEqual(before);
  await expect(app.locator(".score").first()).toContainText("→");

  await press(app, "Unmask 2 spans");
  await expect.poll(() => shown(app)).toEqual(heatmap);
});
