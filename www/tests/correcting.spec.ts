import { expect, type Page } from "@playwright/test";
import {
  choosePair,
  exported,
  factRow,
  factsIn,
  keys,
  LIFE,
  mention,
  pick,
  press,
  read,
  settled,
  SHORT_TEXT,
  shown,
  test,
} from "./site";

const TEXT = `${SHORT_TEXT} Berg died in Paris. She kept a red canoe.`;

async function entities(page: Page): Promise<string[]> {
  const [document] = await exported(page);
  const quote = ({ start, end }: { start: number; end: number }) =>
    document?.text.slice(start, end);
  return document?.entities?.map((it) => `${it.type} ${it.mentions.map(quote).join("|")}`) ?? [];
}

async function drag(page: Page, first: string, last: string): Promise<void> {
  const word = (text: string) => page.locator(".word", { hasText: text });
  await word(first).hover();
  await page.mouse.down();
  await word(last).hover();
  await page.mouse.up();
}

test("mentions are added, resized, retyped and deleted, entities merged and split, and all undone", async ({
  app,
}) => {
  await read(app, TEXT);
  const [found, before] = [await entities(app), await shown(app)];
  expect(found).toEqual(["PER Ada Berg|Berg", "LOC Oslo", "LOC Paris"]);
  const tools = app.locator("#selection");

  await drag(app, "red", "canoe");
  await press(tools, "MISC");
  expect(await app.evaluate(() => getSelection()?.toString())).toBe("");
  await press(tools, "Move the start right");
  await press(tools, "ORG");
  await app.locator(".word", { hasText: "She" }).click();
  await press(tools, "Add to entity…");
  await pick(app, "Ada");
  await mention(app, "Berg").click();
  await press(tools, "Split off");
  await settled(app);
  await expect(app.locator(".claim", { hasText: /^Berg died in Paris/ })).toBeVisible();
  expect(await entities(app)).toEqual([
    "PER Ada Berg|She",
    "LOC Oslo",
    "LOC Paris",
    "ORG canoe",
    "PER Berg",
  ]);

  await press(tools, "Merge…");
  await pick(app, "Ada");
  await mention(app, "Paris").click();
  await press(tools, "Delete");
  await settled(app);
  const corrected = ["PER Ada Berg|Berg|She", "LOC Oslo", "ORG canoe"];
  expect(await entities(app)).toEqual(corrected);
  await expect(factRow(app, "Paris")).toHaveCount(0);

  for (let edit = 0; edit < 7; edit++) await press(app, "Undo");
  await expect(app.getByRole("button", { name: "Undo" })).toBeDisabled();
  await choosePair(app, "Oslo", "Ada");
  await app.locator(".fact").first().click();
  await settled(app);
  expect(await shown(app)).toEqual(before);
  for (let edit = 0; edit < 7; edit++) await press(app, "Redo");
  expect(await entities(app)).toEqual(corrected);
});

test("a rerun on corrected entities finds new facts and overwrites no decision", async ({
  app,
}) => {
  await read(app, TEXT);
  await press(factRow(app, "was born in Oslo"), "Reject");
  await mention(app, "Paris").click();
  await keys(app, "Delete");
  await settled(app);
  await expect(factRow(app, "died in")).toHaveCount(0);
  await choosePair(app, "Oslo", "Ada Berg");
  await press(app, "Add fact");
  await pick(app, "head of government");

  await app.locator(".word", { hasText: "Paris" }).click();
  await press(app.locator("#selection"), "LOC");
  await expect(factRow(app, "died in Paris")).toHaveAttribute("data-status", "predicted");
  const [document] = await exported(app);
  expect(document && factsIn(document)).toEqual(
    expect.arrayContaining([
      "Ada Berg P19 Oslo rejected",
      "Ada Berg P20 Paris predicted",
      "Oslo P6 Ada Berg confirmed",
    ]),
  );
  expect(document?.relations.filter(({ relation }) => relation === "P19")).toHaveLength(1);
});

test("a fact about an entity of one's own type is unscored", async ({ app }) => {
  await read(app, TEXT);
  await press(app, "Labels");
  await app.getByLabel("New entity type").fill("<i>Boat</i>");
  await keys(app, "Enter");
  await expect(app.getByRole("dialog").getByRole("listitem").last()).toHaveText(
    "<i>Boat</i> unscored",
  );
  await press(app, "Close");

  await app.locator(".word", { hasText: "canoe" }).click();
  await press(app, "Other type");
  await pick(app, "boat");
  await choosePair(app, "Ada Berg", "canoe");
  await expect(app.locator("#verdict")).toContainText("these two types");
  await press(app, "Add fact");
  await pick(app, "paddles");
  await expect(factRow(app, "Ada Berg paddles canoe")).toContainText("unscored");
  await expect(factRow(app, "was born in Oslo").locator(".number")).toHaveText(/\d\.\d\d/);
});

test("everything works from the keyboard", async ({ app }) => {
  const type = async (query: string) => {
    await app.keyboard.type(query);
    await keys(app, "Enter");
    await settled(app);
  };
  await app.locator("#input").fill(TEXT);
  await keys(app, "Control+Enter", "Tab");
  await expect(factRow(app, "died in Paris")).toBeVisible();
  await keys(app, "/");
  await expect(app.getByRole("searchbox")).toBeFocused();
  await type("born");
  await keys(app, "a");

  // "red canoe" becomes a MISC, and then "a red canoe" an ORG.
  await keys(
    app,
    "i",
    ...Array<string>(4).fill("ArrowDown"),
    ...Array<string>(5).fill("ArrowRight"),
  );
  await keys(app, "Shift+ArrowRight", "2", ",", "y");
  await type("org");
  // Ada Berg and the canoe are picked, and get a fact with the last sentence as its evidence.
  await keys(app, "ArrowUp", "ArrowUp", "Enter", "ArrowDown", "ArrowDown", "Enter");
  await settled(app);
  await keys(app, "f");
  await type("employer");
  await keys(app, "l");
  await type("steers");
  const wasEvidence = await app
    .getByRole("button", { name: "is evidence" })
    .getAttribute("aria-pressed");
  await keys(app, "e", "t");
  await type("Paris");
  await keys(app, "r", "Control+z", "Control+Shift+z");

  const [document] = await exported(app);
  expect(document && factsIn(document).filter((fact) => !fact.endsWith("predicted"))).toEqual([
    "Ada Berg P108 a red canoe rejected",
    "Ada Berg P19 Oslo confirmed",
    "Ada Berg P20 Paris rejected",
    "Ada Berg steers a red canoe confirmed",
  ]);
  expect(document?.entities?.at(-1)?.type).toBe("ORG");
  const steers = document?.relations.find(({ relation }) => relation === "steers");
  expect(steers?.evidence.includes(2)).toBe(wasEvidence === "false");
});

test("done keeps exactly the facts that stood, and waits while a filter hides some", async ({
  app,
}) => {
  await read(app, `${LIFE} It rained.`);
  await press(factRow(app, "was born in Oslo"), "Reject");
  const seen = (await shown(app)).facts.map(({ claim }) => claim);
  await app.getByRole("searchbox").fill("Oslo");
  await press(app, "Mark done");
  await expect(app.locator("#notice")).toContainText("The filter hid");
  await press(app, "Mark done");

  await app.getByRole("slider").fill("0.05");
  await app.locator(".word", { hasText: "rained" }).click();
  await press(app.locator("#selection"), "MISC");
  await settled(app);
  await expect(app.locator(".claim")).toHaveCount(seen.length);
  const [document] = await exported(app);
  expect(document?.done).toBe(true);
  expect(document?.relations.map(({ status }) => status).sort()).toEqual([
    ...seen.slice(1).fill("predicted"),
    "rejected",
  ]);

  await app.getByRole("slider").fill("0.99");
  await expect(app.locator(".claim")).toHaveCount(seen.length);
  await press(app, "Done");
  await expect.poll(async () => (await exported(app))[0]?.done).toBeUndefined();
});
